"""What made this book. Nothing here may depend on the time, the folder or the worker count."""

import hashlib
from collections.abc import Mapping, Sequence

from nbformat import NotebookNode

from metats.book import origin, weave
from metats.book.sources import Chapter
from metats.support.prose import markdown_table


def values(
    chapters: Sequence[Chapter], notebooks: Mapping[str, NotebookNode]
) -> dict[str, str]:
    sources, figures = [], []
    for chapter in (chapter for chapter in chapters if chapter.name in notebooks):
        notebook = notebooks[chapter.name]
        files = {
            f"`{r['file']}`, seed {r['seed']}" for r in weave.records(notebook, "experiment")
        }
        code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
        link = f"[{chapter.path.name}]({chapter.name}.md)"
        sources.append(
            {
                "Notebook": link,
                "Profile": notebook.metadata.profile,
                "Experiment files": "; ".join(sorted(files)) or "none",
                "Code's SHA-256": f"`{hashlib.sha256(code.encode()).hexdigest()[:10]}`",
            }
        )
        figures += [
            {"Figure": f"[`{r['name']}`](#exhibit-{r['name']})", "Drawn by": link}
            for r in weave.records(notebook, "figure")
        ]
    return {
        "provenance:versions": ", ".join(
            f"{name} {number}" for name, number in origin.versions().items()
        ),
        "provenance:sources": markdown_table(sources),
        "provenance:figures": markdown_table(figures),
    }
