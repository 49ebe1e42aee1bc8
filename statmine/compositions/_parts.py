"""Users' compositions as checked arrays, and results labelled as the input was."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, Table, as_frame, as_matrix, rows_where
from statmine._core.errors import InputError, listing
from statmine._core.labels import is_unlabelled
from statmine._core.options import as_list, check_integer
from statmine._model.log_ratios import function_of, is_log_ratio, unclosed
from statmine._model.simplex import logarithms
from statmine._model.syntax import Call, deparse, parse

# Results follow their input: labelled or not, and a table, one row, or a number for each row.
Parts: TypeAlias = pd.DataFrame | pd.Series | Floats
Matrix: TypeAlias = pd.DataFrame | Floats
Vector: TypeAlias = pd.Series | Floats
PerRow: TypeAlias = pd.Series | Floats | float

_MOST_PARTS_NAMED = 3
_REMEDIES = {
    "missing": "Drop those rows, or fill them with `replace_zeros(x, imp_missing=True)`.",
    "infinite": "Correct or drop those rows.",
    "negative": "If that codes a detection limit, use `censored(x, negative=True)`.",
    "0": "If these are below a detection limit or are counts, use `replace_zeros` first.",
}


@dataclass(frozen=True)
class Rows:
    """A matrix with the labels, and the shape, in which the user gave it."""

    values: Floats
    index: pd.Index
    columns: pd.Index
    label: str
    labelled: bool  # a pandas object, a mapping or a foreign table, not a list or an array
    single: bool  # one vector, not a table of them

    @classmethod
    def read(cls, given: Table, label: str) -> Self:
        if type(given) is np.ndarray and given.ndim == 2 and given.dtype.kind in "biuf":
            index, columns = map(pd.RangeIndex, given.shape)
            values = given.astype(np.float64, copy=False).view()
            values.flags.writeable = False
            return cls(values, index, columns, label, labelled=False, single=False)
        labelled = not isinstance(given, np.ndarray | list | tuple)
        if isinstance(given, Mapping) and not any(map(pd.api.types.is_list_like, given.values())):
            given = pd.Series(given)
        frame = as_frame(given, label)
        single = (
            isinstance(given, pd.Series)
            or getattr(given, "ndim", None) == 1
            or (isinstance(given, list | tuple) and not any(map(pd.api.types.is_list_like, given)))
        )
        if single:
            frame = as_frame(frame.T.infer_objects(), label)
        _refuse_limits(frame, label)
        values = as_matrix(frame, allow_missing=True, allow_infinite=True)
        return cls(values, frame.index, frame.columns, label, labelled, single)

    @classmethod
    def named(cls, parts: pd.Index) -> Self:
        """Parts without any rows."""
        return cls(np.empty((0, len(parts))), pd.RangeIndex(0), parts, "`x`", True, single=False)

    def take(self, parts: Any) -> Self:
        return replace(self, values=self.values[:, parts], columns=self.columns[parts])

    def numbered(self) -> Self:
        """One row that holds each part's position, to show where a selection takes it."""
        positions: Any = np.arange(len(self.columns))[None]
        return replace(self, values=positions)

    def logs(self) -> Self:
        """Of parts that must all be positive."""
        self.check_positive(logs := logarithms(self.values))
        return replace(self, values=logs)

    @property
    def rows(self) -> Any:
        """What `check_same_rows` should see of these rows."""
        return pd.Series(index=self.index, dtype=bool) if self.labelled else self.index

    def positions(self, chosen: Any, name: str) -> list[int]:
        """The places of some parts, each given by its name or else by its position."""
        size, found = len(self.columns), []
        for part in as_list(chosen):
            if isinstance(part, int | np.integer) and part not in self.columns:
                found.append(check_integer(part, name, -size, size - 1) % size)
            elif isinstance(part, Hashable) and part in self.columns:
                found.append(self.columns.get_loc(part))
            else:
                raise InputError(
                    f"`{name}` has {part!r}, but the parts are {listing(self.columns)}."
                )
        if not found or len(set(found)) < len(found):
            raise InputError(f"`{name}` must list at least one part, and none twice.")
        return found

    def like(self, values: Floats, columns: Any = None) -> Any:
        """A result with a row for each of these rows, and these or the same columns."""
        if not self.labelled:
            return values[0] if self.single else values
        columns = self.columns if columns is None else columns
        if self.single:
            return pd.Series(values[0], columns)
        return pd.DataFrame(values, self.index, columns, copy=False)

    def per_row(self, values: Floats) -> Any:
        if self.single:
            return float(values[0])
        return pd.Series(values, self.index) if self.labelled else values

    def per_column(self, values: Floats) -> Any:
        """A vector, or a square matrix, labelled by the columns."""
        if not self.labelled:
            return values
        if values.ndim == 1:
            return pd.Series(values, self.columns)
        return pd.DataFrame(values, self.columns, self.columns, copy=False)

    def aligned(self, columns: pd.Index, owner: str) -> Self:
        """These rows with their columns in the order of `columns`: by name if both have names."""
        if len(columns) != len(self.columns):
            raise InputError(
                f"{self.label} has {len(self.columns)} columns, but {owner} has {len(columns)}."
            )
        if self.columns.equals(columns) or is_unlabelled(columns):
            return self
        if is_unlabelled(self.columns):
            return replace(self, columns=columns)
        positions = self.columns.get_indexer(columns)
        if (positions < 0).any():
            raise InputError(
                f"{self.label} lacks {listing(columns[positions < 0])}, which {owner} has, and has "
                f"{listing(self.columns.difference(columns))} instead. Rename them to match."
            )
        return replace(self, values=self.values[:, positions], columns=columns)

    def refuse(self, *faults: str) -> None:
        """Raise for the first of these faults that any value has."""
        tests: dict[str, Callable[[Floats], Flags]] = {
            "missing": np.isnan,
            "infinite": np.isinf,
            "negative": lambda values: values < 0,
            "0": lambda values: values == 0,
        }
        for fault in faults:
            if (flags := tests[fault](self.values)).any():
                raise InputError(
                    f"In {self.label}, {self.places(flags, fault)}. {_REMEDIES[fault]}"
                )

    def check_positive(self, from_logs: Floats) -> None:
        """Anything computed from the logs is finite unless a part is at fault, which is rare."""
        if not np.isfinite(from_logs).all():
            self.refuse("missing", "infinite", "negative", "0")

    def places(self, flags: Flags, fault: str) -> str:
        """As in "part 'clay' is 0 in rows 4 and 17"."""
        columns = np.flatnonzero(flags.any(axis=0))
        phrases = [
            f"part {listing([self.columns[j]])} is {fault}"
            + ("" if self.single else f" in {rows_where(flags[:, j], self.index)}")
            for j in columns[:_MOST_PARTS_NAMED]
        ]
        if len(columns) > _MOST_PARTS_NAMED:
            phrases.append(f"so are {len(columns) - _MOST_PARTS_NAMED:,} more parts")
        return "; ".join(phrases)


def _refuse_limits(frame: pd.DataFrame, label: str) -> None:
    for j in np.flatnonzero([dtype.kind in "OU" for dtype in frame.dtypes.tolist()]):
        if (limits := frame.iloc[:, j].astype(str).str.match(r"\s*<")).any():
            raise InputError(
                f"In {label}, part {listing([frame.columns[j]])} holds detection limits, such as "
                f"{frame.iloc[limits.argmax(), j]!r}. Use `replace_zeros(censored(x))` first."
            )


def read_parts(x: Table, label: str, least_rows: int) -> Rows:
    parts = Rows.read(x, label)
    n_rows, n_parts = parts.values.shape
    if n_parts < 2:
        raise InputError(f"{label} must have at least 2 parts in each row, not {n_parts}.")
    if n_rows < least_rows:
        raise InputError(f"{label} must have at least {least_rows} row(s), not {n_rows}.")
    return parts


def log_parts(x: Table, label: str = "`x`", *, least_rows: int = 0) -> Rows:
    """The logs of compositions whose parts are all positive."""
    return read_parts(x, label, least_rows).logs()


def one_composition(given: Table, label: str, owner: Rows | None = None) -> Rows:
    """Its logs, in the order of the parts of `owner`."""
    logs = log_parts(given, label)
    if len(logs.index) != 1:
        raise InputError(f"{label} must be one composition, not {len(logs.index):,}.")
    return logs if owner is None else logs.aligned(owner.columns, owner.label)


def refuse_no_spread(logs: Rows) -> None:
    ratios = logs.values - logs.values[:, :1]
    if np.ptp(ratios, axis=0).max() <= 4 * np.spacing(np.abs(logs.values).max()):
        raise InputError("Every row of `x` is the same composition, so nothing varies.")


def parts_with_zeros(x: Table, label: str = "`x`", *, allow_missing: bool = False) -> Rows:
    """Compositions in which some parts, but not all of a row's, may be 0."""
    return with_zeros(read_parts(x, label, 0), allow_missing=allow_missing)


def with_zeros(parts: Rows, *, allow_missing: bool = False) -> Rows:
    parts.refuse(*["missing"] * (not allow_missing), "infinite", "negative")
    if (empty := np.count_nonzero(parts.values > 0, axis=1) == 0).any():
        where, fault = rows_where(empty, parts.index), "0 or missing" if allow_missing else "0"
        raise InputError(f"In {parts.label}, every part is {fault} in {where}. Drop those rows.")
    return parts


def of_parts(formula: str) -> str:
    """A formula whose response is the parts themselves, where R would write ilr() of them."""
    match parse(formula) if isinstance(formula, str) else None:
        case Call("~", (Call(_, arguments, keywords) as left, right)):
            is_plain = function_of(left) == "ilr" and len(arguments) == 1 and not keywords
            if is_log_ratio(left) and not is_plain:
                raise InputError(
                    f"The response is {deparse(left)}. Give the parts, as in cbind(a, b, c)."
                )
            if (parts := unclosed(arguments[0] if is_plain else left)) != left:
                return deparse(Call("~", (parts, right)))
    return formula
