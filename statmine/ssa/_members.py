"""The forecasts that `auto_forecast` combines, each made from many origins at once.

`pasts` is a list of beginnings of one series, whose scale is near 1. Forecasts are (origin, step).
"""

import itertools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from statmine._core.columns import Flags, Floats, Integers
from statmine.ssa._seasons import HISTORY, TINY, seasonal_pattern

MEMBERS = ("SSA", "smoothed level", "damped trend")
MOST_RANK = 14
_SHORTEST_WINDOW, _LONGEST_WINDOW = 4, 120
_DRIFT = 0.5  # the share of the least-squares slope that is taken to last, as in the Theta method
_DOUBLINGS = 16  # enough for exponential growth to outrun that of a polynomial trend
_MOST_EXCURSION = 3  # times the furthest that the series has been from its centre

# Each row: the gains of the level and of the slope, the slope's damping, and its start as a share
# of the least-squares slope.
_GAINS = (0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
_LEVELS = np.array([(gain, 0, 1, _DRIFT) for gain in _GAINS])
_TRENDS = np.array(list(itertools.product(_GAINS, (0.02, 0.08, 0.25), (0.85, 0.95, 0.98), [1])))


def windows_for(length: int, period: int) -> list[int]:
    """One, two and three seasons, as far as half the series holds them."""
    season = period * -(-_SHORTEST_WINDOW // period)
    return sorted({min(count * season, (length + 1) // 2, _LONGEST_WINDOW) for count in (1, 2, 3)})


def member_forecasts(
    pasts: list[Floats], periods: tuple[int, ...], windows: list[int], steps: int
) -> tuple[Floats, int, int]:
    """The `MEMBERS`' forecasts, and how many SSA recurrences were stable, of how many, at the end.

    SSA's is the median of the stable ones, or NaN if there are none.
    """
    patterns = [seasonal_pattern(past, periods, steps) for past in pasts]
    adjusted = [past - pattern[:-steps] for past, pattern in zip(pasts, patterns, strict=True)]
    seasonal = np.array([pattern[-steps:] for pattern in patterns])
    kept = max(HISTORY, 6 * steps)  # older values serve only the pattern of a long season
    pasts, adjusted = ([each[-kept:] for each in series] for series in (pasts, adjusted))
    slopes = np.array([_slope(past) for past in adjusted])
    level, trend = _smoothed(adjusted, slopes, steps)
    versions = [(pasts, 0 * seasonal), (adjusted, seasonal)][: 1 + (periods[0] > 1)]
    paths = np.hstack(
        [
            _about_drift(series, _DRIFT * slopes, periods[0], window, steps) + added[:, None]
            for series, added in versions
            for window in windows
        ]
    )
    stable = np.isfinite(paths[:, :, 0]).sum(axis=1)
    paths.sort(axis=1)  # NaN goes last
    origins = np.arange(len(pasts))
    median = (paths[origins, (stable - 1) // 2] + paths[origins, stable // 2]) / 2
    return np.array([median, level + seasonal, trend + seasonal]), int(stable[-1]), paths.shape[1]


def _slope(values: Floats) -> float:
    times = np.arange(len(values)) - (len(values) - 1) / 2
    return float(times @ values / max(times @ times, TINY))


def _smoothed(pasts: list[Floats], slopes: Floats, steps: int) -> tuple[Floats, Floats]:
    """Exponential smoothing with a fixed drift, and with a damped trend.

    Each is the mean over a grid of gains, weighted by the likelihood of their one-step errors.
    """
    gain, slope_gain, damping, start = np.vstack([_LEVELS, _TRENDS]).T
    lengths, times = np.array([len(past) for past in pasts]), np.arange(len(pasts[-1]))
    known = times < lengths[:, None]
    table = np.zeros(known.shape)
    table[known] = np.concatenate(pasts)
    # The level starts where smoothing backwards in time would end.
    decay, slope = (1 - gain) ** times[:, None], np.outer(slopes, start)
    level = (table @ decay - slope * (known * (times + 1) @ decay)) / (known @ decay)
    squares = np.full(level.shape, TINY)
    for time, ended in enumerate(np.searchsorted(lengths, times, side="right").tolist()):
        levels, trends = level[ended:], slope[ended:]
        trends *= damping
        levels += trends
        errors = table[ended:, time, None] - levels
        squares[ended:] += errors * errors
        errors *= gain
        levels += errors
        trends += slope_gain * errors
    growth = np.cumsum(damping[:, None] ** np.arange(1, steps + 1), axis=1)

    def mean_over(grid: slice) -> Floats:
        fit = squares[:, grid].min(axis=1, keepdims=True) / squares[:, grid]
        weights = fit ** (lengths[:, None] / 2)
        weights /= weights.sum(axis=1, keepdims=True)
        return np.vecdot(weights, level[:, grid])[:, None] + weights * slope[:, grid] @ growth[grid]

    return mean_over(slice(len(_LEVELS))), mean_over(slice(len(_LEVELS), None))


def _about_drift(
    pasts: list[Floats], drifts: Floats, period: int, window: int, steps: int
) -> Floats:
    """`_recurrent` forecasts of the departures from a line through the last season's mean."""
    departures, lines = [], np.empty((len(pasts), 1, steps))
    for past, drift, ahead in zip(pasts, drifts, lines, strict=True):
        line = drift * np.arange(len(past) + steps)
        last = (past - line[:-steps])[-max(period, 2) :]
        line += last.sum() / len(last)
        departures.append(past - line[:-steps])
        ahead[:] = line[-steps:]
    paths = np.full((len(pasts), 2 * min(MOST_RANK, window - 1), steps), np.nan)
    short = sum(2 * len(past) < 3 * window for past in pasts)
    if window > 1 and short < len(pasts):
        paths[short:] = _recurrent(departures[short:], window, steps)
    return paths + lines


def _recurrent(pasts: list[Floats], window: int, steps: int) -> Floats:
    """Recurrent SSA forecasts of every rank, (origin, member, step); NaN if they are unstable.

    Half the members take the windows as they are, and half centre each, by projection.
    """
    lagged = [sliding_window_view(past, window).copy() for past in pasts]
    widths, rank = np.array([len(rows) for rows in lagged]), min(MOST_RANK, window - 1)
    products, centring = np.array([rows.T @ rows for rows in lagged]), np.eye(window) - 1 / window
    # The constant vector is given the largest eigenvalue, so that it comes first.
    constant = np.trace(products, axis1=1, axis2=2)[:, None, None] + 1
    both = np.stack([products, centring @ products @ centring + constant], axis=1)
    vectors = np.linalg.eigh(both)[1].mT[..., : -rank - 1 : -1, :].copy()
    paths = np.empty((*vectors.shape[:-1], window - 1 + steps))
    paths[..., :-steps] = _reconstructed_ends(lagged, widths, vectors)
    with np.errstate(all="ignore"):
        last = vectors[..., -1:]
        coefficients = np.cumsum(last * vectors[..., :-1], -2) / (1 - np.cumsum(last**2, -2))
        for start, time in enumerate(range(window - 1, paths.shape[-1])):
            paths[..., time] = np.vecdot(paths[..., start:time], coefficients)
        usable = _has_stable_roots(vectors, coefficients, max(steps, window))
    furthest = np.array([np.abs(past).max() for past in pasts])[:, None, None]
    usable &= np.abs(paths).max(axis=-1) <= _MOST_EXCURSION * furthest
    usable &= np.arange(1, rank + 1) < widths[:, None, None]
    return np.where(usable[..., None], paths[..., -steps:], np.nan).reshape(len(pasts), -1, steps)


def _reconstructed_ends(lagged: list[Floats], widths: Integers, vectors: Floats) -> Floats:
    """The last ``window - 1`` values of the reconstruction from each number of `vectors`."""
    window = vectors.shape[-1]
    columns = np.zeros((len(lagged), 1, window, window - 1))
    for origin, rows in enumerate(lagged):
        columns[origin, 0, :, -len(rows) :] = rows[1 - window :].T
    spectra = np.fft.rfft(vectors, 2 * window) * np.fft.rfft(vectors @ columns, 2 * window)
    sums = np.fft.irfft(spectra)[..., window - 1 : 2 * window - 2].cumsum(axis=-2)
    return sums / np.minimum(np.arange(window - 1, 0, -1), widths[:, None, None, None])


def _has_stable_roots(vectors: Floats, coefficients: Floats, span: int) -> Flags:
    """Whether no root of the signal of each rank would double within `span` steps."""
    leading = np.tri(vectors.shape[-2])
    overlap = vectors[..., :-1] @ vectors[..., 1:].mT
    predicted = coefficients @ vectors[..., 1:].mT
    shifts = overlap[..., None, :, :] + vectors[..., None, :, -1:] * predicted[..., None, :]
    shifts *= leading[:, :, None] * leading[:, None, :]
    # A power grows as the largest eigenvalue does, and costs a fraction of finding it.
    exponent = 2 ** round(np.log2(_DOUBLINGS * span))
    power = np.linalg.matrix_power(shifts, exponent)
    return np.abs(power).max(axis=(-2, -1)) < 2 ** (exponent / span)
