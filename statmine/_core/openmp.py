"""Call scikit-learn's compiled routines without OpenMP's threads.

Once a process has started those threads, a forked child hangs at its first parallel loop.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats


@cache
def _controller() -> Any:
    import sklearn  # noqa: F401 (loads the OpenMP library that is to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


@contextmanager
def serial_openmp() -> Iterator[None]:
    """OpenMP's limit holds for the calling thread alone, so enter this in each task.

    scikit-learn sets and restores BLAS's limit too, which in threads is safe only if that is 1.
    """
    with _controller().limit(limits=1), serial_blas():
        yield


def kmeans(points: Floats, k: int, seed: int, weights: Floats | None = None) -> Any:
    """scikit-learn's fitted `KMeans`, the best of ten starts."""
    from sklearn.cluster import KMeans

    with serial_openmp():
        return KMeans(k, n_init=10, random_state=seed).fit(points, sample_weight=weights)
