"""The calculator's data: every bound's SymPy expressions, as TeX and as JavaScript."""

import json
from pathlib import Path

import sympy as sp

from metats.bounds.bound import Bound
from metats.bounds.scope import Scope
from metats.bounds.settings import symbol_values
from metats.bounds.statement import subject
from metats.notation.quantity import expanded
from metats.notation.symbols import MEANINGS, SYMBOLS, latex, m, s
from metats.simulation.experiment import Experiment
from metats.theorems import printed
from metats.theorems.index import READINGS

_CODE = "\0"  # marks a string that is to lose its quotes
_FREE = {"delta": 0.001, "epsilon": 1.0}
_PRESETS = {
    "standard": ("The standard setting", "assumption-1"),
    "section-vi": ("Section VI", "figure-2a"),
}
_READINGS = {"assumption-1": "Assumption 1", "general": "any contexts"}
# The library's meanings are plain text, for the command line.
_MEANINGS = MEANINGS | {
    "g": r"least eigenvalue of $\sum bb^\top$ over forced rounds",
    "v": "deviation of the noise",
    "theta_max": r"largest $\vartheta$ the contexts allow",
    "lambda_min": r"least eigenvalue of $\Sigma_*^{-1}$",
    "lambda_max": r"largest eigenvalue of $\Sigma_*^{-1}$",
    "lambda_Q": r"largest eigenvalue of $\Sigma_Q$",
    "mu_Q_norm": "length of the meta-prior's mean",
    "mu_star_norm": "length of the tasks' mean",
    "leading": "factor of the first term",
    "floor": "floor of the learned variance",
    "rate": "slope of the proof's line",
    "intercept": "intercept of the proof's line",
    "gain": r"share of $\lambda$ that a task teaches",
    "tail": "divisor in the tail's exponent",
    "log_sum": "factor in the sum over tasks",
    "power": r"power of $\Lambda$",
    "draw": "cost of drawing the prior mean",
}


def _function(formula: sp.Basic, bound: Bound) -> str:
    whole = expanded(formula, bound.definitions)
    names = ", ".join(sorted(map(str, whole.free_symbols)))
    return f"{_CODE}({{{names}}}) => {' '.join(sp.jscode(whole).split())}{_CODE}"


def _free_constants(bound: Bound) -> dict[sp.Symbol, sp.Expr]:
    """Only the paper's may be changed. Ours are part of what we prove."""
    return bound.constants if bound.name in printed.READINGS else {}


def _tex(formula: sp.Basic, bound: Bound) -> str:
    """Each free constant is marked by name, and any other is replaced by its value."""
    free = _free_constants(bound)
    tex = latex(formula.xreplace({x: c for x, c in bound.constants.items() if x not in free}))
    for x in free:
        tex = tex.replace(latex(x), rf"{{\class{{constant is-{x.name}}}{{{latex(x)}}}}}")
    return tex


def _line(name: str, formula: sp.Expr, bound: Bound) -> dict[str, str]:
    return {"name": name, "tex": _tex(formula, bound), "value": _function(formula, bound)}


def _hypotheses(bound: Bound) -> list[dict[str, object]]:
    relations = dict(bound.hypotheses)
    if {"s", "m"} <= bound.mentions:  # the statement says this in words
        relations["s is at most m"] = s <= m
    return [
        {
            "name": name,
            "tex": _tex(h, bound),
            "test": [_function(h.lhs, bound), h.rel_op, _function(h.rhs, bound)],
            "fields": sorted(map(str, expanded(h, bound.definitions).free_symbols)),
        }
        for name, h in relations.items()
    ]


def _least_intercept(bound: Bound) -> str | None:
    """That of the tangent, from the hypothesis that the line lies above the root."""
    intercept = next((x for x in bound.constants if x.name == "intercept"), None)
    if intercept is None:
        return None
    (tangent,) = (
        h for h in bound.hypotheses.values() if intercept in h.free_symbols and h.lhs.is_Mul
    )
    (least,) = sp.solve(tangent.lhs - tangent.rhs, intercept)
    return _function(least, bound)


def _kind(name: str, reading: str) -> str:
    if name in printed.READINGS:
        return "derived" if reading == "derived" else "printed"
    return "repaired" if name.endswith("-repaired") else "ours"


def _label(name: str, reading: str) -> str:
    if name == "trivial":
        return "Trivial bound"
    kind = _kind(name, reading)
    has_siblings = sum(_kind(name, x) == kind for x in READINGS[name]) > 1
    return kind.capitalize() + f" ({_READINGS.get(reading, reading)})" * has_siblings


def _version(name: str, reading: str) -> dict[str, object]:
    bound = READINGS[name][reading]
    chance, scope = bound.failure_probability, Scope.of(bound)
    is_simulated = bound.quantity == "regret" and not scope.is_offset
    return {
        "name": name,
        "reading": reading,
        "kind": _kind(name, reading),
        "label": _label(name, reading),
        "subject": subject(bound),
        "agent": ("forced" if scope.is_forced else bound.agent) if is_simulated else None,
        "isTotalRegret": is_simulated and scope.is_total,
        "symbols": [x for x in SYMBOLS if x in bound.mentions],
        "constants": {x.name: str(c) for x, c in _free_constants(bound).items()},
        "defaults": {x.name: float(c) for x, c in bound.constants.items()},
        "terms": [_line(label, e, bound) for label, e in bound.terms.items()],
        "where": [_line(latex(x), e, bound) for x, e in bound.definitions.items()],
        "hypotheses": _hypotheses(bound),
        "chance": None if chance is None else _line("chance", chance, bound),
        "tangent": _least_intercept(bound),
    }


def _results() -> dict[str, object]:
    """A printed result and its repair are versions of one result."""
    results: dict[str, object] = {}
    for group in dict.fromkeys(name.removesuffix("-repaired") for name in READINGS):
        members = [x for x in (group, f"{group}-repaired") if x in READINGS]
        results[group] = {
            "title": next(iter(READINGS[members[0]].values())).title,
            "versions": [_version(x, reading) for x in members for reading in READINGS[x]],
        }
    return results


def _fields() -> dict[str, object]:
    bounds = (bound for name in printed.READINGS for bound in READINGS[name].values())
    constants = {x.name: x for bound in bounds for x in bound.constants}
    return {
        name: {
            "tex": latex(x),
            "meaning": _MEANINGS[name],
            "isConstant": name in constants,
            "isWhole": bool(x.is_integer),
            "isPositive": bool(x.is_positive),
        }
        for name, x in (SYMBOLS | constants).items()
    }


def preset_experiment(root: Path, preset: str) -> Experiment:
    """One problem, rescaled if need be so that no context is longer than 1."""
    path = root / "paper" / "experiments" / f"{_PRESETS[preset][1]}.toml"
    experiment = Experiment.from_toml(path)
    if (law := experiment.arm_source().law) is None:
        return experiment
    scales = {f"model.{x}_scale": law.reach**2 for x in ("meta_cov", "task_cov")}
    ends = {f"arms.{x}": getattr(experiment.arms, x) / law.reach for x in ("low", "high")}
    return experiment.replace(scales | ends, one_instance=True)


def _preset_values(experiment: Experiment) -> dict[str, float]:
    q = 2 * experiment.model.dim
    forced = experiment.replace(agents=["TS"], agent={"TS": {"forced_rounds": q}})
    values = _FREE | symbol_values(forced) | {"s": experiment.tasks, "q": q}
    return {name: float(f"{value:.6g}") for name, value in values.items()}


def script(root: Path) -> str:
    presets = {
        name: {"title": title, "values": _preset_values(preset_experiment(root, name))}
        for name, (title, _) in _PRESETS.items()
    }
    data = json.dumps({"results": _results(), "fields": _fields(), "presets": presets})
    mark = json.dumps(_CODE).strip('"')
    return "const BOUNDS = " + data.replace(f'"{mark}', "").replace(f'{mark}"', "") + ";\n"
