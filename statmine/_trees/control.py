"""rpart's controls, and the folds that `xval` stands for."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from statmine._core.columns import (
    Column,
    Flags,
    Floats,
    as_factor,
    as_series,
    refuse_missing_rows,
)
from statmine._core.errors import InputError
from statmine._core.options import check_integer, check_number
from statmine._trees.engine.layout import DEEPEST, Limits
from statmine._trees.engine.run import Folds
from statmine.rng import Seed, as_random

_MOST_ROWS = 2**31 - 1


@dataclass(frozen=True)
class Control:
    """R's ``rpart.control``, checked and with its defaults filled in."""

    cp: float
    minsplit: int
    minbucket: int
    maxcompete: int
    maxsurrogate: int
    usesurrogate: int
    surrogatestyle: int
    maxdepth: int

    @classmethod
    def checked(
        cls,
        *,
        cp: Any,
        minsplit: Any,
        minbucket: Any,
        maxcompete: Any,
        maxsurrogate: Any,
        usesurrogate: Any,
        surrogatestyle: Any,
        maxdepth: Any,
    ) -> Self:
        if minbucket is not None:
            minbucket = check_integer(minbucket, "minbucket", 0, _MOST_ROWS)
        if minsplit is None:
            minsplit = 20 if minbucket is None else min(3 * minbucket, _MOST_ROWS)
        minsplit = check_integer(minsplit, "minsplit", 0, _MOST_ROWS)
        return cls(
            check_number(cp, "cp"),
            minsplit,
            max(round(minsplit / 3) if minbucket is None else minbucket, 1),
            check_integer(maxcompete, "maxcompete", 0),
            check_integer(maxsurrogate, "maxsurrogate", 0),
            check_integer(usesurrogate, "usesurrogate", 0, 2),
            check_integer(surrogatestyle, "surrogatestyle", 0, 1),
            check_integer(maxdepth, "maxdepth", 0, DEEPEST),
        )

    def limits(self, variables: int, relative: bool) -> Limits:
        return Limits(
            alpha=0.0,
            minsplit=self.minsplit,
            minbucket=self.minbucket,
            maxdepth=self.maxdepth,
            maxcompete=min(self.maxcompete, variables),
            maxsurrogate=min(self.maxsurrogate, variables),
            usesurrogate=self.usesurrogate,
            surrogatestyle=self.surrogatestyle,
            relative=relative,
            reported=True,
        )


def draw_folds(xval: int | Column, seed: Seed, kept: Flags, weights: Floats) -> Folds:
    """The folds of the `kept` rows of the data. `weights` is empty if all are 1."""
    rows = int(np.count_nonzero(kept))
    total = float(weights.sum()) if len(weights) else float(rows)
    if isinstance(xval, Real | None):
        count = min(check_integer(xval, "xval", 0), _MOST_ROWS)
        if count == 1:
            raise InputError("`xval` is 1, which leaves no rows to train on. Use 0, or 2 or more.")
        if count == 0 or rows == 1:
            return Folds(np.zeros(rows, np.int8), np.empty(0), total)
        labels = as_random(seed).sample(rows)
        labels %= count
    else:
        labels = _given_folds(xval, kept)
    held_out = np.bincount(labels, weights if len(weights) else None).astype(float)
    if np.count_nonzero(held_out) < 2:
        raise InputError(
            "`xval` puts every row with any weight in one fold, which leaves none to train on. "
            "Use other folds, or `xval=0`."
        )
    return Folds(labels.astype(np.min_scalar_type(-len(held_out))), total - held_out, total)


def _given_folds(xval: Column, kept: Flags) -> Any:
    column = as_series(xval, "`xval`")
    if len(column) == len(kept):
        column = column[kept]
    elif len(column) != np.count_nonzero(kept):
        raise InputError(
            f"`xval` has {len(column):,} fold labels for {len(kept):,} rows. "
            "Give one for each row, or a number of folds."
        )
    codes = as_factor(column, "`xval`").codes
    refuse_missing_rows(codes < 0, column.index, "`xval`", "Give every row a fold.")
    return np.unique(codes, return_inverse=True)[1]
