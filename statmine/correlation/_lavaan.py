"""The correlations that lavaan's estimators for ordered items start from.

Every pair takes the thresholds, means and variances of its whole columns, with divisor n.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import read_only
from statmine.correlation._estimate import Summary
from statmine.correlation._influence import margin_of
from statmine.correlation._influence_margins import NumericMargin, OrdinalMargin
from statmine.correlation._influence_tables import pair_counts
from statmine.correlation._matrix import fit_pairs
from statmine.correlation._normal import edges_around
from statmine.correlation._polychoric import two_step
from statmine.correlation._probit import fit_slopes


def lavaan_correlations(samples: Sequence[Any]) -> Floats:
    has_gaps = not all(sample.complete for sample in samples)
    fields = fit_pairs(
        samples, ml=False, polyserial="closed-form", correct=0.0, test=False, by_column=has_gaps
    )
    rho, weights = fields[Summary._fields.index("rho")], samples[0].weights
    margins = [margin_of(sample) for sample in samples]
    for i, j in np.argwhere(np.triu(~np.isnan(rho), 1)).tolist():
        x, y = sorted([margins[i], margins[j]], key=lambda m: isinstance(m, OrdinalMargin))
        if isinstance(y, NumericMargin):
            rho[i, j] = _pearson(x, y, weights, rho[i, j])
        elif isinstance(x, NumericMargin):
            rho[i, j] = _polyserial(x, y, weights, rho[i, j])
        elif x.size == y.size == 2:
            rho[i, j] = _tetrachoric(x, y, weights, rho[i, j])
        rho[j, i] = rho[i, j]
    return rho


def _pearson(x: NumericMargin, y: NumericMargin, weights: Floats, start: float) -> float:
    """With the variances known, the normal likelihood's slope is a cubic."""
    shared = weights * (x.present & y.present)
    product = shared @ (x.scores * y.scores) / shared.sum()
    squares = shared @ (x.scores**2 + y.scores**2) / shared.sum()
    roots = np.roots([1, -product, squares - 1, -product])
    return start if abs(start) == 1 else float(roots[np.abs(roots - start).argmin()].real)


def _polyserial(x: NumericMargin, y: OrdinalMargin, weights: Floats, start: float) -> float:
    both = x.present & y.present
    rows = read_only(x.scores[both]), read_only(y.codes[both], np.int16), read_only(weights[both])
    return fit_slopes([(*rows, edges_around(y.estimates))], np.array([0.95 * start]))[1].item()


def _tetrachoric(x: OrdinalMargin, y: OrdinalMargin, weights: Floats, estimate: float) -> float:
    """Half a count moves into a lone empty cell, in a way that keeps the margins."""
    counts = pair_counts(x, y, weights)
    if np.count_nonzero(counts) != 3:
        return estimate
    moved = counts + (0.5 if counts.diagonal().min() == 0 else -0.5) * (2 * np.eye(2) - 1)
    found = two_step(np.maximum(moved, 0)[None], margins=(x.totals[None], y.totals[None]))
    return Summary(*found[:, 0]).rho
