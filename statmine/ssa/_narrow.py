"""Products by plain sums, which beat the FFT when the trajectory matrix has a short side."""

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import kernel, read_only
from statmine.ssa._trajectory import Trajectory

_MOST_CELLS_PER_VALUE = 270
_LONG = 50_000  # from here on the FFT is about twice as quick, since it uses threads
_BLOCK = 1024  # outputs at a time, so that they stay in the first cache


def quickest_form(matrix: Trajectory) -> Trajectory:
    most = _MOST_CELLS_PER_VALUE // (2 if matrix.length > _LONG else 1)
    narrow = matrix.window * matrix.width <= most * matrix.length
    return _NarrowTrajectory(read_only(matrix.values), matrix.window) if narrow else matrix


class _NarrowTrajectory(Trajectory):
    """Takes one vector at a time."""

    def times(self, right: Floats) -> Floats:
        return _sliding_products(self.values, right, 1)[0]

    def transposed_times(self, left: Floats) -> Floats:
        return _sliding_products(self.values, left[None], self.channels)


@kernel(fastmath={"reassoc", "contract"})
def _sliding_products(values: Floats, vectors: Floats, outputs: int) -> Floats:
    """Each channel's windows times its vector, or the only one; summed if `outputs` is 1."""
    channels, length = values.shape
    taps = vectors.shape[1]
    products = np.zeros((outputs, length - taps + 1))
    for channel in range(channels):
        vector = vectors[channel % len(vectors)]
        for start in range(0, products.shape[1], _BLOCK):
            out = products[channel % outputs, start : start + _BLOCK]
            # Eight taps a pass save loading and storing `out` for each.
            for tap in range(0, taps - 7, 8):
                x, v = values[channel, start + tap :], vector[tap:]
                v0, v1, v2, v3, v4, v5, v6, v7 = v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]
                for i in range(len(out)):
                    first = v0 * x[i] + v1 * x[i + 1] + v2 * x[i + 2] + v3 * x[i + 3]
                    out[i] += first + v4 * x[i + 4] + v5 * x[i + 5] + v6 * x[i + 6] + v7 * x[i + 7]
            for tap in range(taps - taps % 8, taps):
                x, weight = values[channel, start + tap :], vector[tap]
                for i in range(len(out)):
                    out[i] += weight * x[i]
    return products
