"""The simplex on arrays. Rows are compositions, and the work is done in logarithms."""

from collections.abc import Callable

import numpy as np

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats
from statmine._core.threads import map_threads, spans

_VALUES_PER_TASK = 50_000


def _by_blocks(function: Callable[[Floats], Floats], values: Floats, width: int) -> Floats:
    """Apply a function of rows on all cores, to blocks that are small enough to stay in cache."""
    result = np.empty((len(values), width), order="F" if values.flags.f_contiguous else "C")

    def fill(span: tuple[int, int]) -> None:
        with np.errstate(divide="ignore", invalid="ignore"):
            result[slice(*span)] = function(values[slice(*span)])

    map_threads(fill, spans(len(values), _VALUES_PER_TASK // values.shape[1]))
    return result


def logarithms(values: Floats) -> Floats:
    """The log of every value; not finite wherever a value is not positive."""
    return _by_blocks(np.log, values, values.shape[1])


def centred(logs: Floats) -> Floats:
    """The centred log-ratios."""
    return logs - logs.mean(axis=-1, keepdims=True)


def closed(values: Floats) -> Floats:
    """Rows that sum to 1. Dividing by the largest part first keeps the sum in range."""
    scaled = values / values.max(axis=-1, keepdims=True)
    return scaled / scaled.sum(axis=-1, keepdims=True)


def from_logs(logs: Floats) -> Floats:
    """The compositions that have these logs, up to a constant in each row."""
    with np.errstate(over="ignore"):
        parts = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return parts / parts.sum(axis=-1, keepdims=True)


def ratios_to(logs: Floats, position: int) -> Floats:
    """The additive log-ratios, over the part at `position`."""
    ratios = np.delete(logs, position, axis=1)
    ratios -= logs[:, [position]]
    return ratios


def balance_vectors(signs: Floats) -> Floats:
    """Each row of 1, -1 and 0 as the unit vector that compares those two groups of parts."""
    above, below = signs > 0, signs < 0
    n_above, n_below = above.sum(axis=1, keepdims=True), below.sum(axis=1, keepdims=True)
    return (above / n_above - below / n_below) / np.sqrt(1 / n_above + 1 / n_below)


def clr_covariance(parts: Floats) -> Floats:
    """The covariance of the centred log-ratios; not finite if a part is not positive.

    It is the scatter within blocks that stay in the cache, plus that between their means.
    """
    n_rows, n_parts = parts.shape

    def scatter(span: tuple[int, int]) -> tuple[Floats, Floats]:
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(parts[slice(*span)])
            logs -= (means := logs.mean(axis=0))
            logs -= logs.mean(axis=1, keepdims=True)
            return means, logs.T @ logs

    # A block has more rows than parts, so that the products take less memory than the data.
    blocks = spans(n_rows, max(_VALUES_PER_TASK // n_parts, 8 * n_parts))
    with serial_blas(), np.errstate(invalid="ignore"):
        means, within = map(np.array, zip(*map_threads(scatter, blocks), strict=True))
        sizes = np.diff(blocks)[:, 0]
        between = centred(means - np.average(means, axis=0, weights=sizes))
        between *= np.sqrt(sizes)[:, None]
        return (within.sum(axis=0) + between.T @ between) / (n_rows - 1)


def helmert_coordinates(logs: Floats) -> Floats:
    """``logs @ helmert_basis(D)`` without the D × D matrix, since D can be in the thousands."""
    sizes = np.arange(1.0, logs.shape[1])
    lengths = np.sqrt(sizes * (sizes + 1))

    def coordinates(block: Floats) -> Floats:
        ratios = block - block[:, :1]
        return (sizes * ratios[:, 1:] - np.cumsum(ratios[:, :-1], axis=1)) / lengths

    return _by_blocks(coordinates, logs, len(sizes))


def helmert_logs(coordinates: Floats) -> Floats:
    """``coordinates @ helmert_basis(D).T``: the centred log-ratios."""
    sizes = np.arange(1.0, coordinates.shape[-1] + 1)
    steps = coordinates / np.sqrt(sizes * (sizes + 1))
    logs = np.zeros((*coordinates.shape[:-1], len(sizes) + 1))
    logs[..., 1:] = sizes * steps
    logs[..., :-1] -= np.cumsum(steps[..., ::-1], axis=-1)[..., ::-1]
    return logs
