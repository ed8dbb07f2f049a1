"""What an editor shows of the public interface: its types and its docstrings."""

import inspect
import re
import subprocess
import sys

import pytest

import metats as mt
import metats.notebook as nb

PROGRAM = """\
import metats as mt

model = mt.GaussianModel([0, 0], 1, 0.1, 0.5)
agent = mt.MetaTSLB(model, seed=0)
task = agent.start_task()
arm: int = task.select([[1, 0], [0, 1]])
task.update({"a": 1.0, "b": 0.0}, 0.7)
agent.meta_posterior.cov.trace()
mt.AdaTS(mt.MixtureModel([1], [[0]], [1], 1)).meta_posterior.weights.sum()
size: float = mt.get_bound("lemma-6")(n=5, theta="1/4", lambda_min=1)
mt.MetaTSBL(model)  # wrong
mt.MetaTSLB(model, sede=1)  # wrong
mt.MetaTSLB("model")  # wrong
agent.meta_posterior.weights  # wrong
mt.simulate(model)  # wrong
text: str = task.select([[1, 0]])  # wrong
"""


def documented(module):
    for name in module.__all__:
        item = getattr(module, name)
        if inspect.ismodule(item):
            yield from documented(item)
        elif inspect.isfunction(item) or inspect.isclass(item):
            yield item
            for member, value in inspect.getmembers(item, inspect.isroutine):
                ours = (getattr(value, "__module__", None) or "").startswith("metats")
                if ours and member[0] != "_" and ":meta private:" not in (value.__doc__ or ""):
                    yield value


@pytest.mark.parametrize(
    "item", dict.fromkeys([*documented(mt), *documented(nb)]), ids=lambda x: x.__qualname__
)
def test_a_public_callable_describes_each_parameter_and_has_an_example(item):
    text = inspect.getdoc(item)
    assert re.search(r"(?ms)^Examples\n-+\n.*>>>", text)
    if item is not mt.Experiment:  # it is made by its class methods
        listed = re.findall(r"\w+", " ".join(re.findall(r"(?m)^([*\w, ]+)(?: :|$)", text)))
        assert set(inspect.signature(item).parameters) - {"self"} <= set(listed)


def test_a_type_checker_catches_each_mistake_and_nothing_else(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", str(tmp_path / "program.py")]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    wrong = {i for i, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"program\.py:(\d+): error", printed))) == wrong, printed
