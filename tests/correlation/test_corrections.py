"""Tables and samples on which polycor is wrong: its answer beside ours."""

import numpy as np
import pytest

from statmine import EstimateWarning, InputError
from statmine.correlation import hetcor, polychor, polyserial
from statmine.datasets import load
from statmine.descriptive import cut

POLYCHOR = "suppressWarnings(polycor::polychor(counts))"


def test_a_table_with_no_concordant_pair(r):
    counts = np.array([[95, 3], [2, 0]])
    assert r(POLYCHOR, counts=counts) == pytest.approx(-0.879, abs=5e-4)
    with pytest.warns(EstimateWarning, match="boundary"):
        assert polychor(table=counts).rho == -1


def test_an_optimum_beyond_rs_cap(r):
    counts = np.array([[500, 1], [1, 500]])
    assert r(POLYCHOR, counts=counts) == pytest.approx(0.99986, abs=5e-6)
    # With both thresholds at 0, the share of discordant rows is acos(rho) / π.
    assert polychor(table=counts).rho == pytest.approx(np.cos(np.pi * 2 / 1002), abs=1e-10)


def test_an_occupied_cell_of_tiny_probability(r):
    counts = 2000 * np.eye(5) + 50 * (np.eye(5, k=1) + np.eye(5, k=-1))
    counts[0, 4] = 1
    theirs, fit = r(POLYCHOR, counts=counts), polychor(table=counts)
    assert (theirs, fit.rho) == pytest.approx((0.99002, 0.99705), abs=5e-6)
    assert (fit.rho - theirs) / fit.std_error == pytest.approx(53, abs=0.5)


def test_a_negative_count(r):
    counts = np.array([[30, 10, -1], [10, 30, 10], [2, 10, 30]])
    assert 0 < r(POLYCHOR, counts=counts) < 1
    with pytest.raises(InputError, match="negative counts"):
        polychor(table=counts)


def test_raw_data_is_not_read_as_a_table(r):
    answers = load("bfi")[["A2", "A3"]].dropna().head(40).to_numpy(float)
    as_table, as_columns = r(
        "suppressWarnings(c(polycor::polychor(m), polycor::polychor(m[, 1], m[, 2])))", m=answers
    )
    assert abs(as_table - as_columns) > 0.3
    with pytest.raises(InputError, match="table=counts"):
        polychor(answers)


def test_a_standard_error_does_not_change_the_estimator(r):
    data = load("bfi")[["age", "A1"]].dropna().head(60)
    code = (
        "c(polycor::polyserial(d$age, d$A1), polycor::polyserial(d$age, d$A1, std.err = TRUE)$rho)"
    )
    without, with_error = r(f"suppressWarnings({code})", d=data)
    assert abs(without - with_error) > 1e-3
    for std_err in (False, True):
        assert polyserial(data.age, data.A1, std_err=std_err).rho == pytest.approx(without)


def test_ascending_intervals_state_an_order(r):
    cars = load("mtcars")
    x, y = cut(cars.mpg, 3), cut(cars.hp, [-np.inf, 146, 241, np.inf])
    expected = r("polycor::polychor(cut(mtcars$mpg, 3), cut(mtcars$hp, 3))")
    assert polychor(x, y).rho == pytest.approx(expected, abs=5e-5)
    assert hetcor({"x": x, "y": y}).raw.iloc[0, 1] == pytest.approx(expected, abs=5e-5)
    with pytest.raises(InputError, match=r"categories=\['\(10.4,18.2\]', '\(18.2"):
        polychor(x.cat.reorder_categories(x.cat.categories[[1, 0, 2]]), y)
    with pytest.raises(InputError, match=r"categories=\['\(5,20\]', '\(20,40\]'\]"):
        polychor(cut(cars.mpg, [5, 20, 40]).astype(str), y)
