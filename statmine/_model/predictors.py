"""How a tree turns its predictors' columns into numbers, when it is fitted and afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Floats,
    Integers,
    Table,
    as_factor,
    column_label,
    is_numeric,
    kind_of,
)
from statmine._core.errors import InputError
from statmine._model.encoding import TimeScale, as_numbers, level_names, match_levels, time_kind
from statmine._model.frame import evaluate, new_rows
from statmine._model.functions import Scope
from statmine._model.syntax import Call, Expression, Name, label_of

_MOST_DAYS = 3e6  # from 1970 to past the year 9999
_TWO_YEARS = 6.3e7  # seconds


@dataclass(frozen=True)
class UnrecordedTime:
    """A predictor that may have held times, from a file that does not say. Numbers are as given.

    The fields are the units in which it counts moments and durations, where those are known.
    """

    moments: str | None
    durations: str | None = None

    @classmethod
    def of_cuts(cls, cuts: Floats, otherwise: str | None) -> Self:
        """No date is as many days from 1970 as a POSIXct is seconds, after 4 February 1970."""
        if not len(cuts):
            return cls("secs", "secs")  # no unit could change a prediction
        return cls("secs" if (abs(cuts[np.isfinite(cuts)]) > _MOST_DAYS).any() else otherwise)

    def scale_for(self, column: pd.Series, label: str) -> TimeScale | None:
        own = TimeScale.of(column)
        if own is None or column.isna().all():
            return None
        unit = self.moments if own.kind == "moment" else self.durations
        if unit is not None:
            return replace(own, unit=unit)
        if own.kind == "duration":
            raise InputError(
                f"{label} holds durations, but the model's file does not say in which unit it "
                "counted them. Give numbers in that unit, as in `column / pd.Timedelta(hours=1)`, "
                "or fit the model in R with `model = TRUE`."
            )
        # Cuts this small are those of a Date, or of times of day on the first days of 1970.
        early = np.nanmax(abs(replace(own, unit="secs").count(column, label))) < _TWO_YEARS
        return own if early else replace(own, unit="days")


@dataclass(frozen=True)
class Predictor:
    """Numbers, times, or a factor with its levels as text."""

    expression: Expression
    levels: tuple[str, ...] | None = None
    ordered: bool = False
    cost: float = 1.0
    time: TimeScale | UnrecordedTime | None = None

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
        time = None
        if is_numeric(column) or (time := TimeScale.of(column)):
            predictor = cls(expression, cost=cost, time=time)
            return predictor, predictor.encode(column)
        label = column_label(label_of(expression))
        factor = as_factor(column, label)
        levels = level_names(factor.levels.tolist(), label)
        return cls(expression, levels, factor.ordered, cost), _from_one(factor.codes, len(levels))

    def encode(self, column: pd.Series) -> Floats:
        """A column as numbers, in which levels count from 1 and NaN is missing."""
        label, time = column_label(self.name), self.time
        if self.levels is not None:
            return _from_one(match_levels(column, self.levels, label), len(self.levels))
        scale = time.scale_for(column, label) if isinstance(time, UnrecordedTime) else time
        return as_numbers(column, scale, label, allow_missing=True, allow_infinite=True)


def _from_one(codes: Integers, levels: int) -> Floats:
    return np.append(np.arange(1.0, levels + 1), np.nan)[codes]


def learn_columns(table: pd.DataFrame) -> tuple[list[Predictor], Floats]:
    """Each column's coding, and a row of numbers for each column. Logicals are factors."""
    predictors, values = [], np.empty(table.shape[::-1])
    for position, (name, column) in enumerate(table.items()):
        if kind_of(column) == "logical":
            codes = column.astype("Int8").fillna(-1).to_numpy(np.int8)
            column = pd.Series(pd.Categorical.from_codes(codes, [False, True]))
        predictor, values[position] = Predictor.learn(Name(str(name)), column, 1.0)
        predictors.append(predictor)
    return predictors, values


def read_new_rows(predictors: Sequence[Predictor], newdata: Table) -> tuple[list[Floats], pd.Index]:
    """Each predictor's numbers in `newdata`, which may be a single row, and the rows' labels."""
    scope = Scope(new_rows(newdata), "`newdata`")
    sources = [_source(item, scope) for item in predictors]
    columns = evaluate(dict.fromkeys(sources), scope)
    pairs = zip(predictors, sources, strict=True)
    return [item.encode(columns[label_of(source)]) for item, source in pairs], scope.data.index


def _source(predictor: Predictor, scope: Scope) -> Expression:
    """What to evaluate. In a model of R's, as.numeric(day) is left to the predictor to count."""
    match predictor.expression:
        case Call("as.numeric", (Name(name) as inner,), ()) if predictor.time and name in scope:
            return inner if time_kind(scope.column(inner)) else predictor.expression
    return predictor.expression
