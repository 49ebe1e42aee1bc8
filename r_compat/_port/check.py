"""Make each recorded call in statmine, and say how it compares."""

import contextlib
import io
import os
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from r_compat._map import Call, Entry, NotCovered
from r_compat._map._outside import DISPLAYS, PLUMBING, advice
from r_compat._port.judge import Verdict, applies, judge
from r_compat._port.translate import Program, chosen_entry
from statmine import InputError


@dataclass
class Checked:
    """One call. `name` holds its result in the written Python, if statmine gave one."""

    call: Call
    verdict: Verdict
    python: str = ""
    name: str = ""
    is_testable: bool = False  # whether its own recording bears the verdict out
    only_shows: bool = False


@dataclass
class Checker:
    program: Program = field(default_factory=Program)
    done: dict[int, Checked] = field(default_factory=dict)

    def check(self, call: Call) -> None:
        try:
            entry = None if call.failure else chosen_entry(call)
            if entry is None:
                if _is_statistical(call):
                    raise NotCovered(_unknown(call))
            elif not entry.quiet:
                self.done[call.id] = self._run(entry, call)
        except NotCovered as reason:
            where = advice(call.method, call.function, call.root.function)
            self.done[call.id] = Checked(call, Verdict("not_covered", None, [f"{reason} {where}"]))
        except Exception as error:
            note = f"The map failed on this call ({type(error).__name__}: {error})."
            self.done[call.id] = Checked(call, Verdict("differs", None, [note]))

    def _run(self, entry: Entry, call: Call) -> Checked:
        python = self.program.expression(entry, call)
        with _quietly() as warned:
            try:
                ours = eval(python, self.program.values)
            except InputError as error:
                folder = f"{self.program.values.get('data_folder')}{os.sep}"  # it is temporary
                error = InputError(str(error).replace(folder, ""))
                return Checked(call, _refusal(entry, call, error), python)
            except Exception as error:
                note = f"statmine failed ({type(error).__name__}: {error})."
                return Checked(call, Verdict("differs", None, [note]), python)
            said = [f"statmine warns: {warning.message}" for warning in warned]
            if shown := call.origin(entry.shows):
                name = self.program.results[shown.id]
            else:
                name = self.program.name_result(call)
                self.program.values[name] = ours
            verdict = judge(entry, call, self.program.values[name])
        is_testable = verdict.status != "not_covered"
        for origin in call.origins:
            earlier = self.done.get(origin.id)
            if earlier and earlier.verdict.is_other_fit:
                verdict.is_other_fit = True
                if verdict.status == "differs" and earlier.verdict.status != "differs":
                    verdict.status, is_testable = earlier.verdict.status, False
                    verdict.notes = [f"As on line {origin.line}: {earlier.verdict.notes[0]}"]
        verdict.notes += [*filter(None, [entry.note]), *dict.fromkeys(said)]
        return Checked(call, verdict, python, name, is_testable, bool(shown))


def _refusal(entry: Entry, call: Call, error: InputError) -> Verdict:
    for correction in entry.corrections:
        if correction.refusal and applies(correction, call, error):
            note = f"{correction.fault.rstrip('.')}. statmine refuses: {error}"
            return Verdict(correction.status, None, [note])
    return Verdict("not_covered", None, [f"statmine refuses: {error} {advice(call.function)}"])


def _is_statistical(call: Call) -> bool:
    """A generic such as `summary` is watched for every class, statistical or not."""
    name = call.function.partition("::")[2]
    if name in DISPLAYS:
        return False
    owner = (call.method or call.function).partition("::")[0]
    return bool(call.origins) or call.is_on_s4 or owner not in PLUMBING or not call.method


def _unknown(call: Call) -> str:
    if call.failure:
        return f"Its arguments could not be recorded: {call.failure}."
    is_method = call.method and not call.method.endswith(".default")
    name = call.method if is_method else call.function
    if call.is_on_s4:
        name += f" for the class {call.classes[0]}"
    return f"statmine has no counterpart of {name}."


@contextlib.contextmanager
def _quietly() -> Iterator[list[Any]]:
    """With nothing printed, and no figure left open."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    figures = set(pyplot.get_fignums()) if pyplot else set()
    with (
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(record=True) as warned,
    ):
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", UserWarning)
        yield warned
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for number in set(pyplot.get_fignums()) - figures:
            pyplot.close(number)
