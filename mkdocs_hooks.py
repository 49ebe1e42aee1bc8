"""The pages of the site that are not in docs/: the notebooks and the API reference."""

import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from nbconvert import MarkdownExporter

ROOT = Path(__file__).parent
_FOUND = pkgutil.iter_modules([str(ROOT / "statmine")], "statmine.")
PACKAGES = [
    "statmine",
    *(found.name for found in _FOUND if found.ispkg and "._" not in found.name),
    "r_compat",
]


class FencedExamples(griffe.Extension):
    """Marks a docstring's examples as code, where Markdown would see quotations."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            fenced = re.sub(r"(?m)^>>> .*(\n.+)*", r"```pycon\n\g<0>\n```", obj.docstring.value)
            obj.docstring.value = fenced.replace("<BLANKLINE>", "")


def on_config(config: MkDocsConfig) -> None:
    config.nav.append({"API reference": [{name: f"api/{name}.md"} for name in PACKAGES]})


def on_files(files: Files, config: MkDocsConfig) -> None:
    for name in PACKAGES:
        files.append(File.generated(config, f"api/{name}.md", content=f"# {name}\n\n::: {name}"))
    for path in (ROOT / "notebooks").glob("*.ipynb"):
        for name, content in _notebook_files(path):
            files.append(File.generated(config, f"notebooks/{name}", content=content))


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Links are written to work in the repository, and examples to pass as doctests."""
    markdown = re.sub(r"\]\(\.\./(notebooks/[\w-]+)\.ipynb", r"](\1.md", markdown)
    return markdown.replace("](../docs/", "](../").replace("<BLANKLINE>", "")


def _notebook_files(path: Path) -> Iterator[tuple[str, str | bytes]]:
    """A notebook's page and its plots, from the stored outputs."""
    page, resources = MarkdownExporter().from_filename(str(path), {"unique_key": path.stem})
    # The theme styles only tables that have no class.
    yield f"{path.stem}.md", re.sub(r"<table [^>]*>", "<table>", page)
    yield from resources["outputs"].items()
