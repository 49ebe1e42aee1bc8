"""Python's labels as R's text: levels, names, row names and dimnames."""

import datetime
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.printing import as_character

_CUT_DIGITS = 3


def label_texts(labels: Any) -> list[str | None]:
    """As R's ``factor`` names the same values, and ``cut`` the same intervals; None if missing."""
    if isinstance(labels, pd.CategoricalIndex):
        return np.array([*label_texts(labels.categories), None], object)[labels.codes].tolist()
    if isinstance(labels, pd.IntervalIndex) and (texts := _cut_texts(labels)):
        return texts
    if isinstance(labels, pd.Index) and labels.nlevels == 1:
        if labels.dtype.kind in "iu" and labels.notna().any():
            are_doubles_in_r = 2**31 <= max(int(labels.max()), -int(labels.min())) < 1e15
            labels = labels.astype(float) if are_doubles_in_r else labels
        # tolist would widen a float32, whose 0.1 then reads 0.100000001490116.
        labels = labels.to_numpy() if labels.dtype == np.float32 else labels.tolist()
    return [label if type(label) is str else _text(label) for label in labels]


def _text(label: Any) -> str | None:
    if pd.api.types.is_scalar(label) and pd.isna(label):
        return None
    if isinstance(label, datetime.datetime | np.datetime64):
        clock = pd.Timestamp(label).tz_localize(None).isoformat(" ", "microseconds")
        return clock.rstrip("0").removesuffix(".").removesuffix(" 00:00:00")
    if isinstance(label, datetime.timedelta | np.timedelta64):
        return as_character(pd.Timedelta(label).total_seconds())
    if isinstance(label, complex):
        sign = "-" if label.imag < 0 else "+"
        return f"{as_character(label.real)}{sign}{as_character(abs(label.imag))}i"
    if isinstance(label, pd.Interval):
        opening, closing = "(["[label.closed_left], ")]"[label.closed_right]
        return f"{opening}{_text(label.left)},{_text(label.right)}{closing}"
    return as_character(label)


def _cut_texts(intervals: pd.IntervalIndex) -> list[Any] | None:
    """None unless `cut` could have made these intervals."""
    from statmine._model.intervals import interval_labels

    if intervals.left.dtype.kind not in "iuf" or intervals.closed not in {"left", "right"}:
        return None
    edges = np.union1d(intervals.left, intervals.right)
    places = np.searchsorted(edges, intervals.left)
    if not np.array_equal(np.searchsorted(edges, intervals.right), places + 1):
        return None
    texts = interval_labels(edges.astype(float), _CUT_DIGITS, intervals.closed == "right", False)
    return [texts[place] for place in places]
