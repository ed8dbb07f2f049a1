"""Sphinx settings. The notebooks arrive already executed."""

from sphinx.application import Sphinx

project = "metats"
author = "The metats developers"
html_title = "Meta-TSLB, rerun and audited"

extensions = [
    "metats.book.search",
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.mathjax",
    "sphinx.ext.napoleon",
    "sphinx-mathjax-offline",
    "sphinx_copybutton",
    "sphinxcontrib.bibtex",
]
exclude_patterns = ["experiments", "figures", "static", "templates"]
default_role = "code"

autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True

myst_enable_extensions = ["attrs_block", "attrs_inline", "colon_fence", "dollarmath"]
myst_heading_anchors = 3

bibtex_bibfiles = ["references.bib"]
bibtex_default_style = "plain"
bibtex_reference_style = "author_year"

# Without this package, bad TeX is an error that the browser test can see.
mathjax3_config = {
    "tex": {"packages": {"[-]": ["noundefined"]}},
    "options": {"menuOptions": {"settings": {"inTabOrder": False}}},  # or each is a tab stop
}
copybutton_selector = "div:not(.output) > div.highlight > pre"
copybutton_prompt_text = r">>> |\.\.\. "  # an example is copied without its prompts and output
copybutton_prompt_is_regexp = True

html_theme = "sphinx_book_theme"
templates_path = ["templates"]
html_sidebars = {
    "**": ["navbar-logo.html", "pdfs.html", "search-button-field.html", "sbt-sidebar-nav.html"]
}
html_static_path = ["static"]
html_css_files = ["fonts.css", "book.css", "mathematics.css", "calculator.css", "pdfs.css"]
html_js_files = ["formulas.js", "book.js"]
html_use_index = html_domain_indices = False
html_copy_source = False
html_show_search_summary = False  # it would fetch each page, which file:// forbids
html_show_copyright = False
html_theme_options = {
    "home_page_in_toc": True,
    "navigation_with_keys": False,  # the arrows must scroll a wide block, and work a menu
    "secondary_sidebar_items": [],
    "max_navbar_depth": 1,
    "show_navbar_depth": 0,  # only the parts, until one is opened
    "navbar_persistent": [],
    "use_download_button": False,
    "use_fullscreen_button": False,
}


def setup(app: Sphinx) -> None:
    # It only copies MathJax into place, but does not say that it is safe to run in parallel.
    app.extensions["sphinx-mathjax-offline"].parallel_read_safe = True
