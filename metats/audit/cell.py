"""Which notebook cell is running, so that running it again replaces what it recorded."""

import sys
from typing import NamedTuple


class Execution(NamedTuple):
    """One run of one cell."""

    cell: str
    number: int


def current_execution() -> Execution | None:
    """None in a script, and under a front end that does not name its cells."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    request = getattr(shell, "parent_header", None) or {}
    cell = request.get("metadata", {}).get("cellId")
    return Execution(cell, shell.execution_count) if shell and cell else None
