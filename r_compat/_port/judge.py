"""Compare a whole statmine result with R's, by the fields of its entry in the map."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Comparison, Tolerance
from r_compat._map import Call, Correction, Entry, Field, entries
from r_compat._map._rules import snake_case
from r_compat._port.arbitrary import Pairing
from r_compat._port.call import as_python
from r_compat._port.translate import chosen_entry, is_reproducible
from statmine._core.result import Result


@dataclass
class Verdict:
    status: str
    largest_difference: float | None = None
    notes: list[str] = field(default_factory=list)
    is_other_fit: bool = False  # later calls on this result cannot be expected to agree


def judge(entry: Entry, call: Call, ours: Any, tolerance: Tolerance | None = None) -> Verdict:
    gaps: list[float] = []
    wrong: dict[str, list[str]] = {}
    compared, random = [], []
    pairing = Pairing()
    for part in entry.fields:
        if (theirs := _r_part(part, call)) is None:
            continue
        if part.random and not is_reproducible(entry, call):
            random.append(part.title)
            continue
        compared.append(part.title)
        comparison = Comparison(tolerance or part.tolerance, part.arbitrary == ("sign",), gaps)
        try:
            pair = _prepared(part, _python_part(part, ours), theirs, pairing)
            found = list(comparison.differences(*pair, part.title))
        except Exception as error:
            found = [f"{part.title}: cannot be compared ({type(error).__name__}: {error})"]
        if found:
            wrong.setdefault(part.title, []).extend(found)
    notes = [_draws_note(entry, random)] if random else []
    if not compared:
        return Verdict("not_covered", None, notes or ["R's result has no figure to compare."])
    verdict = _excused(entry, call, ours, wrong) if wrong else Verdict("agrees")
    if verdict.status == "differs" and not is_reproducible(entry, call) and not random:
        verdict = Verdict("not_covered", None, [_draws_note(entry, ["the result"])], True)
    verdict.largest_difference = max(gaps, default=None)
    verdict.notes += notes
    return verdict


def _draws_note(entry: Entry, parts: list[str]) -> str:
    why = "are not from R's default generator" if entry.seed else "statmine cannot reproduce"
    return f"Not compared: {', '.join(parts)}, which depends on random draws that {why}."


def _excused(entry: Entry, call: Call, ours: Any, wrong: dict[str, list[str]]) -> Verdict:
    left, verdict = dict(wrong), Verdict("corrected")
    for correction in entry.corrections:
        titles = [title for title in left if title in (correction.fields or left)]
        if titles and not correction.refusal and applies(correction, call, ours):
            worst = left[titles[0]][0].partition("\n")[0]
            verdict.notes.append(f"{correction.fault.rstrip('.')} ({worst}).")
            verdict.is_other_fit |= not correction.fields
            if correction.status != "corrected":
                verdict.status = correction.status
            left = {title: found for title, found in left.items() if title not in titles}
    if not left:
        return verdict
    (_, first), *others = left.items()
    also = [f"Also in {', '.join(title for title, _ in others)}."] if others else []
    return Verdict("differs", None, [first[0].replace("\n", "; "), *also], True)


def applies(correction: Correction, call: Call, ours: Any) -> bool:
    """An excuse that cannot be tested, as when the arguments are unknown, is none."""
    try:
        return bool(correction.applies(call, ours))
    except Exception:
        return False


def _r_part(part: Field, call: Call) -> Any:
    try:
        if part.when and not part.when(call):
            return None
        if part.ask:
            return call.answers.get(part.ask)
        return part.r(call) if callable(part.r) else at_path(call, part.r)
    except KeyError:
        if call.function:
            raise
        return None  # it needs the arguments, and only the result is known


def at_path(call: Call, path: str) -> Any:
    value = call.result
    for step, (mark, name) in enumerate(re.findall(r"([$@]?)([^$@]+)", path)):
        if mark == "@" and not step and name in call.result_form["attributes"]:
            value = as_python(call.result_form["attributes"][name])
        elif mark == "@" and name in (getattr(value, "attributes", None) or {}):
            value = as_python(value.attributes[name])
        elif isinstance(value, Mapping | pd.DataFrame | pd.Series) and name in value:
            value = value[name]
        else:
            return None
    return value


def _python_part(part: Field, ours: Any) -> Any:
    if callable(part.python):
        return part.python(ours)
    suffix = part.python
    if suffix is None:
        suffix = "".join(f".{snake_case(name)}" for name in re.findall(r"[^$@]+", str(part.r)))
        suffix = suffix if isinstance(part.r, str) else ""
    return eval(f"result{suffix}", {"result": ours})  # the map's own text, never a user's


def _prepared(part: Field, ours: Any, theirs: Any, pairing: Pairing) -> tuple[Any, Any]:
    if hasattr(ours, "condensed") and hasattr(theirs, "condensed"):
        ours, theirs = ours.condensed, theirs.condensed
    if part.both:
        ours, theirs = part.both(ours), part.both(theirs)
    if part.arbitrary and part.arbitrary != ("sign",):
        ours, theirs = pairing.aligned(ours, theirs, part.arbitrary)
    if not part.labels:
        return _unlabelled(ours), _unlabelled(theirs)
    return ours, theirs


def _unlabelled(value: Any) -> Any:
    """Rows by position. Columns keep their names, if both sides have them."""
    if isinstance(value, pd.DataFrame):
        return value.reset_index(drop=True)
    return np.asarray(value) if isinstance(value, pd.Series | pd.Categorical) else value


def whole_differences(ours: Any, theirs: Any, tolerance: Tolerance | None) -> list[str] | None:
    """What `assert_matches` reports of a whole result, or None if `ours` is a plain value."""
    if isinstance(theirs, Call):
        found, call = list(filter(None, [chosen_entry(theirs)])), theirs
    elif type(ours).__module__.startswith("statmine.") and not isinstance(theirs, type(ours)):
        found = [entry for entry in entries() if entry.returns == type(ours).__name__]
        call = Call.of_result(theirs)
        if not found and not isinstance(ours, Result):
            return None
    else:
        return None

    def parts_found(entry: Entry) -> int:
        whole = not isinstance(call.result, Mapping) or bool(call.function)
        return sum(_r_part(p, call) is not None and (whole or p.r != "") for p in entry.fields)

    if not found or not parts_found(entry := max(found, key=parts_found)):
        return [
            f"value: the map has no R object like this {type(theirs).__name__} for a "
            f"{type(ours).__name__}. Compare their fields one by one."
        ]
    verdict = judge(entry, call, ours, tolerance)
    is_match = verdict.status == "agrees" or (verdict.status == "corrected" and bool(call.function))
    return [] if is_match else verdict.notes
