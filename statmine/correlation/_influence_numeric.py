"""Each row's influence on Pearson and polyserial correlations.

Each function takes two margins, and gives the influence of a span of rows.
"""

from collections.abc import Callable

import numpy as np

from statmine._core.columns import Floats
from statmine.correlation._influence_margins import NumericMargin, OrdinalMargin, density, on_shares
from statmine.correlation._influence_tables import normal_mass

Influence = Callable[[slice], Floats]

_ALL = slice(None)


def pearson(x: NumericMargin, y: NumericMargin, rho: float, weights: Floats) -> Influence:
    """The delta method, which holds for any distribution.

    The margins are whole columns', so that no pair keeps a copy of its rows.
    """
    shared = weights * (x.present & y.present)
    total = shared.sum()
    means = [shared @ margin.scores / total for margin in (x, y)]
    spreads = [
        np.sqrt(shared @ (m.scores - mean) ** 2 / total)
        for m, mean in zip((x, y), means, strict=True)
    ]

    def influence(rows: slice) -> Floats:
        a, b = (x.scores[rows] - means[0]) / spreads[0], (y.scores[rows] - means[1]) / spreads[1]
        return (x.present[rows] & y.present[rows]) * (a * b - rho / 2 * (a * a + b * b)) / total

    return influence


def normal_pearson(x: NumericMargin, y: NumericMargin, rho: float, weights: Floats) -> Influence:
    """lavaan's, from the bivariate normal likelihood given each column's mean and variance."""
    residual = 1 - rho * rho

    def gradient(rows: slice) -> Floats:
        a, b, both = x.scores[rows], y.scores[rows], x.present[rows] & y.present[rows]
        return both * (rho + (a - rho * b) * (b - rho * a) / residual) / residual

    own = gradient(_ALL)
    pull, information = weights * own, weights @ own**2
    effects = []
    for a, b in ((x.scores, y.scores), (y.scores, x.scores)):
        slope = (a - rho * b) / residual
        effects.append(np.array([slope, (a * slope - 1) / 2]) @ pull)

    def influence(rows: slice) -> Floats:
        moved = effects[0] @ x.relative_influence(rows) + effects[1] @ y.relative_influence(rows)
        return (gradient(rows) - moved) / information

    return influence


def two_step_polyserial(
    x: NumericMargin, y: OrdinalMargin, rho: float, weights: Floats, normal: bool
) -> Influence:
    """With `normal`, the information is lavaan's: the products of the gradients. Otherwise it is
    the observed one, without which a skewed x makes the standard error a quarter too small."""
    both, residual = x.present & y.present, 1 - rho * rho
    codes, spread = np.minimum(y.codes, y.size - 1), np.sqrt(residual)

    def parts(rows: slice) -> tuple[Floats, Floats, Floats]:
        """For both ends of each row's interval: the end, and its slope in rho; then the slope of
        the log-likelihood in that end."""
        cuts, scores = y.edges[[codes[rows], codes[rows] + 1]], x.scores[rows]
        ends = (cuts - rho * scores) / spread
        slopes = both[rows] * density(ends) / np.maximum(normal_mass(ends, 0), 1e-300)
        return ends, (rho * cuts - scores) / spread**3, slopes * [[-1], [1]]

    # Minus the derivatives of each row's gradient in rho, in its two cuts and in its score.
    ends, speeds, slopes = parts(_ALL)
    own = (speeds * slopes).sum(axis=0)
    in_rho, in_cuts = own**2, own * slopes / spread
    in_score = -rho * in_cuts.sum(axis=0)
    if not normal:
        acceleration = (ends * spread + rho * x.scores) / spread**3 + 3 * rho * speeds / residual
        in_rho += (slopes * (ends * speeds**2 - acceleration)).sum(axis=0)
        in_cuts += slopes * (ends * speeds - rho / residual) / spread
        in_score += (slopes * (1 / residual - rho * ends * speeds)).sum(axis=0) / spread
    by_cut = np.bincount(codes, weights * in_cuts[1], y.size)[:-1]
    by_cut += np.bincount(codes, weights * in_cuts[0], y.size)[1:]
    by_category = np.append(on_shares(by_cut / density(y.estimates), y.totals), 0)
    in_moments = normal * own * x.gradients(_ALL) - [in_score, in_score * x.scores / 2]
    by_moment, information = in_moments @ weights, in_rho @ weights

    def influence(rows: slice) -> Floats:
        _, speeds, slopes = parts(rows)
        moved = by_category[y.codes[rows]] + by_moment @ x.relative_influence(rows)
        return ((speeds * slopes).sum(axis=0) - moved) / information

    return influence


def closed_form_polyserial(x: NumericMargin, y: OrdinalMargin, rho: float) -> Influence:
    """The delta method: a row moves the covariance, the variance and the thresholds."""
    total, density_sum = y.totals.sum(), density(y.estimates).sum()
    centred = np.append(np.arange(y.size) - y.totals @ np.arange(y.size) / total, 0)
    on_densities = np.append(on_shares(-y.estimates, y.totals) * total, 0)

    def influence(rows: slice) -> Floats:
        scores, codes = x.scores[rows], y.codes[rows]
        moved = (scores * centred[codes] - rho * on_densities[codes]) / density_sum
        return (moved - rho * (scores**2 + x.present[rows]) / 2) / total

    return influence
