"""Sphinx settings. The notebooks arrive already executed."""

from sphinx.application import Sphinx

project = "metats"
author = "The metats developers"
html_title = "Meta-TSLB, rerun and audited"

extensions = [
    "metats.book.search",
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.mathjax",
    "sphinx.ext.napoleon",
    "sphinx-mathjax-offline",
    "sphinx_copybutton",
    "sphinxcontrib.bibtex",
]
exclude_patterns = ["experiments", "figures", "static"]
default_role = "code"

autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True

nb_execution_mode = "off"
nb_merge_streams = True  # how output is cut into pieces depends on timing
nb_code_prompt_show = "Show set-up or plotting code"
nb_code_prompt_hide = "Hide code"
myst_enable_extensions = ["attrs_block", "attrs_inline", "colon_fence", "dollarmath"]
myst_heading_anchors = 3

# "Figure 2a" always means the paper's; this book's own pictures are exhibits.
numfig = True
numfig_format = {"figure": "Exhibit %s.", "table": "Table %s.", "code-block": "Listing %s."}

bibtex_bibfiles = ["references.bib"]
bibtex_default_style = "plain"
bibtex_reference_style = "author_year"

# Without this package, bad TeX is an error that the browser test can see.
mathjax3_config = {
    "tex": {"packages": {"[-]": ["noundefined"]}},
    "options": {"menuOptions": {"settings": {"inTabOrder": False}}},  # or each is a tab stop
}
copybutton_selector = "div.cell_input pre, div:not(.output) > div.highlight > pre"

html_theme = "sphinx_book_theme"
html_static_path = ["static"]
html_css_files = ["book.css", "calculator.css"]
html_js_files = ["book.js"]
html_use_index = html_domain_indices = False
html_copy_source = False
html_show_search_summary = False  # it would fetch each page, which file:// forbids
html_show_copyright = False
html_theme_options = {
    "home_page_in_toc": True,
    "navigation_with_keys": True,
    "max_navbar_depth": 1,
    "collapse_navbar": True,
    "navbar_persistent": [],
    "use_download_button": False,
    "use_fullscreen_button": False,
}


def setup(app: Sphinx) -> None:
    # It only copies MathJax into place, but does not say that it is safe to run in parallel.
    app.extensions["sphinx-mathjax-offline"].parallel_read_safe = True
