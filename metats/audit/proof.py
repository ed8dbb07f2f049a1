"""Record a claim's findings. Each is a cell output; the ledger is derived from them."""

import itertools
from collections.abc import Hashable, Mapping, Sequence

from metats.audit import display, ledger
from metats.audit.cell import Execution, current_execution
from metats.audit.fault import Fault
from metats.audit.records import Citation, Constant, Declared, Finding, LinkDetails, Ruling
from metats.audit.view import View, as_step
from metats.checks.check import FAILS, HOLDS, Check, Testable, every
from metats.support.errors import InputError
from metats.support.prose import as_text


class Proof:
    """The findings about one claim. `rulings` are those on other claims, from a built book."""

    def __init__(self, declared: Declared, rulings: Sequence[Ruling] = ()) -> None:
        self.as_written = declared
        self.id = declared["id"]
        self._book = {ruling["id"]: ruling for ruling in rulings}
        self._findings: dict[int, Finding] = {}  # by number
        self._numbers: dict[Hashable, int] = {}  # of the links, which a chain may make again
        self._executions: dict[int, Execution] = {}
        self._lemmas: dict[str, Proof] = {}
        self._results: list[str] = []

    @property
    def declared(self) -> Declared:
        """:meta private: As it was declared, given the results that are part of it."""
        return {
            **self.as_written,
            "states_a_bound": self.as_written["states_a_bound"] or bool(self.obligations()),
        }

    def look_up(self, name: str) -> Declared:
        """:meta private: A claim that is proved elsewhere."""
        raise InputError(f"unknown claim {name!r}")

    def must_close(self, name: str) -> None:
        """:meta private: Note a result that is part of the claim."""
        self._results.append(name)

    def obligations(self) -> list[str]:
        """:meta private: The results that its chains must close between them."""
        return list(dict.fromkeys(self._results))

    @property
    def statement(self) -> str:
        """Whether it is "proved", "refuted", "consistent" or "open", by the findings so far."""
        return self.ruling()["statement"]

    @property
    def proof(self) -> str:
        """Whether its proof "holds", is "broken" or is "incomplete", by the findings so far."""
        return self.ruling()["proof"]

    def verdict(self) -> str:
        """:meta private: In words, taking on trust the claims that other chapters prove."""
        trusted = self.proved_elsewhere()
        found = self.ruling()
        if found["statement"] != "refuted":  # if it is, one of them may be false
            found = self.ruling(assumed=trusted)
        said = f"**{as_text(found['name'])}:** {found['statement']}"
        if ledger.own_proof(found):
            said += {
                "holds": ", and its proof holds",
                "broken": "; its proof is broken",
                "incomplete": "; its proof is incomplete",
            }[found["proof"]]
        if trusted and found["statement"] != "refuted":
            names = [as_text(self.look_up(name)["name"]) for name in trusted]
            said += f" (taking from other chapters: {'; '.join(names)})"
        return said + "."

    def proved_elsewhere(self) -> list[str]:
        """:meta private: The claims that it rests on, and has no verdict for."""
        used = [name for finding in self._findings.values() for name in finding["uses"]]
        deeper = [name for lemma in self._lemmas.values() for name in lemma.proved_elsewhere()]
        return [x for x in dict.fromkeys(used + deeper) if x not in self._lemmas | self._book]

    def ruling(self, above: tuple["Proof", ...] = (), assumed: Sequence[str] = ()) -> Ruling:
        """:meta private: Its entry in a ledger."""
        if self in above:
            raise InputError(f"the proof of {self.id} is circular")
        findings = [self._findings[number] for number in sorted(self._findings)]
        lemmas = {
            name: lemma.ruling((*above, self), assumed) for name, lemma in self._lemmas.items()
        }
        return ledger.ruling(
            self.declared,
            findings,
            dict.fromkeys(assumed, ledger.ASSUMED) | self._book | lemmas,
        )

    def step(
        self,
        title: str,
        *checks: Check | Testable,
        uses: Sequence["str | Proof"] = (),
        equation: int | None = None,
        fault: Fault | None = None,
        show: bool | str = True,
    ) -> None:
        """Record a step of the claim's own proof.

        Parameters
        ----------
        title : str
            What is checked.
        *checks : Check or Fact
            One or more checks, all of which must hold.
        uses : sequence of str or Claim, optional
            The claims on which it rests: the book's by id, and your own as objects.
        equation : int, optional
            The paper's numbered equation that this checks. The book gives it an anchor.
        fault : Fault, optional
            The words of its box, if it is the paper's and it fails.
        show : bool or "words", optional
            Whether a page shows it, if it holds. With "words" it shows only the title.

        Raises
        ------
        ValueError
            If `uses` names an unknown claim.

        Examples
        --------
        >>> from metats.notebook import Claim, exact
        >>> Claim("lemma-2").step("Order", exact(1, "<", 2))
        ✓ Order  Here $1 < 2$.
        """
        view = View(show=show, fault=fault, citations=_citations(checks))
        lemmas = _with_their_lemmas(uses, checks)
        self.record("step", title, every(*checks), view, lemmas, _about(equation))

    def mend(
        self,
        title: str,
        *checks: Check | Testable,
        uses: Sequence["str | Proof"] = (),
        show: bool | str = True,
    ) -> None:
        """Record our own argument, in place of the last step if there is one.

        Parameters
        ----------
        title : str
            What is checked.
        *checks : Check or Fact
            One or more checks, all of which must hold.
        uses : sequence of str or Claim, optional
            The claims on which it rests: the book's by id, and your own as objects.
        show : bool or "words", optional
            Whether a page shows it, if it holds. With "words" it shows only the title.

        Raises
        ------
        ValueError
            If `uses` names an unknown claim.

        Examples
        --------
        >>> from metats.notebook import Claim, exact
        >>> Claim("lemma-2").mend("Order", exact(1, "<", 2))
        ✓ Order  Here $1 < 2$.
        """
        view = View(show=show, citations=_citations(checks))
        self.record("mend", title, every(*checks), view, _with_their_lemmas(uses, checks))

    def witness(
        self,
        title: str,
        hypotheses: Check,
        conclusion: Check,
        instance: str = "",
        *,
        if_false: str = "",
    ) -> None:
        """Record an instance of the claim, which refutes it if the conclusion fails there.

        Parameters
        ----------
        title : str
            What the claim says of this instance.
        hypotheses : Check
            That the instance meets every hypothesis.
        conclusion : Check
            That the claim's conclusion is true of it.
        instance : str, optional
            A sentence that gives its numbers, beyond those that `meets` gives.
        if_false : str, optional
            What is then true, to be shown in place of the title if it fails.

        Raises
        ------
        ValueError
            If `hypotheses` does not hold.

        Examples
        --------
        >>> from metats.notebook import Claim, exact
        >>> allowed = exact(2, ">", 0, show=False)
        >>> Claim("lemma-2").witness("Two", allowed, exact(2, "<", 1, what="it"))
        ✗ Two  Every hypothesis holds. It is $2$, but it should be below $1$.
        """
        if hypotheses.outcome != HOLDS:
            raise InputError(f"this witness breaks a hypothesis: {hypotheses.detail}")
        setting = " ".join(
            filter(None, [hypotheses.detail, instance, "Every hypothesis holds."])
        )
        detail = f"{setting} {conclusion.detail}"
        check = Check(conclusion.outcome, conclusion.evidence, detail, hypotheses.facts)
        view = View(if_false=if_false, instance=setting, numbers=conclusion.detail)
        self.record("witness", title, check, view)

    def simulation(
        self, title: str, *checks: Check | Testable, if_false: str = "", show: bool | str = True
    ) -> None:
        """Record a test on examples, which can support the claim but never prove it.

        Parameters
        ----------
        title : str
            What is checked.
        *checks : Check or Fact
            One or more checks, all of which must hold.
        if_false : str, optional
            What is then true, to be shown in place of the title if it fails.
        show : bool or "words", optional
            Whether a page shows it, if it holds. With "words" it shows only the title.

        Examples
        --------
        >>> from metats.notebook import Claim, numeric
        >>> Claim("lemma-2").simulation("One run", numeric(3, 4))
        ✓ One run  The value is $3$, and its limit is $4$.
        """
        view = View(show=show, if_false=if_false, citations=_citations(checks))
        self.record("simulation", title, every(*checks), view)

    def remark(
        self,
        title: str,
        *checks: Check | Testable,
        equation: int | None = None,
        fault: Fault | None = None,
        if_false: str = "",
        show: bool | str = True,
    ) -> None:
        """Record a slip, a stronger reading or a cross-check, which enters no verdict.

        Parameters
        ----------
        title : str
            What is checked.
        *checks : Check or Fact
            One or more checks, all of which must hold.
        equation : int, optional
            The paper's numbered equation that this checks. The book gives it an anchor.
        fault : Fault, optional
            The words of its box, if it is the paper's and it fails.
        if_false : str, optional
            What is then true, to be shown in place of the title if it fails.
        show : bool or "words", optional
            Whether a page shows it, if it holds. With "words" it shows only the title.

        Examples
        --------
        >>> from metats.notebook import Claim, exact
        >>> Claim("lemma-2").remark("Order", exact(1, "<", 2))
        ✓ Order  Here $1 < 2$.
        """
        view = View(show=show, fault=fault, if_false=if_false, citations=_citations(checks))
        self.record("remark", title, every(*checks), view, (), _about(equation))

    def constant(
        self,
        name: str,
        printed: str,
        derived: str,
        enters: str,
        effect: str,
        changes: Mapping[str, str] | None = None,
    ) -> None:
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
        changes : dict, optional
            The constants' new values by name, with which the row links to the calculator.

        Examples
        --------
        >>> from metats.notebook import Claim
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
        display.show("constant", row | ({} if changes is None else {"changes": dict(changes)}))

    def record(
        self,
        role: str,
        title: str,
        check: Check,
        view: View,
        uses: Sequence["str | Proof"] = (),
        link: LinkDetails | None = None,
        key: Hashable = None,
    ) -> None:
        """:meta private: A link replaces the earlier one with the same key."""
        uses = [x for x in uses if getattr(x, "id", x) != self.id]
        self._lemmas |= {x.id: x for x in uses if isinstance(x, Proof)}
        lemmas = [x.declared if isinstance(x, Proof) else self.look_up(x) for x in uses]
        names = {lemma["id"]: lemma["name"] for lemma in lemmas}
        if not self._findings:
            display.show("claim", self.declared)
        number = self._next_number(key)
        finding: Finding = {
            "claim": self.id,
            "number": number,
            "role": role,
            "title": title,
            "outcome": check.outcome,
            "evidence": check.evidence,
            "detail": check.detail.strip(),
            "uses": list(names),
            **(link or LinkDetails()),
        }
        if role == "mend":
            steps = [x for x, f in self._findings.items() if f["role"] == "step" and x < number]
            finding["replaces"] = max(steps, default=None)
        if check.facts:
            finding["facts"] = [fact["id"] for fact in check.facts]
        if view.fault is not None and check.outcome == FAILS:
            finding["harm"] = view.fault.harm
        self._findings[number] = finding
        display.show_step(as_step(finding, check, view, list(names.values())))

    def _next_number(self, key: Hashable) -> int:
        """The least free number, once an earlier run of this cell has been forgotten."""
        now = current_execution()
        if now is not None:
            self._forget_earlier_runs(now)
        free = next(x for x in itertools.count(1) if x not in self._findings)
        number = free if key is None else self._numbers.setdefault(key, free)
        if now is not None:
            self._executions[number] = now
        return number

    def _forget_earlier_runs(self, now: Execution) -> None:
        for number, then in list(self._executions.items()):
            if then.cell == now.cell and then.number != now.number:
                del self._executions[number]
                del self._findings[number]
        self._numbers = {key: x for key, x in self._numbers.items() if x in self._findings}

    def has_closed(self, name: str) -> bool:
        """:meta private: Whether one of its chains has reached this result."""
        return any(finding.get("closes") == name for finding in self._findings.values())


def _about(equation: int | None) -> LinkDetails:
    return LinkDetails() if equation is None else LinkDetails(equation=equation)


def _with_their_lemmas(
    uses: Sequence[str | Proof], checks: Sequence[Check | Testable]
) -> list[str | Proof]:
    """A fact or a chain that serves as a check brings the claims on which it rests."""
    given = [uses] if isinstance(uses, str | Proof) else uses
    return [*given, *(lemma for check in checks for lemma in getattr(check, "rests_on", ()))]


def _citations(checks: Sequence[Check | Testable]) -> list[Citation]:
    return [check.citation for check in checks if hasattr(check, "citation")]
