"""An inequality or an equation, with all that it assumes."""

from collections.abc import Iterable, Mapping

import sympy as sp

from metats.theory.symbols import latex

SIGNS = {"<=": r"\le", ">=": r"\ge", "==": "="}


class Relation:
    """`left` and `right` stand in this relation if the hypotheses hold.

    `agents` lists those of whom it speaks, if not all. With `chance`, it may fail with that
    probability. `claim` is the claim of the book to which it belongs, if any.
    """

    def __init__(
        self,
        name: str,
        left: sp.Expr,
        relation: str,
        right: sp.Expr,
        *,
        hypotheses: Mapping[str, sp.Rel] | None = None,
        agents: Iterable[str] | None = None,
        chance: sp.Expr | None = None,
        claim: str | None = None,
    ) -> None:
        if relation not in SIGNS:
            raise ValueError(f"relation must be one of {', '.join(SIGNS)}; got {relation!r}")
        if isinstance(left, str) or isinstance(right, str):
            raise TypeError("both sides must be SymPy expressions, not text")
        self.id, self.relation, self.claim = name, relation, claim
        self.left, self.right = sp.sympify(left, strict=True), sp.sympify(right, strict=True)
        self.hypotheses, self.chance = dict(hypotheses or {}), chance
        self.agents = None if agents is None else frozenset(agents)

    @property
    def formula(self) -> str:
        """The relation in LaTeX."""
        return f"{latex(self.left)} {SIGNS[self.relation]} {latex(self.right)}"

    @property
    def conditions(self) -> str:
        """What it assumes, in words."""
        said = list(self.hypotheses)
        if self.agents is not None:
            said.append(f"the agent is {' or '.join(sorted(self.agents))}")
        if self.chance is not None:
            said.append(f"it may fail with probability ${latex(self.chance)}$")
        return "; ".join(said)

    def _repr_markdown_(self) -> str:
        conditions = f"Conditions: {self.conditions}." if self.conditions else ""
        return f"$$\n{self.formula}\n$$\n\n{conditions}"
