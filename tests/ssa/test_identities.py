"""What must hold whatever any other program says."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from statmine.rng import RRandom
from statmine.ssa import gapfill, ssa, tune
from tests.ssa.cases import assert_close, noise, noisy_series, wave


@given(st.integers(3, 60), st.floats(0, 1), st.sampled_from(["basic", "toeplitz"]))
def test_all_components_add_up_to_the_series(length, share, kind):
    series, window = noise(length, length), 2 + round(share * (min(length, 50) - 3))
    fit = ssa(series, window, kind=kind)
    assert_close(fit.reconstruct(), series, 1e-10)
    assert fit.contributions.sum() == pytest.approx(1)
    assert_close(fit.reconstruct(0) + fit.residuals(0), series, 1e-12)


def test_swapping_window_and_width_keeps_the_reconstruction():
    short, long = (ssa(noisy_series(100), window) for window in (30, 71))
    assert_close(long.sigma, short.sigma, 1e-12)
    assert_close(long.reconstruct(range(5)), short.reconstruct(range(5)), 1e-10)


def test_basis_and_principal_components_expand_each_window():
    frame = pd.DataFrame(noise((30, 2)), pd.period_range("2001", periods=30, freq="Q"), ["a", "b"])
    fit = ssa(frame, 8)
    scores = fit.principal_components()
    assert_close(scores.loc["b"] @ fit.basis.T, sliding_window_view(frame["b"], 8), 1e-12)
    assert_close(scores.T @ scores, np.diag(fit.sigma**2), 1e-12)
    assert scores.loc["b"].index.equals(frame.index[:23])


@pytest.mark.parametrize("method", ["recurrent", "vector"])
@pytest.mark.parametrize("direction", ["row", "column"])
@pytest.mark.parametrize("length", [80, 3000])
def test_noiseless_series_continue_exactly(method, direction, length):
    time, cycle = np.arange(length + 30), wave(length + 30, 11)
    whole = np.column_stack([1 + time / length + cycle, 2 * 0.9995**time - 3 * cycle])
    fit = ssa(whole[:length])
    assert fit.n_components == 5
    forecast = fit.forecast(30, range(5), method=method, direction=direction)
    assert_close(forecast.mean, whole[length:])


@pytest.mark.parametrize("kind", ["basic", "toeplitz"])
@pytest.mark.parametrize("length", [3, 50, 2000])
def test_constant_series(kind, length):
    fit = ssa(np.full(length, 7.0), kind=kind)
    assert fit.n_components == 1
    table = fit.forecast(3, 0, level=0.9, interval="prediction", replicates=3, seed=1).to_frame()
    assert_close(table, np.full((3, 3), 7), 1e-10)


@pytest.mark.parametrize("solve", ["ls", "tls"])
def test_esprit_recovers_period_and_rate(solve):
    roots = ssa(np.exp(-0.01 * np.arange(100)) * wave(100, 9.5)).esprit([0, 1], solve_method=solve)
    assert_close(roots.periods, [9.5, -9.5], 1e-10)
    assert_close(roots.rates, [-0.01, -0.01], 1e-10)


def test_verticality_gives_the_length_of_the_recurrence():
    fit = ssa(noisy_series(90), 30)
    verticality = fit.verticality(range(5))
    assert (fit.lrr(range(5)) ** 2).sum() == pytest.approx(verticality / (1 - verticality))


def test_grouping_finds_the_parts_that_were_added():
    fit = ssa(10 + 3 * wave(239, 12) + wave(239, 3) + 0.1 * noise(239), n_components=5)
    assert fit.group_by_wcor(nclust=3) == {"F1": [0], "F2": [1, 2], "F3": [3, 4]}
    assert fit.group_by_wcor([4]) == {"F1": [4]}
    groups = fit.group_by_frequency(
        freq_bins={"trend": 0.02, "year": (0.05, 0.1), "fast": (0.3, 0.5)}
    )
    assert groups == {"trend": [0], "year": [1, 2], "fast": [3, 4]}
    assert_close(fit.frequency_shares(freq_bins=7).sum(axis=1), np.ones(5), 1e-12)


@pytest.mark.parametrize(("scale", "offset"), [(1, 5), (1e-12, 0), (1e14, 0), (1, 1e7)])
def test_gapfill_restores_a_noiseless_series(scale, offset):
    whole = offset + scale * (2 + wave(120, 12))
    gappy = np.where(np.isin(np.arange(120), [0, 40, 41, 42, 119]), np.nan, whole)
    result = gapfill(gappy, 36, n_components=3)
    np.testing.assert_allclose(result.filled, whole, rtol=0, atol=1e-5 * scale)
    np.testing.assert_array_equal(result.filled[~result.gaps], gappy[~result.gaps])
    assert result.to_frame().index.tolist() == [0, 40, 41, 42, 119]


def test_gapfill_without_gaps_changes_nothing():
    result = gapfill(noise(20), n_components=2)
    np.testing.assert_array_equal(result.filled, noise(20))
    assert (result.convergence.converged, result.convergence.iterations) == (True, 0)


def test_bootstrap_takes_a_seed_or_a_stream():
    fit, stream = ssa(np.column_stack([noisy_series(60), noisy_series(60, 1)])), RRandom(3)
    by_seed, first, second = (
        fit.forecast(
            4, range(6), level=0.9, interval="prediction", replicates=10, seed=seed
        ).to_frame()
        for seed in (3, stream, stream)
    )
    assert by_seed.equals(first)
    assert not second.equals(first)
    assert (first["conf_low"] < first["estimate"]).all()
    assert (first["estimate"] < first["conf_high"]).all()


def test_prediction_intervals_cover_future_values():
    covered = []
    for seed in range(40):
        whole = 10 + 3 * wave(110, 12) + noise(110, seed)
        options = {"level": 0.95, "interval": "prediction", "replicates": 40, "seed": seed}
        band = ssa(whole[:100], 24).forecast(10, range(3), **options)
        covered.append((band.lower <= whole[100:]) & (whole[100:] <= band.upper))
    assert 0.93 < np.mean(covered) < 1


@pytest.mark.parametrize("method", ["recurrent", "vector"])
@pytest.mark.parametrize("channels", [1, 2])
def test_tuning_errors_are_those_of_separate_forecasts(method, channels):
    x = np.column_stack([noisy_series(96, seed) for seed in range(channels)])
    result = tune(x, 6, windows=[12, 24], ranks=[2, 6, 12], origins=3, method=method)
    for window, rank in [(12, 2), (24, 6), (24, 12)]:
        misses = [
            ssa(x[:cut], window).forecast(6, range(rank), method=method).mean - x[cut : cut + 6]
            for cut in (60, 75, 90)
        ]
        assert result.errors.loc[rank, window] == pytest.approx(np.sqrt(np.mean(np.square(misses))))
    assert result.rmse == result.errors.min(axis=None) == result.to_frame()["rmse"][0]
    assert result.errors.loc[result.rank, result.window] == result.rmse


def test_tuning_reaches_the_noise_level_and_skips_what_has_no_recurrence():
    result = tune(10 + 3 * wave(200, 12) + 0.3 * noise(200), 12)
    assert result.components == range(result.rank)
    assert result.rmse < 0.35 < 1 < result.errors.loc[:2].min(axis=None)
    assert (result.fit.window, result.fit.n_obs) == (result.window, 200)
    assert result.errors.iloc[:, 0].loc[result.errors.columns[0] :].isna().all()
