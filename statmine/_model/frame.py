"""The columns that a formula names, not yet encoded. Trees use them as they are."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Flags,
    Floats,
    Table,
    as_floats,
    as_frame,
    as_series,
    as_weights,
    check_same_rows,
    kind_of,
    rows_of,
)
from statmine._core.errors import InputError, listing
from statmine._core.options import check_choice
from statmine._model.formula import Formula, expand_formula
from statmine._model.functions import Scope
from statmine._model.log_ratios import LogRatios, is_log_ratio
from statmine._model.recall import Memory
from statmine._model.syntax import Call, Expression, Name, deparse, label_of, names_in, parse

_SURVIVAL_ARGUMENTS = {2: ("time", "event"), 3: ("time", "time2", "event")}


@dataclass(frozen=True)
class ModelFrame:
    """Columns by their labels, all with the rows of `index`."""

    formula: Formula
    response: dict[str, pd.Series]  # several columns for cbind() and Surv()
    predictors: dict[str, pd.Series]  # for a design, poly() and its kin give a DataFrame
    removed: dict[str, pd.Series]  # R counts these too when it looks for missing values
    offset: Floats | None
    index: pd.Index
    kept: Flags  # for each row of the data, whether it is here
    weights: Floats | None = None
    memory: Memory = field(default_factory=dict)  # what poly() and its kin learned
    n_missing: int = 0  # the rows that were dropped for missing values

    @property
    def is_survival(self) -> bool:
        response = self.formula.response
        return isinstance(response, Call) and response.function == "Surv"

    def subset(self, keep: Flags) -> Self:
        if keep.all():
            return self
        kept = self.kept.copy()
        kept[kept] = keep
        places, index = np.flatnonzero(keep), self.index[keep]

        def taken(columns: dict[str, Any]) -> dict[str, Any]:
            return {label: _rows(column, places, index) for label, column in columns.items()}

        return replace(
            self,
            response=taken(self.response),
            predictors=taken(self.predictors),
            removed=taken(self.removed),
            offset=None if self.offset is None else self.offset[keep],
            weights=None if self.weights is None else self.weights[keep],
            index=index,
            kept=kept,
        )

    def incomplete(self) -> Flags:
        """For each row, whether anything in it is missing."""
        gaps = np.zeros(len(self.index), bool)
        columns = [*self.response.values(), *self.predictors.values(), *self.removed.values()]
        for column in (*columns, self.offset, self.weights):
            if column is not None:
                absent = np.asarray(pd.isna(getattr(column, "array", column)))
                gaps |= absent if absent.ndim == 1 else absent.any(axis=1)
        return gaps


def _rows(column: Any, places: Any, index: pd.Index) -> Any:
    """All columns share one index, which costs as much to subset as a column does."""
    return column.reset_index(drop=True).take(places).set_axis(index)


def model_frame(
    formula: str,
    data: Table,
    *,
    missing: Literal["keep", "drop"] = "keep",
    weights: Column | str = None,
    subset: Column | str = None,
    one_sided: bool | None = False,
    for_design: bool = False,
) -> ModelFrame:
    """R's ``model.frame``. With `missing="drop"`, rows with any missing value are left out.

    `weights` and `subset` are columns, or text that is read as in a formula. `one_sided` is as in
    `expand_formula`. Terms of several columns, and those that learn from the data, are refused
    unless `for_design`: only a `Design` can carry them to new data. As in R, they learn from every
    row, before any is left out. Log-ratios learn nothing, so they become a term for each column.

    >>> data = {"y": [1, 2, 4], "id": [7, 8, 9], "a b": [1.0, None, 3.0]}
    >>> frame = model_frame("log(y) ~ . - id + I(`a b`^2)", data, missing="drop")
    >>> list(frame.response), list(frame.predictors), frame.index.tolist()
    (['log(y)'], ['a b', 'I(`a b`^2)'], [0, 2])
    """
    check_choice(missing, "missing", ("keep", "drop"))
    scope = Scope(as_frame(data), fitting=True)
    terms = expand_formula(formula, scope.names, one_sided=one_sided)
    terms = terms if for_design else _with_single_ratios(terms)
    frame = ModelFrame(
        terms,
        {} if terms.response is None else _response(terms.response, scope),
        evaluate(terms.predictors, scope),
        evaluate(terms.removed, scope),
        offset_of(terms, scope),
        scope.data.index,
        np.ones(len(scope.data), bool),
        memory=dict(scope.memory),
    )
    if not for_design:
        _refuse_design_terms(frame)
    if weights is not None:
        column = _given_column(weights, "`weights`", data, scope)
        frame = replace(frame, weights=as_floats(column, "`weights`", allow_missing=True))
    if subset is not None:
        column = _given_column(subset, "`subset`", data, scope)
        if kind_of(column) != "logical":
            raise InputError(
                "`subset` must be True or False for each row, or text such as 'x > 0'."
            )
        chosen = as_floats(column, "`subset`", allow_missing=True)
        frame = replace(frame.subset(chosen == 1), n_missing=int(np.isnan(chosen).sum()))
    if missing == "drop":
        gaps = frame.incomplete()
        frame = replace(frame.subset(~gaps), n_missing=frame.n_missing + int(gaps.sum()))
    if frame.weights is not None:
        as_weights(pd.Series(frame.weights, frame.index), frame.index)
    return frame


def _with_single_ratios(formula: Formula) -> Formula:
    def columns(item: Expression) -> list[Expression]:
        return LogRatios.of(item).columns() if is_log_ratio(item) else [item]

    removed = dict.fromkeys(column for item in formula.removed for column in columns(item))
    terms = (one for term in formula.terms for one in itertools.product(*map(columns, term)))
    kept = dict.fromkeys(term for term in terms if term[0] not in removed)
    return replace(formula, terms=tuple(kept), removed=tuple(removed))


def _refuse_design_terms(frame: ModelFrame) -> None:
    columns = frame.predictors | frame.removed
    wide = [label for label, column in columns.items() if isinstance(column, pd.DataFrame)]
    if unusable := [*map(deparse, frame.memory)] or wide:
        reason = "depends on all the rows" if frame.memory else "is several columns"
        raise InputError(
            f"This method cannot use {listing(unusable[:1], quote=False)}, which {reason}. "
            "Compute it as a column first."
        )


def _given_column(given: Column | str, label: str, data: Table, scope: Scope) -> pd.Series:
    if isinstance(given, str):
        return as_series(scope.column(Name(given) if given in scope else parse(given)), label)
    column = as_series(given, label)
    check_same_rows(given, label, rows_of(data, len(scope.data)), "`data`")
    return column.set_axis(scope.data.index)


def new_rows(newdata: Table) -> pd.DataFrame:
    """The rows to predict, which may be a single one: a Series, or a dict of values."""
    if isinstance(newdata, pd.Series):
        newdata = newdata.to_frame().T.infer_objects()
    elif isinstance(newdata, Mapping) and all(map(pd.api.types.is_scalar, newdata.values())):
        newdata = [dict(newdata)]
    return as_frame(newdata, "`newdata`")


def evaluate(variables: Iterable[Expression], scope: Scope) -> dict[str, pd.Series]:
    """Each variable's column, by its label. This is how a fitted model reads new data."""
    variables = list(variables)
    scope.require(list(dict.fromkeys(name for item in variables for name in names_in(item))))
    return _labelled([(label_of(item), item) for item in variables], scope)


def offset_of(formula: Formula, scope: Scope) -> Floats | None:
    """The sum of the formula's offsets."""
    offsets = [
        as_floats(as_series(scope.column(item), label), label, allow_missing=True)
        for item in formula.offsets
        for label in [f"offset({deparse(item)})"]
    ]
    return np.sum(offsets, axis=0) if offsets else None


def _labelled(variables: list[tuple[str, Expression]], scope: Scope) -> dict[str, pd.Series]:
    columns = {}
    for label, variable in variables:
        if label in columns:
            raise InputError(f"The formula has two variables called {label!r}. Rename one.")
        columns[label] = scope.column(variable)
    return columns


def _spread(columns: dict[str, Any]) -> dict[str, pd.Series]:
    spread = {}
    for label, value in columns.items():
        parts = value.items() if isinstance(value, pd.DataFrame) else [("", value)]
        spread.update({label + suffix: column for suffix, column in parts})
    return spread


def _response(response: Expression, scope: Scope) -> dict[str, pd.Series]:
    match response:
        case Call("cbind", parts, named) if parts or named:
            return _spread(_labelled([*((label_of(x), x) for x in parts), *named], scope))
        case Call("Surv", parts, named):
            roles = _SURVIVAL_ARGUMENTS.get(len(parts) + len(named), ())
            unnamed = [role for role in roles if role not in dict(named)]
            if not roles or len(unnamed) != len(parts):
                raise InputError(
                    f"{deparse(response)} must be Surv(time, event) or Surv(start, stop, event)."
                )
            given = dict(zip(unnamed, parts, strict=True)) | dict(named)
            return _labelled([(label_of(given[role]), given[role]) for role in roles], scope)
    return _spread(evaluate([response], scope))
