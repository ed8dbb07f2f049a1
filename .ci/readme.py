"""Hold the README and .ci/findings.txt to the last full build. With --write, update them."""

import difflib
import re
import shutil
import sys
from pathlib import Path

import nbformat

from metats.audit import ledger, report
from metats.book import facts, weave
from metats.book.verdicts import readme_table

HEADLINES = """\
- **The lead over Meta-TS that the text reports for Figure 2a {figure-2a[verdict]}**; we never \
saw the figure itself. Meta-TSLB's regret is {figure-2a[total]}, which is {figure-2a[gap]} \
below Meta-TS's ({figure-2a[runs]} runs, 95% intervals). In Figure 2b that ranking \
{figure-2b[verdict]}.
- **Never exploring does better on Figure 2a**: greedy with Meta-TSLB's prior has regret \
{robustness[greedy]}, and even OracleTS has {robustness[oracle]}. The paper does not claim to \
beat it, and on fixed arms greedy has {robustness[stuck]} times Meta-TSLB's regret.
- **The printed Theorem 1 is {bounds[printed]} times the regret** on a problem that meets its \
hypotheses: {bounds[value]}, against a trivial bound of {bounds[trivial]} and a regret of \
{bounds[regret]}. The repaired theorem is {bounds[conditional]} times at the same confidence.
- **Our lower and upper bounds are {bracket[lower]} and {bracket[upper]} times the regret** \
there, averaged over the meta-prior, and grow like log n. On Figure 2a they are \
{bracket[lower_2a]} and {bracket[upper_2a]} times, and an unproved prediction is \
{bracket[prediction_2a]} times.
- **The printed Theorem 1 is {statement[theorem-1]}, but our examples are extreme**: a very \
narrow prior, with ϑ = {theorem-1[theta]}, or with the paper's own ϑ and {theorem-1[rounds]} \
rounds. It is true on {theorems[met]} of our {theorems[draws]} rescaled draws of Figure 2a's \
problem, but vacuous: on average at least {bounds[value_2a]}, against a trivial bound of \
{bounds[trivial_2a]} and a regret of {bounds[regret_2a]}.
- **The claimed improvement on Kveton et al. is {statement[gaussian-bandits]} on their \
bandits.** With fixed arms and d ≥ 2, Assumption 1 has no constant ϑ, and the printed bound is \
at least linear in the number of rounds."""

build = Path("build")
book = ledger.read(build)
if notices := report.notices(book):
    sys.exit("\n".join(notices))
if unexamined := [claim["id"] for claim in book["claims"] if not claim["steps"]]:
    sys.exit(f"No notebook records a finding for {', '.join(unexamined)}")

pages = {
    "figure-2a": "figure-2a",
    "figure-2b": "figure-2b",
    "robustness": "robustness",
    "bracket": "bracket",
    "bounds": "regret-against-bounds",
    "theorem-1": "theorem-1",
    "theorems": "repaired-theorems",
}
quoted = {
    key: weave.quotes(nbformat.read(build / "notebooks" / f"{page}.ipynb", as_version=4))
    for key, page in pages.items()
}
quoted["statement"] = {claim["id"]: claim["statement"] for claim in book["claims"]}

readme = Path("README.md").read_text(encoding="utf-8")
for name, text in {
    "ledger": readme_table(book),
    "figures": HEADLINES.format_map(quoted),
}.items():
    before, _, after = re.split(f"(?s)(?<=<!-- {name} -->)(.*)(?=<!-- /{name} -->)", readme)
    readme = f"{before}\n{text}\n{after}"

# Remarks enter no verdict, but one that changes its outcome still needs a look.
findings = "".join(
    f"{claim['id']}: {step['role']} {step['outcome']}: {step['title']}\n"
    for claim in book["claims"]
    for step in claim["steps"]
    if step["outcome"] != "holds"
)
findings += "".join(f"{name}: mutant survives: {x}\n" for name, x in facts.survivors(book))

drift = []
for path, new in {Path("README.md"): readme, Path(".ci/findings.txt"): findings}.items():
    if "--write" in sys.argv:
        path.write_text(new, encoding="utf-8")
    old = path.read_text(encoding="utf-8")
    drift += difflib.unified_diff(
        old.splitlines(), new.splitlines(), str(path), "build", lineterm=""
    )
if "--write" in sys.argv:
    for name in ("figure-2a.png", "bracket.png"):
        shutil.copyfile(build / "figures" / name, Path("docs", name))
if drift:
    sys.exit("\n".join([*drift, "If the build is right, run: nox -s readme -- --write"]))
