"""Singular spectrum analysis beside Rssa, or beside SciPy's PROPACK where Rssa is not installed.

Rssa is not on conda-forge. Set R_LIBS to an R library that holds it.
"""

import numpy as np
from scipy import fft
from scipy.sparse.linalg import LinearOperator, svds

from benchmarks._harness import (
    extra_megabytes,
    installed,
    report_limit,
    report_ratio,
    time_new_process,
    time_r,
    time_warm_python,
)
from statmine.datasets import load
from statmine.ssa import gapfill, ssa

PERIODS = [12, 7.3, 50, 365.25, 23, 3.7, 101, 17.1, 5.2]
WAVES = {"A": 4, "B": 9}  # with the trend, 10 or 20 of the 20 components are signal
# Series, length, Rssa's solver, target. Its default solver does not converge A's noise components.
LONG_JOBS = [
    ("B", 100_000, "auto", 2.5),
    ("A", 100_000, "propack", 2.5),
    ("A", 30_011, "propack", 10),  # a prime length
    ("B", 1_000_000, "auto", 2.5),
]
BUDGET = 0.4  # seconds for which each side repeats a job


def series(name, length):
    time = np.arange(length)
    periods = PERIODS[: WAVES[name]]
    waves = sum((5 - 0.4 * i) * np.sin(2 * np.pi * time / p) for i, p in enumerate(periods))
    return 10 * time / length + waves + np.random.default_rng(2027).standard_normal(length)


def run(r):
    rssa = r if installed(r, "Rssa") else None
    for job in LONG_JOBS:
        compare_reconstruction(rssa, *job)
    if rssa:
        r("suppressMessages(library(Rssa)); NULL")
        compare_everyday_jobs(rssa)
        compare_variants(rssa)
    report_footprint()


def time_python(job):
    return time_warm_python(job, BUDGET)


def compare_reconstruction(rssa, name, length, solver, target, window=None):
    x, window = series(name, length), window or length // 2
    ours, signal = time_python(lambda: ssa(x, window, n_components=20).reconstruct())
    if rssa:
        code = "Rssa::reconstruct(Rssa::ssa(x, L, neig = 20, svd.method = solver), list(1:20))[[1]]"
        peer, theirs = f"Rssa {solver}", time_r(rssa, code, BUDGET, x=x, L=window, solver=solver)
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
    r("NULL", channels=channels, long=long)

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
            lambda: (
                ssa(air, 36)
                .forecast(12, range(13), level=0.95, interval="prediction", seed=1)
                .upper
            ),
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
    compare_jobs(r, jobs, 1)
    compare_reconstruction(r, "A", 100_000, "auto", 1, window=100)


def compare_variants(r):
    """On 100,000 points of series B, whose 20 components Rssa's default solver converges."""
    x, signal = series("B", 100_000), range(20)
    gappy, channels = x.copy(), [x[:60_000], x[60_000:]]
    gappy[40_000:40_500] = gappy[70_000:70_010] = np.nan
    short_gaps = np.where(np.arange(len(x)) % 1000 == 500, np.nan, x)
    fit = ssa(x, n_components=20)
    r("fit <- ssa(x, neig = 20); NULL", x=x, gappy=gappy, short_gaps=short_gaps, channels=channels)
    cubic = {"column_projector": 2, "row_projector": 2}

    def separate():
        oblique = ssa(x, n_components=20).iossa([[0, 1, 2], [3, 4]], tol=1e-9)
        return oblique.reconstruct(oblique.groups)

    def of_channels():
        mean = ssa(channels, n_components=20).forecast(50, signal).mean
        return np.concatenate([mean[name].dropna() for name in mean])

    jobs = {
        "gaps, sequential filling": (
            lambda: ssa(gappy, 10_000, n_components=20).gapfill(signal).estimates,
            "gapfill(ssa(gappy, 10000, neig = 20), list(1:20))",
        ),
        "gaps, simultaneous filling": (
            lambda: (
                ssa(short_gaps, 100, n_components=5)
                .gapfill(range(5), method="simultaneous")
                .estimates
            ),
            "gapfill(ssa(short_gaps, 100, neig = 5), list(1:5), method = 'simultaneous')",
        ),
        "projection": (
            lambda: ssa(x, n_components=18, **cubic).reconstruct(),
            "reconstruct(ssa(x, neig = 18, column.projector = 2, row.projector = 2), list(1:22))",
        ),
        "iterative oblique SSA": (
            separate,
            "s <- iossa(ssa(x, neig = 20), list(1:3, 4:5), tol = 1e-9);"
            "reconstruct(s, s$iossa.groups)",
        ),
        "channels of unequal length, row forecast": (
            of_channels,
            "rforecast(ssa(channels, kind = 'mssa', neig = 20), list(1:20), 50)",
        ),
        "period by pairs, from a fit": (
            lambda: fit.pair_period([1, 2]).periods,
            "parestimate(fit, list(2:3), method = 'pairs')$periods",
        ),
    }
    compare_jobs(r, {f"100,000 points, {job}": sides for job, sides in jobs.items()}, 2, 1e-8)


def compare_jobs(r, jobs, target, tolerance=1e-7):
    for job, (function, code) in jobs.items():
        ours, answer = time_python(function)
        theirs = time_r(r, code, BUDGET)
        check_same(np.ravel(answer, order="F"), r("as.vector(unlist(answer))"), tolerance)
        report_ratio(job, ours, "Rssa", theirs, target)


def report_footprint():
    setup = "from benchmarks.ssa import series, ssa; x = series('A', 10**6)"
    job = "ssa(x, n_components=20).reconstruct()"
    report_limit("series A, 1,000,000 points, memory", extra_megabytes(setup, job), 1000, "MB")
    first = "import numpy; from statmine.ssa import ssa; ssa(numpy.sin(numpy.arange(2000) ** 2))"
    report_limit("new process, 2,000 points", time_new_process(first, compiled=False), 2, "s")


def check_same(ours, theirs, tolerance=1e-7):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())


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
