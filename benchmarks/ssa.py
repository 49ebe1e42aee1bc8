"""Singular spectrum analysis beside Rssa, or beside SciPy's PROPACK where Rssa is not installed."""

import numpy as np
from scipy import fft
from scipy.signal import lfilter
from scipy.sparse.linalg import LinearOperator, svds

from benchmarks._harness import (
    extra_megabytes,
    installed,
    report_limit,
    report_ratio,
    time_new_process,
    time_python,
    time_r,
)
from statmine.datasets import load
from statmine.ssa import gapfill, ssa

PERIODS = [12, 7.3, 50, 365.25, 23, 3.7, 101, 17.1, 5.2]
WAVES = {"A": 4, "B": 9}  # with the trend, 10 or 20 of the 20 components are signal
# Series, length, Rssa's solver, target. Its default solver does not converge A's noise components.
LONG_JOBS = [
    ("B", 100_000, "auto", 2.5),
    ("A", 100_000, "propack", 2.5),
    ("A", 100_003, "propack", 30),
    ("B", 1_000_000, "auto", 2.5),
    ("A", 1_000_000, "propack", 2.5),
]
NOISES = {
    "normal": lambda random, size: random.standard_normal(size),
    "AR(1), 0.7": lambda random, size: lfilter(
        [0.51**0.5], [1, -0.7], random.standard_normal(size)
    ),
}


def series(name, length):
    time = np.arange(length)
    periods = PERIODS[: WAVES[name]]
    waves = sum((5 - 0.4 * i) * np.sin(2 * np.pi * time / p) for i, p in enumerate(periods))
    return 10 * time / length + waves + np.random.default_rng(2027).standard_normal(length)


def run(r):
    rssa = r if installed(r, "Rssa") else None
    compare_reconstruction(rssa, "A", 1000, "propack", 1)
    for job in LONG_JOBS:
        compare_reconstruction(rssa, *job)
    if rssa:
        compare_everyday_jobs(rssa)
    report_footprint()
    for noise in NOISES:
        report_coverage(noise)


def compare_reconstruction(rssa, name, length, solver, target, window=None):
    x, window = series(name, length), window or length // 2
    ours, signal = time_python(lambda: ssa(x, window, n_components=20).reconstruct())
    if rssa:
        code = "Rssa::reconstruct(Rssa::ssa(x, L, neig = 20, svd.method = solver), list(1:20))[[1]]"
        peer, theirs = f"Rssa {solver}", time_r(rssa, code, x=x, L=window, solver=solver)
        expected = rssa("as.vector(answer)")
    else:
        peer, target = "SciPy PROPACK", 1
        theirs, expected = time_python(lambda: propack_reconstruction(x, window))
    check_same(signal, expected)
    report_ratio(f"series {name}, {length:,} points, window {window:,}", ours, peer, theirs, target)


def compare_everyday_jobs(r):
    air, co2, gappy = load("AirPassengers"), load("co2"), load("presidents")
    channels = np.column_stack([series("A", 5000), series("B", 5000), series("A", 5000)[::-1]])
    long = series("B", 20_000)
    r("suppressMessages(library(Rssa)); NULL", channels=channels, long=long)

    def forecast_air():
        fit = ssa(air, 36)
        fit.reconstruct(range(13))
        return fit.forecast(12, range(13)).mean

    jobs = {
        "AirPassengers, reconstruction and forecast": (
            forecast_air,
            "s <- ssa(AirPassengers, 36); reconstruct(s, list(1:13)); rforecast(s, list(1:13), 12)",
        ),
        "AirPassengers, 100 bootstrap forecasts": (
            lambda: ssa(air, 36).forecast(12, range(13), level=0.95, seed=1).upper,
            "set.seed(1); bforecast(ssa(AirPassengers, 36), list(1:13), 12, interval = 'p')[, 3]",
        ),
        "co2, defaults and w-correlations": (
            lambda: ssa(co2).wcor(range(20)),
            "wcor(ssa(co2), 1:20)",
        ),
        "presidents, gap filling": (
            lambda: gapfill(gappy, 16, n_components=3).filled,
            "igapfill(ssa(presidents, 16, force.decompose = FALSE), list(1:3))",
        ),
        "3 channels of 5,000, row forecast": (
            lambda: ssa(channels, n_components=20).forecast(50, range(20)).mean,
            "s <- ssa(channels, kind = 'mssa', neig = 20, svd.method = 'propack');"
            "rforecast(s, list(1:20), 50)",
        ),
        "20,000 points, vector forecast": (
            lambda: ssa(long, n_components=20).forecast(50, range(20), method="vector").mean,
            "vforecast(ssa(long, neig = 20), list(1:20), 50)",
        ),
    }
    for job, (function, code) in jobs.items():
        ours, answer = time_python(function)
        theirs = time_r(r, code)
        check_same(np.ravel(answer, order="F"), r("as.vector(unlist(answer))"))
        report_ratio(job, ours, "Rssa", theirs)
    compare_reconstruction(r, "A", 100_000, "auto", 1, window=100)


def report_footprint():
    setup = "from benchmarks.ssa import series, ssa; x = series('A', 10**6)"
    job = "ssa(x, n_components=20).reconstruct()"
    report_limit("series A, 1,000,000 points, memory", extra_megabytes(setup, job), 1000, "MB")
    first = "import numpy; from statmine.ssa import ssa; ssa(numpy.sin(numpy.arange(2000) ** 2))"
    for compiled, state, limit in ((True, "cached", 2), (False, "compiling", 5)):
        seconds = time_new_process(first, compiled=compiled)
        report_limit(f"new process, 2,000 points, {state}", seconds, limit, "s")


def report_coverage(noise, count=300):
    """How often 95% intervals hold the next 12 values, or the signal, over `count` series."""
    time = np.arange(156)
    signal = 10 * 1.005**time + 3 * np.sin(2 * np.pi * time / 12)
    random, hits = np.random.default_rng(2027), {"prediction": [], "confidence": []}
    for seed in range(count):
        values = signal + NOISES[noise](random, len(time))
        fit = ssa(values[:144], 36, n_components=3)
        for interval, truth in (("prediction", values[144:]), ("confidence", signal[144:])):
            band = fit.forecast(12, range(3), level=0.95, interval=interval, seed=seed)
            hits[interval].append(np.mean((band.lower <= truth) & (truth <= band.upper)))
    for interval, shares in hits.items():
        error = np.std(shares, ddof=1) / count**0.5
        print(f"{noise} noise, {interval} interval: covers {np.mean(shares):.1%} ± {error:.1%}")


def check_same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-7 * np.abs(theirs).max())


def propack_reconstruction(x, window):
    length, width = len(x), len(x) - window + 1
    size = fft.next_fast_len(length, real=True)
    spectrum = fft.rfft(x, size)

    def product(vector):
        full = fft.irfft(spectrum * fft.rfft(vector.ravel()[::-1], size), size)
        return full[len(vector) - 1 : length]

    matrix = LinearOperator((window, width), product, product, dtype=float)
    left, sigma, right = svds(matrix, 20, solver="propack", maxiter=400, random_state=0)
    sums = (fft.rfft((left * sigma).T, size) * fft.rfft(right, size)).sum(axis=0)
    time = np.arange(1, length + 1)
    return fft.irfft(sums, size)[:length] / np.minimum(np.minimum(time, time[::-1]), window)
