"""rpart as scikit-learn estimators."""

from collections.abc import Sized
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from statmine._core.columns import Column, Floats, Table, as_factor, as_floats
from statmine._core.options import check_flags
from statmine._model.estimator import TableEstimator, sorted_classes, target
from statmine._model.syntax import Name, deparse
from statmine.rng import Seed
from statmine.tree._rpart import rpart


class _RPart(TableEstimator):
    one_se: bool

    @property
    def feature_importances_(self) -> Floats:
        """rpart's variable importance, scaled to sum to 1."""
        check_is_fitted(self)
        importance = self.tree_.variable_importance.reindex(self._names(), fill_value=0.0)
        return importance.to_numpy() / (importance.sum() or 1.0)

    def apply(self, X: Table) -> np.ndarray:
        """The number of the node at which each row ends."""
        return self._predict(X, "node")

    def _fit(self, table: pd.DataFrame, y: Any, sample_weight: Column, method: str) -> Self:
        check_flags(one_se=self.one_se)
        response = "y"
        while response in table:
            response += "_"
        if sample_weight is not None:
            sample_weight = np.asarray(sample_weight)
        options = self.get_params()
        one_se, options["seed"] = options.pop("one_se"), options.pop("random_state")
        if options["xval"] is None:
            options["xval"] = 10 if one_se else 0
        formula, data = f"{deparse(Name(response))} ~ .", table.assign(**{response: y})
        tree = rpart(formula, data, method=method, weights=sample_weight, **options)
        self.tree_ = tree.prune_1se() if one_se else tree
        return self

    def _predict(self, X: Table, type: str) -> Any:
        table = self._table(X, reset=False)
        return self.tree_.predict(table, type).to_numpy(copy=True)


class RPartClassifier(ClassifierMixin, _RPart):
    """A classification tree for pipelines. The fitted `Tree` is `tree_`.

    Parameters
    ----------
    prior, loss
        As in `rpart`: without labels, they are in the order of the levels of `y`. That may differ
        from `classes_`, which scikit-learn wants sorted.
    split, cost, cp, minsplit, minbucket, maxdepth
        As in `rpart`.
    maxcompete, maxsurrogate, usesurrogate, surrogatestyle
        As in `rpart`.
    xval, one_se, random_state
        `one_se` prunes by the one-standard-error rule, for which `xval` defaults to ten folds,
        drawn with `random_state`. Without it there are no folds by default.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> iris = load("iris")
    >>> X, y = iris.drop(columns="Species"), iris["Species"]
    >>> RPartClassifier().fit(X, y).score(X, y)
    0.96
    """

    def __init__(
        self,
        *,
        prior: Column | None = None,
        loss: Table | None = None,
        split: str = "gini",
        cost: Column | None = None,
        cp: float = 0.01,
        minsplit: int | None = None,
        minbucket: int | None = None,
        maxcompete: int = 4,
        maxsurrogate: int = 5,
        usesurrogate: int = 2,
        surrogatestyle: int = 0,
        maxdepth: int = 30,
        xval: int | None = None,
        one_se: bool = False,
        random_state: Seed = None,
    ) -> None:
        _keep_parameters(**locals())

    def fit(self, X: Table, y: Column, sample_weight: Column | None = None) -> Self:
        table = self._table(X, reset=True)
        factor = as_factor(target(y, X, len(table)), "`y`")
        classes = sorted_classes(factor)[0]
        # As in rpart, `prior` and `loss` may also speak of levels that do not occur.
        given = [item for item in (self.prior, self.loss) if isinstance(item, Sized)]
        if all(len(item) == len(classes) for item in given):
            factor = factor.without_unused()
        response = pd.Categorical.from_codes(factor.codes, factor.levels, factor.ordered)
        self._fit(table, response, sample_weight, "class")
        self.classes_, self._levels = classes, factor.levels
        return self

    def predict(self, X: Table) -> np.ndarray:
        numbers = self._predict(X, "vector")
        return np.asarray(self._levels)[numbers.astype(np.intp) - 1]

    def predict_proba(self, X: Table) -> Floats:
        """A column for each of `classes_`."""
        probabilities = self._predict(X, "prob")
        return probabilities.take(self._levels.get_indexer(self.classes_), axis=1)


class RPartRegressor(RegressorMixin, _RPart):
    """A regression tree for pipelines. The fitted `Tree` is `tree_`.

    Parameters
    ----------
    cost, cp, minsplit, minbucket, maxdepth, maxcompete, maxsurrogate, usesurrogate, surrogatestyle
        As in `rpart`.
    xval, one_se, random_state
        As in `RPartClassifier`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> cars = load("mtcars")
    >>> RPartRegressor().fit(cars[["wt", "hp"]], cars["mpg"]).feature_importances_.round(2)
    array([0.55, 0.45])
    """

    def __init__(
        self,
        *,
        cost: Column | None = None,
        cp: float = 0.01,
        minsplit: int | None = None,
        minbucket: int | None = None,
        maxcompete: int = 4,
        maxsurrogate: int = 5,
        usesurrogate: int = 2,
        surrogatestyle: int = 0,
        maxdepth: int = 30,
        xval: int | None = None,
        one_se: bool = False,
        random_state: Seed = None,
    ) -> None:
        _keep_parameters(**locals())

    def fit(self, X: Table, y: Column, sample_weight: Column | None = None) -> Self:
        table = self._table(X, reset=True)
        values = as_floats(target(y, X, len(table)), "`y`")
        return self._fit(table, values, sample_weight, "anova")

    def predict(self, X: Table) -> Floats:
        return self._predict(X, "vector")


def _keep_parameters(self: _RPart, **parameters: Any) -> None:
    """scikit-learn wants each parameter stored unchanged under its own name."""
    for name, value in parameters.items():
        setattr(self, name, value)
