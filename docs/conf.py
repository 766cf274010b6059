"""Sphinx's settings for scripts/site. It reads the whole tree, so that all links are checked."""

import os
import re
from pathlib import Path
from typing import Any

project = "Selvedge"
copyright = "2026, The Selvedge maintainers"
extensions = ["myst_parser", "breathe", "sphinx_external_toc"]

external_toc_path = "docs/contents.yml"
include_patterns = ["*.md", "bench/README.md", "docs/**.md", "include/selvedge/*.h"]
exclude_patterns = ["build*"]
source_suffix = {".md": "markdown", ".h": "restructuredtext"}
myst_heading_anchors = 4
smartquotes = False  # they would turn the hyphens of a flag into a dash

breathe_projects = {project: f"{os.environ['SITE']}/work/xml"}
breathe_default_project = project
breathe_domain_by_extension = {"h": "c"}
breathe_show_include = False
breathe_show_define_initializer = True

html_theme = "furo"
html_title = project
html_copy_source = False


def show_header(app: Any, name: str, source: list[str]) -> None:
    """Replaces a header's text by its page: what Doxygen found there, and the guides it names."""
    if not name.startswith("include/"):
        return
    header = f"{Path(name).name}.h"
    guides = [f":doc:`/{page}`" for page in re.findall(r"\b(docs/[\w/]+)\.md", source[0])]
    source[0] = f"{header}\n{'=' * len(header)}\n\n"
    if guides:
        source[0] += f"See also: {', '.join(guides)}.\n\n"
    source[0] += f".. doxygenfile:: {header}\n"


def setup(app: Any) -> None:
    app.connect("source-read", show_header)
