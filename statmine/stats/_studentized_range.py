"""The studentized range. SciPy integrates afresh for each value, which is slow for a table."""

import numpy as np
from scipy.special import log_ndtr, logsumexp

from statmine._core.columns import Floats

_WIDEST = 40.0  # a range of normals exceeds this with a probability under 1e-160


class StudentizedRange:
    """The range of `count` normals, over an independent standard deviation on `df` degrees.

    Both integrals are smooth and vanish at their ends, where the trapezoid rule is best.
    """

    def __init__(self, count: int, df: float) -> None:
        from scipy.interpolate import make_interp_spline

        ranges = _WIDEST * np.linspace(0, 1, 300)[:, None] ** 2
        lowest = np.arange(-_WIDEST / 2 - 8, 8, 0.1)
        above = log_ndtr(-lowest)
        with np.errstate(divide="ignore"):
            # Given the lowest of the normals, the chance that another lies beyond the range.
            within = np.log1p(-np.exp(log_ndtr(-lowest - ranges) - above))
        density = np.exp((count - 1) * above - lowest**2 / 2)
        tails = -np.expm1((count - 1) * within) @ density / density.sum()
        self._log_tail = make_interp_spline(ranges[:, 0], np.log(tails), 5)
        logs = np.arange(-40 / df - 9 / df**0.5, 7 / df**0.5, min(0.04, 0.3 / df**0.5))
        weights = df * (logs - np.expm1(2 * logs) / 2)
        self._scales, self._weights = np.exp(logs), np.exp(weights - logsumexp(weights))

    def beyond(self, q: Floats) -> Floats:
        total = np.zeros(np.shape(q))
        for scales, weights in zip(
            *(np.array_split(x, 1 + np.size(q) // 1000) for x in (self._scales, self._weights)),
            strict=True,
        ):
            total += (
                np.exp(self._log_tail(np.minimum(np.multiply.outer(q, scales), _WIDEST))) @ weights
            )
        return np.minimum(total, 1)

    def quantile(self, level: float) -> float:
        from scipy.optimize import brentq

        return np.exp(brentq(lambda x: self.beyond(np.exp(x)) - (1 - level), -40, 40, xtol=1e-12))
