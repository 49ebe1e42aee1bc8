"""Prediction intervals from the errors of earlier forecasts."""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.magnitude import unit_of

_ORIGINS = 12
_GROWTHS = np.array([0.02, 0.05, 0.12, 0.3, 0.7, 1.5, 4.0])  # of the variance at each further step
_OLDEST_WEIGHT = 0.25  # of the first error, beside the last


def origins_in_last_half(values: Floats, first: int = 0) -> Integers:
    """Lengths of at least `first` at which to cut (channel, time). None of them ends in a gap."""
    length = values.shape[1]
    cuts = np.flatnonzero(~np.isnan(values[:, :-1]).any(axis=0)) + 1
    if len(cuts) and first < length:
        cuts = cuts[cuts >= max(first, cuts[(len(cuts) - 1) // 2])]
    else:
        cuts = cuts[:0]
    places = np.linspace(0, len(cuts) - 1, min(len(cuts), _ORIGINS))
    return cuts[np.rint(places).astype(int)]


def outcomes(values: Floats, cuts: Integers, steps: int) -> Floats:
    """What followed each cut, (origin, step); NaN beyond the end."""
    return np.append(values, np.full(steps, np.nan))[cuts[:, None] + np.arange(steps)]


def half_widths(errors: Floats, cuts: Integers, levels: list[float]) -> Floats:
    """Half the width of each level's interval, (level, step), from (origin, step) `errors`.

    A dozen errors a step are too few for quantiles. So the variance is a line in the step,
    averaged over its possible slopes by their likelihoods. Student's t allows for its own error:
    forecasts of many steps overlap, and leave fewer degrees of freedom.
    """
    from scipy.special import stdtrit

    known, ahead = np.isfinite(errors), np.arange(errors.shape[1])
    errors = np.where(known, errors, 0)
    if not errors.any():
        return np.zeros((len(levels), len(ahead)))
    scale, times = unit_of(errors), cuts[:, None] + ahead
    last = times[known].max()
    span = last + 1 - cuts[0]
    weights = known * _OLDEST_WEIGHT ** (np.maximum(last - times, 0) / span)
    weights /= weights.sum()
    # The error of an estimated drift grows with the square of the step.
    shapes = (1 + _GROWTHS[:, None] * ahead) * (1 + ahead / cuts[-1])
    sizes = ((weights * (errors / scale) ** 2).sum(axis=0) / shapes).sum(axis=1)
    count = int(known.sum())
    misfit = min(span, count) / 2 * (np.log(sizes) + np.log(shapes) @ weights.sum(axis=0))
    likelihoods = np.exp(misfit.min() - misfit)
    variances = likelihoods * sizes @ shapes / likelihoods.sum()
    freedom = np.minimum(2 + span / np.sqrt(ahead + 1), count)
    return scale * np.sqrt(variances) * stdtrit(freedom, (1 + np.array(levels)[:, None]) / 2)
