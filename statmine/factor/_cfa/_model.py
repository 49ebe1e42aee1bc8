"""A model's parameters, with lavaan's defaults, and the covariances that they imply.

The variables are the items and then the factors. With the loadings in A and the (residual)
covariances in S, all of them have covariance T S T', where T is the inverse of I - A. The
derivative of that in any one parameter has the form u v' + v u', so that two vectors stand for it.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import NamedTuple

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.errors import InputError, listing
from statmine.factor._cfa._syntax import COVARIANCE, LOADING, Term


class Cells(NamedTuple):
    """Where parameters lie in A, if they are loadings, or else in S."""

    rows: Integers
    columns: Integers
    is_loading: Flags

    def take(self, which: Flags | slice) -> "Cells":
        return Cells(self.rows[which], self.columns[which], self.is_loading[which])


def variables_of(terms: Sequence[Term]) -> tuple[list[str], list[str]]:
    """The items and the factors, in lavaan's order."""
    factors = list(dict.fromkeys(term.lhs for term in terms if term.op == LOADING))
    names = [term.rhs for term in terms if term.op == LOADING]
    names += [term.lhs for term in terms] + [term.rhs for term in terms]
    return [name for name in dict.fromkeys(names) if name not in factors], factors


def with_defaults(
    terms: Sequence[Term], ordinal: Collection[str], *, std_lv: bool, orthogonal: bool
) -> list[Term]:
    """The terms written, and then those that lavaan's ``cfa`` adds."""
    items, factors = variables_of(terms)
    rank = {name: position for position, name in enumerate([*factors, *items])}
    loadings = [term for term in terms if term.op == LOADING]
    indicators = {name: [x.rhs for x in loadings if x.lhs == name] for name in factors}
    full = []
    for term in terms:
        if term.op == COVARIANCE and term.lhs == term.rhs in ordinal:
            raise InputError(
                f"`{term}` cannot be set: an ordered item has variance 1, of which the residual "
                "is what its factors leave. Remove that line."
            )
        if term.op == COVARIANCE and rank[term.lhs] > rank[term.rhs]:
            term = replace(term, lhs=term.rhs, rhs=term.lhs)
        is_marker = term.op == LOADING and term.rhs == indicators[term.lhs][0] and not std_lv
        full.append(replace(term, fixed=1.0) if is_marker and term.fixed is None else term)

    loaded = [term.rhs for term in loadings]
    lone = {x[0] for x in indicators.values() if len(x) == 1 and loaded.count(x[0]) == 1}
    top = [name for name in factors if name not in loaded]
    added = [Term(x, COVARIANCE, x, 0.0 if x in lone or x in ordinal else None) for x in items]
    added += [Term(x, COVARIANCE, x, 1.0 if std_lv else None) for x in factors]
    added += [Term(x, COVARIANCE, y, 0.0 if orthogonal else None) for x, y in combinations(top, 2)]
    written = set(map(str, full))
    return full + [term for term in added if str(term) not in written]


def independence(items: Sequence[str], ordinal: Collection[str]) -> "Model":
    terms = [Term(x, COVARIANCE, x, 0.0 if x in ordinal else None) for x in items]
    return Model(terms, items, [], ordinal)


class Model:
    """`free` numbers the parameters that are estimated; equal ones share a number."""

    def __init__(
        self,
        terms: Sequence[Term],
        items: Sequence[str],
        factors: Sequence[str],
        ordinal: Collection[str],
    ) -> None:
        self.terms, self.items, self.factors = list(terms), list(items), list(factors)
        self.names, self.n_items = [*items, *factors], len(items)
        self.position = {name: position for position, name in enumerate(self.names)}
        self.is_ordinal = np.array([name in ordinal for name in self.names])
        self.cells = self.cells_of(terms)
        self.fixed = _fixed_values(terms)
        self.is_free = np.isnan(self.fixed)
        numbers: dict[str | int, int] = {}
        keys = [terms[k].label or k for k in np.flatnonzero(self.is_free).tolist()]
        self.free = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
        self.n_free = len(numbers)
        self.indicators = {
            factor: [self.position[x.rhs] for x in terms if x.op == LOADING and x.lhs == factor]
            for factor in factors
        }
        self.from_lowest = self._ordered_factors()

    def cells_of(self, terms: Sequence[Term]) -> Cells:
        rows = np.array([self.position[term.rhs] for term in terms], np.intp)
        columns = np.array([self.position[term.lhs] for term in terms], np.intp)
        return Cells(rows, columns, np.array([term.op == LOADING for term in terms], bool))

    def pooled(self, derivatives: Floats) -> Floats:
        """From a column for each free term, one for each parameter."""
        if self.n_free == len(self.free):
            return derivatives
        return derivatives @ np.eye(self.n_free)[self.free]

    def nearest(self, values: Floats) -> Floats:
        """The free parameters that come closest to giving the terms these values."""
        return np.bincount(self.free, values[self.is_free]) / np.bincount(self.free)

    def is_simple(self) -> bool:
        """Whether nothing has two factors, and no constraint ties the factors' signs."""
        (rows, columns, is_loading), is_used = self.cells, self.fixed != 0
        is_set = is_used & ~self.is_free & (rows != columns)
        n_causes = np.bincount(rows[is_loading & is_used]).max(initial=0)
        n_markers = np.bincount(columns[is_set]).max(initial=0)
        is_tied = self.n_free < len(self.free) or (is_set & ~is_loading).any()
        return bool(max(n_causes, n_markers) <= 1 and not is_tied)

    def free_names(self) -> list[str]:
        names: dict[int, str] = {}
        for number, k in zip(self.free, np.flatnonzero(self.is_free), strict=True):
            names.setdefault(number, self.terms[k].label or str(self.terms[k]))
        return list(names.values())

    def _ordered_factors(self) -> list[str]:
        below = {name: [self.names[k] for k in found] for name, found in self.indicators.items()}
        try:
            return [name for name in TopologicalSorter(below).static_order() if name in below]
        except CycleError as error:
            circle = listing(list(dict.fromkeys(error.args[1])))
            raise InputError(f"{circle} would be measured by itself. Rename the factor.") from None


def _fixed_values(terms: Sequence[Term]) -> Floats:
    """NaN where free. A fixed parameter fixes all that share its label."""
    values = np.array([math.nan if term.fixed is None else term.fixed for term in terms])
    labels = np.array([term.label for term in terms])
    for label in dict.fromkeys(labels[(labels != "") & ~np.isnan(values)].tolist()):
        shared = labels == label
        if np.nanmin(values[shared]) != np.nanmax(values[shared]):
            raise InputError(f"The parameters labelled {label!r} are fixed to different values.")
        values[shared] = np.nanmax(values[shared])
    return values


class Implied:
    """A model at some values of its free parameters."""

    def __init__(self, model: Model, theta: Floats) -> None:
        self.model, self.values = model, model.fixed.copy()
        self.values[model.is_free] = theta[model.free]
        (rows, columns, is_loading), size = model.cells, len(model.names)
        self.loadings, self.residual = np.zeros((2, size, size))
        self.loadings[rows[is_loading], columns[is_loading]] = self.values[is_loading]
        at = rows[~is_loading], columns[~is_loading]
        self.residual[at] = self.residual[at[::-1]] = self.values[~is_loading]
        self.effects = np.eye(size)
        for factor in reversed(model.from_lowest):
            k, below = model.position[factor], model.indicators[factor]
            self.effects[below] += np.outer(self.loadings[below, k], self.effects[k])
        self.covariance = self.effects @ self.residual @ self.effects.T
        # An ordered item's residual variance is what its factors leave of 1.
        ordinal = np.flatnonzero(model.is_ordinal)
        self.residual[ordinal, ordinal] = 1 - self.covariance[ordinal, ordinal]
        self.covariance[ordinal, ordinal] = 1
        self.values[~is_loading] = self.residual[at]
        self.sigma = self.covariance[: model.n_items, : model.n_items]

    def directions(self, cells: Cells) -> tuple[Floats, Floats]:
        """The vectors u and v of each cell, as columns."""
        rows, columns, is_loading = cells
        other = self.effects[:, columns] * np.where(rows == columns, 0.5, 1)
        return self.effects[:, rows], np.where(is_loading, self.covariance[:, columns], other)

    def bending(self, slope: Floats) -> Floats:
        """The second derivatives of trace(`slope` @ sigma) in the free terms."""
        cells, p = self.model.cells.take(self.model.is_free), self.model.n_items
        (rows, columns, is_loading), (u, v) = cells, self.directions(cells)
        uu, vu = u[:p].T @ slope @ u[:p], v[:p].T @ slope @ u[:p]
        # Entry (k, l) is the change in 2 u_k' slope v_k along term l.
        of_u = is_loading * self.effects[np.ix_(columns, rows)].T * vu
        of_effect = is_loading * self.effects[np.ix_(columns, columns)].T * uu
        of_effect *= np.where(rows == columns, 0.5, 1)[:, None]
        of_covariance = v[columns] * uu + u[columns] * vu.T
        return 2 * (of_u + np.where(is_loading[:, None], of_covariance, of_effect))
