"""Hold the README, ERRATUM.md and findings.txt to the last full build; --write updates them."""

import difflib
import re
import sys
from pathlib import Path

import nbformat

from metats.audit import ledger, report
from metats.audit.records import Ledger
from metats.book import facts, sources, weave
from metats.book.staging import SPHINX

BUILD = Path("build")
FINDINGS = """\
- **The algorithm works.** Its update, Lemma 1, is {statement[lemma-1]}, and its lead over \
Meta-TS in Figure 2a {figure-2a[verdict]}: about {figure-2a[gap]}, on a regret of \
{figure-2a[total]}. On that problem a greedy agent does better than both, with \
{robustness[greedy]}; the paper does not claim to beat it.
- **Theorem 1 is {statement[theorem-1]}, though only by extreme examples. Where it holds, it \
says little.** On a problem that meets its hypotheses it gives {bounds[value]}, where no agent \
can lose more than {bounds[trivial]} and the regret is {bounds[regret]}.
- **The claimed improvement on Kveton et al. is {statement[gaussian-bandits]} on their \
bandits.** With fixed arms, in two dimensions or more, Assumption 1 has no constant ϑ.
- **The regret can be bracketed.** On Figure 2a, {certified[runs_2a]} runs place it between \
about {certified[lower_2a]} and {certified[upper_2a]} times their mean, by a proved 99.9% \
interval. Without runs, our \
bounds are {bracket[lower_2a]} and {bracket[upper_2a]} times the regret there, and \
{bracket[lower]} and {bracket[upper]} times on the problem above. No algorithm that must \
learn the prior can save more than about {looking-ahead[most_saved]} of greedy's regret on \
Figure 2a."""


def few_digits(value: str) -> str:
    """An estimate without its interval, which the book has, and any number to two digits."""
    mean = value.partition("\u00a0±")[0]
    if not re.fullmatch(r"[\d,.]+", mean):
        return mean
    rounded = float(f"{float(mean.replace(',', '')):.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{rounded:g}"


def readme(book: Ledger) -> str:
    quoted = {"statement": {claim["id"]: claim["statement"] for claim in book["claims"]}}
    for path in (BUILD / "notebooks").glob("*.ipynb"):
        values = weave.quotes(nbformat.read(path, as_version=4))
        quoted[path.stem] = {name: few_digits(value) for name, value in values.items()}
    findings = FINDINGS.format_map(quoted | {"bounds": quoted["regret-against-bounds"]})
    text = Path("README.md").read_text(encoding="utf-8")
    before, _, after = re.split("(?s)(?<=<!-- findings -->)(.*)(?=<!-- /findings -->)", text)
    return f"{before}\n{findings}\n{after}"


def erratum() -> str:
    """The page with its numbers, in plain Markdown. Its links lead to the chapters' sources."""
    text = (BUILD / SPHINX / "source" / "erratum.md").read_text(encoding="utf-8")
    text = re.sub(r"\[([^\[\]]+)\]\(#[^)]*\)", r"\1", text)
    text = re.sub(r"\[([^\[\]]+)\]\{\.\w+\}", r"\1", text)
    text = re.sub(r"(?m)^:::.*\n", "", text)
    for chapter in sources.chapters():
        link = rf"\]\({chapter.name}\.md(#[^)]*)?\)"
        text = re.sub(link, f"](notebooks/{chapter.path.name})", text)
    note = "<!-- Made from paper/erratum.md by: nox -s readme -- --write -->"
    return f"{note}\n" + re.sub(r"\n{3,}", "\n\n", text)


def findings(book: Ledger) -> str:
    """Remarks enter no verdict, but one that changes its outcome still needs a look."""
    lines = [f"{x['id']}: {x['statement']}, proof {x['proof']}" for x in book["claims"]]
    lines += [
        f"{claim['id']}: {step['role']} {step['outcome']}: {step['title']}"
        for claim in book["claims"]
        for step in claim["steps"]
        if step["outcome"] != "holds"
    ]
    lines += [f"{name}: mutant survives: {x}" for name, x in facts.survivors(book)]
    return "".join(f"{line}\n" for line in lines)


def main() -> None:
    book = ledger.read(BUILD)
    if notices := report.notices(book):
        sys.exit("\n".join(notices))
    if unexamined := [claim["id"] for claim in book["claims"] if not claim["steps"]]:
        sys.exit(f"No notebook records a finding for {', '.join(unexamined)}")
    wanted = {
        Path("README.md"): readme(book),
        Path("ERRATUM.md"): erratum(),
        Path(".ci/findings.txt"): findings(book),
    }
    drift: list[str] = []
    for path, new in wanted.items():
        if "--write" in sys.argv:
            path.write_text(new, encoding="utf-8")
        old = path.read_text(encoding="utf-8")
        drift += difflib.unified_diff(
            old.splitlines(), new.splitlines(), str(path), "build", lineterm=""
        )
    if drift:
        sys.exit("\n".join([*drift, "If the build is right, run: nox -s readme -- --write"]))


if __name__ == "__main__":
    main()
