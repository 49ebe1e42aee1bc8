"""Every public function beside its R counterpart, as Markdown."""

import contextlib
import sys
import tempfile
import warnings
from collections.abc import Collection

from benchmarks.everything._cases import CASES, NOT_TIMED
from benchmarks.everything._measure import measure
from benchmarks.everything._report import METHOD, table
from r_compat import RSession
from statmine import EstimateWarning

__all__ = ["CASES", "NAMES", "NOT_TIMED", "run"]

NAMES = {*CASES, *(f"{package}.{case.name}" for package in CASES for case in CASES[package])}


def run(r: RSession, only: Collection[str]) -> None:
    print(f"\n{METHOD}", flush=True)
    differences = []
    for package, cases in CASES.items():
        if chosen := [c for c in cases if package in only or f"{package}.{c.name}" in only]:
            with (
                tempfile.TemporaryDirectory() as folder,
                contextlib.chdir(folder),
                warnings.catch_warnings(action="ignore", category=EstimateWarning),
            ):
                rows = measure(r, package, chosen)
                r.close()  # one package's R libraries would mask functions for the next
            print(table(package, rows), flush=True)
            differences += [difference for row in rows for difference in row.differences]
    if differences:
        sys.exit("\n".join(differences))
