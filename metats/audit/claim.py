"""Record findings in a notebook. Each is a cell output; the ledger is derived from them."""

from collections.abc import Sequence

from metats.audit.catalogue import CLAIMS
from metats.audit.checks import HOLDS, Check, every
from metats.audit.records import Constant, Finding, show
from metats.spelling import resolve


class Claim:
    """One notebook's findings about one claim, from which the ledger derives its verdicts.

    Each finding is a cell output. Outside IPython it is printed.

    Parameters
    ----------
    name : str
        The claim's id, as `metats audit` lists it.

    Raises
    ------
    ValueError
        If the book has no such claim.

    Examples
    --------
    >>> Claim("Lemma 2").id
    'lemma-2'
    """

    def __init__(self, name: str) -> None:
        self.id = resolve(name, CLAIMS, "claim")
        self._numbers: dict[str, int] = {}  # by title, so that rerunning a cell is harmless
        self._last_step: int | None = None

    def step(self, title: str, *checks: Check, uses: Sequence[str] = ()) -> None:
        """Record a step of the claim's own proof.

        Parameters
        ----------
        title : str
            What is checked. Recording a title again reuses its number.
        *checks : Check
            One or more checks, all of which must hold.
        uses : sequence of str, optional
            The claims on which it rests.

        Raises
        ------
        ValueError
            If `uses` names an unknown claim.

        Examples
        --------
        >>> from metats.notebook import exact
        >>> Claim("lemma-2").step("Order", exact(1, "<", 2))
        **Holds:** “Order”. Here $1 < 2$.
        <BLANKLINE>
        *Lemma 2, check 1 · step · exact*
        """
        self._record("step", title, every(*checks), uses)
        self._last_step = self._numbers[title]

    def mend(self, title: str, *checks: Check, uses: Sequence[str] = ()) -> None:
        """Record our own argument, in place of the last step if there is one.

        Parameters
        ----------
        title : str
            What is checked. Recording a title again reuses its number.
        *checks : Check
            One or more checks, all of which must hold.
        uses : sequence of str, optional
            The claims on which it rests.

        Raises
        ------
        ValueError
            If `uses` names an unknown claim.

        Examples
        --------
        >>> from metats.notebook import exact
        >>> Claim("lemma-2").mend("Order", exact(1, "<", 2))
        **Holds:** “Order”. Here $1 < 2$.
        <BLANKLINE>
        *Lemma 2, check 1 · mend · exact*
        """
        self._record("mend", title, every(*checks), uses)

    def witness(self, title: str, hypotheses: Check, conclusion: Check) -> None:
        """Record an instance of the claim, which refutes it if the conclusion fails there.

        Parameters
        ----------
        title : str
            What the claim says of this instance.
        hypotheses : Check
            That the instance meets every hypothesis.
        conclusion : Check
            That the claim's conclusion is true of it.

        Raises
        ------
        ValueError
            If `hypotheses` does not hold.

        Examples
        --------
        >>> from metats.notebook import exact
        >>> Claim("lemma-2").witness("At 2", exact(2, ">", 0), exact(2, "<", 1))
        **Fails:** “At 2”. Every hypothesis holds. It would need $2 < 1$.
        <BLANKLINE>
        *Lemma 2, check 1 · witness · exact*
        """
        if hypotheses.outcome != HOLDS:
            raise ValueError(f"this witness breaks a hypothesis: {hypotheses.detail}")
        detail = f"Every hypothesis holds. {conclusion.detail}"
        self._record("witness", title, Check(conclusion.outcome, conclusion.evidence, detail))

    def simulation(self, title: str, *checks: Check) -> None:
        """Record a test on examples, which can support the claim but never prove it.

        Parameters
        ----------
        title : str
            What is checked. Recording a title again reuses its number.
        *checks : Check
            One or more checks, all of which must hold.

        Examples
        --------
        >>> from metats.notebook import numeric
        >>> Claim("lemma-2").simulation("One run", numeric(3, 4))
        **Holds:** “One run”. Computed $3$ against $4$.
        <BLANKLINE>
        *Lemma 2, check 1 · simulation · numeric*
        """
        self._record("simulation", title, every(*checks))

    def remark(self, title: str, *checks: Check) -> None:
        """Record a slip, a stronger reading or a cross-check, which enters no verdict.

        Parameters
        ----------
        title : str
            What is checked. Recording a title again reuses its number.
        *checks : Check
            One or more checks, all of which must hold.

        Examples
        --------
        >>> from metats.notebook import exact
        >>> Claim("lemma-2").remark("Order", exact(1, "<", 2))
        **Holds:** “Order”. Here $1 < 2$.
        <BLANKLINE>
        *Lemma 2, check 1 · remark · exact*
        """
        self._record("remark", title, every(*checks))

    def constant(self, name: str, printed: str, derived: str, enters: str, effect: str) -> None:
        """Record a row of the book's table of constants. Nothing is shown in the notebook.

        Parameters
        ----------
        name : str
            What the constant is called.
        printed, derived : str
            Its value in the paper, and the value that the proof supports, as Markdown.
        enters : str
            The results that depend on it.
        effect : str
            What the difference does to them.

        Examples
        --------
        >>> Claim("lemma-4").constant("Floor", "$2/175$", "$2/25$", "Lemma 4", "a wider radius")
        """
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
