"""Name components, measure how well they separate, and group them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError
from statmine._core.magnitude import unit_of
from statmine._core.options import as_list, check_integer, check_number

Components: TypeAlias = int | slice | Iterable[int]
Groups: TypeAlias = Mapping[Any, Components] | Sequence[Components]
Bins: TypeAlias = int | Sequence[float] | Mapping[Any, float | tuple[float, float]]

_HIGHEST_FREQUENCY = 0.5
_SAME_FREQUENCY = 1e-12


def as_positions(components: Any, available: int, at_rank: bool) -> Integers:
    """Distinct component numbers, in the order given; None means all."""
    if components is None:
        return np.arange(available)
    if named_groups(components):
        raise InputError("`components` must be one group here, such as `[0, 1, 2]`, not several.")
    if isinstance(components, slice):
        stop = available if components.stop is None else components.stop
        limits = components.start or 0, stop, components.step or 1
        components = range(*(check_integer(limit, "components", 0) for limit in limits))
    positions: dict[int, None] = {}
    for item in as_list(components):
        position = check_integer(item, "components", 0)
        if position >= available:
            cause, remedy = (
                (f"the series has numerical rank {available}", "Leave the later ones out")
                if at_rank
                else (f"only {available} were computed", "Raise `n_components`")
            )
            raise InputError(
                f"There is no component {position}: {cause}, and they count from 0. {remedy}."
            )
        positions[position] = None
    if not positions:
        raise InputError("`components` is empty. Name at least one, such as `range(3)`.")
    return np.array(list(positions))


def named_groups(groups: Any) -> dict[Hashable, Any] | None:
    """Several groups by name, with Rssa's F1, F2, ... for a list; None if this is one group."""
    if isinstance(groups, Mapping) and groups:
        return dict(groups)
    if isinstance(groups, list | tuple) and any(
        isinstance(group, slice) or pd.api.types.is_list_like(group) for group in groups
    ):
        return {f"F{number}": group for number, group in enumerate(groups, 1)}
    return None


def weighted_cosines(
    series: Iterable[Floats], count: int, values: Floats, weights: Floats
) -> Floats:
    """The w-correlations of `count` parts of `values`, each (channel, time)."""
    rows = np.empty((count, values.size))
    factors = np.sqrt(weights) / unit_of(values)
    for row, part in zip(rows, series, strict=True):
        row[:] = np.where(weights, part * factors, 0).ravel()
    products = rows @ rows.T
    return cosines_of(products)


def cosines_of(products: Floats) -> Floats:
    """Inner products as cosines. What has no length is at right angles to everything."""
    lengths = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), 1))
    cosines = np.clip(products / np.outer(lengths, lengths), -1, 1)
    np.fill_diagonal(cosines, 1)
    return cosines


def cluster(correlations: Floats, count: int, method: str) -> Integers:
    """Each component's cluster, numbered in order of first appearance."""
    if len(correlations) == 1:
        return np.zeros(1, int)
    from scipy.cluster.hierarchy import cut_tree, linkage

    distances = (1 - correlations[np.triu_indices(len(correlations), 1)]) / 2
    return pd.factorize(cut_tree(linkage(distances, method), count)[:, 0])[0]


def as_bands(bins: Bins) -> dict[Hashable, tuple[float, float]]:
    """Each band's lowest and highest frequency, in cycles a step."""
    if isinstance(bins, Mapping):
        bands = {
            name: tuple(map(_frequency, band))
            if isinstance(band, Iterable)
            else (0, _frequency(band))
            for name, band in bins.items()
        }
    else:
        if isinstance(bins, Iterable):
            tops = [_frequency(top) for top in bins]
        else:
            count = check_integer(bins, "freq_bins", 1, 10_000)
            tops = list(np.arange(1, count + 1) * _HIGHEST_FREQUENCY / count)
        bands = {f"F{n}": band for n, band in enumerate(zip([0, *tops], tops, strict=False), 1)}
    if not bands or any(len(band) != 2 or band[0] > band[1] for band in bands.values()):
        raise InputError(
            f"`freq_bins` is {bins!r}; it must be a number of bands, their increasing upper ends, "
            "or a dict of (low, high) pairs."
        )
    return {name: (band[0], band[1]) for name, band in bands.items()}


def _frequency(value: Real | float) -> float:
    return check_number(value, "freq_bins", 0, _HIGHEST_FREQUENCY)


def band_shares(series: Floats, bands: Iterable[tuple[float, float]], method: str) -> Floats:
    """The share of the periodogram of (channel, time) in each band.

    A band holds its lower end. It holds its upper end only if that is 0.5, the highest frequency.
    The "linear" method spreads each ordinate evenly over the frequencies nearest to it.
    """
    length, series = series.shape[1], np.nan_to_num(series)
    power = (np.abs(np.fft.rfft(series / unit_of(series))) ** 2).sum(axis=0)
    power[1 : (length + 1) // 2] *= 2  # the negative frequencies
    below = np.concatenate([[0], np.cumsum(power)]) / (power.sum() or 1)
    ends = np.array(list(bands), float)
    if method == "linear":
        edges = np.clip((np.arange(len(below)) - 0.5) / length, 0, _HIGHEST_FREQUENCY)
        return np.diff(np.interp(ends, edges, below))[:, 0]
    ends[ends[:, 1] == _HIGHEST_FREQUENCY, 1] = np.inf
    positions = np.searchsorted(np.fft.rfftfreq(length), ends - _SAME_FREQUENCY)
    return below[positions[:, 1]] - below[positions[:, 0]]
