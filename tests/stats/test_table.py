"""Tables of counts, and the normal Q-Q plot."""

import numpy as np
import pandas as pd
import pytest

from r_compat import assert_matches
from statmine import InputError, stats
from statmine.datasets import load
from tests.stats.htests import lines

AIR, CARS = load("airquality"), load("mtcars")
TWO, THREE = stats.table(CARS[["cyl", "am"]]), stats.table(CARS[["cyl", "am", "gear"]])
HIGH = (AIR.Ozone > 50).astype("boolean").mask(AIR.Ozone.isna()).rename(None)


@pytest.mark.parametrize(
    ("ours", "code"),
    [
        (stats.table(AIR.Temp), "with(airquality, table(Temp))"),
        (stats.table(CARS.wt.to_numpy()).proportions(), "prop.table(table(mtcars$wt))"),
        (stats.table(a=[1, None], use_na="ifany"), "table(a = c(1, NA), useNA = 'ifany')"),
        (stats.table(list("bBaA"), exclude="B"), "table(c('b', 'B', 'a', 'A'), exclude = 'B')"),
        (stats.table([0.1 + 0.2, 0.3, np.inf]), "table(c(0.1 + 0.2, 0.3, Inf))"),
        (stats.table([1, 2, None], exclude=None), "table(c(1, 2, NA), exclude = NULL)"),
        (stats.table([1, 2, None], exclude=2), "table(c(1, 2, NA), exclude = 2)"),
        (stats.table([1, 2, None], exclude=[2, np.nan]), "table(c(1, 2, NA), exclude = c(2, NA))"),
        (stats.table([]), "table(numeric())"),
        (stats.table(AIR.Month, HIGH), "with(airquality, table(Month, Ozone > 50))"),
        (
            stats.table(AIR.Month, HIGH, use_na="always", dnn=["the month", "high"]),
            "with(airquality, table(`the month` = Month, high = Ozone > 50, useNA = 'always'))",
        ),
        (stats.table(AIR.Month, AIR.Day), "table(airquality[5:6])"),
        (stats.table(load("iris").Species[:60]), "table(Species = iris$Species[1:60])"),
        (TWO.addmargins(), "addmargins(two)"),
        (TWO.proportions("rows").addmargins("am"), "addmargins(prop.table(two, 1), 2)"),
        (TWO.proportions("columns").round(2), "round(prop.table(two, 2), 2)"),
        (THREE.addmargins(), "addmargins(three)"),
        (THREE.proportions(["cyl", "am"]), "prop.table(three, 1:2)"),
        (THREE.margin_table(["gear", "cyl", "am"]), "margin.table(three, c(3, 1, 2))"),
        (THREE.margin_table("layers"), "margin.table(three, 3)"),
        (stats.table(CARS.iloc[:, [1, 7, 8, 9]]), "table(mtcars[c(2, 8:10)])"),
    ],
    ids=range(21),
)
def test_tables_and_their_print_outs_match_r(r, ours, code):
    r("two <- table(mtcars[c(2, 9)]); three <- table(mtcars[c(2, 9, 10)])")
    values, text = r(f"x <- {code}; list(as.numeric(x), paste(capture.output(x), collapse = '\n'))")
    assert_matches(ours.to_frame().Freq.to_numpy(float), values)
    assert lines(ours) == lines(text)


def test_views_of_a_table():
    assert TWO.counts.equals(pd.crosstab(CARS.cyl, CARS.am))
    assert (
        THREE.counts[THREE.counts > 0].to_dict()
        == CARS.value_counts(["cyl", "am", "gear"]).to_dict()
    )
    assert TWO.to_frame().iloc[1].to_dict() == {"cyl": 6, "am": 0, "Freq": 4}
    assert list(stats.table([1], [2]).to_frame()) == ["Var1", "Var2", "Freq"]
    assert np.sum(np.asarray(THREE)) == THREE.n_obs == 32


def test_rows_left_out_are_counted():
    counts = stats.table(AIR[["Ozone", "Solar.R"]])
    assert (counts.n_obs, counts.n_missing) == (111, 42)
    assert "42 observations deleted" in repr(counts)
    assert "42 observations deleted" in counts._repr_html_()
    assert "... and 900 more cells" in repr(stats.table(range(1000)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TWO.proportions(1), "`margin` is 1; it must be one of 'rows', 'columns', 'cyl'"),
        (lambda: TWO.addmargins().proportions(), "holds its sums already"),
        (lambda: stats.table(), "nothing to count"),
        (lambda: stats.table([1, 2], b=[1]), "`b` has 1 rows, but variable 1 has 2"),
        (lambda: stats.table([1], useNA="ifany"), "spelled `use_na`"),
        (lambda: stats.table([1], dnn=["a", "b"]), "2 names for 1"),
        (lambda: stats.table(load("iris").assign(id=range(150))), "over 100,000,000 cells"),
        (lambda: stats.qqnorm([None]), "no values"),
        (lambda: stats.qqnorm([1, 2], probs=(0.5, 0.5)), "two different"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("n", [4, 11, 12, 60])
def test_normal_quantiles_match_r(r, n):
    ours = stats.qqnorm(AIR.Ozone[:n])
    code = """y <- airquality$Ozone[1:n]
        line <- coef(lm(quantile(y, c(0.25, 0.75), na.rm = TRUE) ~ qnorm(c(0.25, 0.75))))
        list(qqnorm(y, plot.it = FALSE)$x, unname(line))"""
    x, line = r(code, n=n)
    assert_matches(ours.x.to_numpy(), x)
    assert_matches([ours.intercept, ours.slope], line)
    points, drawn = ours.plot().lines
    assert_matches(points.get_xydata(), ours.to_frame().dropna().sort_values("theoretical").values)
    assert (drawn.get_xy1(), drawn.get_slope()) == ((0, ours.intercept), ours.slope)


def test_a_large_plot_keeps_its_tails():
    y = np.random.default_rng(1).standard_t(3, 100_000)
    (points,) = stats.qqnorm(y).plot(line=False).lines
    assert len(points.get_ydata()) < 8_002
    assert points.get_ydata()[:20].tolist() == np.sort(y)[:20].tolist()
