"""Execute the notebooks and render them as a book."""

import sys

# With JupyterLab installed, nbformat would spend seconds in every process on importing this
# optional checker of web addresses, which no notebook's schema uses.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
