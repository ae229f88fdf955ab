"""Sphinx's settings. `make docs` builds the manual."""

import sys
from pathlib import Path

import braze

sys.path.insert(0, str(Path(__file__).with_name("_extensions")))

project = "braze"
release = braze.__version__
extensions = ["api_pages", "charts", "page_links"]
default_role = "literal"  # as docstrings name their parameters
html_theme = "furo"
html_title = f"braze {release}"
html_show_copyright = False
toc_object_entries_show_parents = "hide"
