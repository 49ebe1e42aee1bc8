"""rpart, for `train`."""

import inspect
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Factor, Floats, Integers
from statmine._core.compiled import read_only
from statmine._core.errors import InputError
from statmine._core.options import check_number
from statmine._model.frame import model_frame
from statmine._model.predictors import Predictor
from statmine._trees.control import Control
from statmine._trees.fit import Fit
from statmine._trees.methods.anova import AnovaMethod
from statmine._trees.methods.base import Method
from statmine._trees.methods.classes import ClassMethod
from statmine._trees.training import fit_encoded, learn_predictors
from statmine.rng import RRandom
from statmine.tree import rpart
from statmine.tuning._learners import ALL, Guess, Learner
from statmine.tuning._problem import FORMULA

_DEFAULTS = {f.name: inspect.signature(rpart).parameters[f.name].default for f in fields(Control)}
_OF_CLASSES = ("prior", "loss", "split")


class Cart(Learner):
    """The columns are encoded once. A resample grows one tree, and prunes it for every cp."""

    title = "CART"
    parameter = "cp"
    larger_is_simpler = True

    def check(self) -> None:
        self._check_options(rpart, "method", "shrink", "xval_error", "xval", "subset", "na_action")
        if self.problem.classes is None and (unused := self.options.keys() & set(_OF_CLASSES)):
            raise InputError(f"`{min(unused)}` has no use with a numeric outcome. Leave it out.")
        self._control(0.0, self.options)
        _ = self._encoded  # before the workers get their copies

    def default_grid(self, length: int, random: RRandom) -> list[Any]:
        """caret reads it off a tree with rpart's default controls, whatever the options."""
        predictors, x = self._encoded
        plain = tuple(replace(predictor, cost=1.0) for predictor in predictors)
        cps = self._grow(ALL, 0.0, {}, plain, None).subtrees[:, 0]
        random.sample(x.shape[1])  # that tree's folds, which caret draws and does not use
        grid = cps[:length] if len(cps) >= length else np.linspace(cps.min(), cps.max(), length)
        return grid.tolist()

    def checked_value(self, value: Any) -> float:
        return check_number(value, "cp")

    def fit(self, rows: Integers | slice, value: Any, random: RRandom) -> Any:
        table, weights = self.problem.table(rows), self.problem.weights_of(rows)
        return rpart(FORMULA, table, weights=weights, cp=value, xval=0, **self.options)

    def held_out(
        self, rows: Integers, held: Integers, grid: list[Any], seeds: list[RRandom], chances: bool
    ) -> Iterator[Guess]:
        predictors, x = self._encoded
        fit = self._grow(rows, grid[0], self.options, predictors, self.problem.weights_of(rows))
        where, values = fit.descend(list(x[:, held])), fit.structure.values
        shares = fit.method.predict(values, "prob").to_numpy() if chances else None
        fitted = values[:, 0] if self.problem.classes is None else values[:, 0].astype(np.intp) - 1
        # No split is more complex than its parent's, so a node is kept if its parent's split is.
        # In preorder, any other node falls back to the last kept one before it.
        cps = np.append(-np.inf, grid[1:])  # the tree was grown for the first
        kept = fit.structure.nodes["complexity"][fit.structure.parents] > cps[:, None]
        for fallbacks in np.maximum.accumulate(kept * np.arange(len(values)), axis=1):
            at = fallbacks[where]
            yield Guess(fitted[at], None if shares is None else shares[at])

    @staticmethod
    def importance(model: Any) -> pd.Series:
        return model.var_imp()

    @cached_property
    def _encoded(self) -> tuple[tuple[Predictor, ...], Floats]:
        frame = model_frame(FORMULA, self.problem.table(ALL))
        method = self._method(ALL, self.options, read_only([]))
        return learn_predictors(frame, self.options.get("cost"), method)

    @cached_property
    def _needs_surrogates(self) -> bool:
        predictors, x = self._encoded
        return any(predictor.levels for predictor in predictors) or bool(np.isnan(x).any())

    def _method(self, rows: Integers | slice, options: dict[str, Any], weights: Floats) -> Method:
        if (classes := self.problem.classes) is None:
            return AnovaMethod()
        own = {name: options[name] for name in _OF_CLASSES if name in options}
        factor = Factor(self.problem.actual[rows], classes, ordered=False)
        return ClassMethod.of(factor, weights, "The outcome", **own)

    @staticmethod
    def _control(cp: float, options: dict[str, Any]) -> Control:
        given = {name: options.get(name, default) for name, default in _DEFAULTS.items()}
        return Control.checked(**given | {"cp": cp})

    def _grow(
        self,
        rows: Integers | slice,
        cp: float,
        options: dict[str, Any],
        predictors: tuple[Predictor, ...],
        given: Floats | None,
    ) -> Fit:
        """A tree that only predicts, so it looks for no split that a row could not follow."""
        control = replace(self._control(cp, options), maxcompete=0)
        if not self._needs_surrogates:
            control = replace(control, maxsurrogate=0)
        weights, y = read_only([] if given is None else given), self.problem.actual[rows]
        if len(weights) and not weights.any():
            raise InputError("The training rows all have weight 0.")
        return fit_encoded(
            FORMULA,
            predictors,
            np.ascontiguousarray(self._encoded[1][:, rows]),
            pd.RangeIndex(len(y)),
            np.ones(len(y), bool),
            weights,
            self._method(rows, options, weights),
            y.astype(float)[:, None],
            control,
            xval=0,
            seed=None,
        )
