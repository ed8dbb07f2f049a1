"""The tables of the notation page, made from each symbol's one declaration."""

from metats.notation.quantity import Quantity
from metats.notation.symbols import INPUTS, latex
from metats.notebook.sections import sections
from metats.support.prose import as_text, markdown_table


def _row(symbol: Quantity) -> dict[str, str]:
    written = symbol.latex
    if symbol.definition is not None:
        written += f"={latex(symbol.definition)}"
    return {"Symbol": f"${written}$", "Meaning": symbol.meaning, "Name": f"`{symbol.name}`"}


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
    return {"notation:inputs": markdown_table(inputs), "notation:proofs": "\n\n".join(others)}
