"""Record findings in a notebook. Each is a cell output; the ledger is derived from them."""

from collections.abc import Sequence

from metats.audit.catalogue import CLAIMS
from metats.audit.checks import HOLDS, Check, every
from metats.audit.records import Constant, Finding, show
from metats.spelling import resolve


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
        self._record("mend", title, every(*checks), uses)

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
        row = Constant(
            claim=self.id,
            effect=effect,
            name=name,
            printed=printed,
            derived=derived,
            enters=enters,
        )
        show("constant", row)

    def _record(self, role: str, title: str, check: Check, uses: Sequence[str] = ()) -> None:
        finding: Finding = {
            "claim": self.id,
            "number": self._numbers.setdefault(title, len(self._numbers) + 1),
            "role": role,
            "title": title,
            "outcome": check.outcome,
            "evidence": check.evidence,
            "detail": check.detail.strip(),
            "uses": [resolve(name, CLAIMS, "claim") for name in uses],
        }
        if role == "mend":
            finding["replaces"] = self._last_step
        show("finding", finding, _sentence(finding))


def _sentence(finding: Finding) -> str:
    label = f"{CLAIMS[finding['claim']][0]}, check {finding['number']}"
    uses = ", ".join(CLAIMS[name][0] for name in finding["uses"])
    return (
        f"**{finding['outcome'].capitalize()}:** “{finding['title']}”. {finding['detail']}\n\n"
        f"*{label} · {finding['role']} · {finding['evidence']}{uses and ' · uses ' + uses}*"
    )
