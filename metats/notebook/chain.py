"""A chain that knows the book's bounds, facts and agents, and that can be measured."""

import numpy as np
import sympy as sp
from scipy.special import stdtrit

from metats.audit.chain import Derivation
from metats.audit.display import show
from metats.audit.evaluation import GROUPS, standard_error, value
from metats.audit.proof import Proof
from metats.audit.records import Line, Measured
from metats.audit.relation import Relation
from metats.bandit.built_in import BUILT_IN
from metats.bounds.bound import Bound
from metats.notation.symbols import alpha
from metats.notebook.index import result
from metats.quantities.agents import LEARNERS
from metats.quantities.bounded import as_relation
from metats.quantities.runs import runs_of
from metats.simulation.experiment import Experiment
from metats.support.errors import InputError
from metats.support.prose import spelled_agent
from metats.support.spelling import resolve
from metats.theorems.theorem import Theorem


def _relation(claimed: Bound | Relation | str) -> Relation:
    if isinstance(claimed, Theorem):
        return as_relation(claimed, f"{claimed.name}, {claimed.reading}")
    if isinstance(claimed, Bound):
        # Whatever its name, closing on it must not count as closing on a result of the book.
        return as_relation(claimed, f"{claimed.name} (not the book's)")
    return result(claimed) if isinstance(claimed, str) else claimed


def _refuse_namesakes(bound: Bound, shown: Relation) -> None:
    """The two would print alike, so the failure to close would be a riddle."""
    measured = set(map(str, bound.measures))
    for symbol in shown.symbols - bound.measures.keys():
        if symbol.name in measured:
            raise InputError(
                f"the chain's {symbol} is not the one that the bound measures; take the symbol "
                "from the keys of bound.measures"
            )


class Chain(Derivation):
    r"""A derivation that starts from a true quantity, and makes each line from the last.

    Each method adds a *link*, and records it as a finding of the claim. Hypotheses accumulate,
    and `close` compares the last line with what is claimed. Giving a link's title again goes
    back to that link, so a cell may be rerun.

    Parameters
    ----------
    claim : Claim
        Whose proof it is.
    start : sympy.Expr, Bound, Result or str
        The first line; or a bound, a result or a result's name, to start from what it is about.
    quiet : bool
        Record no findings. This is for a chain that is only to be measured.
    show : bool
        Whether a page shows its lines. The ledger has them either way.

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
        self,
        claim: Proof,
        start: sp.Expr | Bound | Relation | str,
        *,
        quiet: bool = False,
        show: bool = True,
    ) -> None:
        if isinstance(start, Bound | Relation | str):
            start = _relation(start).left
        super().__init__(claim, start, quiet=quiet, show=show)

    def look_up(self, name: str) -> Relation:
        """:meta private: One of the book's facts or results."""
        return result(name)

    def for_agent(self, title: str, agent: str) -> None:
        """Speak of one agent, and put in its α: the variance of its prior mean about μ*.

        α is in units of the meta-posterior's variance, and the facts test it on simulated runs.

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
        agent = resolve(agent, sorted(LEARNERS), "agent that learns")
        factor = sp.Integer(BUILT_IN[agent].alpha)
        self.put(title, alpha, factor, agent, rf"{spelled_agent(agent)} has $\alpha={factor}$.")

    def close(self, title: str, claimed: Bound | Relation | str, *others: "Chain") -> None:
        """Check that the chain implies a bound or a result, under its stated hypotheses.

        For a bound, each constant is then lowered by 1% and each needed hypothesis is dropped,
        to see whether the chain would still close. Survivors go into the ledger.

        Parameters
        ----------
        title : str
            What is concluded.
        claimed : Bound, Result or str
            A bound, a result, or the name of one of the book's results.
        *others : Chain
            Further chains from the same quantity, if the right side is a minimum.

        Raises
        ------
        ValueError
            If the book has no result of that name, or the chain has a namesake in place of a
            symbol that the bound measures.

        Examples
        --------
        >>> import metats as mt
        >>> from metats.notebook import Claim
        >>> claim, bound = Claim("mine", "Lemma 6."), mt.get_bound("lemma-6")
        >>> chain = Chain(claim, bound, quiet=True)
        >>> chain.use("The assumption", "assumption-1")
        >>> chain.use("The sum", "root-sum")
        >>> chain.close("It is the lemma", bound)  # doctest: +ELLIPSIS
        ✓ It is the lemma...
        >>> claim.statement
        'proved'
        """
        definitions = None
        if isinstance(claimed, Bound):
            for chain in (self, *others):
                _refuse_namesakes(claimed, chain.shown)
            constants = claimed.constants
            definitions = {x: e.xreplace(constants) for x, e in claimed.definitions.items()}
        self.close_on(title, _relation(claimed), others, definitions)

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
        runs = runs_of(experiment, agent, values)
        lines = []
        for title, line in self.lines:
            by_group = value(line, runs, groups=GROUPS).mean(axis=(1, 2, 3))
            error = stdtrit(GROUPS - 1, 0.975) * standard_error(by_group).item()
            mean = float(np.mean(value(line, runs)))
            lines.append(
                Line(title=title, value=float(f"{mean:.6g}"), error=round(float(error), 6))
            )
        if record:
            show("lines", Measured(claim=self.claim.id, lines=lines))
        return lines
