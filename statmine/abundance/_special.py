"""Ratios of gamma functions that keep their precision when the arguments are huge."""

import math

from statmine._core.compiled import kernel

LOG_TWO_PI = math.log(2 * math.pi)


@kernel
def stirling_error(z: float) -> tuple[float, float, float]:
    """log Γ(z) less Stirling's formula, ψ(z) - log z, and ψ'(z) - 1 / z."""
    error = digamma = trigamma = 0.0
    while z < 15:
        growth = math.log1p(1 / z)
        error += (z + 0.5) * growth - 1
        digamma += growth - 1 / z
        trigamma += 1 / (z * z * (z + 1))
        z += 1
    w = 1 / (z * z)
    error += (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w / 1188)))) / z
    digamma -= 0.5 / z + w * (1 / 12 - w * (1 / 120 - w * (1 / 252 - w * (1 / 240 - w / 132))))
    trigamma += w * (0.5 + (1 / 6 - w * (1 / 30 - w * (1 / 42 - w * (1 / 30 - w * 5 / 66)))) / z)
    return error, digamma, trigamma


@kernel
def log_rising(x: float, n: float) -> tuple[float, float, float]:
    """log Γ(x + n) - log Γ(x), and its first two derivatives in x."""
    top, bottom = stirling_error(x + n), stirling_error(x)
    growth = math.log1p(n / x)
    return (
        (x - 0.5) * growth + n * (math.log(x + n) - 1) + (top[0] - bottom[0]),
        growth + (top[1] - bottom[1]),
        (top[2] - bottom[2]) - n / x / (x + n),
    )


@kernel
def log_poisson(count: float, log_rate: float) -> float:
    """The log of a Poisson probability, written around the rate at which it is largest."""
    if count == 0:
        return -math.exp(log_rate)
    log_count = math.log(count)
    gap = log_rate - log_count
    largest = -0.5 * (LOG_TWO_PI + log_count) - stirling_error(count)[0]
    return largest + count * (gap - math.expm1(gap))


@kernel
def log_missed(count: float, size: float, total: float) -> float:
    """The log chance that `size` draws without replacement from `total` miss `count` of them."""
    rest = total + 1 - count - size
    if rest < 1:
        return -math.inf
    stirling = (
        (total + 0.5) * math.log1p(count * size / ((total + 1) * rest))
        - count * math.log1p(size / rest)
        - size * math.log1p(count / rest)
    )
    above = stirling_error(rest + count)[0] + stirling_error(rest + size)[0]
    return stirling + (above - stirling_error(total + 1)[0] - stirling_error(rest)[0])
