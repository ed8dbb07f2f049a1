"""The calculator's data: every bound's SymPy expressions, printed as JavaScript."""

import json
from pathlib import Path

import sympy as sp

from metats.bounds.bound import Bound
from metats.bounds.settings import symbol_values
from metats.notation.quantity import expanded
from metats.notation.symbols import MEANINGS, SYMBOLS
from metats.simulation.experiment import Experiment
from metats.support.prose import spelled_agent
from metats.theorems import printed
from metats.theorems.index import READINGS

_CODE = "\0"  # marks a string that is to lose its quotes
_FREE = {"delta": 0.001, "epsilon": 1.0}


def _function(formula: sp.Basic, bound: Bound) -> str:
    whole = expanded(formula, bound.definitions)
    names = ", ".join(sorted(map(str, whole.free_symbols)))
    return f"{_CODE}({{{names}}}) => {' '.join(sp.jscode(whole).split())}{_CODE}"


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


def _column(name: str, reading: str, bound: Bound) -> dict[str, object]:
    is_printed, chance = name in printed.READINGS, bound.failure_probability
    kind = "derived" if reading == "derived" else "printed" if is_printed else "repaired"
    has_siblings = sum(x != "derived" for x in READINGS[name]) > 1 and kind != "derived"
    return {
        "name": name,
        "reading": reading,
        "label": kind.capitalize() + f" ({reading})" * has_siblings,
        "about": f"{bound.quantity} of {spelled_agent(bound.agent)}",
        "symbols": [x for x in SYMBOLS if x in bound.mentions],
        # A repair's only constant is a factor for testing, and not the paper's of that name.
        "constants": {x.name: str(c) for x, c in bound.constants.items() if is_printed},
        "defaults": {x.name: float(c) for x, c in bound.constants.items()},
        "terms": {label: _function(e, bound) for label, e in bound.terms.items()},
        "where": {x.name: _function(e, bound) for x, e in bound.definitions.items()},
        "hypotheses": {
            label: [_function(h.lhs, bound), h.rel_op, _function(h.rhs, bound)]
            for label, h in bound.hypotheses.items()
        },
        "chance": None if chance is None else _function(chance, bound),
        "tangent": _least_intercept(bound),
    }


def _presets(root: Path) -> dict[str, dict[str, float]]:
    standard, paper = (
        Experiment.from_toml(root / "paper" / "experiments" / f"{name}.toml")
        for name in ("assumption-1", "figure-2a")
    )
    settings = {"The standard setting": standard, "Section VI": paper}
    presets = {}
    for label, experiment in settings.items():
        if (law := experiment.arm_source().law) is not None:  # no context may be longer than 1
            scales = {f"model.{x}_scale": law.reach**2 for x in ("meta_cov", "task_cov")}
            ends = {
                f"arms.{x}": getattr(experiment.arms, x) / law.reach for x in ("low", "high")
            }
            experiment = experiment.replace(scales | ends, one_instance=True)
        forced = experiment.replace(
            agents=["TS"], agent={"TS": {"forced_rounds": 2 * experiment.model.dim}}
        )
        values = (
            _FREE
            | symbol_values(forced)
            | {"s": experiment.tasks, "q": 2 * experiment.model.dim}
        )
        presets[label] = {name: float(f"{value:.6g}") for name, value in values.items()}
    return presets


def script(root: Path) -> str:
    results: dict[str, dict[str, object]] = {}
    for name in READINGS:
        group = name.removesuffix("-repaired")
        members = [x for x in (group, f"{group}-repaired") if x in READINGS]
        columns = [_column(x, *pair) for x in members for pair in READINGS[x].items()]
        results[group] = {
            "title": next(iter(READINGS[group].values())).title,
            "columns": columns,
        }
    symbols = {
        name: {
            "meaning": MEANINGS[name],
            "whole": bool(x.is_integer),
            "positive": bool(x.is_positive),
        }
        for name, x in SYMBOLS.items()
    }
    data = json.dumps(
        {"results": results, "symbols": symbols, "presets": _presets(root)}, indent=1
    )
    mark = json.dumps(_CODE).strip('"')
    return "const BOUNDS = " + data.replace(f'"{mark}', "").replace(f'{mark}"', "") + ";\n"
