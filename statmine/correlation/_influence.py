"""Each row's influence on every entry of a mixed correlation matrix."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine._core.progress import progress
from statmine._core.threads import spans
from statmine.correlation import _influence_numeric as numeric
from statmine.correlation._influence_margins import NumericMargin, OrdinalMargin
from statmine.correlation._influence_numeric import Influence
from statmine.correlation._influence_tables import influence_tables, look_up
from statmine.correlation._sample import Ordinal, Sample

_VALUES_PER_BLOCK = 8_000_000


def margin_of(sample: Any, normal: bool = False, rows: Flags | None = None) -> Any:
    # A constant's correlations are NaN anyway, and a variance that overflows does not enter them.
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        if isinstance(sample, Ordinal):
            return OrdinalMargin(sample, rows)
        return NumericMargin(sample, normal, rows)


class Influences:
    """`rho` is the matrix as estimated with these options. With `normal`, it is lavaan's."""

    def __init__(
        self,
        samples: Sequence[Sample],
        rho: Floats,
        *,
        polyserial: str = "two-step",
        by_column: bool = False,
        normal: bool = False,
    ) -> None:
        self._samples, self._rho, self.weights = samples, rho, samples[0].weights
        self._polyserial, self._by_column, self._normal = polyserial, by_column, normal
        self.margins = [margin_of(sample, normal) for sample in samples]
        first, second = np.triu_indices(len(samples), 1)
        self.pairs: list[tuple[int, int]] = list(zip(first.tolist(), second.tolist(), strict=True))

    def of_pairs(self, pairs: Sequence[tuple[int, int]]) -> list[Influence]:
        """A function for each pair, which gives NaN if the estimate is NaN or ±1."""
        margins, found = self.margins, {}
        usable = [pair for pair in pairs if abs(self._rho[pair]) < 1]
        is_ordinal = [isinstance(margin, OrdinalMargin) for margin in margins]
        ordinal = [(i, j) for i, j in usable if is_ordinal[i] and is_ordinal[j]]
        both = [(margins[i], margins[j]) for i, j in ordinal]
        rho = np.array([self._rho[pair] for pair in ordinal])
        tables = influence_tables(both, rho, self.weights, self._by_column)
        for pair, (x, y), table in zip(ordinal, both, tables, strict=True):
            found[pair] = partial(_of_cells, table, x, y)
        others = {pair: self._with_numbers(*pair) for pair in usable if pair not in found}
        return [found.get(pair) or others.get(pair, self._undefined) for pair in pairs]

    def _undefined(self, rows: slice) -> Floats:
        return self.weights[rows] * np.nan

    def _with_numbers(self, i: int, j: int) -> Influence:
        if isinstance(self.margins[i], OrdinalMargin):
            i, j = j, i
        x, y, rho = self.margins[i], self.margins[j], float(self._rho[i, j])
        if isinstance(y, NumericMargin):
            method = numeric.normal_pearson if self._normal else numeric.pearson
            return method(x, y, rho, self.weights)
        if not (self._normal or np.array_equal(x.present, y.present)):
            x, y = (margin_of(self._samples[k], rows=x.present & y.present) for k in (i, j))
        if self._polyserial == "closed-form":
            return numeric.closed_form_polyserial(x, y, rho)
        return numeric.two_step_polyserial(x, y, rho, self.weights, self._normal)

    def variances(self, scale: Floats) -> Floats:
        """Of each pair's estimate, when row r counts for `scale[r]` times its influence."""
        variances, squares = [], scale**2
        with progress(len(self.pairs), "standard errors") as advance:
            for span in spans(len(self.pairs), min(_VALUES_PER_BLOCK // len(scale), 2000)):
                for influence in self.of_pairs(self.pairs[slice(*span)]):
                    variances.append(influence(slice(None)) ** 2 @ squares)
                advance(span[1] - span[0])
        return np.array(variances)

    def blocks(self, scale: Floats, margins: Sequence[int]) -> Iterator[Floats]:
        """(estimates, rows) for runs of rows: the estimates of these margins, then the pairs'."""
        functions = [self.margins[k].influence for k in margins] + self.of_pairs(self.pairs)
        sizes = [len(self.margins[k].estimates) for k in margins] + [1] * len(self.pairs)
        starts = np.cumsum([0, *sizes]).tolist()
        for span in spans(len(scale), max(_VALUES_PER_BLOCK // starts[-1], 100)):
            rows, block = slice(*span), np.empty((starts[-1], span[1] - span[0]))
            for function, start, stop in zip(functions, starts, starts[1:], strict=False):
                block[start:stop] = function(rows)
            block *= scale[rows]
            yield block


def _of_cells(table: Floats, x: OrdinalMargin, y: OrdinalMargin, rows: slice) -> Floats:
    return look_up(table, x.codes[rows], y.codes[rows])


def sandwich_errors(samples: Sequence[Sample], rho: Floats, **options: Any) -> Floats:
    """The matrix of standard errors, if the samples' weights are sampling weights."""
    influences, errors = Influences(samples, rho, **options), np.zeros(rho.shape)
    errors[np.triu_indices(len(rho), 1)] = np.sqrt(influences.variances(influences.weights))
    return errors + errors.T
