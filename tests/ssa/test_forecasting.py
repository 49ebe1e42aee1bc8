"""The automatic forecast, back-tested intervals, `backtest`, `accuracy` and the periodogram."""

import joblib
import numpy as np
import pandas as pd
import pytest

from r_compat import assert_matches
from statmine import InputError
from statmine.datasets import load
from statmine.ssa import accuracy, auto_forecast, backtest, periodogram, ssa, tune
from statmine.ssa._members import _recurrent
from tests.ssa.cases import assert_close, noise, noisy_series, wave

AIR = load("AirPassengers")


def inside(forecast, actual, level=None):
    lower, upper = (s if level is None else s[level] for s in (forecast.lower, forecast.upper))
    return (lower.to_numpy() <= actual) & (actual <= upper.to_numpy())


def wandering(seed, length=84):
    steps, errors = noise((2, length), seed)
    return 50 + 0.5 * steps.cumsum() + 3 * wave(length, 12) + errors


def test_members_are_the_ssa_forecasts_of_each_rank():
    x = noisy_series(90) / 10
    plain, centred = _recurrent([x], 24, 6).reshape(2, 14, 6)
    for members, fit in ((plain, ssa(x, 24)), (centred, ssa(x, 24, column_projector=1))):
        assert not np.isnan(members).any()
        assert_close(members, [fit.forecast(6, range(rank)).mean for rank in range(1, 15)])


@pytest.mark.parametrize(("growth", "is_kept"), [(1.02, True), (1.08, False)])
def test_a_recurrence_that_doubles_within_a_window_is_left_out(growth, is_kept):
    paths = _recurrent([growth ** np.arange(-60.0, 0)], 12, 1)
    assert np.isfinite(paths[0, 0, 0]) == is_kept


@pytest.mark.parametrize(
    ("series", "transformation"),
    [(np.arange(60.0), "none"), (1.05 ** np.arange(60), "log"), (np.full(60, -3.0), "none")],
)
def test_a_series_without_noise_is_continued(series, transformation):
    forecast = auto_forecast(series[:50], 10)
    assert_close(forecast.mean, series[50:])
    assert forecast.models["transformation"].item() == transformation


def test_ssa_takes_the_weight_where_it_is_the_best_member():
    whole = wave(330, 17.3) + wave(330, 7.7) + 0.1 * noise(330)
    forecast = auto_forecast(whole[:300], 30)
    assert forecast.models["ssa"].item() > 0.9
    assert np.abs(forecast.mean - whole[300:]).mean() < 0.2


def test_intervals_cover():
    table = np.column_stack([wandering(seed) for seed in range(40)])
    forecast = auto_forecast(table[:72], 12, period=12, level=[0.8, 0.95])
    assert 0.74 < inside(forecast, table[72:], 0.8).mean() < 0.88
    assert 0.92 < inside(forecast, table[72:], 0.95).mean() < 0.99


def test_it_beats_the_seasonal_naive_forecast_and_says_what_it_did():
    scores = backtest(AIR, 12, origins=4).accuracy["mae"]
    assert scores["forecast"] < 0.7 * scores["seasonal naive"]
    forecast = auto_forecast(AIR.mask(AIR.index == "1955-01"), 12)
    for words in ("Season: 12 (from the index)", "log", "SSA", "seasonal naive", "1 missing"):
        assert words in repr(forecast)
        assert words in forecast._repr_html_()
    assert forecast.n_obs == 143


@pytest.mark.parametrize(
    ("index", "period"),
    [
        (pd.date_range("2020", periods=60, freq=unit), period)
        for unit, period in [
            ("D", 7),
            ("B", 5),
            ("W", 52),
            ("MS", 12),
            ("QE", 4),
            ("h", 24),
            ("YS", 1),
        ]
    ]
    + [(pd.period_range("2020", periods=60, freq="Q"), 4), (1990 + np.arange(60) / 12, 12)],
)
def test_the_season_comes_from_the_index(index, period):
    assert auto_forecast(pd.Series(noise(60), index), 1).models["period"].item() == period


def test_without_dates_the_season_comes_from_the_values():
    table = np.c_[AIR, noise(144), noise(144).cumsum(), wave(144, 9) + 0.5 * noise(144)]
    assert auto_forecast(table, 1).models["period"].tolist() == [12, 1, 1, 9]


def test_daily_values_with_gaps_get_their_week_and_their_year():
    signal = 100 + 15 * wave(1200, 365) + np.resize([0, 1, 2, 2, 5, -8, -9], 1200)
    x = pd.Series(signal + noise(1200), pd.date_range("2020", periods=1200))[:1140]
    x[noise(1140, 1) > 1] = x.iloc[500:560] = x.iloc[-5:] = np.nan
    forecast = auto_forecast(x, 60)
    assert forecast.mean.index[0] == x.index[-1] + pd.Timedelta(days=1)
    assert np.abs(forecast.mean - signal[1140:]).mean() < 1


def test_a_season_is_used_as_soon_as_it_repeats():
    errors = np.abs(auto_forecast(AIR[60:83], 6).mean - AIR[83:89])
    assert errors.mean() < 0.5 * np.abs(AIR[71:77].to_numpy() - AIR[83:89]).mean()
    assert "too short to estimate 12" in repr(auto_forecast(AIR[:13], 6))


def test_counts_stay_at_or_above_zero_and_negation_mirrors():
    counts = np.random.default_rng(0).poisson(0.4, 60)
    assert auto_forecast(counts, 6).lower.min() == 0
    up, down = auto_forecast(AIR - 300, 6), auto_forecast(300 - AIR, 6)
    assert_close(up.upper, -down.lower)


@pytest.mark.parametrize("scale", [1e-200, 3, 1e200])
def test_units_do_not_matter(scale):
    plain, scaled = (auto_forecast(AIR[:50] * each, 6).to_frame() for each in (1, scale))
    assert_close(scaled / scale, plain)


def test_columns_are_forecast_independently_on_any_backend():
    table = pd.DataFrame({"long": AIR[:60], "late": AIR[20:60] ** 2})
    with joblib.parallel_config("threading", n_jobs=2):
        both = auto_forecast(table, 3, level=[0.8, 0.95])
    assert_close(both.upper[0.8]["late"], auto_forecast(AIR[20:60] ** 2, 3, level=0.8).upper)
    assert [panel.get_ylabel() for panel in both.plot().child_axes] == ["long", "late"]


def test_the_default_interval_does_not_trust_residuals_of_zero():
    whole = wandering(0)
    fit = ssa(whole[:72], 12)
    ours, rssa = (
        fit.forecast(12, range(11), level=0.95, **options)
        for options in ({}, {"interval": "prediction", "replicates": 20, "seed": 1})
    )
    assert fit.residuals(range(11)).std() < 0.3
    assert (ours.upper - ours.lower > 4).all()
    assert inside(ours, whole[72:]).all()
    assert ours.bootstrap_mean is None
    assert rssa.mean.equals(ours.mean)


def test_intervals_after_tuning_cover_and_hold_their_forecast():
    hits = []
    for seed in range(12):
        whole = wandering(seed)
        best = tune(whole[:72], 12, period=12, origins=4, ranks=range(1, 9))
        forecast = best.fit.forecast(12, best.components, level=0.95)
        assert inside(forecast, forecast.mean.to_numpy()).all()
        hits.append(inside(forecast, whole[72:]))
    assert np.mean(hits) > 0.9


def test_tuning_tries_the_season_on_three_years():
    assert 12 in tune(AIR[:36], 12).errors.columns


def test_tuning_leaves_out_a_pair_that_runs_away_from_the_end():
    whole = np.append(10 + wave(60, 12) + 0.01 * noise(60), 30)
    best = tune(whole, 6, windows=[6, 12, 24], ranks=range(1, 7), origins=3)
    assert np.abs(ssa(whole, 12).forecast(6, range(4)).mean).max() > 1000
    assert np.isnan(best.errors.loc[4, 12])
    assert best.fit.forecast(6, best.components).mean.between(0, 52).all()


def test_backtest_sees_only_the_past_and_scores_by_the_definitions():
    seen = []

    def forecaster(past, steps):
        seen.append((past.index[0], past.index[-1]))
        return ssa(past, 12).forecast(steps, range(3), level=[0.5, 0.9])

    test = backtest(AIR, 4, forecaster, origins=[100, 120], window=60)
    assert seen == [(AIR.index[40], AIR.index[99]), (AIR.index[60], AIR.index[119])]
    rows = test.to_frame().reset_index()
    assert rows["actual"].tolist() == [*AIR[100:104], *AIR[120:124]]
    assert_close(rows["conf_high_90"][4:], forecaster(AIR[60:120], 4).upper[0.9])
    scales = np.repeat([AIR[:cut].diff(12).abs().mean() for cut in (100, 120)], 4)
    scaled = (rows["actual"] - rows["estimate"]).abs() / scales
    assert_close(test.accuracy.loc["forecast", "mase"], scaled.mean())
    assert_close(test.by_step["mase"], scaled.groupby(rows["step"]).mean())
    low, high, actual = rows["conf_low_50"], rows["conf_high_50"], rows["actual"]
    score = high - low + 4 * ((low - actual).clip(0) + (actual - high).clip(0))
    expected = (
        actual.between(low, high).mean(),
        ((high - low) / scales).mean(),
        (score / scales).mean(),
    )
    assert_close(test.coverage.loc[0.5], expected)


def test_accuracy_is_that_of_r(r):
    code = """f <- forecast::snaive(window(x, end = time(x)[length(x) - 12]), 12)
        unname(forecast::accuracy(f, x)[2, ])"""
    expected = r(f"x <- AirPassengers; {code}")
    past = AIR[:132]
    forecast = past[-12:].set_axis(AIR.index[132:])
    assert_matches(accuracy(forecast, AIR, train=past).to_numpy()[:8], expected)
    naive = backtest(AIR, 12, lambda _, steps: np.zeros(steps), origins=[132]).accuracy.iloc[1]
    assert_matches(naive.to_numpy()[:8], expected)
    actual = np.array([3, 5, np.nan, 4, 8, 6, 7])
    expected = r("as.vector(forecast::accuracy(ts(1:7), ts(actual)))", actual=actual)
    assert_matches(accuracy(range(1, 8), actual).to_numpy()[[0, 1, 2, 3, 4, 6]], expected[:6])


def test_accuracy_takes_a_result():
    forecast = auto_forecast(AIR[:132], 12)
    assert accuracy(forecast, AIR).equals(
        accuracy(forecast.mean, AIR[132:].tolist(), train=AIR[:132])
    )


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("", {}),
        (", spans = c(3, 5), taper = 0.3, pad = 0.5", {"spans": [3, 5], "taper": 0.3, "pad": 0.5}),
        (
            ", spans = 4, fast = FALSE, detrend = FALSE",
            {"spans": 4, "fast": False, "detrend": False},
        ),
        (
            ", taper = 0, demean = TRUE, detrend = FALSE",
            {"taper": 0, "demean": True, "detrend": False},
        ),
    ],
)
def test_periodogram_is_that_of_r(r, arguments, options):
    table = pd.DataFrame(
        {
            name: AIR.to_numpy()[at : at + 23]
            for name, at in zip("abcd", (0, 30, 65, 99), strict=True)
        }
    )
    code = f"s <- spec.pgram(ts(table, frequency = 12), plot = FALSE{arguments})"
    theirs = r(f"{code}; s[c('freq', 'spec', 'coh', 'phase', 'df', 'bandwidth')]", table=table)
    ours = periodogram(table.set_axis(AIR.index[:23]), **options)
    for name in ("freq", "spec", "coh", "df", "bandwidth"):
        assert_close(np.asarray(getattr(ours, name)), theirs[name], 1e-10)
    assert_close(np.exp(1j * ours.phase.to_numpy()), np.exp(1j * np.asarray(theirs["phase"])))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: auto_forecast([1, 2, np.nan, 3], 1), "has 3 values"),
        (lambda: auto_forecast(AIR, 0), "`steps` is 0"),
        (lambda: auto_forecast(AIR, 1, level=95), "`level` is 95"),
        (lambda: auto_forecast(AIR, 1, level=[0.9, 0.9]), "once"),
        (lambda: auto_forecast(AIR, 1, period=2.5), "`period` is 2.5"),
        (lambda: auto_forecast(AIR.drop(AIR.index[5]), 1), "asfreq"),
        (lambda: ssa(AIR[:9], 5).forecast(1, range(4), level=0.9), "too short"),
        (lambda: tune(AIR, 1, windows=12, period=12), "one or the other"),
        (lambda: backtest(AIR, 3, "naive"), "a function"),
        (lambda: backtest(AIR, 3, lambda past, _: past), "3 rows of 1"),
        (lambda: backtest(AIR, 1, lambda *_: [np.nan]), "missing"),
        (lambda: backtest(AIR, 3, origins=[142]), "at most 141"),
        (lambda: accuracy([1, 2], [1, 2, 3]), "as many"),
        (lambda: accuracy(AIR[:5], AIR[5:10]), "no time"),
        (lambda: accuracy([1], [1], period=12), "needs `train`"),
        (lambda: periodogram(load("presidents")), "missing"),
        (lambda: periodogram(AIR[:9], spans=[7, 7]), "Lower them"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
