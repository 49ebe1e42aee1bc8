"""Both solvers against LAPACK on the whole matrix, on the inputs that trouble Lanczos methods."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from statmine._core.blas import serial_blas
from statmine.ssa import ssa
from statmine.ssa._decompose import dense_vectors
from statmine.ssa._lanczos import leading_vectors
from statmine.ssa._trajectory import Trajectory
from tests.ssa.cases import assert_close, noise, noisy_series, wave

TIME = np.arange(599.0)
EQUAL_WAVES = sum(wave(599, period, period) for period in (5, 10, 12, 20, 30))
HARD = {
    "noise": noise(599),
    "random walk": noise(599).cumsum(),
    "constant": np.full(599, 3.0),
    "line": TIME,
    "cubic": (TIME - 200) ** 3,
    "decay": 0.9**TIME,
    "alternating": (-1) ** TIME,
    "one wave": wave(599, 12),
    "ten equal values": EQUAL_WAVES,
    "nearly equal values": EQUAL_WAVES + 1e-9 * noise(599),
    "equal values below a mean": EQUAL_WAVES + 1e4,
    "every value twice": np.tile(noise(150), 4)[:599],
    "impulse": (TIME == 299) * 1.0,
    "early impulse": (TIME == 3) * 1.0,
    "two impulses": (TIME == 299) + 0.5 * (TIME == 199),
    "comb": (TIME % 50 == 0) * 1.0,
    "step": (TIME > 250) * 1.0,
    "chirp": np.sin(TIME**2 / 500),
    "bell": np.exp(-(((TIME - 300) / 40) ** 2)),
    "noise on a huge mean": 1e9 + noise(599),
}


def whole_matrix(values, window):
    return np.vstack(sliding_window_view(values, window, axis=1)).T


def check_solvers(values, window, count):
    """Singular vectors are not unique, so each is checked against the equations defining it."""
    matrix, whole = Trajectory(values, window), whole_matrix(values, window)
    with serial_blas():
        exact = np.linalg.svd(whole, compute_uv=False)[:count]
        exact = exact[exact > matrix.negligible]
        rounding = 1e-13 * exact[0]
        for sigma, vectors in (dense_vectors(matrix, count), leading_vectors(matrix, count, 1e-10)):
            np.testing.assert_allclose(sigma, exact, rtol=2e-9, atol=rounding)
            assert_close(vectors @ vectors.T, np.eye(len(sigma)), 1e-12)
            projections = vectors @ whole
            lengths = np.linalg.norm(projections, axis=1)
            np.testing.assert_allclose(lengths, sigma, rtol=1e-9, atol=rounding)
            images = (projections / sigma[:, None]) @ whole.T
            residuals = np.linalg.norm(images - images @ vectors.T @ vectors, axis=1)
            assert (residuals <= 1e-9 * sigma + rounding).all()


@pytest.mark.parametrize("name", HARD)
@pytest.mark.parametrize(("window", "count"), [(300, 1), (300, 7), (300, 20), (60, 60), (540, 25)])
def test_hard_series(name, window, count):
    check_solvers(HARD[name][None], window, count)


def test_identical_and_empty_channels():
    check_solvers(np.array([HARD["noise"], HARD["noise"], 0 * TIME]), 450, 30)


@given(st.data())
def test_small_whole_number_series(data):
    length, channels = data.draw(st.integers(3, 40)), data.draw(st.integers(1, 3))
    cells = st.lists(st.integers(-2, 2), min_size=length * channels, max_size=length * channels)
    values = np.reshape(data.draw(cells.filter(any)), (channels, length)).astype(float)
    window = data.draw(st.integers(2, length - 1))
    most = min(window, channels * (length - window + 1))
    check_solvers(values, window, data.draw(st.integers(1, most)))


@pytest.mark.parametrize("seed", range(4))
def test_periodic_series_gain_no_false_components(seed):
    """With whole periods in both directions, the singular values come in exact pairs."""
    random = np.random.default_rng(seed)
    for _ in range(100):
        period = int(random.choice([4, 6, 12, 20, 30]))
        window, width = period * random.integers(1, 5, 2)
        cycle = random.integers(-2, 3, period) + random.choice([0.5, 1e3, 1e7])
        values = np.resize(cycle, (1, window + width - 1))
        check_solvers(values, window, min(window, width, period + 2))


def test_dense_solver_reduces_a_long_series_in_blocks():
    check_solvers(np.array([noisy_series(40_000), noise(40_000)]), 20, 20)


@pytest.mark.parametrize(("length", "channels"), [(8000, 1), (8009, 3), (70_001, 1), (65_536, 2)])
def test_products_of_long_series(length, channels):
    values, window = noise((channels, length)), 37
    matrix, whole = Trajectory(values, window), whole_matrix(values, window)
    left, right = noise((5, window), 1), noise((channels, matrix.width), 2)
    assert_close(matrix.times(right), whole @ right.ravel(), 1e-12)
    assert_close(matrix.project(left).reshape(5, -1), left @ whole, 1e-12)
    assert_close(matrix.reconstruct(np.eye(window)), values, 1e-12)
    assert_close(sum(matrix.elementary(np.eye(window))), values, 1e-12)


def test_long_noiseless_series_with_repeated_values():
    length = 119_999
    signal = 2 + wave(length, 12) + wave(length, 50)
    fit = ssa(signal, 60_000, n_components=20)
    assert_close(fit.sigma, [120_000, 30_000, 30_000, 30_000, 30_000], 1e-11)
    assert_close(fit.reconstruct(), signal, 1e-9)


def test_long_series_needs_little_memory_and_ignores_the_thread_count(monkeypatch):
    series, fits = noisy_series(100_003), []
    for threads in "12":
        monkeypatch.setenv("STATMINE_THREADS", threads)
        tracemalloc.start()
        fits.append(ssa(series, n_components=6).reconstruct())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 60 * series.nbytes
    np.testing.assert_array_equal(*fits)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("length", [60, 900])
def test_extreme_scales(scale, length):
    plain, scaled = (ssa(noisy_series(length) * s, n_components=6) for s in (1, scale))
    assert_close(scaled.sigma / scale, plain.sigma)
    assert_close(scaled.contributions, plain.contributions)
    assert_close(scaled.wcor(), plain.wcor())
    assert_close(scaled.frequency_shares(), plain.frequency_shares())
    assert_close(scaled.forecast(5, range(6)).mean / scale, plain.forecast(5, range(6)).mean)
