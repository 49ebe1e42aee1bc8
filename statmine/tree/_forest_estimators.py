"""Forests and bagged trees as scikit-learn estimators."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from statmine._core.columns import Column, Floats, Table, as_factor, as_floats
from statmine._model.estimator import TableEstimator, sorted_classes, target
from statmine._model.syntax import Name, deparse
from statmine.rng import Seed
from statmine.tree._bagging import bagging
from statmine.tree._ensemble import TreeEnsemble
from statmine.tree._estimators import _keep_parameters
from statmine.tree._forest import random_forest


class _Ensemble(TableEstimator):
    _grow: ClassVar[Callable[..., TreeEnsemble]]

    @property
    def feature_importances_(self) -> Floats:
        """The fall in impurity from each column's splits, scaled to sum to 1."""
        check_is_fitted(self)
        importance = self.model_.importance().reindex(self._names()).to_numpy()
        return importance / (importance.sum() or 1.0)

    def _fit(self, table: pd.DataFrame, y: Any, **options: Any) -> TreeEnsemble:
        response = "y"
        while response in table:
            response += "_"
        options |= self.get_params()
        options["seed"] = options.pop("random_state")
        formula, data = f"{deparse(Name(response))} ~ .", table.assign(**{response: y})
        self.model_ = type(self)._grow(formula, data, **options)
        return self.model_

    def _predict(self, X: Table, type: str) -> Floats:
        table = self._table(X, reset=False)
        return self.model_.predict(table, type).to_numpy(copy=True)


class _Classifier(ClassifierMixin, _Ensemble):
    def _fit_classes(self, X: Table, y: Column, **options: Any) -> Self:
        table = self._table(X, reset=True)
        factor = as_factor(target(y, X, len(table)), "`y`").without_unused()
        classes = sorted_classes(factor)[0]
        response = pd.Categorical.from_codes(factor.codes, factor.levels, factor.ordered)
        self.oob_score_ = 1 - self._fit(table, response, method="class", **options).oob_error
        self.classes_, self._levels = classes, factor.levels
        return self

    def predict(self, X: Table) -> np.ndarray:
        """The class with the most votes, or the first of `classes_` that ties for it."""
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]

    def predict_proba(self, X: Table) -> Floats:
        """The share of the votes for each of `classes_`."""
        shares = self._predict(X, "prob")
        return shares.take(self._levels.get_indexer(self.classes_), axis=1)


class _Regressor(RegressorMixin, _Ensemble):
    def _fit_numbers(self, X: Table, y: Column, **options: Any) -> Self:
        table = self._table(X, reset=True)
        values = as_floats(target(y, X, len(table)), "`y`")
        self.oob_score_ = self._fit(table, values, method="anova", **options).rsq
        return self

    def predict(self, X: Table) -> Floats:
        """The mean of the trees' predictions."""
        return self._predict(X, "vector")


class _ForestOptions(_Ensemble):
    _grow = random_forest

    def __init__(
        self,
        *,
        ntree: int = 500,
        mtry: int | None = None,
        nodesize: int | None = None,
        maxnodes: int | None = None,
        maxdepth: int | None = None,
        replace: bool = True,
        sampsize: int | Column | None = None,
        random_state: Seed = None,
    ) -> None:
        _keep_parameters(**locals())


class _BaggingOptions(_Ensemble):
    _grow = bagging

    def __init__(
        self,
        *,
        nbagg: int = 25,
        ns: int | None = None,
        na_action: str = "rpart",
        cp: float | None = None,
        minsplit: int | None = None,
        minbucket: int | None = None,
        maxsurrogate: int = 5,
        maxdepth: int = 30,
        random_state: Seed = None,
    ) -> None:
        _keep_parameters(**locals())


class ForestClassifier(_Classifier, _ForestOptions):
    """A random forest of classes for pipelines, which takes factors and missing values as they are.

    The fitted `Forest` is `model_`, and its out-of-bag accuracy is `oob_score_`.

    Parameters
    ----------
    ntree, mtry, nodesize, maxnodes, maxdepth, replace, sampsize
        As in `random_forest`.
    random_state
        Its `seed`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> iris = load("iris")
    >>> X, y = iris.drop(columns="Species"), iris["Species"]
    >>> ForestClassifier(random_state=1).fit(X, y).score(X, y)
    1.0
    """

    def fit(self, X: Table, y: Column, sample_weight: Column | None = None) -> Self:
        """`sample_weight` is each row's relative chance of being drawn."""
        return self._fit_classes(X, y, weights=_by_position(sample_weight))


class ForestRegressor(_Regressor, _ForestOptions):
    """A random forest of numbers for pipelines, which takes factors and missing values as they are.

    The fitted `Forest` is `model_`, and its out-of-bag R squared is `oob_score_`.

    Parameters
    ----------
    ntree, mtry, nodesize, maxnodes, maxdepth, replace, sampsize
        As in `random_forest`.
    random_state
        Its `seed`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> cars = load("mtcars")
    >>> ForestRegressor(random_state=1).fit(cars[["wt", "hp"]], cars["mpg"]).oob_score_ > 0.75
    True
    """

    def fit(self, X: Table, y: Column, sample_weight: Column | None = None) -> Self:
        """`sample_weight` is each row's relative chance of being drawn."""
        return self._fit_numbers(X, y, weights=_by_position(sample_weight))


class BaggedClassifier(_Classifier, _BaggingOptions):
    """Bagged classification trees for pipelines.

    The fitted `Bagging` is `model_`, and its out-of-bag accuracy is `oob_score_`.

    Parameters
    ----------
    nbagg, ns, na_action, cp, minsplit, minbucket, maxsurrogate, maxdepth
        As in `bagging`, except that rows with missing values are kept by default.
    random_state
        Its `seed`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> iris = load("iris")
    >>> X, y = iris.drop(columns="Species"), iris["Species"]
    >>> BaggedClassifier(random_state=1).fit(X, y).score(X, y)
    1.0
    """

    def fit(self, X: Table, y: Column) -> Self:
        return self._fit_classes(X, y)


class BaggedRegressor(_Regressor, _BaggingOptions):
    """Bagged regression trees for pipelines.

    The fitted `Bagging` is `model_`, and its out-of-bag R squared is `oob_score_`.

    Parameters
    ----------
    nbagg, ns, na_action, cp, minsplit, minbucket, maxsurrogate, maxdepth
        As in `bagging`, except that rows with missing values are kept by default.
    random_state
        Its `seed`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> cars = load("mtcars")
    >>> BaggedRegressor(random_state=1).fit(cars[["wt", "hp"]], cars["mpg"]).model_.ntree
    25
    """

    def fit(self, X: Table, y: Column) -> Self:
        return self._fit_numbers(X, y)


def _by_position(sample_weight: Column | None) -> Floats | None:
    return None if sample_weight is None else np.asarray(sample_weight)
