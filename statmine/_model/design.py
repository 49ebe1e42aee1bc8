"""R's ``model.matrix``: the columns of a model frame, encoded for a linear model.

A `Design` is what a fit learned of its variables, and holds no data. A `DesignMatrix` holds a
number or a code for each variable, and makes the matrix's rows a block at a time.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Flags,
    Floats,
    Integers,
    Table,
    as_factor,
    as_matrix,
    column_label,
    kind_of,
    rows_where,
)
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_names
from statmine._core.threads import map_threads, spans
from statmine._model.contrasts import contrast_matrix, written_contrasts
from statmine._model.encoding import TimeScale, as_numbers, level_names, match_levels
from statmine._model.formula import Formula
from statmine._model.frame import ModelFrame, evaluate, new_rows, offset_of
from statmine._model.functions import Scope
from statmine._model.least_squares import block_spans, check_room
from statmine._model.recall import Memory
from statmine._model.syntax import Expression, deparse, label_of

INTERCEPT = "(Intercept)"
_VALUES_PER_TASK = 1_000_000
_MOST_KEPT = 2**21  # a matrix of up to so many cells is built once for repeated use
# Rows from `start` to `stop` of a matrix, transposed: one row for each of its columns.
Reader: TypeAlias = Callable[[int, int], Floats]


@dataclass(frozen=True, eq=False)
class Variable:
    """Numbers in one or several columns, or a factor."""

    label: str
    suffixes: tuple[str, ...] = ("",)  # the names of its columns, or of its contrasts
    levels: tuple[str, ...] | None = None
    scale: TimeScale | None = None
    contrasts: Floats | None = None  # (n_contrasts, n_levels + 1), with NaN last, for no level

    def names(self, every_level: bool) -> tuple[str, ...]:
        return self.levels if every_level and self.levels else self.suffixes

    def read(self, column: Any, allow_missing: bool) -> Any:
        """A factor's codes, or numbers with a row for each column."""
        label = column_label(self.label)
        if self.levels is not None:
            return match_levels(column, self.levels, label)
        if isinstance(column, pd.DataFrame):
            return np.array(as_matrix(column, allow_missing=allow_missing).T, order="C")
        return as_numbers(column, self.scale, label, allow_missing=allow_missing)[None].copy()

    def encode(self, values: Any, every_level: bool) -> Floats:
        if self.contrasts is None:
            return values
        if not every_level:
            return self.contrasts.take(values, axis=1)
        return np.where(values < 0, np.nan, values == np.arange(len(self.names(True)))[:, None])


class Part(NamedTuple):
    """How one variable enters one term."""

    variable: Expression
    every_level: bool


@dataclass(frozen=True, eq=False)
class Design:
    """The coding of a formula's terms."""

    formula: Formula
    variables: dict[Expression, Variable]
    memory: Memory
    terms: tuple[tuple[Part, ...], ...]  # the intercept, if any, is first and has no parts
    absorbs_intercept: bool = False  # the model has its own, as thresholds are

    @classmethod
    def of(cls, frame: ModelFrame, contrasts: Any = None, *, keep_unused: bool = False) -> Self:
        """`contrasts` maps factors' labels to theirs, or names those of all unordered factors."""
        if not isinstance(contrasts, Mapping | str | None):
            raise InputError("`contrasts` must be like {'group': 'contr.sum'}, or one such name.")
        chosen = contrasts if isinstance(contrasts, Mapping) else {}
        default = contrasts if isinstance(contrasts, str) else "treatment"
        contrast_matrix(default, "ab", "")
        variables = {
            item: _variable(item, column, chosen.get(label), default, keep_unused)
            for item in frame.formula.predictors
            for label in [label_of(item)]
            for column in [frame.predictors[label]]
        }
        factors = [item.label for item in variables.values() if item.levels]
        if chosen and not factors:
            raise InputError("`contrasts` has no use, as the formula has no factor. Leave it out.")
        check_names(chosen, "contrasts", factors, "factors")
        return cls(frame.formula, variables, frame.memory, ()).with_formula(frame.formula)

    def with_formula(self, formula: Formula) -> Self:
        """Other terms of the same variables, coded by R's rule.

        A factor has contrasts where the rest of its term lies within an earlier term, and
        otherwise a column for every level. With no intercept, so has the first factor.
        """
        terms: list[tuple[Part, ...]] = [()] * (formula.intercept and not self.absorbs_intercept)
        holders: dict[Expression, set[int]] = {}  # the earlier terms that hold each variable
        has_constant = formula.intercept
        for position, term in enumerate(formula.terms):
            parts = []
            for variable in term:
                rest = [holders.get(other, set()) for other in term if other != variable]
                is_factor = self.variables[variable].levels is not None
                spanned = has_constant and (not rest or bool(set.intersection(*rest)))
                parts.append(Part(variable, is_factor and not spanned))
                has_constant = has_constant or is_factor
            terms.append(tuple(parts))
            for variable in term:
                holders.setdefault(variable, set()).add(position)
        design = replace(self, formula=formula, terms=tuple(terms))
        check_room(sum(design.sizes()), "The formula makes {:,} columns")
        return design

    def sizes(self) -> list[int]:
        """The number of columns of each term."""
        return [
            math.prod(len(self.variables[item].names(every)) for item, every in term)
            for term in self.terms
        ]

    def assign(self) -> Integers:
        """Each column's position in `terms`."""
        return np.repeat(np.arange(len(self.terms)), self.sizes())

    def term_names(self, write: Callable[[Expression], str] = deparse) -> list[str]:
        return [":".join(write(item) for item, _ in term) or INTERCEPT for term in self.terms]

    def names(self, write: Callable[[Expression], str] = deparse) -> list[str]:
        """R's names for the columns, where `write` spells the variables."""
        found = []
        for term in self.terms:
            names: list[tuple[str, ...]] = [()]
            for item, every_level in term:
                stem, suffixes = write(item), self.variables[item].names(every_level)
                names = [(*earlier, stem + suffix) for suffix in suffixes for earlier in names]
            found += [":".join(name) or INTERCEPT for name in names]
        return found

    def encode(
        self, columns: Mapping[str, Any], n_rows: int, *, allow_missing: bool = False
    ) -> "DesignMatrix":
        """A copy of the columns, so that later changes to the data leave a fit alone."""
        items = self.formula.predictors

        def read(span: tuple[int, int]) -> list[Any]:
            variables = (self.variables[item] for item in items[slice(*span)])
            return [one.read(columns[one.label], allow_missing) for one in variables]

        parts = map_threads(read, spans(len(items), _VALUES_PER_TASK // max(n_rows, 1)))
        return DesignMatrix(self, dict(zip(items, chain(*parts), strict=True)), n_rows)

    def read_new(self, newdata: Table) -> tuple["DesignMatrix", Floats | None, pd.Index]:
        """New rows' matrix, offset and labels. A missing value gives NaN in its columns."""
        scope = Scope(new_rows(newdata), "`newdata`", self.memory)
        columns, index = evaluate(self.formula.predictors, scope), scope.data.index
        matrix = self.encode(columns, len(index), allow_missing=True)
        return matrix, offset_of(self.formula, scope), index


def _variable(
    item: Expression, column: Any, chosen: Any, default: str, keep_unused: bool
) -> Variable:
    label = label_of(item)
    if isinstance(column, pd.DataFrame):
        return Variable(label, tuple(column.columns) if column.shape[1] > 1 else ("",))
    kind, named = kind_of(column), column_label(label)
    if (scale := TimeScale.of(column)) or kind == "numeric":
        return Variable(label, scale=scale)
    factor = as_factor(column, named)
    found = (factor if keep_unused else factor.without_unused()).levels.tolist()
    levels = ("FALSE", "TRUE") if kind == "logical" else level_names(found, named)
    if len(levels) < 2:
        raise InputError(
            f"{named} has only {len(levels)} level in the rows used: {listing(levels)}. "
            "Leave it out."
        )
    check_room(len(levels), named.replace("{", "{{").replace("}", "}}") + " has {:,} levels")
    if chosen is None:
        chosen = written_contrasts(item) or ("poly" if factor.ordered else default)
    matrix, suffixes = contrast_matrix(chosen, levels, named)
    table = np.column_stack([matrix.T, np.full(len(suffixes), np.nan)])
    return Variable(label, tuple(suffixes), levels, contrasts=table)


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """A model matrix that takes no more memory than its variables do."""

    design: Design
    values: dict[Expression, Any]
    n_rows: int
    _sources: list[list[tuple[Any, Any, bool]]] = field(init=False)

    def __post_init__(self) -> None:
        # Looked up once: hashing expressions for every block took a fifth of a large fit.
        variables = self.design.variables
        sources = [
            [(variables[item].encode, self.values[item], every) for item, every in term]
            for term in self.design.terms
        ]
        object.__setattr__(self, "_sources", sources)

    def with_formula(self, formula: Formula) -> Self:
        return replace(self, design=self.design.with_formula(formula))

    def joined(self, other: "DesignMatrix") -> Self:
        """With the variables of `other`, which has the same rows, for later formulas to use."""
        design = replace(
            self.design,
            variables=other.design.variables | self.design.variables,
            memory=other.design.memory | self.design.memory,
        )
        return replace(self, design=design, values=other.values | self.values)

    @property
    def width(self) -> int:
        return sum(self.design.sizes())

    def block(self, start: int, stop: int) -> Floats:
        """The `Reader` of all columns."""
        blocks = [np.empty((0, stop - start))]
        for term in self._sources:
            parts = [encode(values[..., start:stop], every) for encode, values, every in term]
            blocks.append(reduce(_crossed, parts) if parts else np.ones((1, stop - start)))
        return np.concatenate(blocks)

    def reader(self, columns: Integers) -> Reader:
        """The `Reader` of some columns, for a fit that passes over them many times."""
        if self.n_rows * self.width <= _MOST_KEPT:
            whole = self.block(0, self.n_rows)[columns]
            return lambda start, stop: whole[:, start:stop]
        if np.array_equal(columns, np.arange(self.width)):
            return self.block
        return lambda start, stop: self.block(start, stop)[columns]

    def map_rows(self, function: Callable[[Floats], Any]) -> Any:
        """`function` of each block of rows, with a row for each, and the results joined."""
        blocks = block_spans(self.n_rows, self.width)
        return np.concatenate([function(self.block(*span).T) for span in blocks])

    def aliasing_test(self, null_space: Floats) -> Callable[[Floats], Flags]:
        """The test of which rows of a design have a prediction that aliasing leaves open."""
        # An ordinal model's combinations begin with the constant, for which it has no column.
        constant, null = np.split(null_space, [len(null_space) - self.width])
        typical = self.map_rows(lambda rows: np.abs(rows).max(axis=0)[None]).max(axis=0)

        def test(rows: Floats) -> Flags:
            rounding = 1e-6 * (np.abs(rows) + typical) @ np.abs(null)
            return (np.abs(rows @ null + constant.sum(axis=0)) > rounding).any(axis=1)

        return test

    def undetermined(self, null_space: Floats, new: "DesignMatrix", index: pd.Index) -> Flags:
        """The `new` rows that fail `aliasing_test`, with a warning."""
        if (outside := new.map_rows(self.aliasing_test(null_space))).any():
            warn(
                f"The fit has aliased coefficients, which leave {rows_where(outside, index)} of "
                "`newdata` undetermined. The prediction there is NaN."
            )
        return outside

    def marginal_rows(self, cells: Mapping[Expression, Integers]) -> Floats:
        """A row for each cell of some factors, averaged over other levels, at mean numbers."""
        size, terms = len(next(iter(cells.values()))), []
        for term in self.design.terms:
            parts = [np.ones((1, size))]
            for item, every_level in term:
                variable = self.design.variables[item]
                values = np.arange(len(variable.levels)) if variable.levels else self.values[item]
                part = variable.encode(cells.get(item, values), every_level)
                parts.append(part if item in cells else part.mean(axis=1, keepdims=True))
            terms.append(reduce(_crossed, parts))
        return np.concatenate(terms).T

    def to_array(self) -> Floats:
        check_room(
            self.width, f"The matrix has {self.n_rows:,} rows and {{:,}} columns", self.n_rows
        )
        return self.block(0, self.n_rows).T


def _crossed(left: Floats, right: Floats) -> Floats:
    """Every product of two parts' columns, with the left's varying fastest."""
    return (right[:, None] * left).reshape(len(left) * len(right), -1 if left.size else 0)
