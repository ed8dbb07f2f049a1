"""The sets of built-in agents of which facts speak."""

from metats.bandit.built_in import BUILT_IN

# They update a meta-posterior by Lemma 1.
LEARNERS = frozenset(x.name for x in BUILT_IN.values() if x.learns)
# Their prior's covariance is the task covariance, so only its mean can be wrong.
TRUE_COVARIANCE = frozenset(x.name for x in BUILT_IN.values() if x.has_true_covariance)
# Their prior is the law of the task's parameter, given all that they know.
RIGHT_PRIOR = frozenset(x.name for x in BUILT_IN.values() if x.has_right_prior)
