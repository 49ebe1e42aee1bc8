"""Rank columns by what they say about a class."""

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Table, as_frame, check_size
from statmine._core.options import check_flags
from statmine._core.threads import map_threads
from statmine._model.estimator import class_codes
from statmine._model.predictors import learn_columns
from statmine._trees.gain import best_split, sorted_rows


def information_gain(X: Table, y: Column, *, sort: bool = True) -> pd.Series:
    """The bits of information that each column gives about the class `y`, highest first.

    Parameters
    ----------
    X
        A table. A factor splits into its levels, and a numeric column at its best single cut. The
        gain among known values is multiplied by their share of the rows.
    y
        The classes.
    sort
        If False, the columns keep their order, as scikit-learn's ``SelectKBest`` needs.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> iris = load("iris")
    >>> information_gain(iris.filter(like="Sepal"), iris["Species"]).round(3).to_dict()
    {'Sepal.Length': 0.557, 'Sepal.Width': 0.283}
    """
    check_flags(sort=sort)
    table = as_frame(X, "`X`")
    check_size(table, label="`X`")
    classes, labels = class_codes(y, X, len(table))
    predictors, values = learn_columns(table)

    def gain(at: int) -> float:
        rows, by_level = sorted_rows(values[at]), predictors[at].levels is not None
        return max(best_split(values[at], rows, labels, np.ones(len(classes)), by_level, 1)[0], 0)

    gains = pd.Series(map_threads(gain, range(len(values))), table.columns, float, "gain")
    return gains.sort_values(ascending=False, kind="stable") if sort else gains
