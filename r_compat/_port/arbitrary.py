"""Line up what a method leaves open: signs, the order of factors, and the numbers of clusters."""

from typing import Any

import numpy as np
import pandas as pd


class Pairing:
    """Which of our factors or clusters is which of R's. One pairing serves all of a result."""

    def __init__(self) -> None:
        self._orders: dict[str, Any] = {}  # for each of R's, the position of ours
        self._signs: Any = None

    def aligned(self, ours: Any, theirs: Any, roles: Any) -> tuple[Any, Any]:
        if roles == "labels":
            return self._labels(np.ravel(ours), np.ravel(theirs))
        x, y = (np.array(value, float, ndmin=len(roles)) for value in (ours, theirs))
        if x.size == y.size and x.ndim != y.ndim:
            x = x.reshape(y.shape)
        if x.shape != y.shape:
            return x, y
        for axis, role in enumerate(roles):
            if role is None and _same_labels_reordered(ours, theirs, axis):
                x = x.take(ours.axes[axis].get_indexer(theirs.axes[axis]), axis)
        for axis, role in enumerate(roles):
            if role is not None:
                rows = np.moveaxis(x, axis, 0)
                a, b = (np.moveaxis(v, axis, 0).reshape(len(rows), -1) for v in (x, y))
                flat = self._along(a, b, role)
                x = np.moveaxis(flat.reshape(rows.shape), 0, axis)
        if isinstance(theirs, pd.DataFrame):
            return pd.DataFrame(x, *theirs.axes), theirs
        return x, y

    def _along(self, x: Any, y: Any, role: str) -> Any:
        """`x` and `y` have a row for each factor or cluster."""
        kind = "cluster" if role == "cluster" else "factor"
        a, b = np.nan_to_num(x), np.nan_to_num(y)
        if kind not in self._orders:
            products = b @ a.T
            closeness = (products if kind == "cluster" else abs(products)) - (a * a).sum(1) / 2
            self._orders[kind] = np.arange(len(x)) if role == "sign" else _best_order(closeness)
        order = self._orders[kind]
        if role in {"cluster", "order"}:
            return x[order]
        if self._signs is None:
            self._signs = np.where((a[order] * b).sum(axis=1) < 0, -1, 1)
        return x[order] * self._signs[:, None]

    def _labels(self, ours: Any, theirs: Any) -> tuple[Any, Any]:
        (mine, x), (other, y) = (np.unique(v, return_inverse=True) for v in (ours, theirs))
        if len(mine) != len(other) or len(x) != len(y):
            return x, y
        if "cluster" not in self._orders:
            shared = np.zeros((len(other), len(mine)))
            np.add.at(shared, (y, x), 1)
            self._orders["cluster"] = _best_order(shared)
        return other[np.argsort(self._orders["cluster"])[x]], theirs


def _best_order(closeness: Any) -> Any:
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(closeness, maximize=True)[1]


def _same_labels_reordered(ours: Any, theirs: Any, axis: int) -> bool:
    if not all(isinstance(value, pd.DataFrame | pd.Series) for value in (ours, theirs)):
        return False
    return ours.axes[axis].is_unique and set(ours.axes[axis]) == set(theirs.axes[axis])
