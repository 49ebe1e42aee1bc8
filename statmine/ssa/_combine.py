"""The automatic forecast of one series: transform it, back-test the members, and combine them."""

from dataclasses import dataclass

import numpy as np

from statmine._core.blas import serial_blas
from statmine._core.columns import Flags, Floats, Integers
from statmine._core.magnitude import unit_of
from statmine.ssa import _errors
from statmine.ssa._accuracy import seasonal_naive
from statmine.ssa._members import member_forecasts, windows_for
from statmine.ssa._seasons import HISTORY, TINY, bridged, seasonal_pattern, shows_season

TRANSFORMATIONS = {"cube root": 1 / 3, "log": 0.0, "none": 1.0}  # and their powers
_PREFERENCE = 2.0  # in log-likelihood, for the cube root, which is never far from either other


@dataclass(frozen=True)
class Combination:
    """`bounds` is (side, level, step). The errors are the back-test's mean absolute ones."""

    mean: Floats
    bounds: Floats
    periods: tuple[int, ...]
    transformation: str
    windows: list[int]
    weights: Floats
    n_stable: int
    n_tried: int
    n_used: int
    origins: int
    error: float
    member_errors: Floats
    naive_error: float


def combine(
    values: Floats, periods: tuple[int, ...], steps: int, levels: list[float]
) -> Combination:
    """Forecast `steps` beyond `values`, which may have gaps anywhere."""
    observed = np.flatnonzero(~np.isnan(values))
    ahead = steps + len(values) - 1 - observed[-1]
    recent = observed[-max(HISTORY, 6 * periods[-1], 6 * ahead) :]
    unit = unit_of(values[recent])
    values = values[recent[0] : recent[-1] + 1] / unit
    periods = tuple(each for each in periods if shows_season(len(values), each)) or (1,)
    transformation = _best_transformation(values, periods)
    power = TRANSFORMATIONS[transformation]
    changed = _transformed(values, power)
    center, spread = np.nanmean(changed), np.nanstd(changed) or 1.0
    changed = (changed - center) / spread

    def restored(paths: Floats) -> Floats:
        paths = paths * spread + center
        paths = np.maximum(paths, 0) if power and np.nanmin(values) >= 0 else paths
        return unit * (paths ** (1 / power) if power else np.exp(np.minimum(paths, 100)))

    cuts = _errors.origins_in_last_half(values[None], first=2)
    windows = windows_for(len(values), periods[0])
    with serial_blas():
        pasts = [bridged(changed[:cut], periods) for cut in [*cuts, len(values)]]
        members, n_stable, n_tried = member_forecasts(pasts, periods, windows, ahead)
    usable = ~np.isnan(members[:, :, 0])
    members = np.where(usable[..., None], members, np.nanmean(members, axis=0))
    actual = _errors.outcomes(changed, cuts, ahead)
    weights = _weights(actual - members[:, :-1], cuts, usable)
    combined = np.einsum("mo,mos->os", weights, members)
    widths = _errors.half_widths(actual - combined[:-1], cuts, levels)
    naive = [seasonal_naive(unit * values[:cut], periods[0], ahead) for cut in cuts]
    tested = np.stack([restored(combined[:-1]), *restored(members[:, :-1]), naive])
    errors = np.nanmean(np.abs(unit * _errors.outcomes(values, cuts, ahead) - tested), axis=(1, 2))
    return Combination(
        restored(combined[-1])[-steps:],
        restored(combined[-1] + np.stack([-widths, widths]))[..., -steps:],
        periods,
        transformation,
        windows,
        weights[:, -1],
        n_stable,
        n_tried,
        len(recent),
        len(cuts),
        errors[0],
        errors[1:-1],
        errors[-1],
    )


def _transformed(values: Floats, power: float) -> Floats:
    return values**power if power else np.log(values)


def _best_transformation(values: Floats, periods: tuple[int, ...]) -> str:
    """The power under which the seasonally adjusted steps are likeliest to be Laplace noise."""
    if np.nanmin(values) <= 0 or np.nanmin(values) == np.nanmax(values):
        return "none"
    values = bridged(values, (1,))
    logs, scores = np.log(values[1:]), {}
    for name, power in TRANSFORMATIONS.items():
        changed = _transformed(values, power)
        moves = np.diff(changed - seasonal_pattern(changed, periods, 0))
        size = (np.abs(moves - np.median(moves)).mean() + TINY) / (power or 1)
        scores[name] = (power - 1) * logs.sum() - len(moves) * np.log(size)
    scores["cube root"] += _PREFERENCE
    return max(scores, key=scores.__getitem__)


def _weights(errors: Floats, cuts: Integers, usable: Flags) -> Floats:
    """(member, origin), from the (member, origin, step) `errors` that were known at each origin.

    They go as the inverse square of the mean squared error: near to equal, unless one member is
    far ahead. Using no later error keeps the combination's own back-test out of sample.
    """
    times = cuts[:, None] + np.arange(errors.shape[-1])
    known = times < np.append(cuts, np.inf)[:, None, None]
    squares = np.einsum("mos,kos->mk", np.nan_to_num(errors) ** 2, known) + TINY
    weights = usable * squares**-2
    return weights / weights.sum(axis=0)
