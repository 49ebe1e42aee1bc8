"""Gamma and beta values, and those made from them. The letters and constants are the papers'."""

import math
import sys

from statmine._core.columns import Floats, Integers
from statmine.rng._standard import exponential, is_overrun, leaf, normal, polynomial, uniform

EXPONENTIAL, GAMMA, STUDENT, BETA = range(4)

_LARGEST = sys.float_info.max
_LOG_4, _ONE_PLUS_LOG_5 = 1.3862944, 2.609438
# Algorithm GD's series, in 1 / shape and for the rest of log(1 + v).
_Q = (0.0002424, 0.00024511, -0.00007388, 0.00144121, 0.00801191, 0.02083148, 0.04166669)
_A = (0.1233795, -0.1367177, 0.1423657, -0.1662921, 0.2000062, -0.250003, 0.3333333)


@leaf
def fill(law: int, tape: Integers, first: Floats, second: Floats, out: Floats) -> tuple[int, int]:
    """Draw while the tape lasts, from two parameters each. Returns the draws and words used."""
    for made in range(len(out)):
        used, a, b = tape[0], first[made], second[made]
        if law == EXPONENTIAL:
            out[made] = a * exponential(tape)
        elif law == GAMMA:
            out[made] = gamma(tape, a, b)
        elif law == STUDENT:
            out[made] = normal(tape)
            if a < math.inf:
                out[made] /= math.sqrt(gamma(tape, a / 2, 2.0) / a)
        else:
            out[made] = _beta(tape, a, b)
        if is_overrun(tape):
            return made, used
    return len(out), tape[0]


@leaf
def gamma(tape: Integers, shape: float, scale: float) -> float:
    if shape == 0 or scale == 0:
        return 0.0
    if shape < 1:
        return scale * _small_gamma(tape, shape)
    root = _root_of_gamma(tape, shape)
    return scale * root * root


@leaf
def _small_gamma(tape: Integers, shape: float) -> float:
    """Ahrens and Dieter (1974), Algorithm GS."""
    b = 1 + shape / math.e
    while True:
        p = b * uniform(tape)
        x = math.exp(math.log(p) / shape) if p < 1 else -math.log((b - p) / shape)
        if exponential(tape) >= (x if p < 1 else (1 - shape) * math.log(x)):
            return x


@leaf
def _root_of_gamma(tape: Integers, shape: float) -> float:
    """Ahrens and Dieter (1982), Algorithm GD: the root is nearly normal, and Laplace mends it."""
    s, t = math.sqrt(shape - 0.5), normal(tape)
    if t >= 0:
        return s + t / 2
    u = uniform(tape)
    if (5.656854 - 12 * s) * u <= t**3:
        return s + t / 2
    if s + t / 2 > 0 and math.log(1 - u) <= _log_quotient(shape, s, t):
        return s + t / 2
    if shape <= 3.686:
        b, sigma, c = 0.463 + s + 0.178 * (shape - 0.5), 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        b, sigma, c = 1.654 + 0.0076 * (shape - 0.5), 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        b, sigma, c = 1.77, 0.75, 0.1515 / s
    while True:
        e, u = exponential(tape), 2 * uniform(tape) - 1
        t = b + math.copysign(sigma * e, u)
        q = _log_quotient(shape, s, t) if t >= -0.71874483771719 else 0.0
        if q > 0 and c * abs(u) <= math.expm1(q) * math.exp(e - t * t / 2):
            return s + t / 2


@leaf
def _log_quotient(shape: float, s: float, t: float) -> float:
    """Of the root's density to the normal one."""
    at_zero, v = polynomial(_Q, 1 / shape) / shape, t / (2 * s)
    if abs(v) <= 0.25:
        return at_zero + t * t / 2 * polynomial(_A, v) * v
    return at_zero - s * t + t * t / 4 + (2 * shape - 1) * math.log(1 + v)


@leaf
def _beta(tape: Integers, shape1: float, shape2: float) -> float:
    """Cheng (1978): the odds are drawn by rejection from a log-logistic law."""
    if shape1 == 0 or shape2 == 0:
        is_one = uniform(tape) >= 0.5 if shape1 == shape2 else shape1 > 0
        return 1.0 if is_one else 0.0
    low, high = min(shape1, shape2), max(shape1, shape2)
    if low > 1:
        w = _beta_above_one(tape, low, high)
        return (w if shape1 == low else high) / (high + w)
    w = _beta_up_to_one(tape, high, low)
    return (low if shape1 == low else w) / (low + w)


@leaf
def _log_logistic(u: float, spread: float, median: float) -> tuple[float, float]:
    v = spread * math.log(u / (1 - u))
    return v, min(median * math.exp(v), _LARGEST)


@leaf
def _beta_above_one(tape: Integers, a: float, b: float) -> float:
    """Algorithm BB, for a <= b."""
    alpha = a + b
    beta = math.sqrt((alpha - 2) / (2 * a * b - alpha))
    while True:
        u1, u2 = uniform(tape), uniform(tape)
        v, w = _log_logistic(u1, beta, a)
        z, r = u1 * u1 * u2, (a + 1 / beta) * v - _LOG_4
        s = a + r - w
        if s + _ONE_PLUS_LOG_5 >= 5 * z:
            return w
        if s > math.log(z) or r + alpha * math.log(alpha / (b + w)) >= math.log(z):
            return w


@leaf
def _beta_up_to_one(tape: Integers, a: float, b: float) -> float:
    """Algorithm BC, for a >= b."""
    alpha, beta, delta = a + b, 1 / b, 1 + a - b
    k1 = delta * (0.0138889 + 0.0416667 * b) / (a * beta - 0.777778)
    k2 = 0.25 + (0.5 + 0.25 / delta) * b
    while True:
        u1, u2 = uniform(tape), uniform(tape)
        z = u1 * u1 * u2
        if u2 / 4 + z - u1 * u2 >= k1 if u1 < 0.5 else z >= k2:
            continue
        v, w = _log_logistic(u1, beta, a)
        if u1 >= 0.5 and z <= 0.25:
            return w
        if alpha * (math.log(alpha / (b + w)) + v) - _LOG_4 >= math.log(z):
            return w
