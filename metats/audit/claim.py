"""Record findings in a notebook. Each is a cell output; the ledger is derived from them."""

from collections.abc import Sequence
from typing import Any

from IPython.display import display

from metats.audit.catalogue import CLAIMS
from metats.audit.checks import HOLDS, Check, every
from metats.spelling import resolve

RECORD = "application/vnd.metats+json"


class Claim:
    """One notebook's findings about one claim. Every method takes a title and checks."""

    def __init__(self, name: str) -> None:
        self.id = resolve(name, CLAIMS, "claim")
        self._numbers: dict[str, int] = {}  # by title, so that rerunning a cell is harmless
        self._last_step: int | None = None

    def step(self, title: str, *checks: Check, uses: Sequence[str] = ()) -> None:
        """A step of the claim's own proof, which may rest on other claims."""
        self._record("step", title, every(*checks), uses)
        self._last_step = self._numbers[title]

    def mend(self, title: str, *checks: Check, uses: Sequence[str] = ()) -> None:
        """Our argument, in place of the last step if there is one."""
        self._record("mend", title, every(*checks), uses, replaces=self._last_step)

    def witness(self, title: str, hypotheses: Check, conclusion: Check) -> None:
        """An instance of the claim. It refutes the claim if the conclusion fails there."""
        if hypotheses.outcome != HOLDS:
            raise ValueError(f"this witness breaks a hypothesis: {hypotheses.detail}")
        detail = f"Every hypothesis holds. {conclusion.detail}"
        self._record("witness", title, Check(conclusion.outcome, conclusion.evidence, detail))

    def simulation(self, title: str, *checks: Check) -> None:
        """A test of the claim on examples, which can support it but never prove it."""
        self._record("simulation", title, every(*checks))

    def remark(self, title: str, *checks: Check) -> None:
        """A slip, a stronger reading or a cross-check: shown, but part of no verdict."""
        self._record("remark", title, every(*checks))

    def constant(self, name: str, printed: str, derived: str, enters: str, effect: str) -> None:
        """A row of the table of constants."""
        row = {"name": name, "printed": printed, "derived": derived, "enters": enters}
        record = {"kind": "constant", "claim": self.id, "effect": effect} | row
        display({RECORD: record, "text/plain": ""}, raw=True)

    def _record(
        self, role: str, title: str, check: Check, uses: Sequence[str] = (), **more: Any
    ) -> None:
        finding = {
            "kind": "finding",
            "claim": self.id,
            "number": self._numbers.setdefault(title, len(self._numbers) + 1),
            "role": role,
            "title": title,
            "outcome": check.outcome,
            "evidence": check.evidence,
            "detail": check.detail.strip(),
            "uses": [resolve(name, CLAIMS, "claim") for name in uses],
        } | more
        display({RECORD: finding, "text/markdown": sentence(finding)}, raw=True)


def sentence(finding: dict[str, Any]) -> str:
    label = f"{CLAIMS[finding['claim']][0]}, check {finding['number']}"
    uses = ", ".join(CLAIMS[name][0] for name in finding["uses"])
    return (
        f"**{finding['outcome'].capitalize()}:** “{finding['title']}”. {finding['detail']}\n\n"
        f"*{label} · {finding['role']} · {finding['evidence']}{uses and ' · uses ' + uses}*"
    )
