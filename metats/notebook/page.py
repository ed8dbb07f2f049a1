"""What a notebook uses to speak to the book: sentences, tables and figures.

Each is an ordinary cell output with a record attached, so a notebook runs the same way
alone, and the executed notebook is all that the book needs.
"""

import base64
import inspect
from collections.abc import Iterable
from types import SimpleNamespace

from matplotlib.figure import Figure

from metats import plots
from metats.audit.display import show
from metats.audit.proof import Proof
from metats.audit.relation import Relation
from metats.notation.quantity import Quantity, is_shorthand
from metats.notation.symbols import latex
from metats.notebook import stating
from metats.plots.export import stacked
from metats.simulation.experiment import Experiment
from metats.simulation.variant import Typed, Variant
from metats.support.errors import InputError
from metats.support.prose import Printable, Row, markdown_table, number, unbroken
from metats.support.shipped import PROFILES
from metats.support.spelling import resolve

# The page that was last made, or asked for an experiment.
_page_in_use = SimpleNamespace(is_variant=False)


class Page:
    """One notebook's link to the book. Making one applies the book's style to Matplotlib.

    Parameters
    ----------
    profile : {"full", "quick"}
        Which of its two sizes `size` returns.
    changes : str, list or dict, optional
        Changes to the experiments of Figures 2 and 3, such as "model.dim=10; rounds=50".
    seed : int, optional
        Another seed for them. With changes, a seed or an edited experiment file, the notebook
        is a *variant*. It says so, and `statements` no longer speaks of reproducing the paper.

    Raises
    ------
    ValueError
        If the profile is neither, or no experiment can take one of the changes.

    Examples
    --------
    >>> Page().profile
    'full'
    """

    def __init__(
        self, profile: str = "full", changes: Typed = "", seed: int | None = None
    ) -> None:
        if profile not in PROFILES:
            raise InputError(f"profile must be 'full' or 'quick', got {profile!r}")
        self.profile = profile
        self._variant = Variant(changes, seed)
        self._has_changed_experiment = False
        described = self._variant.description
        _page_in_use.is_variant = bool(self._variant.description)
        if described:
            show(
                "variant", {}, f"**This is a variant of the paper's experiments.** {described}"
            )
        plots.use_style()

    def size(self, full: int, quick: int) -> int:
        """Choose a size, such as a number of runs, by the profile.

        Parameters
        ----------
        full, quick : int
            The size under each profile.

        Returns
        -------
        int

        Examples
        --------
        >>> Page("quick").size(1000, 200)
        200
        """
        return full if self.profile == "full" else quick

    def runs(self, name: str, full: int, quick: int) -> int:
        """Choose a number of runs by the profile, unless the reader has asked for one.

        Parameters
        ----------
        name : str
            The experiment, as for `experiment`.
        full, quick : int
            The number under each profile.

        Returns
        -------
        int

        Examples
        --------
        >>> Page().runs("figure-2a", 1000, 200)
        1000
        """
        asked = self._variant.experiment(name)
        published = self._variant.published[name]
        is_set = "runs" in self._variant.changes or asked.runs != published.runs
        return asked.runs if is_set else self.size(full, quick)

    def experiment(self, name: str) -> Experiment:
        """Load one of the book's experiments with any changes, and note its seed.

        Parameters
        ----------
        name : str
            A file in `paper/experiments`, without its suffix.

        Returns
        -------
        Experiment

        Raises
        ------
        ValueError
            If there is no such file.

        Examples
        --------
        >>> Page().experiment("figure-2a").rounds
        200
        """
        name = resolve(name, self._variant.files, "experiment")
        experiment = self._variant.experiment(name)
        _page_in_use.is_variant = bool(self._variant.description)
        is_changed = self._variant.is_changed(name)
        self._has_changed_experiment |= is_changed
        show(
            "experiment",
            {"file": f"{name}.toml", "seed": experiment.seed, "changed": is_changed},
        )
        return experiment

    def say(self, text: str) -> None:
        """Output prose that holds computed numbers.

        The book leaves out the code of a cell that outputs nothing but prose.

        Parameters
        ----------
        text : str
            Markdown, with maths and links. Its common indentation is removed.

        Examples
        --------
        >>> Page().say(f"Six sevens are {6 * 7}.")
        Six sevens are 42.
        """
        show("prose", {}, unbroken(inspect.cleandoc(text)))

    def define(self, text: str, *shorthands: Quantity) -> None:
        r"""Output prose that shows the declared definition of each shorthand.

        A definition that is typed again could differ from the one that the checks use.

        Parameters
        ----------
        text : str
            Markdown, as for `say`, with `=\dots` after the LaTeX of each shorthand.
        *shorthands : sympy.Symbol
            Symbols of `metats.notebook.notation` that stand for a formula.

        Raises
        ------
        ValueError
            If one is no shorthand, or the text has no place for it.

        Examples
        --------
        >>> from metats.notebook.notation import rho_forced
        >>> Page().define(r"Put $\rho_g=\dots$.", rho_forced)
        Put $\rho_g=\frac{g}{g + \Lambda}$.
        """
        for symbol in shorthands:
            if not is_shorthand(symbol):
                raise InputError(f"{symbol} is no shorthand, so it has no formula to show")
            place = rf"{symbol.latex}=\dots"
            if place not in text:
                raise InputError(f"the text must hold {place}, to show {symbol} there")
            text = text.replace(place, f"{symbol.latex}={latex(symbol.definition)}")
        self.say(text)

    def comment(self, text: str) -> None:
        """Output prose that is true of the published experiments, and perhaps of no others.

        It is as `say`, but outputs no text once `experiment` has returned a changed one.

        Parameters
        ----------
        text : str
            Markdown, as for `say`.

        Examples
        --------
        >>> Page().comment("Nearly all of the regret comes early.")
        Nearly all of the regret comes early.
        """
        self.say("" if self._has_changed_experiment else text)

    def summary(self, text: str) -> None:
        """Output the chapter's opening from its last cell. The book moves it to the top.

        Parameters
        ----------
        text : str
            Markdown, as for `say`.

        Examples
        --------
        >>> Page().summary(f"The bound is {2**5} times the regret.")
        The bound is 32 times the regret.
        """
        show("summary", {}, unbroken(inspect.cleandoc(text)))

    def quote(self, **values: Printable) -> None:
        """Record values for the book's front page and the README. Nothing is shown.

        Parameters
        ----------
        **values : float, Estimate or str
            Each is stored as `number` writes it.

        Examples
        --------
        >>> Page().quote(product=6 * 7)
        """
        show("quote", {"values": {key: number(value) for key, value in values.items()}})

    def state(self, relation: Relation, words: str = "") -> None:
        """State a fact or a result under its number. Steps that use it link here.

        Parameters
        ----------
        relation : Fact or Result
            Its conditions and its formula are shown, and a fact's test too.
        words : str, optional
            A sentence of Markdown that says what it means.

        Examples
        --------
        >>> from metats.notebook import result
        >>> Page().state(result("most-gain"), "No task adds more.")  # doctest: +ELLIPSIS
        **Proposition...** No task adds more. For ...
        """
        stating.state(relation, words)

    def verdicts(self, *claims: Proof) -> None:
        """Output the verdicts from the chapter's last cell. The book has the ledger's instead.

        Parameters
        ----------
        *claims : Claim
            Those that the chapter decides.

        Examples
        --------
        >>> from metats.notebook import Claim
        >>> Page().verdicts(Claim("lemma-2"))
        **Lemma 2:** open.
        """
        show("verdicts", {}, "\n\n".join(claim.verdict() for claim in claims))

    def table(self, rows: Iterable[Row]) -> None:
        """Output a table.

        Parameters
        ----------
        rows : iterable of dict
            The keys head the columns, and `number` writes the values.

        Examples
        --------
        >>> Page().table({"n": n, "1/n": 1 / n} for n in (2, 3))
        | n | 1/n |
        | :-- | :-- |
        | 2 | 0.5 |
        | 3 | 0.333 |
        """
        show("table", {}, markdown_table(rows))

    def figure(self, drawing: Figure, name: str, caption: str, alt: str) -> None:
        """Output a figure, which the book saves as PNG and SVG. On a phone its panels stack.

        Parameters
        ----------
        drawing : matplotlib.figure.Figure
            The finished figure.
        name : str
            The stem of its files in `figures/`.
        caption : str
            Markdown to go beneath it.
        alt : str
            What it shows, for a reader who cannot see it.

        Examples
        --------
        >>> drawing, axes = plots.figure()
        >>> _ = axes.plot([0, 1])
        >>> Page().figure(drawing, "line", "A line.", alt="A rising line.")
        """
        png, svg = plots.rendered(drawing)
        record = {"name": name, "caption": caption, "alt": alt, "svg": svg}
        if narrow := stacked(drawing):
            record["stacked"] = narrow
        show("figure", record, png=base64.b64encode(png).decode())


def is_variant_in_use() -> bool:
    """Samples do not say where they came from, so a `Statement` asks this as it is made."""
    return _page_in_use.is_variant
