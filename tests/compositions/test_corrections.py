"""Input that R's compositions takes without a word: its answer beside ours."""

import numpy as np
import pandas as pd
import pytest

from r_compat import assert_matches
from statmine import InputError
from statmine import compositions as co
from statmine.datasets import load

X = pd.Series({"a": 1.0, "b": 2.0, "c": 4.0})
SUM = "library(compositions); as.vector(suppressWarnings(acomp(x) + acomp(y)))"


def quietly(code):
    return f"suppressMessages({{{code}}})"


def test_parts_in_another_order(r):
    assert_matches(np.full(3, 1 / 3), r(quietly(SUM), x=X, y=X[::-1]))
    assert_matches(co.perturb(X, X[::-1]).to_numpy(), np.array([1, 4, 16]) / 21)


def test_parts_of_another_number(r):
    four, two = np.array([1.0, 2, 3, 4]), np.array([1.0, 2])
    assert_matches(np.array([1, 4, 3, 8]) / 16, r(quietly(SUM), x=four, y=two))
    with pytest.raises(InputError, match="has 2 columns, but `x` has 4"):
        co.perturb(four, two)


def test_text_among_the_parts(r):
    data = pd.DataFrame({"a": [1.0, 1.0], "site": ["north", "south"]})
    theirs = r("unname(compositions::clo(d)[, 2])", d=data)
    assert_matches(np.array([1 / 2, 2 / 3]), theirs)
    with pytest.raises(InputError, match="'site' must be numeric"):
        co.clo(data)


def test_a_basis_that_is_not_orthonormal(r):
    signs = np.array([[1.0, 1], [1, -1], [-1, 0]])
    theirs = r("as.vector(compositions::ilr(x, V))", x=X, V=signs)
    assert abs(np.linalg.norm(theirs) - co.norm(X)) > 0.5
    with pytest.raises(InputError, match="orthonormal"):
        co.ilr(X, basis=signs)


SEDIMENT = load("ArcticLake")[["sand", "silt", "clay"]]
SIGNS = pd.DataFrame({"coarse": [1, -1, -1], "silty": [0, 1, -1]}, SEDIMENT.columns)


def forgetful(z):
    """What a join, a regression or a CSV file leaves of labelled coordinates."""
    return pd.DataFrame(z.to_numpy(), z.index, z.columns)


@pytest.mark.parametrize("names", [["coarse", "silty"], ["ilr1", "ilr2"], range(2)])
def test_coordinates_that_have_lost_their_basis_are_refused(names):
    basis = co.balance_basis(SIGNS.set_axis(names, axis="columns"))
    z = forgetful(co.ilr(SEDIMENT, basis=basis))
    for lost in (z, z.mean(), pd.DataFrame(z.to_numpy())):
        with pytest.raises(InputError, match="no longer records the basis"):
            co.ilr_inv(lost)
    assert_matches(co.ilr_inv(z.iloc[:, ::-1], basis=basis), co.clo(SEDIMENT))


def test_names_tell_rs_basis_and_the_denominator():
    parts, closed = list(SEDIMENT), co.clo(SEDIMENT)
    assert_matches(co.ilr_inv(forgetful(co.ilr(SEDIMENT)).iloc[:, ::-1], parts=parts), closed)
    ratios = forgetful(co.alr(SEDIMENT, ivar="sand"))
    assert_matches(co.alr_inv(ratios, parts=parts), closed)
    with pytest.raises(InputError, match="ratios to 'sand'"):
        co.alr_inv(ratios, parts=parts, ivar="clay")
    with pytest.raises(InputError, match="use `ilr_inv`"):
        co.clr_inv(co.ilr(SEDIMENT))
