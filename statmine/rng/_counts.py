"""Poisson and binomial values, and those made from them, in the papers' letters."""

import math

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine.rng._continuous import gamma
from statmine.rng._standard import exponential, is_overrun, leaf, normal, polynomial, uniform

POISSON, BINOMIAL, NONCENTRAL_CHI_SQUARE = range(3)
HUGE_SIZE = 2**31 - 1  # from which R inverts the binomial distribution function

_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)
# Algorithm PD's series for the rest of log(1 + v).
_A = (0.125006, -0.1384794, 0.1421878, -0.1661269, 0.2000118, -0.2500068, 0.3333333, -0.5)
_STIRLING = (140.0, -99.0, 132.0, -462.0, 13860.0)


@leaf
def fill(law: int, tape: Integers, first: Floats, second: Floats, out: Floats) -> tuple[int, int]:
    """Draw while the tape lasts, from two parameters each. Returns the draws and words used."""
    for made in range(len(out)):
        used, a, b = tape[0], first[made], second[made]
        if law == BINOMIAL:
            out[made] = _binomial(tape, a, b)
        elif law == POISSON:
            out[made] = _poisson(tape, a)
        else:
            mixed = gamma(tape, _poisson(tape, b / 2), 2.0)
            out[made] = mixed + gamma(tape, a / 2, 2.0)
        if is_overrun(tape):
            return made, used
    return len(out), tape[0]


@leaf
def fill_multinomial(tape: Integers, size: float, chances: Floats, out: Floats) -> tuple[int, int]:
    """A row of `out` for each draw. `chances` are each class's, if no earlier one is hit."""
    for made in range(len(out)):
        used, left = tape[0], size
        for place in range(len(chances)):
            out[made, place] = _binomial(tape, left, chances[place])
            left -= out[made, place]
        if is_overrun(tape):
            return made, used
    return len(out), tape[0]


@leaf
def _poisson(tape: Integers, mu: float) -> float:
    """Ahrens and Dieter (1982), Algorithm PD: a rounded normal value, which Laplace mends."""
    if mu < 10:
        return _small_poisson(tape, mu) if mu else 0.0
    s = math.sqrt(mu)
    k = np.floor(mu + s * normal(tape))
    if k >= np.floor(mu - 1.1484):
        return k
    if k >= 0:
        u = uniform(tape)
        if 6 * mu * mu * u >= (mu - k) ** 3:
            return k
        px, py, fx, fy = _poisson_and_normal(k, mu, s)
        if fy * (1 - u) <= py * math.exp(px - fx):
            return k
    while True:
        e, u = exponential(tape), 2 * uniform(tape) - 1
        t = 1.8 + math.copysign(e, u)
        if t > -0.6744:
            k = np.floor(mu + s * t)
            px, py, fx, fy = _poisson_and_normal(k, mu, s)
            if 0.1069 / mu * abs(u) <= py * math.exp(px + e) - fy * math.exp(fx + e):
                return k


@leaf
def _small_poisson(tape: Integers, mu: float) -> float:
    at_zero = math.exp(-mu)
    while True:
        u, chance, total = uniform(tape), at_zero, at_zero
        for k in range(36):
            if u <= total:
                return float(k)
            chance *= mu / (k + 1)
            total += chance


@leaf
def _poisson_and_normal(k: float, mu: float, s: float) -> tuple[float, float, float, float]:
    """The chances of `k` under the two laws, as py exp(px) and fy exp(fx)."""
    if k < 10:
        px, py = -mu, mu**k / math.gamma(k + 1)
    else:
        delta, v = 1 / (12 * k), (mu - k) / k
        px = k * v * v * polynomial(_A, v) if abs(v) <= 0.25 else k * math.log(1 + v) - (mu - k)
        px, py = px - (delta - 4.8 * delta**3), _NORMAL_PEAK / math.sqrt(k)
    b1 = 1 / (24 * mu)
    b2 = 0.3 * b1 * b1
    c3 = b1 * b2 / 7
    series = c3, b2 - 15 * c3, b1 - 6 * b2 + 45 * c3, 1 - b1 + 3 * b2 - 15 * c3
    square = ((0.5 - (mu - k)) / s) ** 2
    return px, py, -square / 2, _NORMAL_PEAK / s * polynomial(series, square)


@leaf
def _binomial(tape: Integers, n: float, chance: float) -> float:
    """For a `HUGE_SIZE`, this is only the uniform value to invert."""
    if n == 0 or chance == 0 or chance >= 1:
        return n if chance else 0.0
    if n >= HUGE_SIZE:
        return uniform(tape)
    p = min(chance, 1 - chance)
    count = _small_binomial(tape, n, p) if n * p < 30 else _large_binomial(tape, n, p)
    return n - count if chance > 0.5 else count


@leaf
def _small_binomial(tape: Integers, n: float, p: float) -> float:
    """Kachitvichyanukul and Schmeiser (1988), Algorithm BINV."""
    at_zero, odds = (1 - p) ** n, p / (1 - p)
    while True:
        u, chance = uniform(tape), at_zero
        for k in range(112):
            if u < chance:
                return float(k)
            u -= chance
            chance *= odds * (n + 1) / (k + 1) - odds


@leaf
def _large_binomial(tape: Integers, n: float, p: float) -> float:
    """Their Algorithm BTPE: rejection from a triangle, two parallelograms and two tails."""
    q, peak = 1 - p, n * p + p
    mode, p1 = np.floor(peak), np.floor(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    middle = mode + 0.5
    left, right, c = middle - p1, middle + p1, 0.134 + 20.5 / (15.3 + mode)
    a_left, a_right = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = a_left * (1 + a_left / 2), a_right * (1 + a_right / 2)
    p2 = p1 * (1 + 2 * c)
    p3 = p2 + c / left_rate
    while True:
        u, v = uniform(tape) * (p3 + c / right_rate), uniform(tape)
        if u <= p1:
            return np.floor(middle - p1 * v + u)
        if u <= p2:
            x = left + (u - p1) / c
            v = v * c + 1 - abs(middle - x) / p1
        elif u <= p3:
            x, v = left + math.log(v) / left_rate, v * (u - p2) * left_rate
        else:
            x, v = right - math.log(v) / right_rate, v * (u - p3) * right_rate
        y = np.trunc(x)
        if 0 <= y <= n and 0 < v <= 1 and _is_under_binomial(v, y, mode, n, p):
            return y


@leaf
def _is_under_binomial(v: float, y: float, mode: float, n: float, p: float) -> bool:
    """Whether `v` is at most the chance of `y`, relative to that of the mode."""
    q, k, variance = 1 - p, abs(y - mode), n * p * (1 - p)
    if k <= 20 or k >= variance / 2 - 1:
        ratio = 1.0
        for i in range(int(min(y, mode)) + 1, int(max(y, mode)) + 1):
            ratio *= p / q * (n + 1) / i - p / q
        return v <= (ratio if y > mode else 1 / ratio)
    rho = k / variance * ((k * (k / 3 + 0.625) + 1 / 6) / variance + 0.5)
    excess = math.log(v) + k * k / (2 * variance)
    if abs(excess) > rho:
        return excess < 0
    x1, f1, z, w = y + 1, mode + 1, n + 1 - mode, n - y + 1
    bound = (mode + 0.5) * math.log(f1 / x1) + (n - mode + 0.5) * math.log(z / w)
    bound += (y - mode) * math.log(w * p / (x1 * q))
    for term in (f1, z, x1, w):
        bound += polynomial(_STIRLING, 1 / term**2) / term / 166320
    return math.log(v) <= bound
