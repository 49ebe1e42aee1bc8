"""Margineantu and Dietterich's bootstrap intervals for the cost of a classifier's errors."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Integers,
    Table,
    as_factor,
    kind_of,
)
from statmine._core.errors import InputError, listing
from statmine._core.options import check_integer, check_number
from statmine._core.repeat import task_seeds
from statmine._core.result import Result, frozen
from statmine._core.threads import spans
from statmine._model.classes import loss_labels, read_loss
from statmine._model.encoding import level_name, level_names, match_levels
from statmine.metrics._input import paired
from statmine.rng import Seed, as_random

_CELLS_AT_ONCE = 2**20


@frozen
class CostInterval(Result):
    """A mean cost per case, or a difference of two, with its percentile interval."""

    term: str
    estimate: float
    std_error: float
    conf_low: float
    conf_high: float
    level: float
    n_obs: int

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([asdict(self)])

    def _text(self) -> str:
        return (
            f"{self.term.capitalize()} per case: {self.estimate:.4g}, {100 * self.level:g}% "
            f"bootstrap interval {self.conf_low:.4g} to {self.conf_high:.4g}, n = {self.n_obs}"
        )


def expected_cost(
    y_true: Column,
    y_pred: Column,
    loss: Table,
    *,
    level: float = 0.95,
    laplace: float = 0.1,
    n_boot: int = 2000,
    seed: Seed = None,
) -> CostInterval:
    """A classifier's mean cost on test cases, with an interval from resampled confusion matrices.

    Parameters
    ----------
    y_true, y_pred
        Each case's true and predicted class.
    loss
        A row for each true class and a column for each prediction, labelled or in the order of the
        levels.
    level, n_boot, seed
        The interval's level, and the number and seed of its samples.
    laplace
        Added to each cell of the confusion matrix for the interval, so that a costly error that was
        not seen is not taken as impossible.

    Examples
    --------
    >>> expected_cost(list("aaab"), list("aaba"), [[0, 1], [10, 0]], seed=1).estimate
    2.75
    """
    matrix, (actual, predicted) = _read(loss, *paired(y_true, y_pred))
    laplace = check_number(laplace, "laplace", 0)
    costs, priors = matrix[actual, predicted], np.full(matrix.size, laplace)
    return _interval("expected cost", costs, (matrix.ravel(), priors), level, n_boot, seed)


def cost_difference(
    y_true: Column,
    y_pred: Column,
    y_other: Column,
    loss: Table,
    *,
    level: float = 0.95,
    n_boot: int = 2000,
    seed: Seed = None,
) -> CostInterval:
    """The mean cost of `y_pred` less that of `y_other`, resampling the cases that they share.

    An interval below 0 favours `y_pred`.

    Parameters
    ----------
    y_true, y_pred, y_other
        Each case's true class, and the two models' predictions.
    loss, level, n_boot, seed
        As in `expected_cost`.

    Examples
    --------
    >>> cost_difference(list("aab"), list("abb"), list("aaa"), [[0, 1], [10, 0]], seed=1).estimate
    -3.0
    """
    columns = *paired(y_true, y_pred), paired(y_true, y_other, "`y_other`")[1]
    matrix, (actual, first, second) = _read(loss, *columns)
    costs = matrix[actual, first] - matrix[actual, second]
    return _interval("difference in cost", costs, (costs[:0], costs[:0]), level, n_boot, seed)


def _read(loss: Table, *columns: pd.Series) -> tuple[Floats, list[Integers]]:
    """The loss matrix, and each column as positions in it."""
    factors = [as_factor(column, "A column of classes") for column in columns]
    found = _all_levels([factor.levels for factor in factors])
    labels = loss_labels(loss, found)
    classes = labels[0] if labels else found
    known = level_names(classes, "`loss`")
    # A categorical states an order, which may be the one that `loss` was written in.
    stated = [
        factor.levels
        for factor, column in zip(factors, columns, strict=True)
        if kind_of(column) in {"factor", "ordered"}
    ]
    factors = [factor.without_unused() for factor in factors]
    used = dict.fromkeys(level_name(level) for factor in factors for level in factor.levels)
    if lacking := [name for name in used if name not in known]:
        raise InputError(f"`loss` lacks {listing(lacking)}; its classes are {listing(known)}.")
    matrix = read_loss(loss, classes, rivals=stated)
    places = [match_levels(pd.Series(factor.levels), classes, "`loss`") for factor in factors]
    return matrix, [own[factor.codes] for own, factor in zip(places, factors, strict=True)]


def _all_levels(levels: list[pd.Index]) -> pd.Index:
    """Those of the truth, unless a prediction adds to them."""
    union = levels[0].append(levels[1:]).unique()
    return levels[0] if len(union) == len(levels[0]) else as_factor(pd.Series(union), "`y`").levels


def _interval(
    term: str, costs: Floats, prior: tuple[Floats, Floats], level: float, n_boot: int, seed: Seed
) -> CostInterval:
    """`prior` holds more costs, and the weight of each. Cases of equal cost form one cell."""
    level = check_number(level, "level", 0, 1, strict=True)
    n_boot, n = check_integer(n_boot, "n_boot", 2, 10**8), len(costs)
    cells, distinct = pd.factorize(np.append(costs, prior[0]))
    weights = np.bincount(cells, np.append(np.ones(n), prior[1]))
    generator = np.random.default_rng(task_seeds(as_random(seed), 1))
    means = np.concatenate(
        [
            generator.multinomial(n, weights / weights.sum(), stop - start) @ distinct / n
            for start, stop in spans(n_boot, _CELLS_AT_ONCE // len(distinct))
        ]
    )
    low, high = np.quantile(means, [(1 - level) / 2, (1 + level) / 2]).tolist()
    return CostInterval(term, float(costs.mean()), float(means.std(ddof=1)), low, high, level, n)
