"""Turn whatever the user passed into checked columns. Input is never modified.

A `label` is how an error refers to the value: "`weights`" or "column 'age'".
"""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from statmine._core.collation import collation_keys
from statmine._core.errors import InputError, listing

Column: TypeAlias = Any  # a list, a NumPy array, or a pandas, polars or Arrow column
Table: TypeAlias = Any  # a dict of columns, a matrix, or a pandas, polars or Arrow table
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Kind: TypeAlias = Literal["numeric", "logical", "text", "factor", "ordered", "date", "other"]

_DTYPE_KINDS: dict[str, Kind] = {"b": "logical", "i": "numeric", "u": "numeric", "f": "numeric"}
_INFERRED_KINDS: dict[str, Kind] = {
    "boolean": "logical",
    "string": "text",
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal", "empty"], "numeric"),
    **dict.fromkeys(["date", "datetime", "datetime64"], "date"),
}


@dataclass(frozen=True)
class Factor:
    """R's factor: positions in `levels`, with -1 for a missing value."""

    codes: Integers
    levels: pd.Index
    ordered: bool

    def counts(self) -> Integers:
        """How many values each level has."""
        return np.bincount(self.codes + np.intp(1), minlength=len(self.levels) + 1)[1:]

    def without_unused(self) -> "Factor":
        """R's ``droplevels``."""
        if (used := self.counts() > 0).all():
            return self
        codes = np.append(np.cumsum(used) - 1, -1).astype(self.codes.dtype)[self.codes]
        return Factor(codes, self.levels[used], self.ordered)


def column_label(name: object) -> str:
    return f"column {listing([name])}"


def rows_where(flags: Flags, index: pd.Index) -> str:
    """The flagged rows as prose, by their labels: "rows 4 and 17"."""
    rows = index[flags]
    return f"{'row' if len(rows) == 1 else 'rows'} {listing(rows)}"


def _such_as(column: pd.Series) -> str:
    """Two distinct values for a message, as " such as 'a' and 'b'"; nothing if it has none."""
    present = column.dropna()
    examples = present[~present.astype(str).duplicated().to_numpy()].iloc[:2].tolist()
    return f" such as {listing(examples)}" if examples else ""


def numbers_remedy(column: pd.Series) -> str:
    """The line that turns a column of labels into numbers."""
    x = "x" if column.name is None else f"data[{listing([column.name])}]"
    if pd.to_numeric(column.dropna().drop_duplicates().astype(str), errors="coerce").notna().all():
        return f"For the numbers that it spells, use `{x} = {x}.astype(float)`."
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return f"Leave it out, or score it with `{x} = {x}.map({{label: number, ...}})`."
    return (
        f"Leave it out, or score its levels 1, 2, ... with `{x} = {x}.cat.codes.where({x}.notna())"
        " + 1.0`. For a file's own codes, use `read_table(path, labels=False)`."
    )


def refuse_missing_rows(
    missing: Any, index: pd.Index, label: str, remedy: str = "Fill or drop those rows."
) -> None:
    if missing.any():
        raise InputError(
            f"{label} is missing in {rows_where(np.asarray(missing), index)}. {remedy}"
        )


def select_columns(
    frame: pd.DataFrame, names: Iterable[Any], label: str, remedy: str = "Add or rename columns."
) -> pd.DataFrame:
    """The columns that a model was fitted to. New data may have others, in any order."""
    if (names := list(names)) == frame.columns.tolist():
        return frame
    if absent := [name for name in names if name not in frame.columns]:
        raise InputError(f"{label} lacks {listing(absent)}. {remedy}")
    return frame.iloc[:, [frame.columns.get_loc(name) for name in names]]


def as_frame(data: Table, label: str = "`data`") -> pd.DataFrame:
    """Any table as a DataFrame with unique column names."""
    data = _from_other_library(data)
    if not isinstance(data, pd.DataFrame):
        if not isinstance(data, Mapping | np.ndarray | list | tuple | pd.Series):
            raise InputError(f"{label} must be a table, not a {type(data).__name__}.")
        try:
            data = pd.DataFrame(data, copy=False)
        except ValueError as error:
            raise InputError(f"{label} is not a table of equal columns: {error}") from error
    if not data.columns.is_unique:
        repeated = data.columns[data.columns.duplicated()].unique()
        raise InputError(f"{label} has several columns named {listing(repeated)}. Rename them.")
    return data


def check_size(frame: pd.DataFrame, rows: int = 1, columns: int = 1, label: str = "`data`") -> None:
    """Refuse a table with fewer `rows` or `columns`."""
    for least, size, noun in zip(
        (columns, rows), frame.shape[::-1], ("column", "row"), strict=True
    ):
        if size < least:
            plural = "s" if least > 1 else ""
            raise InputError(f"{label} must have at least {least} {noun}{plural}, not {size}.")


def as_series(values: Column, label: str) -> pd.Series:
    """Any single column as a Series."""
    values = _from_other_library(values)
    if isinstance(values, pd.Series):
        return values
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    if getattr(values, "ndim", 1) > 1:
        raise InputError(f"{label} must be one column, but it has shape {values.shape}.")
    if not (pd.api.types.is_list_like(values, allow_sets=False) and isinstance(values, Sized)):
        raise InputError(f"{label} must be a column of values, not a {type(values).__name__}.")
    return pd.Series(values, copy=False)


def is_partitioned(data: Table) -> bool:
    """Whether this is a Dask collection, without importing Dask."""
    return hasattr(type(data), "npartitions")


def plain_array(array: NDArray[Any]) -> NDArray[Any]:
    """What pandas, SciPy and scikit-learn can read: NaN for a mask, and ordinary numbers.

    NetCDF readers give masked arrays, and FITS readers give big-endian ones.
    """
    if np.ma.is_masked(array) and array.dtype.names is None:
        array = np.ma.filled(
            array.astype(np.float64 if array.dtype.kind in "biuf" else object), np.nan
        )
    return np.asarray(array, _plain_dtype(array.dtype))


def _plain_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind == "f" and dtype.itemsize not in {4, 8}:
        return np.dtype(np.float64)
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def _from_other_library(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return plain_array(value)
    if is_partitioned(value):
        raise InputError(
            "This method needs its data in memory. Call `.compute()` on the Dask table."
        )
    if not hasattr(type(value), "to_pandas"):
        return value
    if type(value).__module__.startswith("polars"):
        import polars

        # Unlike an Enum, a polars Categorical has its levels in order of appearance: it is text.
        if isinstance(value, polars.DataFrame):
            value = value.with_columns(polars.col(polars.Categorical).cast(polars.String))
        elif value.dtype == polars.Categorical:
            value = value.cast(polars.String)
    return value.to_pandas()


def kind_of(column: pd.Series) -> Kind:
    """The R type that the column stands for."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return "ordered" if dtype.ordered else "factor"
    if dtype.kind in _DTYPE_KINDS:
        return _DTYPE_KINDS[dtype.kind]
    if dtype.kind == "M":
        return "date"
    if _is_arrow_dictionary(dtype):
        return "ordered" if dtype.pyarrow_dtype.ordered else "factor"
    return _INFERRED_KINDS.get(pd.api.types.infer_dtype(column.dropna()), "other")


def is_numeric(column: pd.Series) -> bool:
    """Logicals count, as they do in R's arithmetic."""
    return kind_of(column) in {"numeric", "logical"}


def _is_arrow_dictionary(dtype: Any) -> bool:
    return hasattr(getattr(dtype, "pyarrow_dtype", None), "index_type")


def as_floats(
    column: pd.Series, label: str, *, allow_missing: bool = False, allow_infinite: bool = False
) -> Floats:
    """Numbers or logicals as contiguous doubles, NaN where missing. May be a read-only view."""
    kind = kind_of(column)
    if kind not in {"numeric", "logical"}:
        held = {"text": "text", "date": "dates", "other": "other values"}.get(kind, "categories")
        remedy = (
            "Convert it or leave it out." if kind in {"date", "other"} else numbers_remedy(column)
        )
        raise InputError(
            f"{label} must be numeric, but it holds {held}{_such_as(column)}. {remedy}"
        )
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        values = np.ascontiguousarray(column.to_numpy(), np.float64)
    else:
        values = np.ascontiguousarray(column.to_numpy(np.float64, na_value=np.nan))
    if not (allow_missing and allow_infinite) and not np.isfinite(values).all():
        if not allow_missing:
            refuse_missing_rows(np.isnan(values), column.index, label)
        if not allow_infinite and (infinite := np.isinf(values)).any():
            where = rows_where(infinite, column.index)
            raise InputError(f"{label} is infinite in {where}. Correct or drop those rows.")
    return values


def as_matrix(
    frame: pd.DataFrame, *, allow_missing: bool = False, allow_infinite: bool = False
) -> Floats:
    """A table of numbers as doubles, checked as by `as_floats`. May be a read-only view."""
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes.tolist()):
        values = frame.to_numpy(np.float64)
        if (allow_missing and allow_infinite) or np.isfinite(values).all():
            return values
    allowed = {"allow_missing": allow_missing, "allow_infinite": allow_infinite}
    return np.array([as_floats(c, column_label(name), **allowed) for name, c in frame.items()]).T


def as_factor(column: pd.Series, label: str) -> Factor:
    """R's ``factor()``, except that a categorical keeps its levels, unused ones included."""
    if _is_arrow_dictionary(column.dtype):
        column = column.array.__arrow_array__().to_pandas()
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = column.array
        return Factor(values.codes, values.categories, bool(values.ordered))
    kind = kind_of(column)
    if kind == "other":
        types = sorted({type(value).__name__ for value in column.dropna()})
        raise InputError(
            f"{label} holds values of type {listing(types)}, which have no order as levels. "
            "Convert it to numbers, text or a categorical."
        )
    if isinstance(column.dtype, np.dtype) and column.dtype != _plain_dtype(column.dtype):
        column = pd.Series(plain_array(column.to_numpy()))
    codes, levels = pd.factorize(column, sort=kind != "text")
    if kind == "text":
        keys = collation_keys(levels.tolist())
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)
        codes, levels = np.append(np.argsort(order), -1)[codes], levels[order]
    return Factor(codes, levels, ordered=False)


def check_same_rows(values: Column, label: str, other: Column | Table, other_label: str) -> None:
    """Rows are paired by position, as in R, so refuse a pair whose labels say otherwise.

    Pass the user's own objects: only pandas objects have labels, and conversion would invent some.
    """
    if len(values) != len(other):
        raise InputError(f"{label} has {len(values):,} rows, but {other_label} has {len(other):,}.")
    if not all(isinstance(x, pd.Series | pd.DataFrame) for x in (values, other)):
        return
    first, second = values.index, other.index
    if not first.equals(second) and first.isin(second).all() and second.isin(first).all():
        raise InputError(
            f"{label} and {other_label} have the same row labels in different orders. "
            "Align them with `.reindex()`, or pair them by position with `.to_numpy()`."
        )


def rows_of(given: Table, n_rows: int) -> Any:
    """What `check_same_rows` should see of a table, whose own length may count its columns."""
    return given if isinstance(given, pd.Series | pd.DataFrame) else range(n_rows)


def as_weights(weights: Column, rows: Column | Table, other_label: str = "`data`") -> Floats:
    """One finite, non-negative weight for each row of `rows`, not all zero."""
    column = as_series(weights, "`weights`")
    check_same_rows(weights, "`weights`", rows, other_label)
    values = as_floats(column, "`weights`")
    if (negative := values < 0).any():
        where = rows_where(negative, column.index)
        raise InputError(f"`weights` is negative in {where}. Use 0 to leave a row out.")
    if len(values) and not values.any():
        raise InputError("`weights` is zero in every row, which leaves nothing to analyse.")
    return values
