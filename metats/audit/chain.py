"""A derivation in which each line is made from the last, and hypotheses accumulate."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace

import numpy as np
import sympy as sp
from scipy.special import stdtrit

from metats.audit import links
from metats.audit.claim import Claim
from metats.audit.closing import Closing, compared
from metats.audit.evaluation import GROUPS, standard_error, value
from metats.audit.fact import Fact
from metats.audit.links import Link, gathered
from metats.audit.records import Line, LinkDetails, Measured, show
from metats.audit.relation import Relation, displayed
from metats.bounds.bound import Bound
from metats.checks.check import FAILS, HOLDS, UNDECIDED, Check, Testable, every
from metats.checks.monotone import is_nonnegative
from metats.notation.operators import DEFINITIONS, ROUND, TASK, Total, depends_on, expanded
from metats.notation.symbols import latex
from metats.proofs.quantities import alpha, z
from metats.proofs.results import as_relation, duties, result
from metats.proofs.sharper_measures import runs_of
from metats.quantities.runs import LEARNERS, error_variance
from metats.simulation.experiment import Experiment
from metats.support.errors import InputError
from metats.support.prose import spelled_agent
from metats.support.spelling import resolve

Hypotheses = Mapping[str, sp.Rel]


class Chain:
    r"""A derivation that starts from a true quantity, and makes each line from the last.

    Each method adds a *link*, and records it as a finding of the claim. Hypotheses accumulate,
    and `close` compares the last line with what is claimed. Giving a link's title again goes
    back to that link, so a cell may be rerun.

    Parameters
    ----------
    claim : Claim
        Whose proof it is.
    start : sympy.Expr, Bound or str
        The first line; or a bound, or the name of a result, to start from what it is about.
    quiet : bool
        Record no findings. This is for a chain that is only to be measured.

    Examples
    --------
    >>> import metats as mt
    >>> from metats.notebook import Claim
    >>> chain = Chain(Claim("mine", "Lemma 6."), mt.get_bound("lemma-6"), quiet=True)
    >>> chain.use("The assumption", "assumption-1")
    >>> chain.use("The sum", "root-sum")
    >>> chain.line, list(chain.shown.hypotheses)
    (S_n, ['Assumption 1'])
    """

    def __init__(
        self, claim: Claim, start: sp.Expr | Bound | str, *, quiet: bool = False
    ) -> None:
        self.claim, self._quiet = claim, quiet
        self._start = _relation(start).left if isinstance(start, Bound | str) else start
        self._links: list[Link] = []
        self._closing: Check | None = None

    @property
    def line(self) -> sp.Expr:
        """The last line."""
        return self._links[-1].line if self._links else self._start

    @property
    def shown(self) -> Relation:
        """The first line against the last, with the hypotheses gathered on the way."""
        relation = next((x.relation for x in self._links if x.relation != "=="), "==")
        agents = [x.agents for x in self._links if x.agents is not None]
        chances = [x.chance for x in self._links if x.chance is not None]
        return Relation(
            self.claim.id,
            self._start,
            relation,
            self.line,
            hypotheses=gathered(*(x.hypotheses for x in self._links)),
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
        used: "str | Fact | Chain",
        *,
        level: sp.Expr | None = None,
        assuming: Hypotheses | None = None,
    ) -> None:
        r"""Replace the left side of a fact or an earlier result by its right side.

        The link holds if that side occurs in the last line, the line is monotone in it, and
        the fact passes its test.

        Parameters
        ----------
        title : str
            What the link does.
        used : str, Fact or Chain
            One of the book's facts or results by name, a fact of your own, or another chain.
        level : sympy.Expr, optional
            A value for the free level z of a fact. It must not be negative.
        assuming : dict, optional
            Hypotheses by name, under which `level` is not negative.

        Raises
        ------
        ValueError
            If the book has no fact or result of that name.

        Examples
        --------
        >>> from metats.notebook import Claim, result
        >>> chain = Chain(Claim("mine", "A width."), result("widest-arm").left, quiet=True)
        >>> chain.use("Eq. 3", "widest-arm")
        >>> chain.use("The prior", "prior-floor")
        >>> chain.line
        1/sqrt(lambda_min)
        """
        self._rewind(title)
        grounds: list[Check | Testable]
        if isinstance(used, Chain):  # judged now, since its cells may be run again later
            relation = used.shown
            grounds = [used.check_links()]
            lemmas = used.rests_on
        else:
            relation = result(used) if isinstance(used, str) else used
            grounds = [relation if isinstance(relation, Fact) else self._earlier(relation)]
            lemmas = [relation.claim] if relation.claim else []
        if level is not None:
            is_termwise = relation.chance is None and not any(
                side.has(Total) for side in (relation.left, relation.right)
            )
            if depends_on(level) - ({TASK, ROUND} if is_termwise else set()):
                raise InputError(
                    "a level cannot depend on chance, nor on the task or the round if the fact "
                    "has a sum or may fail"
                )
            relation = copy(relation)
            relation.left, relation.right = (
                e.xreplace({z: level}) for e in (relation.left, relation.right)
            )
            relation.hypotheses = gathered(relation.hypotheses, assuming or {})
            if not is_nonnegative(level):
                grounds.append(
                    compared(sp.S.Zero, expanded(level), relation.hypotheses.values())
                )
        self._add(links.substituted(title, self.line, relation, *grounds), lemmas)

    def since(
        self, title: str, part: sp.Expr, larger: sp.Expr, *, assuming: Hypotheses | None = None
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

        Examples
        --------
        >>> from metats.notebook import Claim, symbols
        >>> m, n = symbols("m n")
        >>> chain = Chain(Claim("mine", "A count."), m * (n - 1), quiet=True)
        >>> chain.since("One more round", n - 1, n)
        >>> chain.line
        m*n
        """
        self._rewind(title)
        hypotheses, sides = dict(assuming or {}), (expanded(part), expanded(larger))
        is_equal = sp.expand(sides[0] - sides[1]) == 0
        used = Relation(title, part, "==" if is_equal else "<=", larger, hypotheses=hypotheses)
        proof = compared(*sides, hypotheses.values())
        if proof.outcome == UNDECIDED and (plain := compared(part, larger)).outcome == HOLDS:
            proof = plain  # it is true whatever the shorthands stand for
        said = "" if part == self.line else f"By algebra, ${used.formula}$."
        proof = replace(proof, detail=said) if proof.outcome == HOLDS else proof
        self._add(links.substituted(title, self.line, used, proof))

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
        >>> from metats.notebook import Claim, symbols
        >>> m, n = symbols("m n")
        >>> chain = Chain(Claim("mine", "A guess."), 2 * m, quiet=True)
        >>> chain.suppose("Few tasks", m, n)
        >>> chain.line
        2*n
        """
        self._rewind(title)
        unproved = Check(UNDECIDED, "symbolic", "This is supposed, and not shown.")
        self._add(
            links.substituted(title, self.line, Relation(title, part, "<=", larger), unproved)
        )

    def condition(self, title: str, quantity: sp.Symbol) -> None:
        """Apply the tower rule: within a mean over tasks, first fix each task's prior.

        Parameters
        ----------
        title : str
            What the link does.
        quantity : sympy.Symbol
            Only the terms that hold it are changed.

        Examples
        --------
        >>> import metats as mt
        >>> from metats.notebook import Claim, symbols
        >>> chain = Chain(Claim("mine", "Regret."), mt.get_bound("trivial"), quiet=True)
        >>> chain.condition("Fix the prior", *symbols("loss"))
        >>> chain.line
        Mean(Tasks(GivenPrior(loss)))
        """
        self._rewind(title)
        self._add(Link(title, "==", links.conditioned(self.line, quantity)))

    def exchange(self, title: str) -> None:
        """Write each mean of a sum as a sum of means.

        Parameters
        ----------
        title : str
            What the link does.

        Examples
        --------
        >>> import metats as mt
        >>> from metats.notebook import Claim
        >>> chain = Chain(Claim("mine", "Regret."), mt.get_bound("trivial"), quiet=True)
        >>> chain.exchange("Task by task")
        >>> chain.line
        Tasks(Mean(loss))
        """
        self._rewind(title)
        self._add(Link(title, "==", links.exchanged(self.line)))

    def for_agent(self, title: str, agent: str) -> None:
        """Speak of one agent, and put in its α: the variance of its prior mean about μ*.

        α is in units of the meta-posterior's variance, and is computed from the agent's rule.

        Parameters
        ----------
        title : str
            What the link does.
        agent : {"MetaTSLB", "MetaTS", "AdaTS"}
            The agent.

        Raises
        ------
        ValueError
            If it is none of these.

        Examples
        --------
        >>> from metats.notebook import Claim, symbols
        >>> chain = Chain(Claim("mine", "A factor."), *symbols("alpha"), quiet=True)
        >>> chain.for_agent("Meta-TS draws", "MetaTS")
        >>> chain.line
        2
        """
        self._rewind(title)
        agent = resolve(agent, sorted(LEARNERS), "agent that learns")
        factor = error_variance(agent)
        found = Check(
            HOLDS, "symbolic", rf"{spelled_agent(agent)}'s rule gives $\alpha={latex(factor)}$."
        )
        line = self.line.xreplace({alpha: factor})
        self._add(Link(title, "==", line, (found,), agents=frozenset([agent])))

    def close(self, title: str, claimed: Bound | str, *others: "Chain") -> None:
        """Check that the chain implies a bound or a result, under its stated hypotheses.

        For a bound, each constant is then lowered by 1% and each needed hypothesis is dropped,
        to see whether the chain would still close. Survivors go into the ledger.

        Parameters
        ----------
        title : str
            What is concluded.
        claimed : Bound or str
            A bound, or the name of one of the book's results.
        *others : Chain
            Further chains from the same quantity, if the right side is a minimum.

        Raises
        ------
        ValueError
            If the book has no result of that name.

        Examples
        --------
        >>> import metats as mt
        >>> from metats.notebook import Claim
        >>> claim, bound = Claim("mine", "Lemma 6."), mt.get_bound("lemma-6")
        >>> chain = Chain(claim, bound, quiet=True)
        >>> chain.use("The assumption", "assumption-1")
        >>> chain.use("The sum", "root-sum")
        >>> chain.close("It is the lemma", bound)  # doctest: +ELLIPSIS
        **Holds:** “It is the lemma”...
        >>> claim.statement
        'proved'
        """
        target, chains = _relation(claimed), [self, *others]
        definitions = DEFINITIONS
        if isinstance(claimed, Bound):
            definitions = {
                x: e.xreplace(claimed.constants) for x, e in claimed.definitions.items()
            }
        closing = Closing([chain.shown for chain in chains], target, definitions)
        check = every(closing.check(), *(chain.check_links() for chain in chains))
        self._closing = check
        details = LinkDetails(closes=target.id, duties=duties(self.claim.id))
        if check.outcome == HOLDS:
            conditions = dict.fromkeys(x.shown.conditions for x in chains if x.shown.conditions)
            said = f"It needs: {'. Another case needs: '.join(conditions)}."
            check = replace(
                check, detail=said if conditions else "It needs no further hypothesis."
            )
        if check.outcome == HOLDS and isinstance(claimed, Bound):
            caught = closing.mutants()
            details["mutants"], details["survivors"] = (
                len(caught),
                [x for x in caught if not caught[x]],
            )
        uses = [lemma for chain in chains for lemma in chain.rests_on]
        self.claim.record("link", title, check, uses, details, key=("closes", target.id))

    def measure(
        self, experiment: Experiment, agent: str, *, record: bool = True, **values: float
    ) -> list[Line]:
        """Compute every line on simulated runs, to see where the slack lies.

        A line that depends on the task or the round is averaged over them.

        Parameters
        ----------
        experiment : Experiment
            One problem, as `symbol_values` needs it, with at least 20 runs. Every round of
            every run is kept, in at most 4 GiB.
        agent : str
            The built-in agent that plays.
        record : bool
            Whether these are the claim's lines in the ledger.
        **values : float
            Symbols that the experiment does not set (`delta`, `epsilon`, `q`), or `theta`.

        Returns
        -------
        list of dict
            For the first line and each link, a `title`, a `value`, and the half-width of its
            95% interval as `error`.

        Raises
        ------
        ValueError
            If the experiment is of another kind, or a symbol has no value.

        Examples
        --------
        >>> from metats.notebook import Claim, fixed_arms_experiment
        >>> chain = Chain(Claim("mine", "Lemma 6."), "width-sum", quiet=True)
        >>> chain.use("The prior alone", "prior-floor")
        >>> two = fixed_arms_experiment([[1], [-1]], m=1, n=2, v=1, Sigma_star=1, runs=20)
        >>> [round(line["value"], 3) for line in chain.measure(two, "OracleTS")]
        [1.707, 2.0]
        """
        scene, lines = runs_of(experiment, agent, values), []
        titled = [("The true quantity", self._start), *((x.title, x.line) for x in self._links)]
        for title, line in titled:
            by_group = value(line, scene, groups=GROUPS).mean(axis=(1, 2, 3))
            error = stdtrit(GROUPS - 1, 0.975) * standard_error(by_group).item()
            mean = float(np.mean(value(line, scene)))
            lines.append(
                Line(title=title, value=float(f"{mean:.6g}"), error=round(float(error), 6))
            )
        if record:
            show("lines", Measured(claim=self.claim.id, lines=lines))
        return lines

    def _earlier(self, relation: Relation) -> Check:
        """Another claim's result is judged by the ledger, and our own must come first."""
        if relation.claim == self.claim.id and not self.claim.has_closed(relation.id):
            return Check(FAILS, "symbolic", "No chain has closed this result yet.")
        return Check(HOLDS, "symbolic", f"An earlier chain shows that ${relation.formula}$.")

    def _rewind(self, title: str) -> None:
        titles = [link.title for link in self._links]
        if title in titles:
            del self._links[titles.index(title) :]

    def _add(self, link: Link, uses: Sequence[str | Claim] = ()) -> None:
        if {link.relation, self.shown.relation} == {"<=", ">="}:
            wrong_way = Check(FAILS, "symbolic", "This link runs against the earlier ones.")
            link = replace(link, grounds=(*link.grounds, wrong_way))
        before, first = self.line, None if self._links else self._start
        self._links.append(replace(link, uses=tuple(uses)))
        self._closing = None
        if not self._quiet:
            details = LinkDetails(line=displayed(first, link.relation, link.line))
            self.claim.record(
                "link", link.title, every(*link.grounds), uses, details, (link.title, before)
            )

    @property
    def rests_on(self) -> list[str | Claim]:
        """:meta private: Its own claim, and those that its links use."""
        return [self.claim, *(lemma for link in self._links for lemma in link.uses)]


def _relation(claimed: Bound | str) -> Relation:
    return as_relation(claimed) if isinstance(claimed, Bound) else result(claimed)
