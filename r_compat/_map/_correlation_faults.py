"""When a correlation may differ from polycor's or psych's, each with the evidence for it."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from r_compat._map._entry import Call, Correction

_CAP = 0.9998
_LEAST_GAIN = 0.005  # in log-likelihood: a tenth of a standard error


def rho(call: Call) -> Any:
    found = call.result.get("rho") if isinstance(call.result, Mapping) else call.result
    return found.item() if isinstance(found, pd.Series) else found


def finite(values: Any) -> Any:
    """psych repeats a threshold, or makes it infinite, for a category that an item lacks."""
    if values is None:
        return None
    rows = np.asarray(values, float).reshape(len(values), -1)
    return np.concatenate([np.unique(row[np.isfinite(row)]) for row in rows])


def as_numbers(data: Any) -> pd.DataFrame:
    def numbers(column: pd.Series) -> pd.Series:
        if column.dtype.kind in "biuf":
            return column.astype(float)
        return column.astype("category").cat.codes.where(column.notna())

    return pd.DataFrame(data).apply(numbers)


def continuous(call: Call) -> list[str]:
    """The columns that `mixedCor` took for continuous."""
    found = call.result.get("rx")
    if isinstance(found, pd.DataFrame) and set(found.columns) <= set(call.result["rho"].columns):
        return list(found.columns)
    data = call.args["data"]
    if "c" in call.args:
        given = np.atleast_1d(call.args["c"])
        return list(given if given.dtype.kind in "OU" else data.columns[given.astype(int) - 1])
    is_told = {"p", "d"} & call.args.keys()
    return [] if is_told else list(data.columns[data.nunique() > call.args.get("ncat", 8)])


def _table(x: Any, y: Any) -> Any:
    x, y = (pd.Series(pd.Series(v).array) for v in (x, y))
    known = x.notna() & y.notna()
    rows, columns = (pd.Categorical(v[known]).remove_unused_categories().codes for v in (x, y))
    counts = np.zeros((rows.max(initial=0) + 1, columns.max(initial=0) + 1))
    np.add.at(counts, (rows, columns), 1)
    return counts


def empty_cells(items: pd.DataFrame) -> Any:
    """For each pair of columns, whether their table has an empty cell."""
    marks = [pd.get_dummies(column).to_numpy(float) for _, column in items.items()]
    found = np.zeros((len(marks), len(marks)), bool)
    for i, j in combinations(range(len(marks)), 2):
        found[i, j] = found[j, i] = not (marks[i].T @ marks[j]).all()
    return found


def _cuts(margin: Any, total: float) -> Any:
    from scipy.special import ndtri

    return ndtri(np.minimum(np.cumsum(margin)[:-1] / total, 1))


def _log_likelihood(counts: Any, correlation: float, rows: Any, columns: Any) -> float:
    """By Gauss-Legendre quadrature, which shares nothing with statmine's own integrals."""
    from scipy.special import ndtr, ndtri

    nodes, weights = np.polynomial.legendre.leggauss(400)
    shares, edges = ndtr(np.r_[-np.inf, rows, np.inf]), np.r_[-np.inf, columns, np.inf]
    halves = np.diff(shares)[:, None] / 2
    x = ndtri(shares[:-1, None] + halves * (nodes + 1))[..., None]
    given_x = np.diff(ndtr((edges - correlation * x) / np.sqrt(1 - correlation**2)))
    cells = halves * np.einsum("n,inj->ij", weights, given_x)
    return float((counts * np.log(np.maximum(cells, 1e-300))).sum())


def _is_more_likely(counts: Any, ours: Any, theirs: float, cuts: Any = None) -> bool:
    """Whether statmine's estimate fits the table better than R's, or R's is at its cap."""
    if ours.on_boundary or abs(theirs) > _CAP:
        return bool(ours.rho * theirs > 0)
    counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
    own = ours.row_cuts, ours.col_cuts
    gain = _log_likelihood(counts, ours.rho, *own) - _log_likelihood(counts, theirs, *(cuts or own))
    return gain > _LEAST_GAIN or (gain > 0 and abs(ours.rho - theirs) > 3e-3)


def _polychor_stops_short(call: Call, fit: Any) -> bool:
    x, result = call.args["x"], call.result
    counts = _table(x, call.args["y"]) if "y" in call.args else np.asarray(x, float)
    is_ml = bool(call.args.get("ML"))
    if fit.method != ("ml" if is_ml else "two-step") or not np.isclose(fit.n_obs, counts.sum()):
        return False
    has_cuts = is_ml and isinstance(result, Mapping)
    cuts = [np.ravel(result[name]) for name in ("row.cuts", "col.cuts")] if has_cuts else None
    return _is_more_likely(counts, fit, rho(call), cuts)


def _wrong(ours: Any, theirs: Any, tolerance: float) -> Any:
    return ~np.isclose(np.asarray(ours, float), np.asarray(theirs, float), 0, tolerance, True)


def _hetcor_stops_short(call: Call, fit: Any) -> bool:
    from statmine.correlation import polychor

    data = call.args["data"]
    data = data.dropna() if fit.listwise else data
    theirs, is_ml = np.asarray(call.result["correlations"]), bool(call.args.get("ML"))
    pairs = np.argwhere(np.triu(_wrong(fit.correlations, theirs, 3e-3)))
    if fit.repaired or not len(pairs):  # the repair spreads one pair's error over all
        return bool(np.asarray(fit.on_boundary).any())
    for i, j in pairs:
        if fit.on_boundary.iloc[i, j] or abs(theirs[i, j]) > _CAP:
            continue
        if not (fit.ordinal[i] and fit.ordinal[j]):
            return False
        counts = _table(data.iloc[:, i], data.iloc[:, j])
        ours = polychor(table=counts, ml=is_ml)
        if abs(ours.rho - fit.raw.iloc[i, j]) > 1e-8 or not _is_more_likely(
            counts, ours, theirs[i, j]
        ):
            return False
    return True


def _fails_on_a_pair(call: Call, fit: Any) -> bool:
    """With a NaN in it, R's matrix is not repaired either."""
    theirs = np.asarray(call.result["correlations"])
    failed = np.isnan(theirs) & fit.raw.notna().to_numpy()
    return failed.any() and not (_wrong(fit.raw, theirs, 3e-3) & ~failed).any()


def _has_unused_levels(call: Call, fit: Any) -> bool:
    y = call.args["y"]
    return isinstance(y, pd.Categorical) and len(y.categories) > y.dropna().unique().size


def _explained_by_inflated_margins(counts: Any, correct: float, theirs: float) -> bool:
    """R's value is the maximum once the corrected margins are divided by the uncorrected total."""
    total, counts = counts.sum(), np.where(counts > 0, counts, correct)
    cuts = _cuts(counts.sum(axis=1), total), _cuts(counts.sum(axis=0), total)
    if not np.isfinite(np.concatenate(cuts)).all():  # the margins have passed 1
        return True
    below, at, above = (_log_likelihood(counts, theirs + step, *cuts) for step in (-1e-3, 0, 1e-3))
    return at > max(below, above)


def _correct(call: Call) -> float:
    value = call.args.get("correct", 0.5)
    return 0.5 if value is True else float(value)


def _inflates_a_table(call: Call, fit: Any) -> bool:
    counts = np.asarray(call.args["x"], float)
    return not counts.all() and _explained_by_inflated_margins(counts, _correct(call), rho(call))


def _inflates_a_matrix(call: Call, fit: Any) -> Any:
    items = as_numbers(call.args["x" if "x" in call.args else "data"])[fit.variables]
    theirs = np.asarray(rho(call))
    pairs = np.argwhere(np.triu(_wrong(fit.correlations, theirs, 1e-4)))
    empty = empty_cells(items.loc[:, fit.ordinal])
    if fit.repaired:
        return call.function == "psych::polychoric" and _correct(call) > 0 and empty.any()
    return len(pairs) > 0 and all(
        fit.ordinal[i]
        and fit.ordinal[j]
        and not (counts := _table(items.iloc[:, i], items.iloc[:, j])).all()
        and _explained_by_inflated_margins(counts, _correct(call), theirs[i, j])
        for i, j in pairs
    )


def _differs_on_the_boundary(call: Call, fit: Any) -> Any:
    edge = np.asarray(fit.on_boundary)
    return edge.any() and (fit.repaired or not (_wrong(fit.raw, rho(call), 1e-4) & ~edge).any())


def _mixes_conventions(call: Call, fit: Any) -> bool:
    """Only biserial pairs, and those with a missing value or an empty cell, differ."""
    data = as_numbers(call.args["data"][fit.variables])
    gaps = data.isna().any().to_numpy()
    excused = (gaps | gaps[:, None]) & (fit.ordinal | fit.ordinal[:, None])
    excused[np.ix_(fit.ordinal, fit.ordinal)] |= empty_cells(data.loc[:, fit.ordinal])
    biserial = (data.nunique() == 2).to_numpy() & fit.ordinal & ~fit.ordinal[:, None]
    shrunk = fit.raw * np.sqrt(1 - 1 / len(data))
    excused |= (biserial | biserial.T) & (fit.repaired | ~_wrong(shrunk, rho(call), 1e-4))
    excused |= fit.repaired and excused.any()
    return not (_wrong(fit.correlations, rho(call), 1e-4) & ~excused).any()


_SHORT = "R's optimiser stops short of the most likely correlation, or at its cap of 0.9999"
_INFLATED = "psych adds to empty cells but not to the total, which shifts the thresholds"
_TEXT = Correction(
    "R orders text alphabetically, which can reverse the sign",
    lambda call, error: "pd.Categorical" in str(error),
    refusal=True,
)
OF_POLYCHOR = [_TEXT, Correction(_SHORT, _polychor_stops_short)]
OF_HETCOR = [
    _TEXT,
    Correction(
        "R's optimiser fails on a pair, and gives NA",
        _fails_on_a_pair,
        ["correlations", "std.errors", "n"],
    ),
    Correction(_SHORT, _hetcor_stops_short, ["correlations", "std.errors"]),
]
OF_POLYSERIAL = [
    _TEXT,
    Correction(
        "R clips the estimate at 0.9999",
        lambda call, fit: fit.on_boundary and abs(rho(call)) > 0.99,
    ),
    Correction("In R, an unused level changes the estimate", _has_unused_levels),
    Correction(
        "R's test of normality re-bins the category codes, and can use another estimate",
        lambda call, fit: fit.df == call.result["df"],
        ["chisq"],
    ),
]
OF_A_PSYCH_TABLE = [
    Correction(_SHORT, lambda call, fit: fit.on_boundary and fit.rho * rho(call) > 0),
    Correction(_INFLATED, _inflates_a_table),
]
OF_A_PSYCH_MATRIX = [
    Correction(_SHORT, _differs_on_the_boundary, ["rho"]),
    Correction(_INFLATED, _inflates_a_matrix, ["rho"]),
]
OF_MIXED_COR = [
    *OF_A_PSYCH_MATRIX,
    Correction(
        "psych treats missing values and empty cells differently for each type of pair, "
        "and multiplies a biserial correlation by the root of (n - 1) / n",
        _mixes_conventions,
        status="not_covered",
    ),
]
