"""The command line. Each command imports what it needs, so that --help is instant."""

import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from metats import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

BAD_INPUT, FAILED = 2, 1


def _stop(message: object, status: int) -> NoReturn:
    print(f"metats: {message}", file=sys.stderr)
    raise SystemExit(status)


def _version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version.")
    ] = False,
) -> None:
    """Rerun, audit and extend the Meta-TSLB paper (arXiv:2409.06329)."""


@app.command()
def paper(
    out: Annotated[Path, typer.Option(help="Folder for the book.")] = Path("build"),
    profile: Annotated[str, typer.Option(help="full, or quick for fewer runs.")] = "full",
    only: Annotated[
        str | None, typer.Option(help="Rerun one chapter, such as lemma-4.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Notebooks to run at once.")] = 2,
) -> None:
    """Rerun the paper into a book."""
    from metats.book.build import build

    build(out, profile, only, jobs)


def main() -> None:
    try:
        app()
    except (ValueError, OSError) as error:
        _stop(error, BAD_INPUT)
    except RuntimeError as error:
        _stop(error, FAILED)
