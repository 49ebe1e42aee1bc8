"""`port`, and the report that it gives."""

import html
import json
import math
import os
import sys
import textwrap
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pandas as pd

from r_compat._port.check import Checked, Checker
from r_compat._port.script import Run, watch
from r_compat._port.write import check_folder, write_port
from r_compat._session import RSession
from statmine._core.options import check_flags, check_integer

STATUSES = ("agrees", "corrected", "not_covered", "differs")  # from best to worst
_COLOURS = dict(zip(STATUSES, ("#1a7f37", "#0969da", "#9a6700", "#cf222e"), strict=True))


@dataclass(frozen=True)
class Row:
    """One place in the script. It ran `times` times, of which `checked` were checked."""

    line: int
    r: str
    function: str
    python: str | None
    status: str
    largest_difference: float | None
    note: str
    file: str
    times: int = 1
    checked: int = 1


@dataclass(frozen=True, repr=False)
class Report:
    """What `port` found. `error` is R's, if the script failed, and `output` is what it printed."""

    script: str
    calls: list[Row]
    error: str | None = None
    output: str = ""
    passed_errors: list[str] = field(default_factory=list)  # those that did not end the run

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(row.status for row in self.calls)
        return {status: found[status] for status in STATUSES}

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.calls), columns=list(Row.__dataclass_fields__))

    def to_json(self) -> str:
        calls = list(map(asdict, self.calls))
        document = {"script": self.script, "calls": calls, "counts": self.counts}
        return json.dumps(
            document | {"error": self.error, "passed_errors": self.passed_errors}, indent=2
        )

    def __repr__(self) -> str:
        blocks = []
        for row in self.calls:
            lines = [_shortened(row.r), *filter(None, [row.python]), *_wrapped(_outcome(row))]
            place = self._place(row)
            blocks.append(f"{place:<8} " + f"\n{'':<9}".join(lines))
        return "\n\n".join([*blocks, *self._closing()])

    def _repr_html_(self) -> str:
        cell = '<td style="text-align:left;vertical-align:top">{}</td>'.format
        rows = [
            "<tr>"
            + cell(html.escape(self._place(row)))
            + cell(f"<code>{html.escape(_shortened(row.r))}</code>")
            + cell(f"<code>{html.escape(row.python or '')}</code>")
            + cell(
                f'<b style="color:{_COLOURS[row.status]}">{row.status}</b>'
                + html.escape(_outcome(row).removeprefix(row.status))
            )
            + "</tr>"
            for row in self.calls
        ]
        head = "".join(
            f'<th style="text-align:left">{x}</th>' for x in ("", "R", "Python", "Result")
        )
        closing = "".join(f"<p>{html.escape(line)}</p>" for line in self._closing())
        return f"<table><tr>{head}</tr>{''.join(rows)}</table>{closing}"

    def _place(self, row: Row) -> str:
        return f"line {row.line}" if row.file == self.script else f"{row.file}:{row.line}"

    def _closing(self) -> list[str]:
        counts = ", ".join(f"{n} {status}" for status, n in self.counts.items() if n)
        lines = [f"R went on after {error}" for error in self.passed_errors]
        lines.append(f"{self.script}: {counts or 'no statistical calls'}.")
        return [*lines, f"R stopped at {self.error}"] if self.error else lines


def _shortened(code: str) -> str:
    return (
        textwrap.shorten(code, 200, placeholder=" ...")
        if len(code) > 200
        else " ".join(code.split())
    )


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 91, break_long_words=False, break_on_hyphens=False)


def _outcome(row: Row) -> str:
    if row.status == "agrees" and row.largest_difference is not None:
        size = f"to {row.largest_difference:.0e}" if row.largest_difference else "exactly"
        return f"agrees {size}. {row.note}".strip()
    return f"{row.status}: {row.note}" if row.note else row.status


def port(
    script: str | os.PathLike[str],
    *,
    write: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    keep_going: bool = False,
    repeats: int = 3,
    timeout: float | None = None,
) -> Report:
    """Run an R script once in real R, make its statistical calls in statmine, and compare them.

    The script really runs, with whatever it reads, writes or deletes.

    Parameters
    ----------
    script
        An .R, .Rmd or .qmd file.
    write
        A folder for the Python, its input data, and a pytest file that needs no R.
    overwrite
        Whether files in that folder may be replaced.
    keep_going
        Whether R goes on to the next statement after an error, as at its prompt.
    repeats
        How many times a call in a loop is checked.
    timeout
        The seconds after which R is stopped. The calls so far are still reported.
    """
    path = Path(script)
    check_flags(overwrite=overwrite, keep_going=keep_going)
    check_integer(repeats, "repeats", 1)
    if write is not None:
        check_folder(Path(write), path, overwrite)
    if path.is_file():
        print(
            f"Running {path} in R, with all that it reads and writes.", file=sys.stderr, flush=True
        )
    session = RSession(timeout=timeout)
    try:
        run = watch(path, session, repeats, forgiving=keep_going)
    finally:
        session.close()
    checker = checked(run)
    if write is not None:
        write_port(Path(write), path, checker)
    return report_of(path.name, run, checker)


def checked(run: Run) -> Checker:
    checker = Checker()
    for call in run.calls:
        checker.check(call)
    return checker


def report_of(script: str, run: Run, checker: Checker) -> Report:
    by_site: dict[str, list[Checked]] = {}
    for one in checker.done.values():
        by_site.setdefault(one.call.site, []).append(one)
    rows = [_row(found, run) for found in by_site.values()]
    for site in run.unseen.values():
        if not site["counted"]:
            note = (
                "Not watched, because a long loop in the same statement used up the time for that."
            )
            text, file = site["text"], site["file"]
            rows.append(
                Row(site["line"], text, site["name"], None, "not_covered", None, note, file, 0, 0)
            )
    rows.sort(key=lambda row: (row.file != script, row.file, row.line))
    return Report(script, rows, run.error or None, run.output, list(run.passed_errors))


def _row(found: list[Checked], run: Run) -> Row:
    """The worst of a site's calls speaks for all."""
    worst = max(found, key=lambda one: STATUSES.index(one.verdict.status))
    call, notes = worst.call, [" ".join(note.split()) for note in worst.verdict.notes]
    gaps = [gap for one in found if (gap := one.verdict.largest_difference) is not None]
    times = int(run.counts.get(call.site, len(found)))
    if times > 1 and worst.python:
        at_least = "at least " if call.site in run.unseen else ""
        notes.append(f"Checked {len(found)} of {at_least}{times:,} calls.")
    return Row(
        line=call.line,
        r=call.text,
        function=call.function,
        python=worst.python or None,
        status=worst.verdict.status,
        largest_difference=max(filter(math.isfinite, gaps), default=None),
        note=" ".join(note if note.endswith((".", "?")) else f"{note}." for note in notes),
        file=call.file,
        times=times,
        checked=len(found),
    )
