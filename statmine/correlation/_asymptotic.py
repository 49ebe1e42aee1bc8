"""The joint sampling covariance of thresholds and of mixed correlations."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError
from statmine._core.memory import check_fits
from statmine._core.options import check_choice, check_flags, check_number, check_use
from statmine._core.printing import frame_text
from statmine._core.progress import progress
from statmine._core.result import Result, frozen
from statmine._core.shapes import as_variables
from statmine.correlation._columns import declared_ordinal, read_table, take_rows
from statmine.correlation._estimate import Summary
from statmine.correlation._influence import Influences
from statmine.correlation._influence_margins import OrdinalMargin
from statmine.correlation._lavaan import lavaan_correlations
from statmine.correlation._matrix import fit_pairs
from statmine.correlation._weights import weighting


@frozen
class AsymptoticCovariance(Result):
    """Estimates, and what each row contributes to their errors.

    The correlations come in the order of ``np.triu_indices(p, 1)``. With ``margins=True`` they
    follow each variable's thresholds, or its mean and variance, as in `to_frame()`.
    """

    correlations: pd.DataFrame
    levels: dict[Hashable, pd.Index]  # the categories in use, of each ordinal variable
    n_obs: int
    n_dropped: int
    _influences: Influences
    _scale: Floats

    def influence(self, *, margins: bool = False) -> Iterator[Floats]:
        """Arrays of (estimates, some rows), whose products ``block @ block.T`` sum to `matrix`."""
        check_flags(margins=margins)
        return self._influences.blocks(self._scale, range(len(self.correlations) * margins))

    def matrix(self, *, margins: bool = False) -> Floats:
        """The covariance of the estimates themselves; n times it is Muthén's Γ."""
        from scipy.linalg.blas import dsyrk

        check_flags(margins=margins)
        size = len(self._influences.pairs)
        size += sum(len(margin.estimates) for margin in self._influences.margins) * bool(margins)
        remedy = "Use fewer variables."
        check_fits(8 * size**2, f"The covariances of {size:,} estimates", remedy)
        total = np.zeros((size, size), order="F")
        with progress(len(self._scale), "asymptotic covariance") as advance:
            for block in self.influence(margins=margins):
                total = dsyrk(1.0, block.T, 1.0, total, trans=1, overwrite_c=True)
                advance(block.shape[1])
        for column in range(1, size):  # in place, for the matrix may take most of the memory
            total[column, :column] = total[:column, column]
        return total.T

    def margins(self) -> pd.DataFrame:
        """Each variable's thresholds t1, t2, ..., or its mean and variance (with divisor n)."""
        rows = []
        for name, margin in zip(self.correlations, self._influences.margins, strict=True):
            terms = ["mean", "variance"]
            if isinstance(margin, OrdinalMargin):
                terms = [f"t{k}" for k in range(1, margin.size)]
            errors = np.sqrt(margin.influence(slice(None)) ** 2 @ self._scale**2)
            rows += [(name, *row) for row in zip(terms, margin.estimates, errors, strict=True)]
        return pd.DataFrame(rows, columns=["x", "term", "estimate", "std_error"])

    def to_frame(self) -> pd.DataFrame:
        """The margins, then the correlations, with their sandwich standard errors."""
        table = self.correlations
        first, second = np.triu_indices(len(table), 1)
        pairs = {"x": table.index[first].tolist(), "y": table.index[second].tolist()}
        errors = np.sqrt(self._influences.variances(self._scale))
        figures = {"estimate": table.to_numpy()[first, second], "std_error": errors}
        both = [self.margins(), pd.DataFrame(pairs | {"term": "correlation"} | figures)]
        return pd.concat(both, ignore_index=True)[["x", "y", "term", "estimate", "std_error"]]

    def _notes(self) -> list[str]:
        return [f"n = {self.n_obs:,}; {self.n_dropped:,} row(s) left out."]

    def _text(self) -> str:
        table = frame_text(self.to_frame().round(4))
        return "\n".join(["Estimates with sandwich standard errors", table, *self._notes()])


def asymptotic_covariance(
    data: Table,
    *,
    ordinal: str | Iterable[Hashable] = (),
    use: str = "complete",
    polyserial: str = "two-step",
    correct: float = 0.0,
    thresholds: str = "pair",
    weights: Column | str = None,
    sampling_weights: Column | str = None,
    mimic: str = "polycor",
) -> AsymptoticCovariance:
    """The joint covariance of `hetcor`'s unrepaired correlations and thresholds (Muthén, 1984).

    It allows for estimated thresholds, gaps that are missing completely at random, and weights.
    Numeric columns need not be normal. A pair whose estimate is NaN or ±1 gives NaN.

    Parameters
    ----------
    data, ordinal, use, correct, thresholds, weights, sampling_weights
        As in `hetcor`.
    polyserial
        "two-step" or "closed-form".
    mimic
        "lavaan" gives the estimates and the Γ behind lavaan's WLSMV: every pair takes its whole
        columns' margins, a lone empty cell of a 2 × 2 table gets half a count, and numeric columns
        are taken to be normal.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> found = asymptotic_covariance(load("bfi")[["A1", "A2", "A3"]], ordinal="all")
    >>> (found.matrix().diagonal() ** 0.5).round(4).tolist()
    [0.0158, 0.0172, 0.0134]
    """
    listwise = check_use(use) == "complete"
    check_choice(polyserial, "polyserial", ("two-step", "closed-form"))
    by_column = check_choice(thresholds, "thresholds", ("pair", "column")) == "column"
    correct = check_number(correct, "correct", 0)
    as_lavaan = check_choice(mimic, "mimic", ("polycor", "lavaan")) == "lavaan"
    if as_lavaan and (by_column or correct or polyserial != "two-step"):
        raise InputError('mimic="lavaan" settles `polyserial`, `correct` and `thresholds`.')
    table, weighed = as_variables(data), weighting(weights, sampling_weights)
    names = weighed.variables(table.columns)
    read = read_table(table, declared_ordinal(ordinal, names), weighed, listwise, std_err=True)
    # A copy, for the result must not change when `data` does.
    samples = take_rows(read.samples, np.arange(len(read.samples[0].values)))

    options: dict[str, Any] = {"polyserial": polyserial, "by_column": by_column or as_lavaan}
    if as_lavaan:
        rho = lavaan_correlations(samples)
    else:
        fields = fit_pairs(samples, ml=False, correct=correct, test=False, **options)
        rho = fields[Summary._fields.index("rho")]
    np.fill_diagonal(rho, 1)
    used = samples[0].weights
    return AsymptoticCovariance(
        correlations=pd.DataFrame(rho, names, names),
        levels={names[i]: x[samples[i].margin[: len(x)] > 0] for i, x in read.levels.items()},
        n_obs=round(used.sum()),
        n_dropped=len(table) - len(used),
        _influences=Influences(samples, rho, normal=as_lavaan, **options),
        _scale=used if weighed.is_sampling else np.sqrt(used),
    )
