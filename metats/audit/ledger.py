"""Derive each claim's two verdicts from its findings."""

import json
from collections.abc import Iterable, Mapping
from operator import itemgetter
from pathlib import Path

from metats.audit.records import Constant, Declared, Finding, Ledger, Measured, Ruling
from metats.checks.check import TestedFact
from metats.support.errors import InputError, RunError

FORMAT = 1
_NOT_RUN = Ruling(
    id="",
    name="",
    says="",
    source="repair",
    statement="open",
    proof="incomplete",
    uses=[],
    steps=[],
)
ASSUMED: Ruling = {**_NOT_RUN, "statement": "proved", "proof": "holds"}
_RIGOROUS = ("symbolic", "exact", "tested")


def _is_closed(claim: Declared, findings: list[Finding]) -> bool:
    """Whether its chains reach all that it asserts. Steps alone need not add up to anything."""
    closed = {f["closes"] for f in findings if "closes" in f}
    obligations = {name for f in findings for name in f.get("duties", [])}
    needs_chain = claim["states_a_bound"] or any(f["role"] == "link" for f in findings)
    return obligations <= closed and (bool(closed) or not needs_chain)


def _own_steps(source: str, findings: list[Finding]) -> list[Finding]:
    roles = ("step",) if source == "paper" else ("step", "link")
    return [f for f in findings if f["role"] in roles]


def own_proof(claim: Ruling) -> list[Finding]:
    """The steps of a claim's own proof. A chain for one of the paper's claims is our mend."""
    return _own_steps(claim["source"], claim["steps"])


def _proof(claim: Declared, findings: list[Finding], judged: Mapping[str, Ruling]) -> str:
    steps = _own_steps(claim["source"], findings)
    lemmas = [judged[x] for step in steps for x in step["uses"]]

    def gives_way(lemma: Ruling) -> bool:
        unproved = lemma["statement"] != "proved" and lemma["proof"] == "broken"
        return unproved or lemma["statement"] == "refuted"

    if any(step["outcome"] == "fails" for step in steps) or any(map(gives_way, lemmas)):
        return "broken"
    sound = all(step["outcome"] == "holds" for step in steps)
    supported = all(x["statement"] == "proved" or x["proof"] == "holds" for x in lemmas)
    whole = claim["source"] == "paper" or _is_closed(claim, findings)
    return "holds" if steps and sound and supported and whole else "incomplete"


def _statement(claim: Declared, findings: list[Finding], judged: Mapping[str, Ruling]) -> str:
    replaced = {(f.get("page"), f["replaces"]) for f in findings if f["role"] == "mend"}
    best_proof = [
        f
        for f in findings
        if f["role"] in ("step", "mend", "link")
        and (f.get("page"), f["number"]) not in replaced
    ]
    proved = (
        bool(best_proof)
        and _is_closed(claim, findings)
        and all(
            f["outcome"] == "holds"
            and f["evidence"] in _RIGOROUS
            and all(judged[lemma]["statement"] == "proved" for lemma in f["uses"])
            for f in best_proof
        )
    )
    refuted = any(f["role"] == "witness" and f["outcome"] == "fails" for f in findings)
    simulated = {f["outcome"] for f in findings if f["role"] == "simulation"}
    if proved and (refuted or "fails" in simulated):
        raise RunError(f"{claim['id']} is both proved and contradicted: a check is wrong")
    if proved or refuted:
        return "proved" if proved else "refuted"
    return "consistent" if simulated == {"holds"} else "open"


def ruling(claim: Declared, findings: list[Finding], judged: Mapping[str, Ruling]) -> Ruling:
    """One claim's verdicts, given those of the claims that it uses. A missing one is open."""
    uses = list(dict.fromkeys(lemma for f in findings for lemma in f["uses"]))
    lemmas = {name: judged.get(name, _NOT_RUN) for name in uses}
    return {
        "id": claim["id"],
        "name": claim["name"],
        "says": claim["says"],
        "source": claim["source"],
        "statement": _statement(claim, findings, lemmas),
        "proof": _proof(claim, findings, lemmas),
        "uses": uses,
        "repairs": claim["repairs"],
        "steps": findings,
    }


def _by_id(claims: Iterable[Declared]) -> dict[str, Declared]:
    first: dict[str, Declared] = {}
    for claim in (x for x in claims if x["source"] != "example"):
        if first.setdefault(claim["id"], claim)["says"] != claim["says"]:
            raise RunError(f"two different claims are named {claim['id']}")
    return first


def _distinct(facts: Iterable[TestedFact]) -> list[TestedFact]:
    first: dict[str, TestedFact] = {}
    for fact in facts:
        if first.setdefault(fact["id"], fact)["statement"] != fact["statement"]:
            raise RunError(f"two different facts are named {fact['id']}")
    return list(first.values())


def derive(
    declared: Iterable[Declared],
    findings: Iterable[Finding],
    constants: Iterable[Constant] = (),
    facts: Iterable[TestedFact] = (),
    measured: Iterable[Measured] = (),
) -> Ledger:
    """The ledger of the book's claims. One with no finding is open, and has no steps."""
    known = _by_id(declared)
    by_claim: dict[str, list[Finding]] = {name: [] for name in known}
    for finding in findings:
        by_claim.get(finding["claim"], []).append(finding)  # an example stays out
    judged: dict[str, Ruling] = {}

    def judge(name: str, above: tuple[str, ...] = ()) -> Ruling:
        if name in above:
            raise RunError(f"the proofs are circular: {' uses '.join([*above, name])}")
        if name not in judged:
            for lemma in (lemma for f in by_claim[name] for lemma in f["uses"]):
                if lemma in known:
                    judge(lemma, (*above, name))
            judged[name] = ruling(known[name], by_claim[name], judged)
        return judged[name]

    claims = [judge(name) for name in known]
    for each in measured:
        if each["claim"] in judged:
            judged[each["claim"]]["lines"] = each["lines"]
    used = {name for claim in claims for f in claim["steps"] for name in f.get("facts", [])}
    return {
        "format": FORMAT,
        "claims": claims,
        "constants": list(constants),
        "facts": [fact for fact in _distinct(facts) if fact["id"] in used],
    }


def read(folder: Path) -> Ledger:
    path = folder if folder.suffix == ".json" else folder / "ledger.json"
    if not path.exists():
        raise InputError(f"there is no {path}: build it with `nox` or `metats paper`")
    try:
        ledger = json.loads(path.read_text(encoding="utf-8"))
        version, _ = ledger["format"], ledger["claims"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is not a whole ledger: build it again") from None
    if version != FORMAT:
        raise InputError(f"{path} has format {version}; upgrade metats, which reads {FORMAT}")
    try:
        for claim in ledger["claims"]:
            itemgetter("id", "name", "says", "statement", "proof")(claim)
            shown = itemgetter("number", "role", "title", "outcome", "evidence", "detail")
            list(map(shown, claim["steps"]))
    except (KeyError, TypeError):
        raise InputError(f"{path} is not a whole ledger: build it again") from None
    return ledger


def tally(claim: Ruling) -> str:
    """How the steps of a claim's own proof came out, such as "9 hold, 3 fail"."""
    words = {"holds": ("holds", "hold"), "fails": ("fails", "fail")}
    outcomes = [step["outcome"] for step in own_proof(claim)]
    counts = {outcome: outcomes.count(outcome) for outcome in ("holds", "fails", "undecided")}
    parts = [f"{n} {words.get(o, (o, o))[n > 1]}" for o, n in counts.items() if n]
    return ", ".join(parts) or ("none" if claim["steps"] else "not run")
