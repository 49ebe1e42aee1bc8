"""Find a series' season, and estimate its seasonal pattern."""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.magnitude import unit_of

TINY = 1e-24  # a variance that is rounding error, in a series of unit scale
HISTORY = 2000  # values, beyond which older ones add little to a forecast
_DISCOUNT = 0.8  # of a cycle, beside the next one
_MOST_DISCOUNTS = 20  # over the whole series, or a short period would rest on too few values
_FEWEST_REPEATS = 3  # values beyond the first cycle, from which to tell pattern from noise
_FIRST_BAND = 8  # harmonics
_BRIDGING_ROUNDS = 4
_NEARLY = 0.8
_CLEAR_PEAK = 3.5  # standard errors


def shows_season(length: int, period: int) -> bool:
    return period > 1 and length >= period + _FEWEST_REPEATS


def seasonal_pattern(values: Floats, periods: tuple[int, ...], steps: int) -> Floats:
    """The sum of a profile for each period, over the series and `steps` more."""
    pattern = np.zeros(len(values) + steps)
    for period in periods:
        if shows_season(len(values), period):
            profile = _profile(values - pattern[: len(values)], period)
            pattern += profile[np.arange(len(pattern)) % period]
    return pattern


def _profile(values: Floats, period: int) -> Floats:
    """Each season's mean departure from the trend, with more weight on the later cycles."""
    times, departures = _detrended(values, period)
    seasons = times % period
    weights = _DISCOUNT ** (-times / max(period, len(values) / _MOST_DISCOUNTS))
    weights /= np.bincount(seasons, weights)[seasons]
    profile = np.asarray(np.bincount(seasons, weights * departures), float)
    leverage = weights @ weights / period
    noise = (departures - profile[seasons]) * np.sqrt(weights * leverage / (1 - leverage))
    return _shrunken(profile, noise)


def _detrended(values: Floats, period: int) -> tuple[Integers, Floats]:
    """Less a moving average or, if that would leave under two cycles, less a line."""
    if len(values) < 3 * period:
        times, changes = np.arange(len(values)), values[period:] - values[:-period]
        return times, values - times * changes.sum() / max(len(changes), period) / period
    totals = np.append(0, np.cumsum(values))
    average = (totals[period:] - totals[:-period]) / period
    centred = average if period % 2 else (average[1:] + average[:-1]) / 2
    times = np.arange(period // 2, len(values) - period // 2)
    return times, values[times] - centred


def _shrunken(profile: Floats, noise: Floats) -> Floats:
    """Stein's shrinkage of each octave of harmonics, by the power that `noise` has there.

    Bands let a long period, such as 365 days, keep its smooth shape and lose its daily jitter.
    """
    harmonics, cycles = np.fft.rfft(profile), -(-len(noise) // len(profile))
    bands = 1 + np.frexp(np.arange(len(harmonics)) // _FIRST_BAND)[1]
    bands[0] = harmonics[0] = 0
    noise_power = np.abs(np.fft.rfft(noise, cycles * len(profile))) ** 2
    nearest = np.minimum((np.arange(len(noise_power)) + cycles // 2) // cycles, len(bands) - 1)
    expected = np.bincount(bands[nearest], noise_power) / np.bincount(bands[nearest])
    found = np.bincount(bands, np.abs(harmonics) ** 2) / np.bincount(bands)
    kept = np.maximum(1 - expected / (found + TINY), 0)
    return np.fft.irfft(harmonics * kept[bands], len(profile))


def bridged(values: Floats, periods: tuple[int, ...]) -> Floats:
    """The gaps filled by the seasonal pattern, plus a line between the adjusted values."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    times, pattern = np.arange(len(values)), np.zeros(len(values))
    for _ in range(_BRIDGING_ROUNDS):
        filled = pattern + np.interp(times, times[~gaps], (values - pattern)[~gaps])
        pattern = seasonal_pattern(filled, periods, 0)
    return filled


def dominant_period(values: Floats) -> int:
    """The lag of a peak in the autocorrelations, if noise would not reach it; else 1.

    Differences show a season beside a wandering level, and the values show one beside noise.
    """
    observed = np.flatnonzero(~np.isnan(values))[-HISTORY:]
    values = bridged(values[observed[0] : observed[-1] + 1], (1,))
    if len(values) < 3:
        return 1
    values, times = values / unit_of(values), np.arange(len(values))
    for series in (np.diff(values), values - np.polyval(np.polyfit(times, values, 1), times)):
        power = np.abs(np.fft.rfft(series - series.mean(), 2 * len(series))) ** 2
        products = np.fft.irfft(power)[: len(series) // 2]
        if len(products) < 3 or products[0] <= TINY * len(series):
            continue
        correlations = products / products[0]
        trough = int(np.argmax(correlations < 0))
        # Multiples of the period peak about as high as it does, so take the first high peak.
        high = correlations >= _NEARLY * correlations[trough:].max()
        is_top = high & (np.diff(correlations, append=-1) <= 0)
        peak = trough + int(np.argmax(is_top[trough:]))
        # Bartlett's variance, were there no correlation beyond the first trough.
        variance = (2 * np.sum(correlations[: trough + 1] ** 2) - 1) / len(series)
        if trough and correlations[peak] > _CLEAR_PEAK * np.sqrt(variance):
            return peak
    return 1
