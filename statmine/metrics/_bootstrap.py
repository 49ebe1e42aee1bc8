"""Efron's .632 estimate of a model's error on new cases."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Integers,
    Table,
    as_frame,
    as_series,
    check_same_rows,
    rows_of,
)
from statmine._core.errors import InputError
from statmine._core.options import check_integer
from statmine._core.repeat import repeat
from statmine._core.result import Result, frozen
from statmine.rng import Seed, as_random

Loss = Callable[[Any, Any], Any]


@frozen
class Bootstrap632(Result):
    """`estimate` is 0.368 × the `apparent` error + 0.632 × the `out_of_bag` error."""

    estimate: float
    apparent: float
    out_of_bag: float
    n_boot: int
    n_obs: int

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([asdict(self)])

    def _text(self) -> str:
        return (
            f".632 bootstrap error: {self.estimate:.4g} (apparent {self.apparent:.4g}, "
            f"out of bag {self.out_of_bag:.4g}; {self.n_boot} samples of {self.n_obs})"
        )


def bootstrap_632(
    estimator: Any,
    X: Table,
    y: Column,
    *,
    loss: Loss | None = None,
    n_boot: int = 200,
    seed: Seed = None,
) -> Bootstrap632:
    """The .632 bootstrap error of a scikit-learn `estimator`, which is left as it is.

    The out-of-bag error is the mean over cases of each one's mean loss in the samples without it.
    The fits go to joblib.

    Parameters
    ----------
    estimator, X, y
        The model, its predictors and its outcome.
    loss
        ``loss(y_true, y_pred)`` gives a loss per case; the default is 0/1 for a classifier, and
        otherwise squared.
    n_boot, seed
        The number of samples, which are those of R's ``sample(n, replace=TRUE)`` for that seed.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from statmine.datasets import load
    >>> cars = load("mtcars")
    >>> error = bootstrap_632(LinearRegression(), cars[["wt"]], cars["mpg"], n_boot=20, seed=1)
    >>> error.apparent < error.estimate < error.out_of_bag
    True
    """
    from sklearn.base import is_classifier

    n_boot, random = check_integer(n_boot, "n_boot", 1), as_random(seed)
    if not (loss is None or callable(loss)):
        raise InputError(f"`loss` is {loss!r}; it must be a function of (actual, predicted).")
    data = X if isinstance(X, np.ndarray) else as_frame(X, "`X`")
    actual = as_series(y, "`y`").to_numpy()
    check_same_rows(y, "`y`", rows_of(X, len(data)), "`X`")
    if (n := len(actual)) < 2:
        raise InputError(f"The bootstrap needs 2 or more rows, and `X` has {n}.")
    problem = (
        estimator,
        data,
        actual,
        loss or (np.not_equal if is_classifier(estimator) else _squared),
    )
    apparent = float(_losses(*problem, np.arange(n), np.arange(n)).mean())
    tasks = ((*problem, random.sample(n, replace=True)) for _ in range(n_boot))
    totals, times = np.zeros(n), np.zeros(n)
    for rows, losses in repeat(_out_of_bag, tasks, n_boot, "Bootstrap"):
        totals[rows] += losses
        times[rows] += 1
    if not times.any():
        raise InputError("No sample left a row out. Raise `n_boot`.")
    out_of_bag = float((totals[times > 0] / times[times > 0]).mean())
    return Bootstrap632(0.368 * apparent + 0.632 * out_of_bag, apparent, out_of_bag, n_boot, n)


def _squared(actual: Floats, predicted: Floats) -> Floats:
    return (actual - predicted) ** 2


def _out_of_bag(estimator: Any, X: Any, y: Any, loss: Loss, bag: Integers) -> tuple[Any, Floats]:
    rest = np.flatnonzero(np.bincount(bag, minlength=len(y)) == 0)
    return rest, _losses(estimator, X, y, loss, bag, rest) if len(rest) else np.empty(0)


def _losses(estimator: Any, X: Any, y: Any, loss: Loss, train: Integers, test: Integers) -> Floats:
    from sklearn.base import clone

    model = clone(estimator).fit(X.take(train, axis=0), y[train])
    losses = np.asarray(loss(y[test], np.ravel(model.predict(X.take(test, axis=0)))), float)
    if losses.shape != test.shape:
        raise InputError("`loss` must give one number for each case, and not their mean.")
    return losses
