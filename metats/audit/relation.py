"""An inequality or an equation, with all that it assumes."""

from collections.abc import Iterable, Mapping

import sympy as sp

from metats.audit.proof import Proof
from metats.audit.records import Citation
from metats.audit.view import SIGNS
from metats.notation.quantity import expanded
from metats.notation.symbols import latex
from metats.support.errors import InputError, InputTypeError
from metats.support.prose import as_text, capitalised, listed, spelled_agent

_RELATIONS = ("<=", ">=", "==")


class Relation:
    """`left` and `right` stand in this relation if the hypotheses hold.

    `agents` lists those of whom it speaks, if not all. With `chance`, it may fail with that
    probability. `claim` is the claim to which it belongs, if any: the object if it is being
    proved in this notebook, and otherwise its id in the book.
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
        claim: str | Proof | None = None,
    ) -> None:
        if relation not in _RELATIONS:
            raise InputError(
                f"relation must be one of {', '.join(_RELATIONS)}; got {relation!r}"
            )
        if isinstance(left, str) or isinstance(right, str):
            raise InputTypeError("both sides must be SymPy expressions, not text")
        self.id = name
        self.left = sp.sympify(left, strict=True)
        self.relation = relation
        self.right = sp.sympify(right, strict=True)
        self.hypotheses = dict(hypotheses or {})
        self.chance = chance
        self.claim = claim
        self.agents = None if agents is None else frozenset(agents)

    def leave_to_the_ledger(self) -> None:
        """:meta private: Its claim is proved in another notebook, so only its id is known."""
        if isinstance(self.claim, Proof):
            self.claim = self.claim.id

    @property
    def rests_on(self) -> list[str | Proof]:
        """:meta private: The claim to which it belongs, if any."""
        return [self.claim] if self.claim else []

    @property
    def symbols(self) -> set[sp.Symbol]:
        """:meta private: Those that an instance must give, once shorthands are written out."""
        chance = sp.S.Zero if self.chance is None else self.chance
        parts = sp.Tuple(self.left, self.right, chance, *self.hypotheses.values())
        return expanded(parts).free_symbols

    @property
    def formula(self) -> str:
        """The relation in LaTeX."""
        return f"{latex(self.left)} {SIGNS[self.relation]} {latex(self.right)}"

    @property
    def conditions(self) -> str:
        """What it assumes, in words."""
        said = [as_text(name) for name in self.hypotheses]
        if self.agents is not None:
            said.append(spelled_agent(f"the agent is {' or '.join(sorted(self.agents))}"))
        if self.chance is not None:
            said.append(f"it may fail with probability ${latex(self.chance)}$")
        return "; ".join(said)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"

    @property
    def premise(self) -> str:
        """:meta private: What it assumes, as the words that lead up to its formula."""
        said = [f"{x} holds" if x == "Assumption 1" else as_text(x) for x in self.hypotheses]
        clauses = [f"if {listed(said)}"] if said else []
        if self.agents is not None:
            clauses.insert(0, f"for {listed([spelled_agent(x) for x in sorted(self.agents)])}")
        if self.chance is not None:
            clauses.append(f"except with probability ${latex(self.chance)}$")
        return capitalised(", ".join(clauses)) + "," * bool(clauses)

    @property
    def citation(self) -> Citation:
        """:meta private: How a step refers to it."""
        return Citation(label=as_text(self.id), anchor="", chapter="")

    def _repr_markdown_(self) -> str:
        return f"{self.premise}\n\n$$\n{self.formula}\n$$".lstrip()
