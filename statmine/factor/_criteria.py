"""The criteria that rotations minimise, on the scales of Bernaards and Jennrich (2005)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from statmine._core.columns import Floats

Measured = tuple[Any, Floats]

_GEOMIN_DELTA = 0.01


class Criterion(NamedTuple):
    """`measure` takes patterns (..., n_variables, size) to their values (...) and gradients."""

    measure: Callable[[Floats], Measured]
    degree: int = 4  # the power of the loadings' size with which it grows


def _quartic(patterns: Floats, multipliers: Floats) -> Measured:
    """A quadratic form in the squared loadings, from its matrix times those squares."""
    gradient = patterns * multipliers
    return np.einsum("...ij,...ij", gradient, patterns) / 4, gradient


def _others_in_row(squares: Floats) -> Floats:
    return squares @ (1 - np.eye(squares.shape[-1]))


def _varimax(patterns: Floats) -> Measured:
    squares = patterns * patterns
    return _quartic(patterns, squares.mean(axis=-2, keepdims=True) - squares)


def _varimin(patterns: Floats) -> Measured:
    value, gradient = _varimax(patterns)
    return -value, -gradient


def _quartimax(patterns: Floats) -> Measured:
    return _quartic(patterns, -patterns * patterns)


def _quartimin(patterns: Floats) -> Measured:
    return _quartic(patterns, _others_in_row(patterns * patterns))


def _equamax(patterns: Floats) -> Measured:
    """Of Crawford and Ferguson's (1970) family."""
    squares, kappa = patterns * patterns, patterns.shape[-1] / (2 * patterns.shape[-2])
    in_column = squares.sum(axis=-2, keepdims=True) - squares
    return _quartic(patterns, (1 - kappa) * _others_in_row(squares) + kappa * in_column)


def _bifactor(patterns: Floats) -> Measured:
    """Jennrich and Bentler's (2011): quartimin of all the factors but the first."""
    is_group = np.arange(patterns.shape[-1]) > 0
    return _quartic(patterns, 4 * is_group * _others_in_row(patterns * patterns * is_group))


def _geomin(patterns: Floats) -> Measured:
    raised = patterns * patterns + _GEOMIN_DELTA
    means = np.exp(np.log(raised).mean(axis=-1, keepdims=True))
    return means.sum(axis=(-2, -1)), 2 / patterns.shape[-1] * patterns / raised * means


def _bentler(patterns: Floats) -> Measured:
    """Bentler's (1977) invariant pattern simplicity."""
    squares = patterns * patterns
    products = squares.mT @ squares
    own = np.diagonal(products, axis1=-2, axis2=-1)
    value = (np.log(own).sum(axis=-1) - np.linalg.slogdet(products)[1]) / 4
    return value, patterns * (squares / own[..., None, :] - squares @ np.linalg.inv(products))


def _simplimax(patterns: Floats) -> Measured:
    """Kiers's (1994) sum of the smallest squared loadings: all but one for each variable."""
    squares, (n_variables, size) = patterns * patterns, patterns.shape[-2:]
    last = n_variables * (size - 1) - 1
    limit = np.partition(squares.reshape(*squares.shape[:-2], -1), last)[..., last]
    small = patterns * (squares <= limit[..., None, None])
    return (small * small).sum(axis=(-2, -1)), 2 * small


VARIMAX, VARIMIN = Criterion(_varimax), Criterion(_varimin)
QUARTIMAX, QUARTIMIN = Criterion(_quartimax), Criterion(_quartimin)
EQUAMAX, BIFACTOR = Criterion(_equamax), Criterion(_bifactor)
GEOMIN, BENTLER, SIMPLIMAX = Criterion(_geomin, 2), Criterion(_bentler, 0), Criterion(_simplimax, 2)
