"""Results print, pickle and plot."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from statmine import InputError
from statmine.datasets import load
from statmine.ssa import auto_forecast, backtest, gapfill, periodogram, ssa, tune
from tests.ssa.cases import assert_close

AIR = load("AirPassengers")
PAIR = pd.DataFrame({"$a_$": AIR, "<b>": AIR.to_numpy()[::-1]})
FIT = ssa(AIR, 36)


@pytest.mark.parametrize("x", [AIR, PAIR, AIR.set_axis(AIR.index.astype(str))])
def test_every_result_prints_pickles_and_draws(x):
    fit, gappy = ssa(x, 36), x.copy()
    gappy.iloc[50] = np.nan
    for result in (
        fit,
        fit.esprit(range(3)),
        fit.forecast(6, range(5), level=0.8, replicates=5, seed=1),
        gapfill(gappy, 24, n_components=3),
        auto_forecast(gappy[:60], 6, level=[0.8, 0.95]),
        backtest(x[:40], 3, origins=2),
        periodogram(x),
        tune(x, 6, windows=[12, 24], ranks=range(1, 4), origins=2),
    ):
        copy = pickle.loads(pickle.dumps(result))
        assert repr(copy) == repr(result)
        assert copy.to_frame().equals(result.to_frame())
        assert "<table" in result._repr_html_()
        assert "<b>" not in result._repr_html_()
        ax = pyplot.subplots()[1]
        assert result.plot(ax) is ax
        assert all(panel.lines for panel in ax.child_axes or [ax])
        ax.figure.canvas.draw()


def test_roots_print_as_in_rssa():
    assert repr(ssa(load("co2"), 120).esprit(range(6))).splitlines() == [
        "   period     rate   |    Mod     Arg  |     Re        Im",
        "   11.995   0.000403 |  1.00040   0.52 |  0.86627   0.50038",
        "  -11.995   0.000403 |  1.00040  -0.52 |  0.86627  -0.50038",
        "    6.000   0.000377 |  1.00038   1.05 |  0.50021   0.86634",
        "   -6.000   0.000377 |  1.00038  -1.05 |  0.50021  -0.86634",
        "      Inf   0.000360 |  1.00036   0.00 |  1.00036   0.00000",
        "      Inf  -0.008032 |  0.99200   0.00 |  0.99200   0.00000",
    ]


def test_panels_show_the_vectors_and_components():
    drawn = [panel.lines[-1].get_ydata() for panel in FIT.plot_vectors([1, 4]).child_axes]
    assert_close(drawn, FIT.basis[[1, 4]].T)
    (pair,) = FIT.plot_paired([1, 2]).child_axes
    assert_close(pair.lines[0].get_xydata(), FIT.basis[[1, 2]])
    panels = FIT.plot_components({"trend": 0, "year": [1, 2]}).child_axes
    assert [panel.get_ylabel() for panel in panels] == ["trend", "year", "residuals"]
    assert_close(sum(panel.lines[0].get_ydata() for panel in panels), AIR)
    assert_close(np.asarray(FIT.plot_wcor().images[0].get_array()), FIT.wcor().abs())


def test_forecast_plots_show_the_band_and_the_coefficients():
    forecast = FIT.forecast(12, range(13), level=0.95, replicates=5, seed=1)
    outline = forecast.plot().collections[0].get_paths()[0].vertices[:, 1]
    assert set(outline) == {*forecast.lower, *forecast.upper}
    tips = [stem[1] for stem in forecast.plot_coefficients().collections[0].get_segments()]
    assert_close(tips, forecast.coefficients.reset_index())
    with pytest.raises(InputError, match="direction='column'"):
        ssa(PAIR).forecast(1, 0).plot_coefficients()
