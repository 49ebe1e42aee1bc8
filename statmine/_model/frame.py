"""The columns that a formula names, not yet encoded. Trees use them as they are."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, Table, as_floats, as_frame
from statmine._core.errors import InputError
from statmine._core.options import check_choice
from statmine._model.formula import Formula, expand_formula
from statmine._model.functions import Scope
from statmine._model.syntax import Call, Expression, deparse, label_of, names_in

_SURVIVAL_ARGUMENTS = {2: ("time", "event"), 3: ("time", "time2", "event")}


@dataclass(frozen=True)
class ModelFrame:
    """Columns by their labels, all with the rows of `index`."""

    formula: Formula
    response: dict[str, pd.Series]  # several columns for cbind() and Surv()
    predictors: dict[str, pd.Series]
    removed: dict[str, pd.Series]  # R counts these too when it looks for missing values
    offset: Floats | None
    index: pd.Index
    kept: Flags  # for each row of the data, whether it is here

    @property
    def is_survival(self) -> bool:
        response = self.formula.response
        return isinstance(response, Call) and response.function == "Surv"

    def subset(self, keep: Flags) -> Self:
        if keep.all():
            return self
        kept = self.kept.copy()
        kept[kept] = keep
        return replace(
            self,
            response={label: column[keep] for label, column in self.response.items()},
            predictors={label: column[keep] for label, column in self.predictors.items()},
            removed={label: column[keep] for label, column in self.removed.items()},
            offset=None if self.offset is None else self.offset[keep],
            index=self.index[keep],
            kept=kept,
        )


def model_frame(
    formula: str, data: Table, *, missing: Literal["keep", "drop"] = "keep"
) -> ModelFrame:
    """R's ``model.frame``. With `missing="drop"`, rows with any missing value are left out.

    >>> data = {"y": [1, 2, 4], "id": [7, 8, 9], "a b": [1.0, None, 3.0]}
    >>> frame = model_frame("log(y) ~ . - id + I(`a b`^2)", data, missing="drop")
    >>> list(frame.response), list(frame.predictors), frame.index.tolist()
    (['log(y)'], ['a b', 'I(`a b`^2)'], [0, 2])
    """
    check_choice(missing, "missing", ("keep", "drop"))
    scope = Scope(as_frame(data))
    terms = expand_formula(formula, scope.names)
    frame = ModelFrame(
        terms,
        _response(terms.response, scope),
        evaluate(terms.predictors, scope),
        evaluate(terms.removed, scope),
        offset_of(terms, scope),
        scope.data.index,
        np.ones(len(scope.data), bool),
    )
    if missing == "keep":
        return frame
    columns = [*frame.response.values(), *frame.predictors.values(), *frame.removed.values()]
    gaps = [pd.isna(column) for column in (*columns, frame.offset) if column is not None]
    return frame.subset(~np.any(gaps, axis=0))


def evaluate(variables: Iterable[Expression], scope: Scope) -> dict[str, pd.Series]:
    """Each variable's column, by its label. This is how a fitted model reads new data."""
    variables = list(variables)
    scope.require(list(dict.fromkeys(name for item in variables for name in names_in(item))))
    return _labelled([(label_of(item), item) for item in variables], scope)


def offset_of(formula: Formula, scope: Scope) -> Floats | None:
    """The sum of the formula's offsets."""
    offsets = [
        as_floats(scope.column(item), f"offset({deparse(item)})", allow_missing=True)
        for item in formula.offsets
    ]
    return np.sum(offsets, axis=0) if offsets else None


def _labelled(variables: list[tuple[str, Expression]], scope: Scope) -> dict[str, pd.Series]:
    columns = {}
    for label, variable in variables:
        if label in columns:
            raise InputError(f"The formula has two variables called {label!r}. Rename one.")
        columns[label] = scope.column(variable)
    return columns


def _response(response: Expression, scope: Scope) -> dict[str, pd.Series]:
    match response:
        case Call("cbind", parts, named) if parts or named:
            return _labelled([*((label_of(part), part) for part in parts), *named], scope)
        case Call("Surv", parts, named):
            roles = _SURVIVAL_ARGUMENTS.get(len(parts) + len(named), ())
            unnamed = [role for role in roles if role not in dict(named)]
            if not roles or len(unnamed) != len(parts):
                raise InputError(
                    f"{deparse(response)} must be Surv(time, event) or Surv(start, stop, event)."
                )
            given = dict(zip(unnamed, parts, strict=True)) | dict(named)
            return _labelled([(label_of(given[role]), given[role]) for role in roles], scope)
    return evaluate([response], scope)
