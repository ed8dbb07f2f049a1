"""A bound's formulas in LaTeX, for a notebook that words the statement itself."""

from metats.bounds.bound import Bound
from metats.notation.symbols import latex


def typeset(bound: Bound) -> dict[str, str]:
    r"""Write each term and each shorthand of a bound in LaTeX, with its constants' values.

    Parameters
    ----------
    bound : Bound
        Such as `get_bound` returns.

    Returns
    -------
    dict
        Each term under its name, and each shorthand's defining equation under its symbol's.

    Examples
    --------
    >>> import metats as mt
    >>> print(typeset(mt.get_bound("wrong-mean"))["D"])
    D=\frac{\varepsilon\,\sqrt{\Lambda}}{v}
    """
    written = {name: latex(x.xreplace(bound.constants)) for name, x in bound.terms.items()}
    for symbol, meaning in bound.definitions.items():
        written[symbol.name] = f"{latex(symbol)}={latex(meaning.xreplace(bound.constants))}"
    return written
