"""`nox` reruns the paper. `nox --list` shows what else there is."""

import hashlib
import json
import os
from pathlib import Path

import nox

nox.needs_version = ">=2024.4.15"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["paper"]
# These open the built book, or build small ones.
BOOK_TESTS = ["tests/pages", *(f"tests/book/test_{x}.py" for x in ("article", "build", "pdf"))]
QUICK_TESTS = [
    *(f"tests/{x}" for x in ("bandit", "simulation", "bounds", "theorems/test_on.py")),
    *(f"tests/test_{x}.py" for x in ("cli", "files", "study")),
    *("-k", "not cluster and not scheduler and not interrupted and not block_size"),
]


def install(session: nox.Session, lock: str = "requirements.lock") -> None:
    """The locked versions, and this checkout as an editable package."""
    # Without bytecode, imports take thrice as long.
    session.env["PYTHONDONTWRITEBYTECODE"] = None
    if session.venv_backend == "none":
        return
    # Even with nothing to do the installer takes seconds, so note what it last installed.
    inputs = [Path(name).read_bytes() for name in (lock, "pyproject.toml")]
    wanted = hashlib.sha256(b"".join([*inputs, bytes(Path.cwd())])).hexdigest()
    stamp = Path(session.bin).parent / "installed.sha256"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    stamp.unlink(missing_ok=True)
    session.install("-r", lock)
    session.install("--no-deps", "-e", ".")
    # This returns None if --no-install has skipped the work.
    if session.run_install("python", "-c", "import metats", log=False):
        stamp.write_text(wanted)


def run(session: nox.Session, module: str, *arguments: str) -> None:
    """Run a tool as a module. Its script has the path that the clone had before any rename."""
    session.run("python", "-P", "-m", module, *arguments)


@nox.session
def paper(session: nox.Session) -> None:
    """Rerun the paper into build/. Options follow `--`, as in: nox -- --profile quick"""
    session.env["UV_COMPILE_BYTECODE"] = os.environ.get("UV_COMPILE_BYTECODE", "1")
    install(session, "requirements-paper.lock")
    run(session, "metats", "paper", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests, apart from those that build or open a book."""
    install(session)
    ignored = [f"--ignore={path}" for path in BOOK_TESTS]
    run(session, "pytest", *(session.posargs or ["-q", "-n", "2", *ignored]))


@nox.session
def pages(session: nox.Session) -> None:
    """Test the builder on small books, and open every page of the real one in Chromium."""
    install(session)
    session.env["METATS_REQUIRE_BROWSER"] = "1"
    run(session, "pytest", "-q", "-n", "2", *BOOK_TESTS)


@nox.session(venv_backend="uv")
def lowest(session: nox.Session) -> None:
    """Run the library's quick tests with each requirement at its lowest allowed version."""
    session.env["PYTHONDONTWRITEBYTECODE"] = None
    session.env["NUMBA_CACHE_DIR"] = str(session.cache_dir / "numba-lowest")
    session.install("--resolution", "lowest-direct", "-e", ".[paper,cluster,test]")
    run(session, "pytest", "-q", "-n", "2", *(session.posargs or QUICK_TESTS))


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all code, and mypy and import-linter on the package."""
    install(session)
    run(session, "ruff", "check", ".")
    run(session, "ruff", "format", "--check", ".")
    run(session, "mypy")
    # It cannot be run as a module, and its script may be stale, as above.
    script = "from importlinter.cli import lint_imports_command as main; main()"
    session.run("python", "-P", "-c", script, "--no-cache")


@nox.session
def readme(session: nox.Session) -> None:
    """Fail if the README or the erratum differs from the last full build's."""
    install(session)
    session.run("python", ".ci/readme.py", *session.posargs)


@nox.session
def pictures(session: nox.Session) -> None:
    """Take the README's pictures again, from the last build."""
    install(session)
    session.run("python", ".ci/pictures.py")


@nox.session
def mutants(session: nox.Session) -> None:
    """Plant wrong versions of the repaired results, and fail if a chain accepts one."""
    install(session)
    session.run("python", ".ci/mutants.py", *session.posargs)


@nox.session
def benchmark(session: nox.Session) -> None:
    """Time the simulator and the agents beside their baselines."""
    install(session)
    session.run("python", "benchmarks/run.py", *session.posargs)


@nox.session
def lab(session: nox.Session) -> None:
    """Open the notebooks in JupyterLab."""
    install(session)
    settings = Path(session.virtualenv.location, "share", "jupyter", "lab", "settings")
    settings.mkdir(parents=True, exist_ok=True)
    viewers = {"defaultViewers": {"python": "Jupytext Notebook"}}
    overrides = {"@jupyterlab/docmanager-extension:plugin": viewers}
    (settings / "overrides.json").write_text(json.dumps(overrides))
    # Each chapter opens by asking for a kernel, unless one has this Python's full path.
    run(session, "ipykernel", "install", "--sys-prefix")
    # The server starts at the top, since chapters link to paper/ and docs/.
    run(session, "jupyterlab", "--LabApp.default_url=/lab/tree/notebooks", *session.posargs)
