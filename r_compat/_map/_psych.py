"""How psych's functions of a table or a matrix take their data, and the faults that they share."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry
from r_compat._map import _correlation_faults as faults
from r_compat._map._entry import Code, Rule
from r_compat._map._rules import choice, only

OPTIMISER = Tolerance(atol=1e-3, why="where R's optimiser stops")
ROTATED = Tolerance(atol=5e-3, why="where R's rotation stops")
STATISTIC = Tolerance(rtol=1e-3, atol=1e-3, why="taken where R's optimiser stops")

_FM = ["minres", "uls", "ols", "ml", "mle", "pa", "wls", "gls"]
FM = choice(None, _FM)
FM_OR_PC = choice(None, [*_FM, "pc"])
_ORTHOGONAL = "none varimax Varimax quartimax equamax varimin geominT bentlerT bifactor"
_OBLIQUE = "promax Promax cluster oblimin quartimin geominQ bentlerQ simplimax biquartimin"
OBLIQUE = _OBLIQUE.split()
ROTATE = choice(None, [*_ORTHOGONAL.split(), *OBLIQUE])


def data_of(call: Call) -> Any:
    return next(call.args[x] for x in ("r", "R", "x", "m", "rx", "covmat") if x in call.args)


def is_matrix(call: Call) -> bool:
    return "covmat" in call.args or len(set(np.shape(data_of(call)))) == 1


def kind_of(call: Call) -> str:
    """The correlations that psych computed."""
    if is_matrix(call):
        return "cor"
    return "poly" if call.args.get("poly") else call.args.get("cor", "cor")


def rows(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {} if pd.isna(value) or not is_matrix(call) else {"n_obs": value}


def correlations(name: str, value: Any, call: Call) -> dict[str, Any]:
    """A matrix is taken as it is, whatever `cor` says."""
    found = choice(None, ["cor", "cov", "poly", "tet", "mixed"])(name, value, call)
    return {} if found[name] == "cor" or (is_matrix(call) and value != "cov") else found


def correct(name: str, value: Any, call: Call) -> dict[str, Any]:
    """statmine's default is psych's, and psych ignores `correct` for items that are alike."""
    if kind_of(call) in {"cor", "cov"} or value is True or value == 0.5:
        return {}
    return {name: float(value)} if not value or _corrects(call) else {}


def _corrects(call: Call) -> bool:
    items, kind = faults.as_numbers(data_of(call)), kind_of(call)
    if kind == "mixed":
        items = items.loc[:, items.nunique().between(3, 8)]
    return kind == "tet" or (items.max() - items.min()).nunique() != 1


def use(name: str, value: Any, call: Call) -> dict[str, Any]:
    words = {"pairwise.complete.obs": "pairwise", "complete.obs": "complete"}
    found = choice(None, words)(name, value, call)
    # psych's polychoric correlations are pairwise, whatever `use` says.
    is_used = found[name] == "complete" and not is_matrix(call) and kind_of(call) in {"cor", "cov"}
    return found if is_used else {}


def complete_only(name: str, value: Any, call: Call) -> dict[str, Any]:
    """An option for gaps, which changes nothing if there are none."""
    return {} if not has_gaps(call) else only(False, "none")(name, value, call)


def with_bootstrap(*entries: Entry) -> list[Entry]:
    """Each entry, after one that says what becomes of `n.iter`.

    psych draws in forked processes, which leave no mark on the stream that the watcher sees.
    """

    def resampled(entry: Entry) -> Entry:
        def when(call: Call) -> bool:
            return call.args.get("n.iter", 1) > 1 and (entry.when is None or entry.when(call))

        note = "The bootstrap's intervals are not compared, for its draws are not R's."
        return replace(entry, when=when, note=f"{entry.note} {note}".strip())

    return [*map(resampled, entries), *entries]


def has_gaps(call: Call) -> bool:
    return bool(np.any(pd.isna(data_of(call))))


def drops_rows(call: Call) -> bool:
    return "use" in call.args and bool(use("use", call.args["use"], call)) and has_gaps(call)


def keys(to: str) -> Rule:
    """Names, positions, or a sign for each item."""

    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        if isinstance(value, dict) and len(value) == 1:
            (value,) = value.values()
        items, given = pd.DataFrame(data_of(call)).columns, np.ravel(value)
        if given.dtype.kind in "OU":
            return {to: given.tolist()}
        is_signs = len(given) == len(items) and (np.abs(given) == 1).all()
        return {to: items[given < 0 if is_signs else np.abs(given).astype(int) - 1].tolist()}

    return rule


def varying(name: str, value: Any, call: Call) -> dict[str, Any]:
    """psych's `delete` leaves out the items that do not vary."""
    if isinstance(value, pd.DataFrame) and (value.nunique() < 2).any():
        return {name: Code("{0}.loc[:, {0}.nunique() > 1]", [value])}
    return {name: value}


READING: dict[str, Any] = {"cor": correlations, "correct": correct, "use": use}


def _fills_empty_cells(call: Call, fit: Any) -> bool:
    if kind_of(call) not in {"poly", "tet"} or not call.args.get("correct", 0.5):
        return False
    return _corrects(call) and bool(faults.empty_cells(faults.as_numbers(data_of(call))).any())


def _mixes(call: Call, fit: Any) -> bool:
    if kind_of(call) != "mixed":
        return False
    data = faults.as_numbers(data_of(call))
    items = data.loc[:, data.nunique() <= 8]
    is_biserial = items.shape[1] < data.shape[1] and (items.nunique() == 2).any()
    return bool(has_gaps(call) or is_biserial or faults.empty_cells(items).any())


def is_indefinite(call: Call, fit: Any) -> bool:
    data = faults.as_numbers(data_of(call))
    matrix = data if is_matrix(call) else data.corr()
    values = np.linalg.eigvalsh(matrix)
    return kind_of(call) == "cor" and bool(values[0] < 1e-10 * values[-1])


OF_CORRELATIONS = [
    Correction(
        "psych adds to empty cells but not to the total, which shifts the thresholds",
        _fills_empty_cells,
    ),
    Correction(
        "psych treats missing values and empty cells differently for each type of pair, "
        "and multiplies a biserial correlation by the root of (n - 1) / n",
        _mixes,
        status="not_covered",
    ),
    Correction(
        "The correlations are not positive definite, and psych smooths them first",
        is_indefinite,
        status="not_covered",
    ),
]
BETTER_OPTIMUM = Correction(
    "R's one start leads to a worse optimum",
    lambda call, fit: any("worse optimum" in note for note in fit.notes),
)
