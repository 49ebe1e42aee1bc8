"""What `train` asks of each kind of model."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from statmine._core.columns import Floats, Integers, Table
from statmine._core.errors import InputError, listing, warn
from statmine.rng import RRandom
from statmine.stats import glm, lm
from statmine.tuning._problem import FORMULA, OUTCOME, Problem

ALL = slice(None)


class Guess(NamedTuple):
    """Numbers, or the codes of classes (-1 for none) and perhaps a probability for each class."""

    values: NDArray[Any]
    probabilities: Floats | None = None


@dataclass(frozen=True)
class Learner(ABC):
    """A kind of model on one problem. `options` go to the function that fits it."""

    title: ClassVar[str]
    parameter: ClassVar[str | None] = None
    larger_is_simpler: ClassVar[bool] = False
    fits_once: ClassVar[bool] = True  # whether one fit serves every candidate
    takes_factors: ClassVar[bool] = True
    is_bagged: ClassVar[bool] = False

    problem: Problem
    options: dict[str, Any]

    @abstractmethod
    def check(self) -> None:
        """Refuse a problem or options that no resample could fit."""

    def default_grid(self, length: int, random: RRandom) -> list[Any]:
        return [None]

    def checked_value(self, value: Any) -> Any:
        """One candidate of the user's."""
        return value

    @abstractmethod
    def fit(self, rows: Integers | slice, value: Any, random: RRandom) -> Any: ...

    @staticmethod
    def predict(model: Any, x: Table, classes: pd.Index | None, chances: bool) -> Guess:
        """As trees and their ensembles do. A model may not know a class that its rows lacked."""
        if classes is None:
            return Guess(model.predict(x).to_numpy())
        codes = model.predict(x, type="class").array.set_categories(classes).codes
        if not chances:
            return Guess(codes)
        shares = model.predict(x, type="prob").reindex(columns=classes, fill_value=0.0)
        return Guess(codes, shares.to_numpy())

    @staticmethod
    @abstractmethod
    def importance(model: Any) -> pd.Series: ...

    def held_out(
        self, rows: Integers, held: Integers, grid: list[Any], seeds: list[RRandom], chances: bool
    ) -> Iterator[Guess]:
        """For each candidate, from the lowest, the predictions for `held` of a fit to `rows`."""
        x, classes = self.problem.x.iloc[held], self.problem.classes
        for value, random in zip(grid, seeds, strict=True):
            yield self.predict(self.fit(rows, value, random), x, classes, chances)

    def out_of_bag(self, model: Any) -> Guess:
        raise NotImplementedError

    def _check_options(self, function: Callable[..., Any], *taken: str) -> None:
        names = inspect.signature(function).parameters
        allowed = [n for n in names if n not in {"formula", "data", "weights", "seed", *taken}]
        if self.parameter in self.options:
            raise InputError(f"`{self.parameter}` is what is tuned. Give it in `tune_grid`.")
        if unknown := [name for name in self.options if name not in allowed]:
            raise InputError(
                f"`train` has no option {listing(unknown)}. With this method it passes on "
                f"{listing(allowed, most=20) or 'none'}."
            )


class Linear(Learner):
    title = "Linear Regression"
    takes_factors = False

    def check(self) -> None:
        self._check_options(lm, "subset", "offset", "contrasts")
        if self.problem.classes is not None:
            raise InputError("The method 'lm' needs a numeric outcome. For classes use 'glm'.")

    def fit(self, rows: Integers | slice, value: Any, random: RRandom) -> Any:
        return self._fit(self.problem.table(rows), rows)

    def held_out(
        self, rows: Integers, held: Integers, grid: list[Any], seeds: list[RRandom], chances: bool
    ) -> Iterator[Guess]:
        table = self.problem.table(rows)
        model = self._fit(table, rows)
        # A level that the resample lacks has no coefficient. As in R, it counts as the first level.
        if (aliased := model.coefficients.isna().to_numpy()[1:]).any():
            names = self.problem.x.columns[aliased]
            warn(f"No coefficient could be found for {listing(names)}, so 0 was used.")
            formula = f"{OUTCOME} ~ 1" if aliased.all() else FORMULA
            model = self._fit(table.drop(columns=names), rows, formula)
        yield self.predict(model, self.problem.x.iloc[held], self.problem.classes, chances)

    @staticmethod
    def predict(model: Any, x: Table, classes: pd.Index | None, chances: bool) -> Guess:
        means = model.predict(x, type="response").to_numpy()
        if classes is None:
            return Guess(means)
        codes = np.where(np.isnan(means), -1, means >= 0.5)
        return Guess(codes, np.column_stack([1 - means, means]))

    @staticmethod
    def importance(model: Any) -> pd.Series:
        sizes = (model.coefficients / model.std_errors).iloc[1:].abs().dropna()
        return sizes.rename(lambda name: name.strip("`"))

    def _fit(self, table: pd.DataFrame, rows: Integers | slice, formula: str = FORMULA) -> Any:
        return lm(formula, table, weights=self.problem.weights_of(rows))


class Generalized(Linear):
    title = "Generalized Linear Model"

    def check(self) -> None:
        self._check_options(glm, "subset", "offset", "contrasts", "start")
        if (classes := self.problem.classes) is None:
            return
        if len(classes) > 2:
            raise InputError(f"The method 'glm' takes two classes, not {len(classes)}.")
        if self.options.get("family", "binomial") not in {"binomial", "quasibinomial"}:
            raise InputError("An outcome of classes needs `family='binomial'`.")

    def _fit(self, table: pd.DataFrame, rows: Integers | slice, formula: str = FORMULA) -> Any:
        family = "gaussian" if self.problem.classes is None else "binomial"
        if family == "binomial" and table[OUTCOME].nunique() < 2:
            raise InputError("The training rows are all of one class.")
        # Separated classes never converge, so caret's scores need R's own limit.
        options: dict[str, Any] = {"family": family, "maxit": 25} | self.options
        return glm(formula, table, weights=self.problem.weights_of(rows), **options)
