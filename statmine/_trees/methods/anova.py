"""Regression trees."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from statmine._core.columns import Floats, as_floats, column_label
from statmine._core.compiled import read_only
from statmine._core.errors import InputError
from statmine._model.frame import ModelFrame
from statmine._trees.engine.anova import Anova
from statmine._trees.engine.layout import Records
from statmine._trees.methods.base import Method


@dataclass(frozen=True)
class AnovaMethod(Method):
    name = "anova"
    title = "Regression tree"
    relative = True

    @classmethod
    def learn(cls, frame: ModelFrame) -> tuple[Self, Floats]:
        label, column = single_response(frame, cls.name)
        y = as_floats(column, label)
        return cls(), (y.copy() if frame.offset is None else y - frame.offset)[:, None]

    def criterion(self, y: Floats, weights: Floats) -> Anova:
        return Anova(read_only(y[:, 0]), weights)

    def predict(self, values: Floats, type: str) -> pd.Series:
        return pd.Series(values[:, 0])

    def residuals(self, y: Floats, values: Floats, type: str) -> pd.Series:
        return pd.Series(y[:, 0] - values[:, 0])

    def describe(self, nodes: Records, values: Floats, digits: int) -> list[str]:
        return [
            f"  mean={mean:.{digits}g}, MSE={error:.{digits}g} "
            for mean, error in zip(values[:, 0], nodes["risk"] / nodes["weight"], strict=True)
        ]


def single_response(frame: ModelFrame, method: str) -> tuple[str, pd.Series]:
    """The response, and how an error refers to it."""
    if len(frame.response) > 1:
        raise InputError(
            f"The method {method!r} takes a response of one column, not {len(frame.response)}. "
            "Use 'poisson' for cbind(exposure, events), and 'exp' for Surv()."
        )
    ((name, column),) = frame.response.items()
    return f"the response, {column_label(name)},", column
