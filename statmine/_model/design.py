"""R's ``model.matrix``: the columns of a model frame, encoded for a linear model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, as_factor, as_floats, column_label, kind_of, rows_where
from statmine._core.errors import InputError, listing
from statmine._model.encoding import level_name
from statmine._model.frame import ModelFrame
from statmine._model.syntax import label_of

INTERCEPT = "(Intercept)"
_MOST_COLUMNS = 5_000


@dataclass(frozen=True)
class _Coding:
    """How one variable enters one term. For a factor, `rows` has a row per level."""

    label: str
    rows: pd.DataFrame | None

    def names(self) -> list[str]:
        return [self.label + suffix for suffix in ([""] if self.rows is None else self.rows)]

    def encode(self, column: pd.Series) -> Floats:
        label = column_label(self.label)
        if self.rows is None:
            return as_floats(column, label)[:, None]
        codes = self.rows.index.get_indexer(column.to_numpy(object))
        if (unknown := codes < 0).any():
            raise InputError(
                f"{label} is {listing(column[unknown].unique().tolist())} in "
                f"{rows_where(unknown, column.index)}, but the model's levels are "
                f"{listing(self.rows.index)}."
            )
        return self.rows.to_numpy()[codes]


@dataclass(frozen=True)
class Design:
    """Treatment contrasts for factors, and orthogonal polynomials for ordered ones."""

    terms: dict[str, tuple[_Coding, ...]]

    @classmethod
    def of(cls, frame: ModelFrame) -> Self:
        present = {frozenset(term) for term in frame.formula.terms}
        terms: dict[str, tuple[_Coding, ...]] = {INTERCEPT: ()} if frame.formula.intercept else {}
        has_constant = frame.formula.intercept
        for term in frame.formula.terms:
            codings = []
            for variable in term:
                label, rest = label_of(variable), frozenset(term) - {variable}
                # A factor loses a column only where the term without it already spans the rest.
                spanned = (rest in present or not rest) and has_constant
                codings.append(_coding(label, frame.predictors[label], spanned))
                has_constant = has_constant or codings[-1].rows is not None
            terms[":".join(coding.label for coding in codings)] = tuple(codings)
        design = cls(terms)
        if not 0 < (size := sum(design.sizes().values())) <= _MOST_COLUMNS:
            raise InputError(f"The formula makes {size:,} columns; use 1 to {_MOST_COLUMNS:,}.")
        return design

    def sizes(self) -> dict[str, int]:
        """The number of columns of each term."""
        return {
            term: int(np.prod([len(coding.names()) for coding in codings]))
            for term, codings in self.terms.items()
        }

    def names(self) -> list[str]:
        found = []
        for codings in self.terms.values():
            names: list[tuple[str, ...]] = [()]
            for coding in codings:
                names = [(*earlier, name) for name in coding.names() for earlier in names]
            found += [":".join(name) or INTERCEPT for name in names]
        return found

    def matrix(self, columns: Mapping[str, pd.Series], n_rows: int) -> Floats:
        blocks = []
        for codings in self.terms.values():
            block = np.ones((n_rows, 1))
            for coding in codings:
                encoded = coding.encode(columns[coding.label])
                block = np.hstack([block * column[:, None] for column in encoded.T])
            blocks.append(block)
        return np.hstack(blocks)


def _coding(label: str, column: pd.Series, contrasts: bool) -> _Coding:
    if kind_of(column) in {"numeric", "date"}:
        return _Coding(label, None)
    factor = as_factor(column, column_label(label))
    levels = factor.levels[np.unique(factor.codes)].astype(object)
    if not 1 < len(levels) <= _MOST_COLUMNS:
        raise InputError(f"{column_label(label)} has {len(levels):,} level(s). Leave it out.")
    if contrasts and factor.ordered:
        return _Coding(label, _polynomial_contrasts(levels))
    indicators = pd.DataFrame(np.eye(len(levels)), levels, [level_name(level) for level in levels])
    return _Coding(label, indicators.iloc[:, 1:] if contrasts else indicators)


def _polynomial_contrasts(levels: pd.Index) -> pd.DataFrame:
    size = len(levels)
    basis, triangle = np.linalg.qr(
        np.polynomial.legendre.legvander(np.linspace(-1, 1, size), size - 1)
    )
    names = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, size))]
    return pd.DataFrame((basis * np.sign(np.diag(triangle)))[:, 1:], levels, names[: size - 1])
