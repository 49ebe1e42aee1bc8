"""Labels: of rows and columns, and of codes as SPSS, Stata, SAS and haven keep them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

LARGEST_EXACT_DOUBLE = 2**53


def is_unlabelled(labels: pd.Index) -> bool:
    """Whether these are mere positions. pandas keeps labels such as 4, 6 and 8 as a range too."""
    return isinstance(labels, pd.RangeIndex) and labels.equals(pd.RangeIndex(len(labels)))


def labelled_column(
    codes: Any,
    labels: Mapping[Any, str],
    *,
    missing: Iterable[Any] = (),
    missing_ranges: Iterable[tuple[Any, Any]] = (),
    ordinal: bool = False,
    nominal: bool = False,
    use_labels: bool = True,
) -> pd.Series:
    """A categorical in the order of the codes, or the codes if they are not categories.

    `codes` are numbers or text, and `labels` maps a code to its label. `missing` holds the codes
    that the file declares missing, and the user's `na_values`, which may also name a label.
    Both ends of a range are missing. The result is ordered only if `ordinal`. Unless it is that or
    `nominal`, a column stays as codes when a value has no label, as with an age whose 99 has one.
    """
    column, missing = pd.Series(codes, copy=False), list(missing)
    missing += [code for code, label in labels.items() if label in missing]
    ranges = list(missing_ranges)

    column = without_codes(column, missing, ranges)
    known = without_codes(pd.Series(list(labels)), missing, ranges).notna()
    labels = {code: labels[code] for code, kept in zip(labels, known, strict=True) if kept}
    if not use_labels or not (labels or ordinal):
        return column
    observed = set(column.dropna().unique().tolist())
    if not (ordinal or nominal or observed <= labels.keys()):
        return column
    levels = sorted(observed | labels.keys())
    positions = pd.Index(levels).get_indexer(column)
    return pd.Series(
        pd.Categorical.from_codes(positions, _names(levels, labels), ordinal), column.index
    )


def without_codes(
    column: pd.Series, missing: Iterable[Any], ranges: Iterable[tuple[Any, Any]] = ()
) -> pd.Series:
    """`column` with these values missing. Among numbers, the text "-9" stands for -9 too."""
    codes, ranges = list(missing), list(ranges)
    if column.empty or not (codes or ranges):
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        return column.cat.remove_categories(levels[without_codes(levels.to_series(), codes).isna()])
    found = column.isin(_as_values(codes, column))
    for low, high in ranges:
        found |= column.between(low, high)
    if not found.any():
        return column
    if column.dtype in (np.int64, np.uint64) and column.abs().max() > LARGEST_EXACT_DOUBLE:
        column = column.convert_dtypes()
    return column.mask(found)


def _as_values(codes: list[Any], column: pd.Series) -> list[Any]:
    if column.dtype.kind == "M":
        days = [code for code in codes if re.match(r"\d{4}-\d\d-\d\d", str(code))]
        return column[column.astype(str).isin(days) | column.dt.strftime("%F").isin(days)].tolist()
    if column.dtype.kind not in "iuf":
        return codes if column.dtype.kind == "O" else []
    numbers = [x for x in (pd.to_numeric(code, errors="coerce") for code in codes) if pd.notna(x)]
    # Stata and Parquet may hold -99.9 in single precision.
    return numbers + [float(np.float32(x)) for x in numbers if abs(x) < 2**24 and x % 1]


def _names(codes: list[Any], labels: Mapping[Any, str]) -> list[Any]:
    """A label for each code, with the code itself where the label is absent or shared."""
    plain = [int(code) if isinstance(code, float) and code.is_integer() else code for code in codes]
    if not labels:
        return plain
    names = [labels.get(code) or str(code) for code in plain]
    uses = Counter(names)
    return [
        f"{name} ({code})" if uses[name] > 1 else name
        for name, code in zip(names, plain, strict=True)
    ]
