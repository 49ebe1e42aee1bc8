"""The outcome and the columns that `train` hands to a model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from statmine._core.columns import (
    Column,
    Flags,
    Floats,
    Integers,
    Table,
    as_factor,
    as_floats,
    column_label,
    kind_of,
    rows_where,
)
from statmine._core.errors import InputError, listing
from statmine._model.design import INTERCEPT, Design, DesignMatrix
from statmine._model.formula import Formula
from statmine._model.frame import ModelFrame, evaluate, model_frame, new_rows
from statmine._model.functions import Scope
from statmine._model.syntax import label_of

OUTCOME = ".outcome"
FORMULA = f"{OUTCOME} ~ ."


@dataclass(frozen=True)
class Coding:
    """How a table becomes a model's columns. Without a `design`, factors stay as they are."""

    formula: Formula
    design: Design | None

    def read(self, newdata: Table) -> pd.DataFrame:
        if self.design is None:
            scope = Scope(new_rows(newdata), "`newdata`")
            return pd.DataFrame(evaluate(self.formula.predictors, scope), scope.data.index)
        matrix, _, index = self.design.read_new(newdata)
        return _dummies(matrix, index)


@dataclass(frozen=True)
class Problem:
    """`y` is a categorical with no unused level, or numbers. `kept` flags the data's rows."""

    coding: Coding
    x: pd.DataFrame
    y: pd.Series
    weights: Floats | None
    kept: Flags

    @classmethod
    def read(
        cls, formula: str, data: Table, weights: Column | str, na_action: str, expand: bool
    ) -> Self:
        frame = model_frame(formula, data, weights=weights, for_design=expand)
        if len(frame.response) != 1 or frame.offset is not None or not frame.predictors:
            raise InputError(
                "`train` needs a formula with one outcome, at least one predictor and no offset."
            )
        frame = _usable(frame, na_action)
        if expand:
            design = _without_noise(Design.of(frame, keep_unused=True))
            matrix = design.encode(frame.predictors, len(frame.index), allow_missing=True)
            coding, x = Coding(frame.formula, design), _dummies(matrix, frame.index)
        elif any(len(term) > 1 for term in frame.formula.terms):
            raise InputError("An interaction needs `expand_factors=True`, which computes it.")
        else:
            columns = {name: _with_levels(c, name) for name, c in frame.predictors.items()}
            coding, x = Coding(frame.formula, None), pd.DataFrame(columns, frame.index)
        if OUTCOME in x:
            raise InputError(f"`train` calls the outcome {OUTCOME!r}. Rename that predictor.")
        return cls(coding, x, _outcome(frame), frame.weights, frame.kept)

    @cached_property
    def classes(self) -> pd.Index | None:
        return self.y.cat.categories if isinstance(self.y.dtype, pd.CategoricalDtype) else None

    @cached_property
    def actual(self) -> NDArray[Any]:
        """The outcome as numbers, or as the classes' codes."""
        return self.y.to_numpy() if self.classes is None else self.y.array.codes

    def table(self, rows: Integers | slice) -> pd.DataFrame:
        """What `FORMULA` is fitted to."""
        outcome = pd.Series(self.y.array[rows], name=OUTCOME)
        x = self.x.iloc[rows]
        return pd.concat([x.reset_index(drop=True), outcome], axis=1).set_axis(x.index)

    def weights_of(self, rows: Integers | slice) -> Floats | None:
        return None if self.weights is None else self.weights[rows]


def _usable(frame: ModelFrame, na_action: str) -> ModelFrame:
    gaps = frame.incomplete()
    if na_action == "pass":
        (outcome,) = frame.response.values()
        absent = [pd.isna(column).to_numpy() for column in frame.predictors.values()]
        gaps = outcome.isna().to_numpy() | np.column_stack(absent).all(axis=1)
    elif na_action == "fail" and gaps.any():
        raise InputError(
            f"`data` has missing values in {rows_where(gaps, frame.index)}. Pass "
            "`na_action='omit'` to leave those rows out, or 'pass' to let trees handle them."
        )
    if np.count_nonzero(~gaps) < 2:
        raise InputError(
            f"`data` has {np.count_nonzero(~gaps)} usable rows; at least 2 are needed."
        )
    return frame.subset(~gaps)


def _outcome(frame: ModelFrame) -> pd.Series:
    ((name, column),) = frame.response.items()
    label = f"The outcome, {column_label(name)},"
    if kind_of(column) == "numeric":
        return pd.Series(as_floats(column, label).copy(), frame.index)
    factor = as_factor(column, label).without_unused()
    if len(factor.levels) < 2:
        raise InputError(f"{label} has only the class {listing(factor.levels.tolist())}.")
    values = pd.Categorical.from_codes(factor.codes.copy(), factor.levels, factor.ordered)
    return pd.Series(values, frame.index)


def _with_levels(column: pd.Series, name: str) -> object:
    """Text becomes a categorical, so that a resample knows of the levels that it lacks."""
    if kind_of(column) != "text":
        return column.array
    factor = as_factor(column, column_label(name))
    return pd.Categorical.from_codes(factor.codes, factor.levels)


def _without_noise(design: Design) -> Design:
    """Levels that share a polynomial contrast differ in its last bit, where a tree could cut."""
    variables = {
        key: item if item.contrasts is None else replace(item, contrasts=item.contrasts.round(12))
        for key, item in design.variables.items()
    }
    return replace(design, variables=variables)


def _dummies(matrix: DesignMatrix, index: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame(matrix.to_array(), index, matrix.design.names(label_of))
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()].tolist()
        raise InputError(f"Expanding the factors makes {listing(repeated)} twice. Rename a column.")
    return table.drop(columns=INTERCEPT, errors="ignore")
