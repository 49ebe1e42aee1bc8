"""The article's example, and Rssa's stored answers, with each solver."""

import numpy as np
import pytest

from statmine import EstimateWarning
from statmine.datasets import load
from statmine.rng import RRandom
from statmine.ssa import _decompose, gapfill, ssa
from tests.ssa.cases import assert_close, assert_same_roots, from_zero, rssa_case


@pytest.fixture(params=["dense", "iterative"], autouse=True)
def _solver(request, monkeypatch):
    monkeypatch.setattr(_decompose, "_is_narrow", lambda *_: request.param == "dense")


def test_article_to_the_last_printed_digit():
    """De Carvalho and Rodrigues (2010), Boletim SPE, section 4."""
    fit = ssa(load("AirPassengers"), 36)
    forecast = fit.forecast(12, range(13))
    assert " ".join(f"{x:.4f}" for x in fit.reconstruct(range(13))[:24]) == (
        "112.1413 117.6243 134.1743 125.9842 122.0263 133.3661 147.2968 146.2568 136.0309 "
        "115.4658 101.1044 117.6049 119.8891 126.6296 144.1180 133.1830 133.7002 150.9362 "
        "167.6170 169.3653 155.6285 135.0246 120.1678 139.4706"
    )
    assert " ".join(f"{x:.4f}" for x in forecast.mean) == (
        "460.6431 416.8169 475.3071 488.3577 521.6165 590.6237 687.9366 694.4050 566.7915 "
        "500.4668 431.9732 480.0941"
    )
    assert " ".join(f"{x:.9f}" for x in forecast.coefficients.loc[1:8]) == (
        "0.205304936 0.069295346 0.179630801 0.067935233 0.156785844 0.007025028 0.133941890 "
        "0.002672591"
    )
    assert forecast.coefficients[[12, 24]].round(2).tolist() == [0.59, 0.48]


@pytest.mark.parametrize("name", ["airpassengers_article", "co2_basic", "nottem_toeplitz"])
def test_one_channel(name):
    given, expected = rssa_case(name)
    kind = "toeplitz" if given["kind"] == "toeplitz-ssa" else "basic"
    fit = ssa(given["series"], given["window"], kind=kind)
    groups = [from_zero(group) for group in given["groups"]]
    signal, steps = from_zero(given["forecast_group"]), given["horizon"]
    actual = {
        "window": fit.window,
        "singular_values": fit.sigma,
        "contributions": fit.contributions,
        "reconstruction": fit.reconstruct(groups).T,
        "wcor": fit.wcor(range(given["wcor_components"])),
        "wcor_groups": fit.wcor(groups),
        "lrr_oldest_first": fit.lrr(signal)[::-1],
        "recurrent_forecast": fit.forecast(steps, signal).mean,
        "recurrent_forecast_base_original": fit.forecast(steps, signal, base="original").mean,
        "vector_forecast": fit.forecast(steps, signal, method="vector").mean,
    }
    for key, value in expected.items():
        assert_close(actual[key], value)
    np.testing.assert_allclose(fit.sigma, expected["singular_values"], rtol=1e-8)


@pytest.mark.parametrize("name", ["eustock_mssa", "lungdeaths_mssa"])
def test_several_channels(name):
    given, expected = rssa_case(name)
    fit = ssa(np.transpose(given["channels"]), given["window"])
    signal, steps = from_zero(given["forecast_group"]), given["horizon"]
    actual = {
        "singular_values": fit.sigma,
        "reconstruction": [fit.reconstruct(from_zero(group)).T for group in given["groups"]],
        "wcor": fit.wcor(range(given["wcor_components"])),
        "lrr_oldest_first": fit.lrr(signal)[::-1],
    }
    for method in ("recurrent", "vector"):
        for direction in ("row", "column"):
            forecast = fit.forecast(steps, signal, method=method, direction=direction)
            actual[f"{method}_forecast_{direction}"] = forecast.mean.T
    for key, value in expected.items():
        assert_close(actual[key], value)
    assert_close(fit.forecast(steps, signal).mean.T, expected["recurrent_forecast_row"])


@pytest.mark.parametrize("solve", ["ls", "tls"])
def test_esprit(solve):
    given, expected = rssa_case("co2_esprit")
    expected = {key: np.array(value, float) for key, value in expected[solve].items()}
    roots = ssa(given["series"], given["window"]).esprit(range(6), solve_method=solve)
    assert_same_roots(roots.roots, expected["roots_re"] + 1j * expected["roots_im"])
    assert_close(roots.moduli, expected["moduli"])
    assert_close(roots.rates, expected["rates"])
    assert_close(np.sort(roots.periods)[:4], np.sort(expected["periods"])[:4])
    assert np.isposinf(roots.periods).sum() == np.isnan(expected["periods"]).sum()


def test_recurrence_roots_and_truncated_toeplitz():
    _, expected = rssa_case("airpassengers_roots")
    basic = ssa(load("AirPassengers"), 36)
    toeplitz = ssa(load("AirPassengers"), 36, n_components=6, kind="toeplitz")
    assert_close(toeplitz.sigma, expected["toeplitz_sigma"])
    for key, roots in (
        ("lrr", basic.roots(range(13))),
        ("toeplitz_esprit", toeplitz.esprit(range(6))),
    ):
        assert_same_roots(roots.roots, expected[key]["re"] + 1j * np.array(expected[key]["im"]))


@pytest.mark.parametrize("name", ["co2_gapfill", "presidents_gapfill"])
def test_gapfill(name):
    given, expected = rssa_case(name)

    def fill(**options):
        series = np.array(given["series"], float)
        return gapfill(series, given["window"], n_components=given["rank"], **options)

    usual = fill()
    assert usual.convergence.iterations == expected["iterations_default"]
    assert_close(usual.filled, expected["filled_default"], 1e-10)
    assert_close(fill(tol=1e-10).filled, expected["filled_tol_1e_10"], 1e-10)
    with pytest.warns(EstimateWarning, match="after 5 iterations"):
        stopped = fill(maxiter=5)
    assert not stopped.convergence.converged
    assert_close(stopped.filled, expected["filled_maxiter_5"], 1e-10)


def test_bootstrap_repeats_rssa_for_the_same_seed():
    fit = ssa(load("AirPassengers"), 36)
    for key, table in rssa_case("airpassengers_bootstrap")[1].items():
        method, interval = key.split("_")
        options = {"method": method, "interval": interval, "replicates": 40, "seed": 7}
        assert_close(fit.forecast(12, range(13), level=0.9, **options).to_frame(), table)


def test_bootstrap_mean_is_that_of_the_replicates():
    air, stream = load("AirPassengers").to_numpy(float), RRandom(7)
    fit = ssa(air, 36)
    signal = np.asarray(fit.reconstruct(range(13)))
    series = [signal + (air - signal)[stream.sample(144, replace=True)] for _ in range(5)]
    paths = [ssa(values, 36).forecast(3, range(13)).mean for values in series]
    forecast = fit.forecast(3, range(13), level=0.9, replicates=5, seed=7)
    assert_close(forecast.bootstrap_mean, np.mean(paths, axis=0))
    assert fit.forecast(3, range(13)).bootstrap_mean is None


def test_automatic_grouping():
    _, expected = rssa_case("co2_grouping")
    fit = ssa(load("co2"), 120, n_components=20)
    bands = {"trend": 0.05, "season": (0.07, 0.18)}
    actual = {
        "wcor_default": fit.group_by_wcor(),
        "wcor_3": fit.group_by_wcor(nclust=3),
        "wcor_6_average": fit.group_by_wcor(nclust=6, method="average"),
        "frequency_6": fit.group_by_frequency(freq_bins=6),
        "frequency_ends": fit.group_by_frequency(freq_bins=[0.02, 0.1, 0.2, 0.5]),
        "frequency_threshold": fit.group_by_frequency(freq_bins=bands, threshold=0.9),
    }
    for key, groups in actual.items():
        assert list(groups.values()) == [from_zero(group) for group in expected[key]], key
    assert_close(fit.frequency_shares(freq_bins=[1 / 12, 1 / 6, 0.4]), expected["shares"])


def test_rssa_puts_an_alternating_component_in_no_band():
    time = np.arange(1, 101)
    shares = ssa((-1.0) ** time + 0.01 * np.sin(time)).frequency_shares(0).iloc[0]
    assert max(rssa_case("faults")[1]["alternating_shares"]) < 1e-9
    assert_close(shares, [0, 1])


def test_rssa_stops_filling_a_small_series_too_soon():
    right = rssa_case("presidents_gapfill")[1]["filled_tol_1e_10"][0]
    filled = gapfill(load("presidents") * 1e-8, 16, n_components=3).filled
    assert filled.iloc[0] * 1e8 == pytest.approx(right, abs=1e-4)
    assert rssa_case("faults")[1]["small_first_filled"] * 1e8 < right - 10


@pytest.mark.parametrize("_solver", ["iterative"], indirect=True)
def test_rssa_default_solver_leaves_noise_unconverged():
    _, expected = rssa_case("faults")
    time = np.arange(1, 20_001)
    series = time / 2 + 5 * np.sin(2 * np.pi * time / 12) + RRandom(1).rnorm(len(time))
    sigma = ssa(series, 10_000, n_components=20).sigma
    np.testing.assert_allclose(sigma, expected["propack_sigma"], rtol=1e-9)
    assert np.abs(expected["default_sigma"] / sigma - 1).max() > 1e-3
