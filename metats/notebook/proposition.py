"""A relation that a chain is to prove, so that later proofs may use it."""

from collections.abc import Iterable, Mapping

import sympy as sp

from metats.audit.proof import Proof
from metats.audit.records import Citation
from metats.audit.relation import Relation
from metats.notebook import index
from metats.support.errors import InputTypeError


class Result(Relation):
    """A relation that is part of a claim. The claim is proved only once a chain has closed it.

    Parameters
    ----------
    name : str
        Its id. If a chapter states it, `result` finds it by this name.
    left : sympy.Expr
        The quantity that it is about, from which its chain starts.
    relation : {"<=", ">=", "=="}
        How the sides compare.
    right : sympy.Expr
        What the chain must reach.
    claim : Claim
        The claim of which it is a part.
    hypotheses : dict, optional
        SymPy relations by name.
    agents : iterable of str, optional
        The agents of whom it speaks, if not all.

    Examples
    --------
    >>> from metats.notebook import Chain, Claim, symbols
    >>> m, n = symbols("m n")
    >>> claim = Claim("mine", "A count.")
    >>> count = Result("count", m * (n - 1), "<=", m * n, claim=claim)
    >>> chain = Chain(claim, count, quiet=True)
    >>> chain.since("One more round", n - 1, n)
    >>> chain.line == count.right
    True
    """

    def __init__(
        self,
        name: str,
        left: sp.Expr,
        relation: str,
        right: sp.Expr,
        *,
        claim: Proof,
        hypotheses: Mapping[str, sp.Rel] | None = None,
        agents: Iterable[str] | None = None,
    ) -> None:
        if not isinstance(claim, Proof):
            raise InputTypeError(f"claim must be a Claim, got {claim!r}")
        super().__init__(
            name, left, relation, right, hypotheses=hypotheses, agents=agents, claim=claim
        )
        claim.must_close(name)

    @property
    def citation(self) -> Citation:
        """:meta private: Its number in the book."""
        return index.citation("Result", self.id)
