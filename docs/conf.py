"""Sphinx's settings. `make docs` builds the site, with no network."""

import re
import sys
from importlib import metadata
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

project = "solitaire-env"
release = metadata.version(project)
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "env_pages", "settings_tables"]
html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False
myst_heading_anchors = 3
default_role = "literal"  # docstrings mark code as Markdown does
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
autodoc_preserve_defaults = True
napoleon_use_ivar = True


def add_readme(app, page, source):
    """Its links are written from the root of the checkout."""
    if page == "index":
        readme = Path(app.srcdir).parent.joinpath("README.md").read_text(encoding="utf-8")
        from_docs = re.sub(r"\]\((?!https:)", "](../", readme)
        source[0] = from_docs.replace("](../docs/", "](") + source[0]


def setup(app):
    app.connect("source-read", add_readme)
