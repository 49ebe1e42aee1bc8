"""Run the installed help pages' examples of the mapped functions through the map."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from r_compat._map import Call, covered, entries_for, families
from r_compat._map._outside import OUT_OF_SCOPE
from r_compat._port.report import STATUSES, Row, checked, report_of
from r_compat._port.script import read_script, watch
from r_compat._session import RSession
from statmine._core.errors import InputError

_SECONDS_PER_PAGE = 120
# Writes the examples of each page that documents one of the functions, once.
_EXAMPLES = """
found <- list()
for (package in unique(packages)) {
  if (!nzchar(system.file(package = package))) next
  aliases <- readRDS(system.file("help", "aliases.rds", package = package))
  pages <- tools::Rd_db(package)
  for (page in unique(stats::na.omit(aliases[topics[packages == package]]))) {
    file <- file.path(folder, paste0(package, "-", page, ".R"))
    text <- pages[[paste0(page, ".Rd")]]
    tools::Rd2ex(text, file, commentDonttest = FALSE, outputEncoding = "UTF-8")
    if (file.exists(file)) found[[file]] <- package
  }
}
found
"""


def chosen_functions(only: list[str]) -> list[str]:
    """By family, by R package or by ``package::name``."""
    found: set[str] = set()
    for word in only:
        named = {n for entry in families().get(word, []) for n in (*entry.names, *entry.methods)}
        named |= {name for name in covered() if word in {name, name.partition("::")[0]}}
        if not named:
            raise InputError(f"The map has no family, package or function called {word!r}.")
        found |= named
    return sorted(found) if only else covered()


def example_rows(functions: list[str]) -> Iterator[tuple[str, Row]]:
    """Each call of one of `functions`, with the package whose page it is on."""
    packages, topics = zip(*(name.split("::") for name in functions), strict=True)
    with tempfile.TemporaryDirectory() as folder, RSession(timeout=_SECONDS_PER_PAGE) as r:
        pages = dict(r(_EXAMPLES, packages=list(packages), topics=list(topics), folder=folder))
        last = ""
        for file, package in pages.items():
            if package != last:  # one package's generics must not mask the next one's
                r.close()
            last, path = package, Path(file)
            lines = read_script(path)[0]
            lines[0] = f"library({package}); set.seed(1)"  # in place of a comment
            path.write_text("\n".join(lines), "utf-8")
            run = watch(path, r, repeats=1, forgiving=True)
            checker = checked(run)
            checker.done = {
                n: one for n, one in checker.done.items() if _is_of(one.call, functions)
            }
            for row in report_of(path.name, replace(run, unseen={}), checker).calls:
                yield package, row
            if run.error:
                print(f"{path.name} stopped at {run.error}")


def _is_of(call: Call, functions: list[str]) -> bool:
    """A generic counts only on a class for which the map has a method."""
    found = entries_for(call)
    return any(name in functions for entry in found for name in (*entry.names, *entry.methods))


def parity(only: list[str], show: list[str]) -> bool:
    """Print the table by package, and say whether every difference is a documented one."""
    rows = []
    for package, row in example_rows(chosen_functions(only)):
        is_left_out = row.note.startswith(OUT_OF_SCOPE)
        rows.append(
            replace(row, function=package, status="left_out" if is_left_out else row.status)
        )
        if row.status in show or "all" in show:
            print(f"{row.file}:{row.line}: {' '.join(row.r.split())[:120]}\n    {row.python}")
            print(f"    {row.status} {row.largest_difference} {row.note}", flush=True)
    table = pd.crosstab([row.function for row in rows], [row.status for row in rows])
    table = table.reindex(columns=[*STATUSES, "left_out"], fill_value=0)
    table.loc["all"] = table.sum()
    share = (table["agrees"] + table["corrected"]) / table[list(STATUSES)].sum(axis=1)
    table["ported"] = share.map("{:.0%}".format)
    print(table.rename_axis(index=None, columns=None).to_string())
    return not table.loc["all", "differs"]
