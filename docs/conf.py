"""Sphinx's settings. `make docs` builds the site, with no network."""

import re
import sys
from base64 import b64encode
from importlib import metadata
from pathlib import Path

from nbconvert import MarkdownExporter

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


def readme_page(docs):
    """Its links are written from the root of the checkout."""
    readme = docs.parent.joinpath("README.md").read_text(encoding="utf-8")
    from_docs = re.sub(r"\]\((?!https:)", "](../", readme)
    return from_docs.replace("](../docs/tutorial.ipynb", "](index.md").replace("](../docs/", "](")


def tutorial_page(docs):
    """The notebook with its stored outputs. It is not run."""
    page, resources = MarkdownExporter().from_filename(str(docs / "tutorial.ipynb"))
    for name, picture in resources["outputs"].items():
        page = page.replace(f"![png]({name})", f"![The table](data:image/png;base64,{b64encode(picture).decode()})")
    return page.replace("`docs/tutorial.ipynb`", "[`docs/tutorial.ipynb`](tutorial.ipynb)")


def fill_page(app, page, source):
    source[0] = source[0].replace("](tutorial.ipynb)", "](index.md)")
    make = {"index": tutorial_page, "overview": readme_page}.get(page)
    if make:
        source[0] = f"{make(Path(app.srcdir))}\n{source[0]}"


def setup(app):
    app.connect("source-read", fill_page)
