import ast
import subprocess
import sys
from pathlib import Path

import metats as mt
from metats.bandit.compiling import cached

PACKAGE = Path(mt.__file__).parent
LAYERS = [
    "__main__",
    "cli",
    "book",
    "notebook",
    "proofs",
    "audit",
    "bracket",
    "theory",
    "study",
    "report",
    "plots",
    "simulation",
    "bandit",
]
SHARED = ["files", "prose", "shipped", "spelling", "errors", "__init__"]


def test_imports_run_downward():
    order = LAYERS + SHARED
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in (f"{prefix}{alias.name}.".split(".") for alias in node.names):
                    if name[0] == "metats" and name[1] in order and layer != "__init__":
                        assert order.index(name[1]) >= order.index(layer), (path, name)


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
