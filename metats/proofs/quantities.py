"""The true quantities of which the proofs speak. `measures.py` computes each from a run."""

import sympy as sp

from metats.notation.operators import CHANCE, DEFINITIONS, DEPENDS, PAST, ROUND, TASK, TRUTH
from metats.notation.symbols import d, g, lambda_max, lambda_min, lambda_Q, s, shorthand, theta
from metats.theorems import repaired
from metats.theorems.numerical import formulas

NAMED: dict[str, sp.Symbol] = {x.name: x for x in repaired.SHORTHANDS}

_BY_ROUND = CHANCE | {TASK, ROUND}
_BY_TASK = CHANCE | {TASK}
_BEFORE_A_TASK = frozenset({TRUTH, PAST, TASK})


def _new(
    name: str, latex: str, depends: frozenset[str] = frozenset(), **signs: bool
) -> sp.Symbol:
    NAMED[name] = shorthand(name, latex, **signs)
    DEPENDS[NAMED[name]] = depends
    return NAMED[name]


def _adopted(depends: frozenset[str], *symbols: sp.Symbol) -> tuple[sp.Symbol, ...]:
    NAMED.update({x.name: x for x in symbols})
    DEPENDS.update(dict.fromkeys(symbols, depends))
    return symbols


def _defined(name: str, latex: str, definition: sp.Expr, **signs: bool) -> sp.Symbol:
    DEFINITIONS[_new(name, latex, frozenset(), **signs)] = definition
    return NAMED[name]


t = _new("t", "t", frozenset({ROUND}), positive=True, integer=True)
z = _new("z", "z")  # a level, which a proof may choose
(alpha,) = _adopted(frozenset(), formulas.alpha)

# Means given a round's history. In a forced round the first five are zero.
round_regret = _new("round_regret", "r_t", _BY_ROUND)
T_I = _new("T_I", r"T_{\mathrm I}", _BY_ROUND)
T_II = _new("T_II", r"T_{\mathrm{II}}", _BY_ROUND)
mean_width = _new("mean_width", r"\tilde s_t", _BY_ROUND)
mean_square_width = _new("mean_square_width", "w_t", _BY_ROUND)

widest = _new("widest", r"\bar s_t", _BY_ROUND)
all_widths = _new("all_widths", r"s^{\Sigma}_t", _BY_ROUND)
pulled_width = _new("pulled_width", "s_{A_t}", _BY_ROUND)
beta = _new("beta", r"\beta_t", _BY_ROUND, positive=True)
shift = _new("shift", "D_t", _BY_ROUND)
score_range = _new("score_range", r"\omega_t", _BY_ROUND)
divergence = _new("divergence", r"\mathrm{KL}_t", _BY_ROUND)

loss = _new("loss", "L_s", _BY_TASK)
unforced_loss = _new("unforced_loss", r"L^{\mathrm{free}}_s", _BY_TASK)
oracle_loss = _new("oracle_loss", r"L^{\mathrm{oracle}}_s", _BY_TASK)
gap = _new("gap", "G_s", _BY_TASK, real=True)
mu_norm = _new("mu_norm", r"\lVert\mu_s\rVert", _BY_TASK)
information = _new("information", "I_s", _BY_TASK)
meta_information = _new("meta_information", r"I_Q", CHANCE)
least_growth = _new("least_growth", "y", CHANCE, positive=True)

error = _new("error", r"\lVert\Delta_s\rVert", _BEFORE_A_TASK)
deviations = _new("deviations", "D_s", _BEFORE_A_TASK)
chi_square = _new("chi_square", "X_s", _BEFORE_A_TASK)
variance = _new("variance", "x_s", _BEFORE_A_TASK)
relative_variance = _new("relative_variance", "a_s", _BEFORE_A_TASK)
least_gain = _new("least_gain", r"\gamma^-_s", _BEFORE_A_TASK)
most_gain = _new("most_gain", r"\gamma^+_s", _BEFORE_A_TASK)

beta_floor = _defined(
    "beta_floor", r"\underline\beta_t", sp.Max(lambda_min, 4 * theta * (t - 1)), positive=True
)
rho_forced = _defined("rho_forced", r"\rho_g", g / (g + lambda_max))


def _falling(rho: sp.Symbol) -> sp.Expr:
    return 1 / (1 / (lambda_max * lambda_Q) + (s - 1) * rho)


weight = _defined("weight", r"\bar a_s", _falling(repaired.rho))
weight_forced = _defined("weight_forced", r"\bar a^{\,g}_s", _falling(rho_forced))
first_tasks = _defined("first_tasks", "s_0", sp.ceiling((d + 2) / rho_forced))
early = _defined(
    "early", r"\mathbf 1_{s\le s_0}", sp.Piecewise((1, s <= first_tasks), (0, True))
)
late = _defined("late", r"\mathbf 1_{s>s_0}", sp.Piecewise((1, s > first_tasks), (0, True)))

# The sharper bounds. Their ingredients are not random, given the contexts.
f = formulas
_FIXED_BY_ROUND = frozenset({TASK, ROUND})
_adopted(_FIXED_BY_ROUND, f.curvature, f.noise_ceiling, f.diameter_ceiling, f.widths_ceiling)
_adopted(_FIXED_BY_ROUND, f.reward_range, f.drift, f.holder)
_adopted(frozenset({TASK}), f.opening_rounds, f.level, f.root_trace, f.top_variance)
_adopted(frozenset(), f.earlier, f.least, f.order, f.reach, f.radial_moment, f.normal_moment)

T_0 = _new("T_0", "T_0", _BY_ROUND)
noise = _new("noise", r"\mathcal G_t", _BY_ROUND)
diameter = _new("diameter", r"\mathrm{diam}_t", _BY_ROUND)
fall = _new("fall", "F_t", _BY_ROUND)
posterior_ratio = _new("posterior_ratio", r"\lambda_{\max}(\bar S_t^{-1}S_t)", _BY_ROUND)
meta_ratio = _new("meta_ratio", r"\lambda_{\max}(\bar Q_s^{-1}Q_s)", _BEFORE_A_TASK)
opening = _defined(
    "opening", r"\mathbf 1_{t\le t_0}", sp.Piecewise((1, t <= f.opening_rounds), (0, True))
)
later = _defined("later", r"\mathbf 1_{t>t_0}", 1 - opening)
overshoot = _defined("overshoot", "e_0", f.OVERSHOOT)
potential = _defined("potential", "C_0", f.POTENTIAL)

prior_noise = _new("prior_noise", r"\mathcal G^{\Sigma}_t", frozenset({ROUND}))
share = _defined("share", r"\gamma_t", sp.Min(1, lambda_max / beta_floor), positive=True)
tuned = _defined("tuned", "u_*", sp.Max(0, 1 / sp.sqrt(2 * share * d * weight) - 1))

informed_loss = _new("informed_loss", r"r^{+}_t", _BY_ROUND)
least_loss = _new("least_loss", r"r^{-}_t", _BY_ROUND)
informed_ratio = _new("informed_ratio", r"\lambda_{\max}(S_+^{-1}S_-)", _BY_ROUND)
unseen = _new("unseen", "U_t", _FIXED_BY_ROUND)
marginal_noise = _new("marginal_noise", r"\mathcal G^{M}_t", frozenset({ROUND}))
separation = _new("separation", r"b_{\mathrm{gap}}")

is_one_and_zero = _new("is_one_and_zero", r"\mathbf 1_{\{1,0\}}")
mu_Q = _new("mu_Q", r"\mu_Q", real=True)
untried = _new("untried", r"\mathbf 1_{\mathrm{untried}}", CHANCE)
positive_part = _new("positive_part", r"\mu_s^+", _BY_TASK)
upside = _new("upside", r"\bar\mu^+")
first_try = _new("first_try", r"p_1")

# Random contexts. Here chance includes their draw.
starved = _new("starved", r"\mathbf 1_{\rho_N\le a}", CHANCE)
inverse_power = _new("inverse_power", r"\rho_N^{-(p+1)/2}", CHANCE)
worst_determinant = _new("worst_determinant", "Y_1", CHANCE)
worst_integral = _new("worst_integral", "Y_2", CHANCE)
product_integral = _new("product_integral", "Y_3", CHANCE)
in_slab = _new("in_slab", r"\mathbf 1_{|b^\top x|\le\varepsilon}", CHANCE)
density = _new("density", "f")
round_loss = _new("round_loss", r"r^{\mathrm{good}}_t", CHANCE)
given_contexts = _new("given_contexts", r"\Psi_t(\rho_{t-1},b(t))", CHANCE)
given_floor = _new("given_floor", r"\Psi_t(\rho_{t-1})", CHANCE)
staircase = _new("staircase", r"\bar\Psi_t")
