"""One row for each built-in agent. Whatever needs to know about agents reads it here."""

from dataclasses import dataclass
from types import MappingProxyType

from metats.bandit import rules
from metats.bandit.rules import Rule


@dataclass(frozen=True, kw_only=True)
class BuiltIn:
    """No field has a default, so a new agent cannot get a wrong one in silence."""

    name: str
    rule: Rule | None  # the oracle has none: it is handed the true prior
    knows_truth: bool  # it is told μ*
    learns: bool  # it updates a meta-posterior by Lemma 1
    has_true_covariance: bool  # its prior's covariance is the task covariance
    has_right_prior: bool  # its prior is the law of a task, given the past and what it is told
    alpha: int  # its prior mean's variance about μ*, over the meta-posterior's; 0 if no learner


_ROWS = (
    BuiltIn(
        name="OracleTS",
        rule=None,
        knows_truth=True,
        learns=False,
        has_true_covariance=True,
        has_right_prior=True,
        alpha=0,
    ),
    BuiltIn(
        name="TS",
        rule=rules.marginal_ts,
        knows_truth=False,
        learns=False,
        has_true_covariance=False,
        has_right_prior=False,
        alpha=0,
    ),
    BuiltIn(
        name="MetaTS",
        rule=rules.meta_ts,
        knows_truth=False,
        learns=True,
        has_true_covariance=True,
        has_right_prior=False,
        alpha=2,
    ),
    BuiltIn(
        name="MetaTSLB",
        rule=rules.meta_tslb,
        knows_truth=False,
        learns=True,
        has_true_covariance=True,
        has_right_prior=False,
        alpha=1,
    ),
    BuiltIn(
        name="AdaTS",
        rule=rules.ada_ts,
        knows_truth=False,
        learns=True,
        has_true_covariance=False,
        has_right_prior=True,
        alpha=1,
    ),
)
BUILT_IN = MappingProxyType({row.name: row for row in _ROWS})
