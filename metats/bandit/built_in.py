"""One row for each built-in agent. Whatever needs to know about agents reads it here."""

from dataclasses import dataclass
from types import MappingProxyType

from metats.bandit import rules
from metats.bandit.rules import Rule
from metats.support import colours


@dataclass(frozen=True, kw_only=True)
class BuiltIn:
    """No field has a default, so a new agent cannot get a wrong one in silence."""

    name: str  # in an experiment
    aliases: tuple[str, ...]  # other names that people type
    class_name: str | None  # its class in `metats`; the oracle cannot act online
    label: str  # in figures and tables
    colour: str
    marker: str  # Matplotlib's
    is_default: bool  # it plays if a file lists no agents; a new one would change old files
    stream: str  # the agent whose random numbers its rule draws; usually itself
    rule: Rule | None  # the oracle has none: it is handed the true prior
    knows_truth: bool  # it is told μ*
    learns: bool  # it updates a meta-posterior by Lemma 1
    has_true_covariance: bool  # its prior's covariance is the task covariance
    has_right_prior: bool  # its prior is the law of a task, given the past and what it is told
    mixes: bool  # in a MixtureModel its prior is a mixture, and not one candidate
    alpha: int  # its prior mean's variance about μ*, over the meta-posterior's; 0 if no learner


_ROWS = (
    BuiltIn(
        name="OracleTS",
        aliases=("oracle",),
        class_name=None,
        label="OracleTS",
        colour=colours.BLACK,
        marker="",
        is_default=True,
        stream="OracleTS",
        rule=None,
        knows_truth=True,
        learns=False,
        has_true_covariance=True,
        has_right_prior=True,
        mixes=False,
        alpha=0,
    ),
    BuiltIn(
        name="TS",
        aliases=("MarginalTS",),
        class_name="MarginalTS",
        label="TS",
        colour=colours.ORANGE,
        marker="v",
        is_default=True,
        stream="TS",
        rule=rules.marginal_ts,
        knows_truth=False,
        learns=False,
        has_true_covariance=False,
        has_right_prior=False,
        mixes=True,
        alpha=0,
    ),
    BuiltIn(
        name="MetaTS",
        aliases=(),
        class_name="MetaTS",
        label="Meta-TS",
        colour=colours.BLUE,
        marker="s",
        is_default=True,
        stream="MetaTS",
        rule=rules.meta_ts,
        knows_truth=False,
        learns=True,
        has_true_covariance=True,
        has_right_prior=False,
        mixes=False,
        alpha=2,
    ),
    BuiltIn(
        name="MetaTSLB",
        aliases=(),
        class_name="MetaTSLB",
        label="Meta-TSLB",
        colour=colours.RED,
        marker="o",
        is_default=True,
        # It breaks ties with a copy of Meta-TS's stream. On equal weights the two then pick
        # the same candidate, and the luck of that pick does not drown their difference.
        stream="MetaTS",
        rule=rules.meta_tslb,
        knows_truth=False,
        learns=True,
        has_true_covariance=True,
        has_right_prior=False,
        mixes=False,
        alpha=1,
    ),
    BuiltIn(
        name="AdaTS",
        aliases=(),
        class_name="AdaTS",
        label="AdaTS",
        colour=colours.GREEN,
        marker="^",
        is_default=True,
        stream="AdaTS",
        rule=rules.ada_ts,
        knows_truth=False,
        learns=True,
        has_true_covariance=False,
        has_right_prior=True,
        mixes=True,
        alpha=1,
    ),
)
BUILT_IN = MappingProxyType({row.name: row for row in _ROWS})
