"""Sphinx's settings. `make docs` builds the site, with no network."""

import sys
from importlib.metadata import version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

project, release = "solitaire-env", version("solitaire-env")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "env_pages"]
html_theme, html_title = "furo", f"{project} {release}"
html_show_copyright = html_copy_source = False
myst_heading_anchors = 3
default_role = "literal"  # docstrings mark code as Markdown does
autodoc_member_order = "bysource"
autodoc_preserve_defaults = napoleon_use_ivar = True
