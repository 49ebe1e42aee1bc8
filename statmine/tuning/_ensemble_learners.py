"""Forests and bagged trees, for `train`."""

import math
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Integers
from statmine._core.errors import InputError
from statmine._core.options import check_integer
from statmine.rng import RRandom
from statmine.tree import bagging, random_forest
from statmine.tuning._learners import Guess, Learner
from statmine.tuning._problem import FORMULA

_MANY_COLUMNS = 500  # from here caret spaces its grid by ratios


class Ensemble(Learner):
    is_bagged = True

    @property
    def _method(self) -> str:
        return "anova" if self.problem.classes is None else "class"

    def out_of_bag(self, model: Any) -> Guess:
        return self.predict(model, None, self.problem.classes, chances=False)


class RandomForest(Ensemble):
    title = "Random Forest"
    parameter = "mtry"
    fits_once = False

    def check(self) -> None:
        self._check_options(random_forest, "method")

    def default_grid(self, length: int, random: RRandom) -> list[Any]:
        count = self.problem.x.shape[1]
        if length == 1 or count == 1:
            return [max(count // 3, 1) if self.problem.classes is None else math.isqrt(count)]
        if count < _MANY_COLUMNS:
            return np.linspace(2, count, min(length, count)).astype(int).tolist()
        # The nudge keeps the last from being rounded down to one less than all.
        return (np.geomspace(2, count, length) + 1e-9).astype(int).tolist()

    def checked_value(self, value: Any) -> int:
        return check_integer(value, "mtry", 1, self.problem.x.shape[1])

    def fit(self, rows: Integers | slice, value: Any, random: RRandom) -> Any:
        options: dict[str, Any] = {"weights": self.problem.weights_of(rows), "method": self._method}
        options |= self.options
        return random_forest(FORMULA, self.problem.table(rows), mtry=value, seed=random, **options)

    @staticmethod
    def importance(model: Any) -> pd.Series:
        return model.importance()


class BaggedTrees(Ensemble):
    title = "Bagged CART"

    def check(self) -> None:
        self._check_options(bagging, "method", "na_action")
        if self.problem.weights is not None:
            raise InputError("The method 'treebag' takes no `weights`. Use 'rf'.")

    def fit(self, rows: Integers | slice, value: Any, random: RRandom) -> Any:
        # Only the final model needs competitors, which caret's importance counts.
        options = {"maxcompete": 4 * isinstance(rows, slice), "na_action": "rpart", **self.options}
        table = self.problem.table(rows)
        return bagging(FORMULA, table, method=self._method, seed=random, **options)

    @staticmethod
    def importance(model: Any) -> pd.Series:
        return pd.concat([tree.var_imp() for tree in model.trees], axis=1).mean(axis=1)
