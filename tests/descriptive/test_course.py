"""Serum cotinine (ng/ml), from tables 9 and 11 of de Castro's course on data mining."""

import numpy as np
import pytest

from statmine import descriptive as ds

SMOKERS = np.fromstring(
    """1 0 131 173 265 210 44 277 32 3 35 112 477 289 227 103 222 149 313 491 130 234 164 198 17 253
    87 121 266 290 123 167 250 245 48 86 284 1 208 173""",
    sep=" ",
)
EXPOSED = np.fromstring(
    """384 0 69 19 1 0 178 2 13 1 4 0 543 17 1 0 51 0 197 3 0 3 1 45 13 3 1 1 1 0 0 551 2 1 1 1 0 74
    1 241""",
    sep=" ",
)
UNEXPOSED = np.array([9, 244, 1, 90, 1, 309] + [0] * 34)


def test_frequency_distribution():
    table = ds.frequency_table(SMOKERS)
    frame = table.to_frame()
    assert frame.lower_limit.tolist() == [0, 100, 200, 300, 400]
    assert frame.upper_limit.tolist() == [99, 199, 299, 399, 499]
    assert table.breaks.tolist() == [-0.5, 99.5, 199.5, 299.5, 399.5, 499.5]
    assert frame.midpoint.tolist() == [49.5, 149.5, 249.5, 349.5, 449.5]
    assert frame.frequency.tolist() == [11, 12, 14, 1, 2]
    assert frame.relative.tolist() == [0.275, 0.3, 0.35, 0.025, 0.05]
    assert frame.cumulative_relative.tolist() == [0.275, 0.575, 0.925, 0.95, 1]
    assert table.mean == pytest.approx(frame.midpoint @ frame.frequency / 40)


@pytest.mark.parametrize(
    ("values", "mean", "median", "modes", "midrange"),
    [
        (SMOKERS, 172.48, 170, [1, 173], 245.5),
        (EXPOSED, 60.58, 1.5, [1], 275.5),
        # The course prints a mean of 16.50, but its values add up to 654.
        (UNEXPOSED, 654 / 40, 0, [0], 154.5),
    ],
)
def test_measures_of_centre(values, mean, median, modes, midrange):
    assert ds.mean(values) == pytest.approx(mean, abs=0.00501)
    assert (ds.quantile(values, 0.5), ds.modes(values), ds.midrange(values)) == (
        median,
        modes,
        midrange,
    )


def test_box_plot():
    assert ds.fivenum(SMOKERS).tolist() == [0, 86.5, 170, 251.5, 491]


def test_charts_draw_the_table():
    table = ds.frequency_table(SMOKERS)
    assert table.plot().patches[0].get_data().values.tolist() == [11, 12, 14, 1, 2]
    x, y = table.plot_polygon().lines[0].get_data()
    assert (x[:2].tolist(), y.tolist()) == ([-50.5, 49.5], [0, 11, 12, 14, 1, 2, 0])
    x, y = table.plot_ogive().lines[0].get_data()
    assert (x[:2].tolist(), y.tolist()) == ([-0.5, 99.5], [0, 11, 23, 37, 38, 40])
