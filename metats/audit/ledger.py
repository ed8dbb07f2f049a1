"""Derive each claim's two verdicts from its findings."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from metats.audit.catalogue import CLAIMS, PAPER
from metats.audit.records import Constant, Finding, Ledger, Ruling

FORMAT = 1
_RIGOROUS = ("symbolic", "exact", "cited")


def _proof(steps: list[Finding], lemmas: list[Ruling]) -> str:
    def gives_way(lemma: Ruling) -> bool:
        unproved = lemma["statement"] != "proved" and lemma["proof"] == "broken"
        return unproved or lemma["statement"] == "refuted"

    if any(step["outcome"] == "fails" for step in steps) or any(map(gives_way, lemmas)):
        return "broken"
    sound = all(step["outcome"] == "holds" for step in steps)
    supported = all(x["statement"] == "proved" or x["proof"] == "holds" for x in lemmas)
    return "holds" if steps and sound and supported else "incomplete"


def _statement(name: str, findings: list[Finding], judged: Mapping[str, Ruling]) -> str:
    replaced = {(f["page"], f["replaces"]) for f in findings if f["role"] == "mend"}
    best_proof = [
        f
        for f in findings
        if f["role"] in ("step", "mend") and (f["page"], f["number"]) not in replaced
    ]
    proved = bool(best_proof) and all(
        f["outcome"] == "holds"
        and f["evidence"] in _RIGOROUS
        and all(judged[lemma]["statement"] == "proved" for lemma in f["uses"])
        for f in best_proof
    )
    refuted = any(f["role"] == "witness" and f["outcome"] == "fails" for f in findings)
    simulated = {f["outcome"] for f in findings if f["role"] == "simulation"}
    if proved and (refuted or "fails" in simulated):
        raise RuntimeError(f"{name} is both proved and contradicted: a check is wrong")
    if proved or refuted:
        return "proved" if proved else "refuted"
    return "consistent" if "holds" in simulated and "fails" not in simulated else "open"


def derive(findings: Iterable[Finding], constants: Iterable[Constant] = ()) -> Ledger:
    """The ledger of every claim. One with no finding is open, and has no steps."""
    by_claim: dict[str, list[Finding]] = {name: [] for name in CLAIMS}
    for finding in findings:
        by_claim[finding["claim"]].append(finding)
    judged: dict[str, Ruling] = {}

    def judge(name: str, above: tuple[str, ...] = ()) -> Ruling:
        if name in above:
            raise RuntimeError(f"the proofs are circular: {' uses '.join([*above, name])}")
        if name not in judged:
            found = by_claim[name]
            uses = list(dict.fromkeys(lemma for f in found for lemma in f["uses"]))
            for lemma in uses:
                judge(lemma, (*above, name))
            steps = [f for f in found if f["role"] == "step"]
            judged[name] = {
                "id": name,
                "name": CLAIMS[name][0],
                "says": CLAIMS[name][1],
                "source": "paper" if name in PAPER else "repair",
                "statement": _statement(name, found, judged),
                "proof": _proof(steps, [judged[x] for step in steps for x in step["uses"]]),
                "uses": uses,
                "steps": found,
            }
        return judged[name]

    return {
        "format": FORMAT,
        "claims": [judge(x) for x in CLAIMS],
        "constants": list(constants),
    }


def read(folder: Path) -> Ledger:
    path = folder if folder.suffix == ".json" else folder / "ledger.json"
    if not path.exists():
        raise ValueError(f"there is no {path}: build it with `nox` or `metats paper`")
    try:
        ledger = json.loads(path.read_text(encoding="utf-8"))
        version, _ = ledger["format"], ledger["claims"]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is not a whole ledger: build it again") from None
    if version != FORMAT:
        raise ValueError(f"{path} has format {version}; upgrade metats, which reads {FORMAT}")
    return ledger


def tally(claim: Ruling) -> str:
    """How the checks behind a claim's verdicts came out, such as "9 hold, 3 fail"."""
    words = {"holds": ("holds", "hold"), "fails": ("fails", "fail")}
    outcomes = [step["outcome"] for step in claim["steps"] if step["role"] != "remark"]
    counts = {outcome: outcomes.count(outcome) for outcome in ("holds", "fails", "undecided")}
    parts = [f"{n} {words.get(o, (o, o))[n > 1]}" for o, n in counts.items() if n]
    return ", ".join(parts) or "not run"
