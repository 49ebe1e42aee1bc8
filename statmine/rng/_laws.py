"""Checked parameters, and the draws that follow from them."""

import math
from numbers import Real
from typing import Any

import numpy as np

from statmine._core.columns import Floats, Integers, as_floats, as_series
from statmine._core.errors import InputError
from statmine._core.options import check_number
from statmine.rng import _continuous, _counts, _standard
from statmine.rng._twister import BLOCK, Twister

LARGEST_COUNT = 2.0**53  # up to which a double holds every whole number


def truncated(value: Any, name: str) -> int:
    """A count, whose fraction is dropped as in R: ``0.7 * n`` is a size."""
    return int(check_number(value, name, 0))


def parameter(
    value: Any,
    name: str,
    n: int,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    strict: bool = False,
    infinite: bool = False,
) -> Floats:
    """One number, or `n` of them, recycled as in R. `strict` excludes the limits."""
    if isinstance(value, Real) and math.isfinite(value):
        return np.array([check_number(float(value), name, low, high, strict=strict)])
    label = f"`{name}`"
    column = as_series([value] if isinstance(value, Real) else value, label)
    values = as_floats(column, label, allow_infinite=infinite)
    if n and not len(values):
        raise InputError(f"{label} is empty; it needs at least one number.")
    if len(bounded := values[values < math.inf]):
        for extreme in (bounded.min(), bounded.max()):
            check_number(float(extreme), name, low, high, strict=strict)
    return np.resize(values, n)


def located(draw: Any, n: int, location: Floats, scale: Floats) -> Floats:
    """Standard draws, scaled and shifted. As in R, a scale of 0 uses up no draw."""
    if scale.all():
        values = draw(n)
    else:
        values, varies = np.zeros(n), np.broadcast_to(scale > 0, n)
        values[varies] = draw(np.count_nonzero(varies))
    values *= scale
    values += location
    return values


def draws(twister: Twister, fill: Any, law: int, n: int, first: Any, second: Any = 0.0) -> Floats:
    """`n` values of one of the laws that the kernel `fill` knows."""
    out, (first, second) = np.empty(n), (np.broadcast_to(x, n) for x in (first, second))

    def draw(words: Integers, done: int) -> tuple[int, int]:
        part = slice(done, done + BLOCK)
        return fill(law, _tape(words), first[part].copy(), second[part].copy(), out[part])

    twister.feed(draw, n)
    return out


def normals(twister: Twister, n: int) -> Floats:
    out = np.empty(n)
    for start in range(0, n, BLOCK):
        part = out[start : start + BLOCK]
        _standard.fill_normal(_tape(twister.words(2 * len(part))), part)
    return out


def chi_squares(twister: Twister, n: int, df: Floats, ncp: Any) -> Floats:
    if ncp is None:
        return draws(twister, _continuous.fill, _continuous.GAMMA, n, df / 2, 2.0)
    shift = parameter(ncp, "ncp", n, 0, LARGEST_COUNT)
    return draws(twister, _counts.fill, _counts.NONCENTRAL_CHI_SQUARE, n, df, shift)


def binomials(twister: Twister, n: int, size: Floats, prob: Floats) -> Integers:
    if (size % 1).any():
        raise InputError("`size` must be a whole number of trials. Round it.")
    counts = draws(twister, _counts.fill, _counts.BINOMIAL, n, size, prob)
    if (size >= _counts.HUGE_SIZE).any():
        from scipy.stats import binom

        size, prob = np.broadcast_to(size, n), np.broadcast_to(prob, n)
        huge = (size >= _counts.HUGE_SIZE) & (prob > 0) & (prob < 1)
        counts[huge] = binom.isf(counts[huge], size[huge], prob[huge])
    return counts.astype(np.int64)


def multinomials(twister: Twister, n: int, size: int, shares: Floats) -> Integers:
    """A row per class and a column per draw."""
    # What is left for each class and the later ones, in R's precision and order of subtraction.
    wide = shares.astype(np.longdouble)
    left = np.subtract.accumulate(np.r_[np.cumsum(wide)[-1], wide[:-1]])
    chances = np.divide(wide, np.maximum(left, wide), np.zeros_like(wide), where=wide > 0)
    chances, out = np.r_[chances[:-1], 1].astype(np.float64), np.empty((n, len(shares)))

    def draw(words: Integers, done: int) -> tuple[int, int]:
        return _counts.fill_multinomial(_tape(words), float(size), chances, out[done:])

    twister.feed(draw, n, each=2 * len(shares))
    return out.T.astype(np.int64)


def _tape(words: Integers) -> Integers:
    return np.concatenate([[0], words])
