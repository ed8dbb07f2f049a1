"""Hold the README to the last full build. With --write, bring it up to date instead."""

import difflib
import re
import shutil
import sys
from pathlib import Path

from metats.audit import ledger
from metats.book.verdicts import readme_table

readme, build = Path("README.md"), Path("build")
generated = {"ledger": readme_table(ledger.read(build))}

old = new = readme.read_text(encoding="utf-8")
for name, text in generated.items():
    before, _, after = re.split(f"(?s)(?<=<!-- {name} -->)(.*)(?=<!-- /{name} -->)", new)
    new = f"{before}\n{text}\n{after}"

if "--write" in sys.argv:
    readme.write_text(new, encoding="utf-8")
    shutil.copyfile(build / "figures" / "figure-2a.png", "docs/figure-2a.png")
elif new != old:
    print(*difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm=""), sep="\n")
    sys.exit(
        "The README and the build disagree. If the build is right: nox -s readme -- --write"
    )
