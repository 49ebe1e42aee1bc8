"""The manual's tables from R to statmine, against the map."""

import re
from pathlib import Path

import pytest

from r_compat._map import entries

PAGE = Path(__file__).parents[2] / "docs" / "for-r-users.md"
# PAM cannot be installed, and the watcher sees neither operators nor the generic `plot`.
UNWATCHED = {"pam.fit", "gof.pam", "aic.pam", "sad", "diversity.index", "similarity.index"}
UNWATCHED |= {"+", "*", "plot"}


def names_in(cell):
    """`f(x = 1)`, `pkg::f` and `.f` all name f."""
    return [re.sub(r".*::|^[.]|^1 - |\(.*", "", code) for code in re.findall("`(.+?)`", cell)]


def rows():
    table = PAGE.read_text().partition("## Functions by package")[2].partition("\n## ")[0]
    cells = [line.split("|")[1:-1] for line in table.splitlines() if line.startswith("|")][2:]
    found = [(names_in(r), python) for _, r, _, python in cells]
    return [pytest.param(r, python, id=r[0]) for r, python in found if not UNWATCHED & set(r)]


@pytest.mark.parametrize(("functions", "cell"), rows())
def test_each_row_is_what_the_map_does(functions, cell):
    code = {}
    for entry in entries():
        for name in entry.names:
            getters = [field.python for field in entry.fields if isinstance(field.python, str)]
            code.setdefault(name.partition("::")[2], []).extend([entry.python, *getters])
    assert not [name for name in functions if name not in code]
    used = set(re.findall(r"\w+", " ".join(text for name in functions for text in code[name])))
    named = [name.rpartition(".")[2] for name in names_in(cell) if name not in {"_", "", "acomp"}]
    assert not [name for name in named if name not in used]


def python_names(chosen):
    getters = [f.python for entry in chosen for f in entry.fields if isinstance(f.python, str)]
    return set(re.findall(r"\w+", " ".join([*(entry.python for entry in chosen), *getters])))


def translations():
    """The rows of the methods' own pages that pair a mapped R call with a mapped Python call."""
    in_r = {name for entry in entries() for name in entry.names}
    in_r |= {name.partition("::")[2] for name in in_r}
    in_python = python_names(entries())
    row = re.compile(r"(?m)^\| (`((?:[\w.]+::)?[\w.]+)\(.*?) \| `(?:co\.|stats\.)?(\w+)\(")
    for page in sorted(PAGE.parent.glob("*.md")):
        for section in re.findall(r"(?ms)^## From R\w*$(.*?)(?=^## |\Z)", page.read_text()):
            for cell, r, python in row.findall(section):
                if r in in_r and python in in_python:
                    yield pytest.param(cell, python, id=f"{page.stem}-{r}")


@pytest.mark.parametrize(("cell", "python"), list(translations()))
def test_each_pages_rows_call_what_the_map_calls(cell, python):
    functions = set(re.findall(r"[A-Za-z][\w.]*", cell))
    chosen = [e for e in entries() if functions & {name.partition("::")[2] for name in e.names}]
    assert python in python_names(chosen)
