"""Print the rendered HTML through pandoc and Typst, so that page and paper say the same."""

from metats.book.pdf.documents import pdfs_of as pdfs_of
from metats.book.pdf.typeset import render_pdf as render_pdf
