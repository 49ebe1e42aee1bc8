"""The standard normal law, with relative accuracy in the tails.

numba cannot cache a kernel that calls scipy.special, so `interval` is written out.
"""

import math

import numpy as np
from scipy.special import ndtri

from statmine._core.columns import Floats
from statmine._core.compiled import inner

LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)
_SQRT_HALF = math.sqrt(0.5)
# Beyond this, probabilities are close to underflow and the asymptotic series is exact.
_FAR_TAIL = -30.0


@inner
def interval(low: float, high: float) -> tuple[float, float, float, float]:
    """The mass of (low, high) as (m, s), meaning m·exp(s), then each end's density over it."""
    mirrored = low + high > 0
    far, near = (-high, -low) if mirrored else (low, high)
    shift = -0.5 * near * near - LOG_SQRT_2PI
    if near > _FAR_TAIL:
        mass, at_near, at_far = 0.5 * math.erfc(-near * _SQRT_HALF), math.exp(shift), 0.0
        shift = 0.0
        if far > -math.inf:
            mass -= 0.5 * math.erfc(-far * _SQRT_HALF)
            at_far = math.exp(-0.5 * far * far - LOG_SQRT_2PI)
    else:
        at_near, at_far = 1.0, math.exp(0.5 * (near - far) * (near + far))
        near_series, far_series, odd = 1.0, 1.0, 15.0  # for Mills' ratio, cdf over density
        while odd > 0:
            near_series = 1 - odd * near_series / (near * near)
            far_series = 1 - odd * far_series / (far * far)
            odd -= 2
        mass = at_far * far_series / far - near_series / near
    at_low, at_high = (at_near, at_far) if mirrored else (at_far, at_near)
    return mass, shift, at_low / mass, at_high / mass


def category_edges(totals: Floats) -> Floats:
    """-inf, the thresholds that give categories these totals, and inf; along the last axis."""
    edges = np.empty((*totals.shape[:-1], totals.shape[-1] + 1))
    edges[..., 0], edges[..., -1] = -math.inf, math.inf
    # Each threshold comes from its smaller tail, which a difference from the total would blur.
    below = totals[..., :-1].cumsum(axis=-1)
    above = totals[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    edges[..., 1:-1] = np.copysign(ndtri(np.minimum(below, above) / (below + above)), below - above)
    return edges


def edges_around(cuts: Floats) -> Floats:
    return np.concatenate([[-math.inf], cuts, [math.inf]])
