"""Read a test's samples from columns or a formula, and count the rows that are left out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Factor,
    Floats,
    Integers,
    Table,
    as_factor,
    as_floats,
    as_frame,
    as_series,
    check_same_rows,
    column_label,
    kind_of,
)
from statmine._core.errors import InputError, listing, warn
from statmine._core.printing import as_character
from statmine._core.shapes import is_table
from statmine._model.frame import ModelFrame, model_frame
from statmine._model.syntax import Call, Constant, deparse, label_of, parse
from statmine.stats._tails import refuse_unused

# Turns a column, and its label in errors, into doubles that are NaN where missing.
Reader = Callable[[Column, str], Floats]


@dataclass(frozen=True)
class Samples:
    """One sample or two, without their missing values. Pairs come as their differences."""

    x: Floats
    y: Floats | None
    name: str
    n_missing: int
    paired: bool = False
    groups: tuple[str, ...] = ()  # the two levels, if a formula split the rows

    @property
    def about(self) -> dict[str, Any]:
        """The fields of an `HTest`."""
        n_obs = len(self.x) + (0 if self.y is None else len(self.y))
        return {"data_name": self.name, "n_obs": n_obs, "n_missing": self.n_missing}

    def require(self, least: int) -> None:
        labels = [f"group {name!r}" for name in self.groups] or ["`x`", "`y`"]
        for values, label in zip((self.x, self.y), labels, strict=True):
            if values is not None and len(values) < least:
                held = "`x` and `y` have" if self.paired else f"{label} has"
                noun = "complete pairs" if self.paired else "values that are not missing"
                raise InputError(f"{held} {len(values)} {noun}. This test needs {least} or more.")


@dataclass(frozen=True)
class Groups:
    """Values, which may be missing, each with the position of its group in `levels`."""

    values: Floats
    codes: Integers
    levels: list[str]
    name: str
    n_missing: int

    @property
    def about(self) -> dict[str, Any]:
        """The fields of an `HTest`."""
        n_obs = int(np.count_nonzero(~np.isnan(self.values)))
        return {"data_name": self.name, "n_obs": n_obs, "n_missing": self.n_missing}

    def split(self) -> list[Floats]:
        small = self.codes.astype(np.min_scalar_type(len(self.levels)))  # sorts by radix
        ends = np.cumsum(np.bincount(self.codes))[:-1]
        return np.split(self.values[np.argsort(small, kind="stable")], ends)

    def refuse(self, unfit: Any, fault: str) -> None:
        """`unfit` has a flag for each group."""
        if np.any(unfit):
            names = [self.levels[at] for at in np.flatnonzero(unfit)]
            subject = "Group {} has" if len(names) == 1 else "Groups {} have"
            raise InputError(f"{subject.format(listing(names))} {fault}")


def name_of(column: Any, default: str) -> str:
    name = getattr(column, "name", None)
    return name if isinstance(name, str) and name else default


def finite_numbers(column: Column, label: str) -> Floats:
    return as_floats(as_series(column, label), label, allow_missing=True)


def any_numbers(column: Column, label: str) -> Floats:
    """Infinite values have ranks."""
    return as_floats(as_series(column, label), label, allow_missing=True, allow_infinite=True)


def ordered_values(column: Column, label: str) -> Floats:
    """The levels of an ordered categorical have ranks too."""
    column = as_series(column, label)
    if kind_of(column) != "ordered":
        return any_numbers(column, label)
    codes = as_factor(column, label).codes
    return np.where(codes < 0, np.nan, codes.astype(float))


def formula_frame(
    formula: str, y: Any, data: Table | None, subset: Column | str | None
) -> ModelFrame:
    """A formula's table comes by position, in the place of `y`, or as `data`."""
    if (y is None) == (data is None):
        raise InputError("A formula needs one table after it, as in `('y ~ g', data)`.")
    return model_frame(formula, y if data is None else data, subset=subset)


def refuse_formula_options(data: Table | None, subset: Column | str | None) -> None:
    refuse_unused("without a formula", data=data is not None, subset=subset is not None)


def read_samples(
    x: Column | str,
    y: Column | Table | None,
    data: Table | None,
    subset: Column | str | None,
    *,
    paired: bool = False,
    read: Reader = finite_numbers,
) -> Samples:
    """From columns, or from "y ~ g", "y ~ 1" or "Pair(a, b) ~ 1"."""
    if isinstance(x, str):
        if paired:
            raise InputError(
                "A formula's groups do not say which rows are pairs. Give the two columns, or "
                "write 'Pair(before, after) ~ 1'."
            )
        return _formula_samples(x, (y, data, subset), read)
    refuse_formula_options(data, subset)
    if paired and y is None:
        raise InputError("`paired=True` needs `y`. For differences in `x`, leave `paired` out.")
    name = name_of(x, "x") if y is None else f"{name_of(x, 'x')} and {name_of(y, 'y')}"
    return _column_samples(x, y, name, paired, read)


def _column_samples(x: Column, y: Column | None, name: str, paired: bool, read: Reader) -> Samples:
    first = read(x, "`x`")
    second = None if y is None else read(y, "`y`")
    if paired and second is not None:
        check_same_rows(y, "`y`", x, "`x`")
        with np.errstate(invalid="ignore"):
            first, second = first - second, None
    gaps = sum(int(np.isnan(side).sum()) for side in (first, second) if side is not None)
    if gaps:
        first = first[~np.isnan(first)]
        second = None if second is None else second[~np.isnan(second)]
    samples = Samples(first, second, name, gaps, paired)
    samples.require(1)
    return samples


def _formula_samples(formula: str, source: tuple[Any, Any, Any], read: Reader) -> Samples:
    match parse(formula):
        case Call("~", (response, Constant(1.0))):
            name, paired = label_of(response), False
            if isinstance(response, Call) and response.function == "Pair":
                formula, paired = f"{deparse(replace(response, function='cbind'))} ~ 1", True
            model = formula_frame(formula, *source)
            if len(model.response) != 1 + paired:
                raise InputError(f"{name} must be one column, or Pair(first, second).")
            x, y, *_ = *model.response.values(), None
            samples = _column_samples(x, y, name, paired, read)
            return replace(samples, n_missing=samples.n_missing + model.n_missing)
    groups = _formula_groups(formula, source, "by", read=read)
    if len(groups.levels) > 2:
        raise InputError(
            f"This test compares two groups, but {formula!r} has {listing(groups.levels)}. "
            "Choose two with `subset=`, or use a test of several groups."
        )
    x, y = groups.split()
    return Samples(x, y, groups.name, groups.n_missing, groups=tuple(groups.levels))


def read_groups(
    x: Any,
    g: Column | Table | None,
    data: Table | None,
    subset: Column | str | None,
    *,
    link: str = "by",
    crossed: bool = False,
    read: Reader = finite_numbers,
    keep_gaps: bool = False,
) -> Groups:
    """From "y ~ g", from values and their groups, or from a list or table of samples.

    `link` joins a formula's sides in the print-out. With `crossed`, it may have several factors.
    """
    if isinstance(x, str):
        source = g, data, subset
        return _formula_groups(x, source, link, crossed=crossed, read=read, keep_gaps=keep_gaps)
    refuse_formula_options(data, subset)
    if is_table(x):
        refuse_unused("to a list of samples", g=g is not None)
        return _listed_groups(x, read, keep_gaps)
    if g is None:
        raise InputError("`x` is one column. Give its groups as `g`, or give a list of samples.")
    values, factor = read(x, "`x`"), as_factor(as_series(g, "`g`"), "`g`")
    check_same_rows(g, "`g`", x, "`x`")
    return _grouped(values, factor, f"{name_of(x, 'x')} and {name_of(g, 'g')}", keep_gaps)


def _listed_groups(x: Any, read: Reader, keep_gaps: bool) -> Groups:
    if isinstance(x, np.ndarray):
        raise InputError(
            "`x` is a matrix, whose samples may be its rows or its columns. Write `list(x)` for "
            "rows, or `list(x.T)` for columns."
        )
    if isinstance(x, list | tuple):
        x = dict(enumerate(x, 1))
    elif not isinstance(x, Mapping):
        x = dict(as_frame(x, "`x`").items())
    columns = {
        f"group {name!r}": as_series(sample, f"group {name!r}") for name, sample in x.items()
    }
    samples = [read(column, label) for label, column in columns.items()]
    if len({c.dtype if kind_of(c) == "ordered" else None for c in columns.values()}) > 1:
        raise InputError("The samples have different ordered levels. Give them all the same.")
    for name, sample in zip(x, samples, strict=True):
        if np.isnan(sample).all():
            raise InputError(f"Group {name!r} has no values. Leave it out.")
    codes = np.repeat(np.arange(len(samples)), np.array([len(s) for s in samples], int))
    factor = Factor(codes, pd.Index(list(x)), ordered=False)
    return _grouped(np.concatenate([[], *samples]), factor, "x", keep_gaps)


def _formula_groups(
    formula: str,
    source: tuple[Any, Any, Any],
    link: str,
    *,
    crossed: bool = False,
    read: Reader = finite_numbers,
    keep_gaps: bool = False,
) -> Groups:
    model = formula_frame(formula, *source)
    fits = len(model.predictors) == 1 or (crossed and model.predictors)
    if len(model.response) != 1 or not fits or model.offset is not None:
        raise InputError(f"The formula {formula!r} must have the form 'response ~ group'.")
    ((response, column),) = model.response.items()
    factors = [as_factor(item, column_label(name)) for name, item in model.predictors.items()]
    name = f"{response} {link} {' + '.join(model.predictors)}"
    values = read(column, column_label(response))
    groups = _grouped(values, _crossed(factors), name, keep_gaps)
    return replace(groups, n_missing=groups.n_missing + model.n_missing)


def _crossed(factors: list[Factor]) -> Factor:
    """The combinations of levels that occur."""
    first, *others = factors
    for other in others:
        known = (first.codes >= 0) & (other.codes >= 0)
        cells, codes = (
            first.codes * np.int64(len(other.levels)) + other.codes,
            np.full(len(known), -1),
        )
        codes[known], seen = pd.factorize(cells[known], sort=True)
        i, j = np.divmod(seen, max(len(other.levels), 1))
        pairs = zip(first.levels[i], other.levels[j], strict=True)
        first = Factor(
            codes, pd.Index([".".join(map(as_character, pair)) for pair in pairs]), False
        )
    return first


def _grouped(values: Floats, factor: Factor, name: str, keep_gaps: bool) -> Groups:
    """As in R, a level without rows is no group."""
    complete = (factor.codes >= 0) & ~np.isnan(values)
    filled = np.bincount(factor.codes[complete], minlength=len(factor.levels)) > 0
    names = pd.Index([as_character(level) for level in factor.levels.tolist()], object)
    if filled.sum() < 2:
        found = f"only {listing(names[filled])} has" if filled.any() else "none has"
        empty = f" There are none in {listing(names[~filled])}." if not filled.all() else ""
        raise InputError(f"This test needs two groups or more, but {found} values.{empty}")
    if (emptied := ~filled & (factor.counts() > 0)).any():
        warn(f"Every value is missing in group {listing(names[emptied])}, which is left out.")
    kept = np.append(filled, False)[factor.codes] if keep_gaps else complete
    codes = (np.cumsum(filled) - 1)[factor.codes[kept]]
    return Groups(values[kept], codes, names[filled].tolist(), name, int((~complete).sum()))
