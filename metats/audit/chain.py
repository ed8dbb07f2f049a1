"""A derivation in which each line is made from the last, and hypotheses accumulate."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace

import sympy as sp

from metats.audit import links
from metats.audit.closing import Closing, compared
from metats.audit.fact import TestedRelation
from metats.audit.links import Link, merge_hypotheses
from metats.audit.proof import Proof
from metats.audit.records import Citation, LinkDetails, Row
from metats.audit.relation import Relation
from metats.audit.view import SIGNS, View
from metats.checks.check import FAILS, HOLDS, UNDECIDED, Check, Testable, every
from metats.checks.monotone import is_nonnegative
from metats.notation.lines import terms_in_order, written_line
from metats.notation.operators import Total, depends_on
from metats.notation.quantity import ROUND, TASK, Definitions, definitions_in, expanded
from metats.notation.symbols import latex, z
from metats.support.errors import InputError

Hypotheses = Mapping[str, sp.Rel]


class Derivation:
    """Each method adds a link, and records it as a finding of the claim."""

    def __init__(
        self, claim: Proof, start: sp.Expr, *, quiet: bool = False, show: bool = True
    ) -> None:
        self._show = show
        self.claim = claim
        self._quiet = quiet
        self._start = start
        self._links: list[Link] = []
        self._closing: Check | None = None

    @property
    def line(self) -> sp.Expr:
        """The last line."""
        return self._links[-1].line if self._links else self._start

    @property
    def shown(self) -> Relation:
        """The first line against the last, with the hypotheses gathered on the way."""
        agents = [x.agents for x in self._links if x.agents is not None]
        chances = [x.chance for x in self._links if x.chance is not None]
        return Relation(
            self.claim.id,
            self._start,
            _overall(self._links),
            self.line,
            hypotheses=merge_hypotheses(*(x.hypotheses for x in self._links)),
            agents=frozenset.intersection(*agents) if agents else None,
            chance=sp.Add(*chances) if chances else None,
        )

    def check(self) -> Check:
        """:meta private: As a step of another proof, it must have been closed."""
        links = self.check_links()
        if links.outcome != HOLDS:
            return links
        if self._closing is None:
            return Check(UNDECIDED, "symbolic", "The chain has not been closed.")
        return replace(self._closing, detail="")

    def check_links(self) -> Check:
        """:meta private: Whether every link holds."""
        if not self._links:
            return Check(UNDECIDED, "symbolic", "The chain has no link.")
        found = every(*(ground for link in self._links for ground in link.grounds))
        return Check(
            found.outcome,
            found.evidence,
            "" if found.outcome == HOLDS else "A link does not hold.",
        )

    def use(
        self,
        title: str,
        used: "str | Relation | Derivation",
        *,
        level: sp.Expr | None = None,
        assuming: Hypotheses | None = None,
        show: bool = True,
    ) -> None:
        r"""Replace the left side of a fact or an earlier result by its right side.

        The link holds if that side occurs in the last line, the line is monotone in it, and
        the fact passes its test.

        Parameters
        ----------
        title : str
            What the link does.
        used : Fact, Result, Chain or str
            A fact, a result, another chain, or the name of one of the book's facts or results.
        level : sympy.Expr, optional
            A value for the free level z of a fact. It must not be negative.
        assuming : dict, optional
            Hypotheses by name, under which `level` is not negative.
        show : bool, optional
            Whether a page shows the line, if it holds. The ledger has it either way.

        Raises
        ------
        ValueError
            If the book has no fact or result of that name.

        Examples
        --------
        >>> from metats.notebook import Chain, Claim, result
        >>> chain = Chain(Claim("mine", "A width."), result("widest-arm").left, quiet=True)
        >>> chain.use("Eq. 3", "widest-arm")
        >>> chain.use("The prior", "prior-floor")
        >>> chain.line
        1/sqrt(lambda_min)
        """
        self._rewind(title)
        grounds: list[Check | Testable]
        if isinstance(used, Derivation):  # judged now, since its cells may be run again later
            relation = used.shown
            grounds = [used.check_links()]
            lemmas = used.rests_on
        else:
            relation = self.look_up(used) if isinstance(used, str) else used
            grounds = [
                relation if isinstance(relation, TestedRelation) else self._earlier(relation)
            ]
            lemmas = relation.rests_on
        if level is not None:
            relation = _at_level(relation, level, assuming or {})
            if not is_nonnegative(level):
                grounds.append(
                    compared(sp.S.Zero, expanded(level), relation.hypotheses.values())
                )
        link = links.substitute(title, self.line, relation, *grounds)
        if isinstance(used, Derivation):
            # To start from the end of another chain says nothing new.
            is_copy = not self._links and relation.left == self._start
            self._add(link, lemmas, show=show and not is_copy)
        else:
            self._add(link, lemmas, show=show, citations=[relation.citation])

    def since(
        self,
        title: str,
        part: sp.Expr,
        larger: sp.Expr,
        *,
        assuming: Hypotheses | None = None,
        show: bool = True,
    ) -> None:
        """Replace a part of the last line by something that SymPy proves is no smaller.

        Parameters
        ----------
        title : str
            What the link does.
        part, larger : sympy.Expr
            The part, which may be the whole line, and what takes its place.
        assuming : dict, optional
            Hypotheses by name, each with a symbol on its left, that the proof may use.
        show : bool, optional
            Whether a page shows the line, if it holds. The ledger has it either way.

        Examples
        --------
        >>> from metats.notebook import Chain, Claim, symbols
        >>> m, n = symbols("m n")
        >>> chain = Chain(Claim("mine", "A count."), m * (n - 1), quiet=True)
        >>> chain.since("One more round", n - 1, n)
        >>> chain.line
        m*n
        """
        self._rewind(title)
        hypotheses = dict(assuming or {})
        sides = (expanded(part), expanded(larger))
        is_equal = sp.expand(sides[0] - sides[1]) == 0
        used = Relation(title, part, "==" if is_equal else "<=", larger, hypotheses=hypotheses)
        proof = compared(*sides, hypotheses.values())
        if proof.outcome == UNDECIDED and (plain := compared(part, larger)).outcome == HOLDS:
            proof = plain  # it is true whatever the shorthands stand for
        said = "" if part == self.line else f"By algebra, ${used.formula}$."
        proof = replace(proof, detail=said) if proof.outcome == HOLDS else proof
        self._add(
            links.substitute(title, self.line, used, replace(proof, formulas=())), show=show
        )

    def suppose(self, title: str, part: sp.Expr, larger: sp.Expr) -> None:
        """Take a step without proof, so as to measure it. The chain can then prove nothing.

        Parameters
        ----------
        title : str
            What the link does.
        part, larger : sympy.Expr
            A part of the last line, and what is supposed to be no smaller.

        Examples
        --------
        >>> from metats.notebook import Chain, Claim, symbols
        >>> m, n = symbols("m n")
        >>> chain = Chain(Claim("mine", "A guess."), 2 * m, quiet=True)
        >>> chain.suppose("Few tasks", m, n)
        >>> chain.line
        2*n
        """
        self._rewind(title)
        unproved = Check(UNDECIDED, "symbolic", "This is supposed, and not shown.")
        self._add(
            links.substitute(title, self.line, Relation(title, part, "<=", larger), unproved)
        )

    def condition(self, title: str, quantity: sp.Symbol, *, show: bool = True) -> None:
        """Apply the tower rule: within a mean over tasks, first fix each task's prior.

        Parameters
        ----------
        title : str
            What the link does.
        quantity : sympy.Symbol
            Only the terms that hold it are changed.
        show : bool, optional
            Whether a page shows the line, if it holds. The ledger has it either way.

        Examples
        --------
        >>> import metats as mt
        >>> from metats.notebook import Chain, Claim, symbols
        >>> chain = Chain(Claim("mine", "Regret."), mt.get_bound("trivial"), quiet=True)
        >>> chain.condition("Fix the prior", *symbols("loss"))
        >>> chain.line
        Mean(Tasks(GivenPrior(loss)))
        """
        self._rewind(title)
        self._add(Link(title, "==", links.condition(self.line, quantity)), show=show)

    def exchange(self, title: str, *, show: bool = False) -> None:
        """Write each mean of a sum as a sum of means.

        Parameters
        ----------
        title : str
            What the link does.
        show : bool, optional
            Whether a page shows the line, if it holds. The ledger has it either way.

        Examples
        --------
        >>> import metats as mt
        >>> from metats.notebook import Chain, Claim
        >>> chain = Chain(Claim("mine", "Regret."), mt.get_bound("trivial"), quiet=True)
        >>> chain.exchange("Task by task")
        >>> chain.line
        Tasks(Mean(loss))
        """
        self._rewind(title)
        self._add(Link(title, "==", links.exchange(self.line)), show=show)

    def close_on(
        self,
        title: str,
        target: Relation,
        others: Sequence["Derivation"],
        definitions: Definitions | None = None,
    ) -> None:
        """:meta private: A bound brings its own `definitions`, and is then mutated too."""
        chains = [self, *others]
        shown = [chain.shown for chain in chains]
        closing = Closing(
            shown, target, definitions_in(target.right) if definitions is None else definitions
        )
        check = every(closing.check(), *(chain.check_links() for chain in chains))
        self._closing = check
        details = LinkDetails(closes=target.id, duties=self.claim.obligations())
        if check.outcome == HOLDS:
            check = replace(check, detail=_needs(shown))
        if check.outcome == HOLDS and definitions is not None:
            caught = closing.mutants()
            details["mutants"] = len(caught)
            details["survivors"] = [name for name in caught if not caught[name]]
        citations = [target.citation] if target.citation["chapter"] else []
        uses = [lemma for chain in chains for lemma in chain.rests_on]
        view = View(
            show="words" if self._show else False,
            numbers="" if check.outcome == HOLDS else None,
            citations=citations,
        )
        key = ("closes", target.id)
        self.claim.record("link", title, replace(check, formulas=()), view, uses, details, key)

    def put(self, title: str, symbol: sp.Symbol, value: sp.Expr, agent: str, why: str) -> None:
        """:meta private: Speak of one agent, for whom the symbol has this value."""
        self._rewind(title)
        line = self.line.xreplace({symbol: value})
        grounds = (Check(HOLDS, "symbolic", why),)
        self._add(Link(title, "==", line, grounds, agents=frozenset([agent])), show=False)

    def look_up(self, name: str) -> Relation:
        """:meta private: A fact or a result that is stated elsewhere."""
        raise InputError(f"unknown fact or result {name!r}")

    @property
    def lines(self) -> list[tuple[str, sp.Expr]]:
        """:meta private: Each line, with the title of the link that made it."""
        return [("The true quantity", self._start), *((x.title, x.line) for x in self._links)]

    def _earlier(self, relation: Relation) -> Check:
        """A result that is stated here must be closed first. The ledger judges the others."""
        owner = self.claim if relation.claim == self.claim.id else relation.claim
        if isinstance(owner, Proof) and not owner.has_closed(relation.id):
            return Check(FAILS, "symbolic", "No chain has closed this result yet.")
        return Check(HOLDS, "symbolic", f"An earlier chain shows that ${relation.formula}$.")

    def _rewind(self, title: str) -> None:
        titles = [link.title for link in self._links]
        if title in titles:
            del self._links[titles.index(title) :]

    def _add(
        self,
        link: Link,
        uses: Sequence[str | Proof] = (),
        *,
        show: bool = True,
        citations: Sequence[Citation] = (),
    ) -> None:
        if {link.relation, self.shown.relation} == {"<=", ">="}:
            wrong_way = Check(FAILS, "symbolic", "This link runs against the earlier ones.")
            link = replace(link, grounds=(*link.grounds, wrong_way))
        before = self.line
        show = show and self._show
        self._links.append(
            replace(link, uses=tuple(uses), is_shown=show, citations=tuple(citations))
        )
        self._closing = None
        if self._quiet:
            return
        unseen = self._since_last_shown()
        cited = {x["anchor"]: x for each in unseen for x in each.citations}
        details = LinkDetails(line=f"{SIGNS[link.relation]} {latex(link.line)}")
        view = View(show=show, rows=[self._row(unseen)], citations=list(cited.values()))
        check = every(*link.grounds)
        self.claim.record("link", link.title, check, view, uses, details, (link.title, before))

    def _since_last_shown(self) -> list[Link]:
        """The last link, and the hidden ones just before it, for which its line must answer."""
        shown = [i for i, link in enumerate(self._links[:-1]) if link.is_shown]
        return self._links[shown[-1] + 1 :] if shown else self._links

    def _row(self, unseen: Sequence[Link]) -> Row:
        """The last line, with its terms in the order that they have had all along."""
        terms = [terms_in_order(self._start)]
        for link in self._links:
            terms.append(terms_in_order(link.line, terms[-1]))
        is_first = len(unseen) == len(self._links)
        return Row(
            left=latex(self._start),
            relation=SIGNS[_overall(unseen)],
            right=written_line(terms[-1], () if is_first else terms[-1 - len(unseen)]),
            is_first=is_first,
            overall=SIGNS[_overall(self._links)],
        )

    @property
    def rests_on(self) -> list[str | Proof]:
        """:meta private: Its own claim, and those that its links use."""
        return [self.claim, *(lemma for link in self._links for lemma in link.uses)]


def _overall(some: Sequence[Link]) -> str:
    """How the line before these links compares with the line after them."""
    return next((x.relation for x in some if x.relation != "=="), "==")


def _at_level(relation: Relation, level: sp.Expr, assuming: Hypotheses) -> Relation:
    """The relation with a value for its free level z."""
    has_sum = relation.left.has(Total) or relation.right.has(Total)
    is_termwise = relation.chance is None and not has_sum
    if depends_on(level) - ({TASK, ROUND} if is_termwise else set()):
        raise InputError(
            "a level cannot depend on chance, nor on the task or the round if the fact "
            "has a sum or may fail"
        )
    found = copy(relation)
    found.left = relation.left.xreplace({z: level})
    found.right = relation.right.xreplace({z: level})
    found.hypotheses = merge_hypotheses(relation.hypotheses, assuming)
    return found


def _needs(shown: Sequence[Relation]) -> str:
    conditions = dict.fromkeys(x.conditions for x in shown if x.conditions)
    if not conditions:
        return "It needs no further hypothesis."
    return f"It needs: {'. Another case needs: '.join(conditions)}."
