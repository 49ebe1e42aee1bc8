"""R's ``table``: counts of every combination of levels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from statmine._core.columns import (
    Column,
    Factor,
    Table,
    as_factor,
    as_floats,
    as_frame,
    as_matrix,
    as_series,
    check_same_rows,
    column_label,
)
from statmine._core.errors import InputError, listing
from statmine._core.options import as_list, check_choice, check_integer
from statmine._core.printing import as_character, format_numbers, matrix_text, named_text
from statmine._core.result import Result, frozen
from statmine._core.shapes import has_columns, is_table
from statmine.stats._htest import missing_note
from statmine.stats._tails import refuse_unused

_MOST_CELLS, _MOST_PRINTED = 10**8, 100
_POSITIONS = {"rows": 0, "columns": 1, "layers": 2}
Margin = str | Sequence[str] | None


@frozen
class CrossTable(Result):
    """`values` has an axis for each variable, whose `levels` bear the variable's name.

    A `margin` names variables, or is "rows", "columns" or "layers". Numbers are refused, since R
    counts from 1 and Python from 0. NumPy sees `values`.
    """

    values: NDArray[Any]
    levels: tuple[pd.Index, ...]
    n_obs: int
    n_missing: int
    has_margins: bool = False

    @classmethod
    def from_counts(cls, counts: Table | Column) -> Self:
        """R's ``as.table``: of a matrix, a crosstab, or a Series with a level for each variable.

        >>> CrossTable.from_counts([[1, 3], [2, 2]]).proportions("rows").values.tolist()
        [[0.25, 0.75], [0.5, 0.5]]
        """
        if is_table(counts):
            frame = as_frame(counts, "`counts`")
            values, levels = as_matrix(frame).copy(), [frame.index, frame.columns]
        else:
            column = as_series(counts, "`counts`")
            if not column.index.is_unique:
                raise InputError("`counts` has a label twice. Sum the counts of each cell first.")
            levels = [column.index.unique(axis) for axis in range(column.index.nlevels)]
            if (size := math.prod(map(len, levels))) > _MOST_CELLS:
                raise InputError(f"The table would have {size:,} cells. Cross fewer variables.")
            places = [x.get_indexer(column.index.get_level_values(i)) for i, x in enumerate(levels)]
            values = np.zeros([*map(len, levels)])
            values[tuple(places)] = as_floats(column, "`counts`")
        if (values < 0).any():
            raise InputError("`counts` has a negative value. A table holds counts or shares.")
        is_whole = (values == values.round()).all() and values.sum() < 2**53
        return cls(
            values.astype(int) if is_whole else values, tuple(levels), round(values.sum()), 0
        )

    @property
    def counts(self) -> pd.Series | pd.DataFrame:
        """A DataFrame for two variables, and otherwise a Series with a level for each."""
        if len(self.levels) == 2:
            return pd.DataFrame(self.values.copy(), *self.levels)
        index = self.levels[0] if len(self.levels) == 1 else pd.MultiIndex.from_product(self.levels)
        return pd.Series(self.values.flatten(), index, name="Freq")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype)

    def proportions(self, margin: Margin = None) -> Self:
        """Shares of the total, or shares that sum to 1 within `margin`: R's ``prop.table``."""
        others = self._others(self._axes(margin, "proportions"))
        with np.errstate(invalid="ignore"):
            return replace(self, values=self.values / self.values.sum(others, keepdims=True))

    def margin_table(self, margin: str | Sequence[str]) -> Self:
        """The table of just these variables, summed over the others: R's ``margin.table``."""
        if not (axes := self._axes(margin, "margin_table")):
            raise InputError("`margin` names no variable. The total is `n_obs`.")
        values = self.values.sum(self._others(axes)).transpose(np.argsort(np.argsort(axes)))
        return replace(self, values=values, levels=tuple(self.levels[axis] for axis in axes))

    def addmargins(self, margin: Margin = None) -> Self:
        """With a level "Sum" added to each variable of `margin`, by default all of them."""
        values, levels = self.values, list(self.levels)
        for axis in self._axes(margin, "addmargins") or range(len(levels)):
            values = np.concatenate([values, values.sum(axis, keepdims=True)], axis)
            levels[axis] = pd.Index([*levels[axis], "Sum"], object, name=levels[axis].name)
        return replace(self, values=values, levels=tuple(levels), has_margins=True)

    def round(self, digits: int = 0) -> Self:
        """With shares rounded to so many decimals."""
        return replace(self, values=self.values.round(check_integer(digits, "digits", 0)))

    def to_frame(self) -> pd.DataFrame:
        """A row for each cell, the first variable changing fastest: R's ``as.data.frame``."""
        places = np.unravel_index(np.arange(self.values.size), self.values.shape, order="F")
        frame = pd.DataFrame({axis: self.levels[axis][at] for axis, at in enumerate(places)})
        frame["Freq"] = self.values.flatten("F")
        names: list[Any] = []
        for number, levels in enumerate(self.levels, 1):
            unfit = levels.name is None or levels.name in [*names, "Freq"]
            names.append(f"Var{number}" if unfit else levels.name)
        return frame.set_axis([*names, "Freq"], axis="columns")

    def _axes(self, margin: Margin, caller: str) -> list[int]:
        if self.has_margins:
            raise InputError(
                f"This table holds its sums already. Call `{caller}` before adding them."
            )
        known = {word: axis for word, axis in _POSITIONS.items() if axis < len(self.levels)}
        known |= {x.name: axis for axis, x in enumerate(self.levels) if isinstance(x.name, str)}
        wanted = [] if margin is None else as_list(margin)
        return list(dict.fromkeys(known[check_choice(name, "margin", known)] for name in wanted))

    def _others(self, axes: list[int]) -> tuple[int, ...]:
        return tuple(axis for axis in range(len(self.levels)) if axis not in axes)

    def _notes(self) -> list[str]:
        return missing_note(self.n_missing)

    def _display(self) -> list[str | pd.DataFrame]:
        return [pd.DataFrame(self.counts)]

    def _text(self) -> str:
        if not self.values.size:
            extent = " x ".join(map(str, self.values.shape))
            return "\n".join([f"< table of extent {extent} >", *self._notes()])
        shown = self.values[(slice(_MOST_PRINTED),) * self.values.ndim]
        labels = [[_label(level) for level in x[:_MOST_PRINTED].tolist()] for x in self.levels]
        names = ["" if x.name is None else str(x.name) for x in self.levels]
        if shown.ndim == 1:
            text, printed = f"{names[0]}\n{named_text(_cells(shown), labels[0])}", shown.size
        else:
            layers = shown.reshape(*shown.shape[:2], -1, order="F")[..., :_MOST_PRINTED]
            text, printed = _layers_text(layers, labels, names), layers.size
        more = [f"... and {self.values.size - printed:,} more cells"] * (printed < self.values.size)
        return "\n".join([text, *more, *self._notes()])


def _label(level: Any) -> str:
    if isinstance(level, pd.Timestamp) and level == level.normalize():
        level = level.date()
    return "<NA>" if pd.isna(level) else as_character(level)


def _cells(values: NDArray[Any]) -> list[str]:
    flat = values.ravel().tolist()
    return format_numbers(flat) if values.dtype.kind == "f" else list(map(str, flat))


def _layers_text(layers: NDArray[Any], labels: list[list[str]], names: list[str]) -> str:
    cells = _cells(layers)
    width = max(map(len, cells))
    grid = np.array([cell.rjust(width) for cell in cells], object).reshape(layers.shape)
    indent = " " * max(len(names[0]) - max(map(len, labels[0])), 2)
    rows = [indent + label for label in labels[0]]
    heading = f"{'':{max(map(len, rows))}}{names[1]}"
    blocks = []
    for at, place in enumerate(islice(product(*labels[:1:-1]), layers.shape[2])):
        lines = matrix_text(grid[..., at].T.tolist(), rows, labels[1], corner=names[0]).split("\n")
        for start in range(len(lines) - len(rows) - 1, -1, -len(rows) - 1):
            lines.insert(start, heading)
        where = [f"{name} = {level}" for name, level in zip(names[2:], place[::-1], strict=True)]
        blocks.append("\n".join([f", , {', '.join(where)}\n"] * bool(where) + lines))
    return "\n\n".join(blocks)


def table(
    *columns: Column | Table,
    use_na: str | None = None,
    exclude: Any = (),
    dnn: str | Sequence[str] | None = None,
    **named: Column,
) -> CrossTable:
    """R's ``table``: how many rows have each value, or each combination of values.

    Numbers are not binned. Levels are in R's order, and a categorical keeps its unused ones.

    Parameters
    ----------
    columns, named
        The variables: columns, which keywords may name, or one table of them.
    use_na
        Whether missing values get a level: "no", "ifany" or "always". The default is "no".
    exclude
        Values to leave out in the place of the missing ones, or None for none at all. As in R,
        missing values are then counted, unless it lists NaN.
    dnn
        A name for each variable.

    Examples
    --------
    >>> table(sex=["f", "m", "f", "f"], smokes=[True, False, False, False]).addmargins()
         smokes
    sex   FALSE TRUE Sum
      f       2    1   3
      m       1    0   1
      Sum     3    1   4
    """
    excluded = [] if exclude is None else as_list(exclude)
    if any(map(pd.isna, excluded)):
        refuse_unused("when `exclude` lists a missing value", use_na=use_na not in (None, "no"))
    elif use_na is None and (excluded or exclude is None):
        use_na = "ifany"
    use_na = check_choice("no" if use_na is None else use_na, "use_na", ("no", "ifany", "always"))
    for name in named.keys() & {"useNA", "usena"}:
        raise InputError(f"`{name}` is spelled `use_na` here.")
    variables = _variables(columns, named)
    names = [column.name for column in variables] if dnn is None else as_list(dnn)
    if len(names) != len(variables):
        raise InputError(f"`dnn` has {len(names)} names for {len(variables)} variables.")
    factors = [
        as_factor(column, f"variable {number}" if name is None else column_label(name))
        for number, (column, name) in enumerate(zip(variables, names, strict=True), 1)
    ]
    axes = [_axis(_as_printed(factor), use_na, excluded) for factor in factors]
    shape = [len(axis.levels) for axis in axes]
    if math.prod(shape) > _MOST_CELLS:
        raise InputError(
            f"The variables have {listing(shape)} levels, which makes over {_MOST_CELLS:,} cells. "
            "Bin the numbers with `descriptive.cut`, or count with pandas' `value_counts`."
        )
    cells, kept = np.zeros(len(variables[0]), np.int64), np.ones(len(variables[0]), bool)
    for axis in axes:
        cells *= len(axis.levels)
        cells += axis.codes
        kept &= axis.codes >= 0
    values = np.bincount(cells[kept], minlength=math.prod(shape)).reshape(shape)
    levels = tuple(axis.levels.rename(name) for axis, name in zip(axes, names, strict=True))
    gaps = np.any([factor.codes < 0 for factor in factors], axis=0).sum() if use_na == "no" else 0
    return CrossTable(values, levels, int(kept.sum()), int(gaps))


def _variables(columns: Sequence[Any], named: Mapping[str, Any]) -> list[pd.Series]:
    if len(columns) == 1 and not named and has_columns(columns[0]):
        columns = [column for _, column in as_frame(columns[0], "The table").items()]
    given = {f"variable {number}": column for number, column in enumerate(columns, 1)}
    given |= {f"`{name}`": column for name, column in named.items()}
    if not given:
        raise InputError("There is nothing to count. Give a column, or several.")
    variables = [as_series(column, label) for label, column in given.items()]
    first = next(iter(given))
    for label, column in given.items():
        check_same_rows(column, label, given[first], first)
    renamed = (v.rename(name) for v, name in zip(variables[len(columns) :], named, strict=True))
    return [*variables[: len(columns)], *renamed]


def _as_printed(factor: Factor) -> Factor:
    """As in R, numbers that agree to 15 digits, such as 0.1 + 0.2 and 0.3, are one level."""
    if factor.levels.dtype.kind != "f":
        return factor
    values, is_new = factor.levels.to_numpy(float), np.ones(len(factor.levels), bool)
    for at in np.flatnonzero(np.isclose(values[1:], values[:-1], rtol=1e-13, atol=0)):
        is_new[at + 1] = as_character(values[at]) != as_character(values[at + 1])
    codes = np.append(np.cumsum(is_new) - 1, -1)[factor.codes]
    return Factor(codes, factor.levels[is_new], factor.ordered)


def _axis(factor: Factor, use_na: str, exclude: list[Any]) -> Factor:
    """The levels to count. Rows that are left out have the code -1."""
    with_na = use_na == "always" or (use_na == "ifany" and (factor.codes < 0).any())
    if not (with_na or exclude):
        return factor
    kept = np.append(~factor.levels.isin(exclude), with_na)
    codes = np.where(kept, np.cumsum(kept) - 1, -1)[factor.codes]
    levels = factor.levels[kept[:-1]]
    return Factor(codes, pd.Index([*levels, np.nan], object) if with_na else levels, False)
