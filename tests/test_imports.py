import ast
import subprocess
import sys
from pathlib import Path

import metats as mt
from metats.bandit.compiling import cached

PACKAGE = Path(mt.__file__).parent


def loaded_after(code):
    script = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_using_the_agents_loads_no_book_machinery():
    loaded = loaded_after("import metats as mt; mt.MetaTSLB, mt.simulate")
    assert not loaded & {"sympy", "matplotlib", "seaborn", "sphinx"}


def test_the_command_line_starts_without_numpy():
    assert "numpy" not in loaded_after("import metats.cli")


def test_every_public_name_resolves():
    assert [getattr(mt, name).__name__ for name in mt.__all__] == mt.__all__
    stub = ast.parse((PACKAGE / "__init__.pyi").read_text(encoding="utf-8"))
    assert ast.literal_eval(stub.body[-1].value) == mt.__all__


def test_code_is_compiled_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert cached(lambda x: x + 1)(1) == 2
    sources = PACKAGE.rglob("*.py")
    assert [x.name for x in sources if "njit" in x.read_text("utf-8")] == ["compiling.py"]
