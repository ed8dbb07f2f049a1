"""The tables of the notation page, made from each symbol's one declaration."""

import inspect
from collections.abc import Iterator

from metats.notation.quantity import Quantity
from metats.notation.symbols import INPUTS, latex
from metats.notebook.sections import sections
from metats.quantities.runs import Runs
from metats.support.prose import as_text, markdown_table


def _row(symbol: Quantity) -> dict[str, str]:
    written = symbol.latex
    if symbol.definition is not None:
        written += f"={latex(symbol.definition)}"
    return {"Symbol": f"${written}$", "Meaning": symbol.meaning, "Name": f"`{symbol.name}`"}


def _measurements() -> Iterator[str]:
    """Each measured quantity's own source, which is also its declaration."""
    for heading, symbols in sections().items():
        measured = [(x, x.measurement) for x in symbols if x.measurement]
        if measured:
            yield f"## {heading}"
        for symbol, measurement in measured:
            source = inspect.getsource(measurement.function)
            yield f"(measure-{symbol.name.lower()})=\n${symbol.latex}$ is {symbol.meaning}."
            yield f"```python\n{source[source.index('def ') :]}```"
    yield "## What they share"
    yield f"```python\n{inspect.getsource(Runs)}```"


def tables() -> dict[str, str]:
    """What the notation page may quote."""
    inputs = (
        {"Symbol": f"${row.latex}$", "Meaning": as_text(row.meaning), "Name": f"`{symbol}`"}
        for symbol, row in INPUTS.items()
    )
    others = (
        f"### {heading}\n\n{markdown_table(map(_row, symbols))}"
        for heading, symbols in sections().items()
    )
    return {
        "notation:inputs": markdown_table(inputs),
        "notation:proofs": "\n\n".join(others),
        "notation:measurements": "\n\n".join(_measurements()),
    }
