"""Time a package's cases on both sides, and compare the answers. Writes in the current folder."""

import importlib
import json
import pickle
import subprocess
import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks._harness import time_r, time_warm_python
from benchmarks.everything._case import Case, Inputs
from r_compat import RSession, assert_matches

BUDGET = 0.05
LONGEST_R = 5
_MOST_COMPARED = 10_000
_HERE = Path(__file__).parent


@dataclass
class Row:
    """Seconds at each size, with None where R was not run."""

    case: Case
    ours: list[float] = field(default_factory=list)
    theirs: list[float | None] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    first_call: float = 0
    megabytes: float = 0


def measure(r: RSession, package: str, cases: list[Case]) -> list[Row]:
    module = importlib.import_module(f"statmine.{package}")
    names = {name: getattr(module, name) for name in module.__all__}
    rows = [Row(case) for case in cases]
    r.source(_HERE / "definitions.R")
    r.source(_HERE.parent / "aitchison_rpart.R")
    for inputs in dict.fromkeys(case.inputs for case in cases):
        for size in inputs.sizes:
            variables = inputs.at(size)
            shared = {name: x for name, x in variables.items() if name not in inputs.python_only}
            r(f"suppressMessages({{{inputs.r_setup}}}); NULL", **shared)
            _file(inputs, size).write_bytes(pickle.dumps(variables))
            for row in rows:
                if row.case.inputs is inputs:
                    _time_both(r, row, size, names | variables)
    _measure_new_processes(module.__name__, rows)
    return rows


def _file(inputs: Inputs, size: int) -> Path:
    return Path(f"{id(inputs)}-{size}.pickle")


def _time_both(r: RSession, row: Row, size: int, names: dict[str, Any]) -> None:
    case = row.case
    job = partial(eval, compile(case.python_job, case.name, "eval"), names)
    if size <= case.inputs.usual:
        job()
    seconds, answer = time_warm_python(job, BUDGET)
    row.ours.append(seconds)
    if case.r_job is None or (size > case.inputs.usual and row.theirs[1] * case.growth > LONGEST_R):
        row.theirs.append(None)
        return
    if size == case.inputs.small:  # R loads a package's code at the first call
        r(f"suppressMessages(suppressWarnings({{{case.r_job}}})); NULL")
    row.theirs.append(time_r(r, case.r_job, BUDGET))
    if case.compared:
        try:
            _compare(r, case, eval(case.ours, names | {"answer": answer, "np": np}))
        except AssertionError as difference:
            row.differences.append(f"{case.call}, at size {size:,}: {difference}")


def _compare(r: RSession, case: Case, found: Any) -> None:
    """Compare the numbers in R's order; of a long answer, its length and an even sample."""
    ours = np.ravel(np.asarray(found, float), order="F")
    step = len(ours) // _MOST_COMPARED + 1
    theirs = r(f"length_and_sample({case.theirs}, {step})")
    assert_matches(np.append(len(ours), ours[::step]), theirs, case.tolerance)


def _measure_new_processes(module: str, rows: list[Row]) -> None:
    jobs = [
        [case.name, case.python_job, *(str(_file(case.inputs, n)) for n in case.inputs.sizes[::2])]
        for case in (row.case for row in rows)
    ]
    command = [sys.executable, _HERE / "_new_process.py", module]
    figures = json.loads(subprocess.check_output(command, input=json.dumps(jobs), text=True))
    for row, (seconds, megabytes) in zip(rows, figures, strict=True):
        row.first_call, row.megabytes = seconds, megabytes
