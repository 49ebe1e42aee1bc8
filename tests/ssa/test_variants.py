"""Gaps, projection, oblique SSA and the rarer options, against Rssa's stored answers.

`variants.json` holds the value of each piece of R code below, after the code in its "setup".
"""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

from statmine import EstimateWarning, InputError
from statmine.datasets import load
from statmine.ssa import gapfill, ssa
from tests.ssa.cases import FOLDER, assert_close, noise, noisy_series, wave

X = load("co2").to_numpy()[:120]
AIR = load("AirPassengers").to_numpy(float)
UNEQUAL = [AIR[:70], AIR[60:115], AIR[80:]]


def without(*places, x=X):
    return np.where(np.isin(np.arange(1, len(x) + 1), places), np.nan, x)


def gappy(*places, **options):
    with warnings.catch_warnings(action="ignore", category=EstimateWarning):
        return ssa(without(*places), 18, **options)


def by_channel(table):
    return np.concatenate([table[name].dropna() for name in table])


def separated(fit, groups, **options):
    with warnings.catch_warnings(action="ignore", category=EstimateWarning):
        fit = fit.iossa(groups, **options)
    parts = by_channel(fit.reconstruct(fit.groups))
    return np.r_[fit.convergence.iterations, np.hstack(list(fit.groups.values())) + 1, parts]


def projected(columns, rows):
    return ssa(X, 18, column_projector=columns, row_projector=rows)


def shares(**options):
    return ssa(X, 17).frequency_shares(range(7), freq_bins=5, **options).T


def oblique():
    return ssa(X, 18).iossa([[0, 5], [1, 2], [3, 4]])


FIVE, SOME = range(5), [0, 2, 4, 5]
CASES = {
    "reconstruct(gappy(3, 50:53, 60), list(1:5))": lambda: gappy(3, 50, 51, 52, 53, 60).reconstruct(
        FIVE
    ),
    "contributions(gappy(50:51))[1:5]": lambda: gappy(50, 51).contributions[:5],
    "wcor(gappy(50, 60), 1:5)": lambda: gappy(50, 60).wcor(FIVE),
    "Re(parestimate(gappy(50), list(2:3), subspace = 'row')$roots)": lambda: (
        gappy(50).esprit([1, 2], subspace="row").roots.real
    ),
    "reconstruct(gappy(50, row.projector = 1, column.projector = 2), list(1:5))": lambda: gappy(
        50, row_projector=1, column_projector=2
    ).reconstruct(FIVE),
    "reconstruct(gappy(50, row.projector = 3), list(1:5))": lambda: gappy(
        50, row_projector=3
    ).reconstruct(FIVE),
    "gapfill(gappy(1, 2, 50:52, 60, 119), list(1:5))": lambda: (
        gappy(1, 2, 50, 51, 52, 60, 119).gapfill(FIVE).estimates
    ),
    "gapfill(gappy(18, 36, 55, 102), list(1:5), alpha = 0.3)": lambda: (
        gappy(18, 36, 55, 102).gapfill(FIVE, alpha=0.3).estimates
    ),
    "gapfill(gappy(19, 38, 58, 103), list(1:5), alpha = 0.3)": lambda: (
        gappy(19, 38, 58, 103).gapfill(FIVE, alpha=0.3).estimates
    ),
    "gapfill(gappy(5, 50:51), list(1:5), base = 'reconstructed')": lambda: (
        gappy(5, 50, 51).gapfill(FIVE, base="reconstructed").filled
    ),
    "gapfill(gappy(2, 50:52, 60), list(1:5), method = 'simultaneous')": lambda: (
        gappy(2, 50, 51, 52, 60).gapfill(FIVE, method="simultaneous").estimates
    ),
    "gapfill(ssa(list(without(50:51), air[1:120]), 18, kind = 'mssa'), list(1:5))": lambda: (
        ssa([without(50, 51), AIR[:120]], 18).gapfill(FIVE).estimates.T
    ),
    "igapfill(gappy(50:52), list(1:5), fill = x + 1, tol = 1e-4)": lambda: (
        gapfill(without(50, 51, 52), 18, n_components=5, fill=X + 1, tol=1e-4).filled
    ),
    "projected(2, 1)$sigma[1:8]": lambda: projected(2, 1).sigma[:8],
    "contributions(projected(1, 1))[1:5]": lambda: projected("centering", "constant").contributions[
        :5
    ],
    "reconstruct(projected(2, 2), list(1:4))": lambda: projected("linear", 2).reconstruct(range(4)),
    "wcor(projected(1, 2), 1:6)": lambda: projected(1, 2).wcor(range(6)),
    "lrr(projected(1, 1), list(1:5))": lambda: projected(1, 1).lrr(FIVE)[::-1],
    "rforecast(projected(2, 0), list(1:5), 9)": lambda: projected(2, 0).forecast(9, FIVE).mean,
    "rforecast(projected(2, 2), list(c(1, 3, 5, 6)), 9)": lambda: (
        projected(2, 2).forecast(9, SOME).mean
    ),
    "rforecast(projected(0, 2), list(1:2), 9)": lambda: projected(0, 2).forecast(9, [0, 1]).mean,
    "rforecast(projected(1, 3), list(1:6), 9, base = 'original')": lambda: (
        projected(1, 3).forecast(9, range(6), base="original").mean
    ),
    "rforecast(projected(1, 2), list(1:5), 9, reverse = TRUE)": lambda: (
        projected(1, 2).forecast(9, FIVE, reverse=True).mean
    ),
    "vforecast(projected(1, 3), list(1:6), 9)": lambda: (
        projected(1, 3).forecast(9, range(6), method="vector").mean
    ),
    "vforecast(projected(0, 2), list(1:2), 9)": lambda: (
        projected(0, 2).forecast(9, [0, 1], method="vector").mean
    ),
    "separated(plain(x, 18), list(c(1, 6), 2:3, 4:5))": lambda: separated(
        ssa(X, 18), [[0, 5], [1, 2], [3, 4]]
    ),
    "separated(plain(x, 18), list(4:5, c(1, 7)), kappa = NULL, maxiter = 2)": lambda: separated(
        ssa(X, 18), [[3, 4], [0, 6]], kappa=None, maxiter=2
    ),
    "separated(plain(x, 18), list(4:5, 2:3), kappa = 3, kappa.balance = 0.2)": lambda: separated(
        ssa(X, 18), [[3, 4], [1, 2]], kappa=3, kappa_balance=0.2
    ),
    "separated(unequal, list(1, 2:3))": lambda: separated(ssa(UNEQUAL), [[0], [1, 2]]),
    "separated(gappy(50), list(1, 2:3))": lambda: separated(gappy(50), [[0], [1, 2]]),
    "oblique$sigma[1:8]": lambda: oblique().sigma[:8],
    "owcor(oblique, oblique$iossa.groups)": lambda: oblique().owcor(),
    "rforecast(oblique, list(1:4), 9)": lambda: oblique().forecast(9, range(4)).mean,
    "vforecast(oblique, list(1:4), 9)": lambda: (
        oblique().forecast(9, range(4), method="vector").mean
    ),
    "reconstruct(unequal, list(1:5))": lambda: by_channel(ssa(UNEQUAL).reconstruct(FIVE)),
    "wcor(unequal, 1:5)": lambda: ssa(UNEQUAL).wcor(FIVE),
    "rforecast(unequal, list(1:5), 4)": lambda: by_channel(ssa(UNEQUAL).forecast(4, FIVE).mean),
    "rforecast(unequal, list(1:5), 4, direction = 'column')": lambda: by_channel(
        ssa(UNEQUAL).forecast(4, FIVE, direction="column").mean
    ),
    "vforecast(unequal, list(1:5), 4)": lambda: by_channel(
        ssa(UNEQUAL).forecast(4, FIVE, method="vector").mean
    ),
    "vforecast(unequal, list(1:5), 4, direction = 'column')": lambda: by_channel(
        ssa(UNEQUAL).forecast(4, FIVE, method="vector", direction="column").mean
    ),
    "parestimate(unequal, list(1:5), subspace = 'row', solve.method = 'tls')$moduli": lambda: (
        ssa(UNEQUAL).esprit(FIVE, subspace="row", solve_method="tls").moduli
    ),
    "parestimate(plain(x, 18), list(2:3), method = 'pairs')$periods": lambda: (
        ssa(X, 18).pair_period([1, 2]).periods
    ),
    "parestimate(plain(x, 24), list(4:5), 'pairs', subspace = 'row')$periods": lambda: (
        ssa(X, 24).pair_period([3, 4], subspace="row").periods
    ),
    "lrr(plain(x, 18), list(1:5), reverse = TRUE)": lambda: ssa(X, 18).lrr(FIVE, reverse=True),
    "rforecast(plain(x, 18), list(1:5), 9, reverse = TRUE)": lambda: (
        ssa(X, 18).forecast(9, FIVE, reverse=True).mean
    ),
    "shares(base = 'eigen')": lambda: shares(base="eigen"),
    "shares(base = 'factor', method = 'linear')": lambda: shares(base="factor", method="linear"),
    "shares(method = 'linear')": lambda: shares(method="linear"),
    "grouping.auto(plain(x, 18), 1:9, freq.bins = list(.1, .2), threshold = c(.9, .3))": lambda: (
        np.hstack(
            list(
                ssa(X, 18)
                .group_by_frequency(range(9), freq_bins={1: 0.1, 2: 0.2}, threshold=[0.9, 0.3])
                .values()
            )
        )
        + 1
    ),
    "grouping.auto.wcor(plain(x, 18), 1:18, nclust = 5, method = 'ward.D2')": lambda: (
        np.hstack(list(ssa(X, 18).group_by_wcor(nclust=5, method="ward.D2").values())) + 1
    ),
    "grouping.auto.wcor(plain(x, 18), 1:18, nclust = 5, method = 'mcquitty')": lambda: (
        np.hstack(list(ssa(X, 18).group_by_wcor(nclust=5, method="mcquitty").values())) + 1
    ),
}


@pytest.mark.parametrize("code", CASES)
def test_rssa(code):
    expected = np.array(json.loads((FOLDER / "variants.json").read_text())["expected"][code], float)
    actual = np.ravel(CASES[code]())
    np.testing.assert_array_equal(np.isnan(actual), np.isnan(expected))
    assert_close(np.nan_to_num(actual), np.nan_to_num(expected))


@pytest.mark.parametrize("method", ["sequential", "simultaneous"])
def test_subspace_filling_is_exact_on_a_signal_and_keeps_what_was_observed(method):
    signal = 0.01 * np.arange(900) + wave(900, 12)
    x = without(*range(400, 430), 435, x=signal)
    with pytest.warns(EstimateWarning, match=r"rows 429, 430.*\(5\) are left out"):
        fit = ssa(x, 200, n_components=4)
    assert "31 missing values; left out 235 of 701 windows" in repr(fit)
    filled = fit.gapfill(range(4), method=method).filled
    assert_close(filled, signal)
    assert filled[~np.isnan(x)].equals(pd.Series(x).dropna())


def test_a_gap_longer_than_the_window_is_refused_at_once_or_forecast_across():
    x = without(*range(40, 70))
    with pytest.raises(InputError, match=r"gap of 30 values from row 39.*window of 18"):
        gapfill(x, 18, n_components=3)
    with pytest.warns(EstimateWarning, match="still moved"):
        gapfill(x, 18, n_components=3, maxiter=3)
    with pytest.warns(EstimateWarning, match="could not be filled"):
        ssa(x, 18).gapfill(FIVE, method="simultaneous")
    assert np.abs(ssa(x, 18).gapfill(FIVE).filled - X).max() < 1.5


@pytest.mark.parametrize("length", [60, 1500])
@pytest.mark.parametrize("method", ["recurrent", "vector"])
def test_projections_hold_and_continue_a_polynomial(length, method):
    cubic = np.polyval([3, -2, 1, 5], np.arange(length + 9) / length)
    fit = ssa(cubic[:length], column_projector=2, row_projector=2, n_components=3)
    assert (fit.n_special, fit.n_components) == (4, 4)
    assert_close(fit.reconstruct(), cubic[:length])
    assert_close(fit.forecast(9, range(4), method=method).mean, cubic[length:])


def test_lanczos_with_gaps_and_projection_gives_the_svd_of_the_projected_windows():
    x = without(300, x=noisy_series(700))
    windows = pd.DataFrame(np.lib.stride_tricks.sliding_window_view(x, 150)).dropna().to_numpy()
    windows = windows - windows.mean(axis=0)
    exact = np.linalg.svd(windows - windows.mean(axis=1, keepdims=True), compute_uv=False)
    fit = ssa(x, 150, n_components=8, column_projector=1, row_projector=1)
    assert_close(fit.sigma[2:], exact[:8])


def test_oblique_ssa_separates_close_waves_and_keeps_their_sum():
    slow, quick = 4 * wave(150, 1 / 0.06), wave(150, 1 / 0.065)
    plain = ssa(slow + quick, 70)
    fit = plain.iossa([[0, 1], [2, 3]], tol=1e-10, maxiter=2000)
    assert np.abs(plain.reconstruct([2, 3]) - quick).max() > 0.5
    assert_close(fit.reconstruct(fit.groups), np.c_[slow, quick], 1e-7)
    assert abs(fit.owcor().iloc[0, 1]) < 1e-6


def test_each_channel_is_continued_from_its_own_end():
    months = pd.period_range("2000-01", periods=80, freq="M")
    whole = pd.DataFrame({"a": wave(80, 12), "b": 2 * wave(80, 12, 1)}, months)
    whole += 1e-3 * noise((80, 2))
    fit = ssa([whole["b"][10:70], whole["a"][:74]])
    for reverse, times in ((False, months[70:76]), (True, months[8:10])):
        table = fit.forecast(6 - 4 * reverse, [0, 1], level=0.9, reverse=reverse).to_frame()
        assert table.loc["b"].index.equals(times)
        assert_close(table.loc["b", "estimate"], whole["b"][times], 0.01)
        assert (table["conf_high"] - table["conf_low"]).between(1e-3, 0.02).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ssa(UNEQUAL, row_projector=1), "only to one channel"),
        (lambda: ssa(X, 3, column_projector=3), "too small"),
        (lambda: ssa(X, row_projector="lin"), "'linear'"),
        (lambda: projected(1, 1).forecast(1, FIVE, direction="row"), "direction='column'"),
        (lambda: projected(1, 1).iossa([[0], [2, 3]]), "row_projector"),
        (lambda: gappy(115).forecast(1, FIVE), "last 18 values.*gap"),
        (lambda: gappy(50).forecast(1, FIVE, level=0.9, interval="confidence"), "no gaps"),
        (lambda: gappy(50).gapfill(FIVE, method="simultaneous", alpha=0), "only to"),
        (lambda: gapfill(without(5), n_components=2, fill=[1, 2]), "shaped like"),
        (lambda: ssa(X).iossa([[0, 1], [1, 2]]), "share no component"),
        (lambda: ssa(X).iossa([0, 1]), "two or more"),
        (lambda: ssa(X).owcor([0, 1]), "result of `iossa`"),
        (lambda: oblique().owcor([0, 9]), "only the components"),
        (lambda: ssa(X).pair_period(range(3)), "a pair"),
        (lambda: ssa(X).group_by_frequency(threshold=[0.1, 0.2, 0.3]), "3 values for 2"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
