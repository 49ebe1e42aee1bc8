"""How a tree turns its predictors' columns into numbers, when it is fitted and afterwards."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Floats,
    Table,
    as_factor,
    as_floats,
    as_frame,
    column_label,
    kind_of,
)
from statmine._core.errors import InputError, listing
from statmine._model.encoding import level_name
from statmine._model.frame import evaluate
from statmine._model.functions import Scope
from statmine._model.syntax import Expression, label_of


@dataclass(frozen=True)
class Predictor:
    """A numeric predictor, or a factor with its levels as text."""

    expression: Expression
    levels: tuple[str, ...] | None = None
    ordered: bool = False
    cost: float = 1.0

    @property
    def name(self) -> str:
        return label_of(self.expression)

    @property
    def searched_levels(self) -> int:
        """The number of levels to group, which is 0 for a predictor that is cut."""
        return 0 if self.levels is None or self.ordered else len(self.levels)

    @classmethod
    def learn(cls, expression: Expression, column: pd.Series, cost: float) -> tuple[Self, Floats]:
        """The predictor that a training column stands for, and that column as numbers."""
        label = column_label(label_of(expression))
        if kind_of(column) in {"numeric", "logical", "date"}:
            return cls(expression, cost=cost), _numbers(column, label)
        factor = as_factor(column, label)
        levels = tuple(map(level_name, factor.levels.tolist()))
        if len(set(levels)) < len(levels):
            raise InputError(f"{label} has levels that read the same as text. Rename them.")
        codes = np.append(np.arange(1.0, len(levels) + 1), np.nan)[factor.codes]
        return cls(expression, levels, factor.ordered, cost), codes

    def encode(self, column: pd.Series) -> Floats:
        """A new column as numbers. Levels are matched by name."""
        label = column_label(self.name)
        if self.levels is None:
            return _numbers(column, label)
        factor = as_factor(column, label)
        names = [level_name(level) for level in factor.levels.tolist()]
        known = {name: code for code, name in enumerate(self.levels, 1)}
        codes = np.array([*(known.get(name, 0) for name in names), np.nan])
        values = codes[factor.codes]
        if not codes.all() and not values.all():
            unseen = [names[code] for code in np.unique(factor.codes[values == 0])]
            raise InputError(
                f"{label} has {listing(unseen)}, which the model has not seen; its levels are "
                f"{listing(self.levels)}. Recode those rows, or set them to missing."
            )
        return values


def _numbers(column: pd.Series, label: str) -> Floats:
    kind = kind_of(column)
    if kind == "date":
        moments = pd.to_datetime(column, utc=True)
        column = (moments - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1)
    elif kind != "numeric" and column.isna().all():
        return np.full(len(column), np.nan)
    return as_floats(column, label, allow_missing=True, allow_infinite=True)


def read_new_rows(predictors: Iterable[Predictor], newdata: Table) -> tuple[list[Floats], pd.Index]:
    """Each predictor's numbers in `newdata`, which may be a single row, and the rows' labels."""
    if isinstance(newdata, pd.Series):
        newdata = newdata.to_frame().T.infer_objects()
    elif isinstance(newdata, Mapping) and all(map(pd.api.types.is_scalar, newdata.values())):
        newdata = [dict(newdata)]
    scope = Scope(as_frame(newdata, "`newdata`"), "`newdata`")
    columns = evaluate([predictor.expression for predictor in predictors], scope)
    return [item.encode(columns[item.name]) for item in predictors], scope.data.index
