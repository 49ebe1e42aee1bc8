"""Figures on which psych and factanal chose differently."""

import numpy as np
import pytest

from r_compat import Tolerance, assert_matches
from statmine.datasets import load
from statmine.factor import fa, factanal, ordinal_alpha, principal

pytestmark = pytest.mark.filterwarnings("ignore::r_compat.RWarning", "ignore:Heywood")
OPTIMISED = Tolerance(atol=2e-4, rtol=1e-4, why="R's optimiser")
VARIMAX = Tolerance(atol=5e-3, why="R's varimax stops early")


@pytest.mark.parametrize("fm", ["minres", "ml", "pa"])
def test_values(r, fm):
    items = load("bfi").iloc[:, :10].dropna().astype(float)
    theirs = r("psych::fa(d, 2, fm = m, rotate = 'none')[c('values', 'e.values')]", d=items, m=fm)
    fit = fa(items, 2, fm=fm)
    assert_matches({"values": fit.values, "e.values": fit.eigenvalues}, theirs, OPTIMISED)
    assert_matches(principal(items, 2).values, r("psych::principal(d, 2)$values"))


@pytest.mark.filterwarnings("ignore:The search did not converge")
@pytest.mark.parametrize("size", [1, 2, 4])
def test_principal_axes_stop_where_psych_does(r, size):
    cars = load("mtcars")
    code = "unname(unclass(psych::fa(d, n, fm = 'pa', rotate = 'none')$loadings))"
    assert_matches(
        fa(cars, size, fm="pa", rotate="none").loadings.to_numpy(), r(code, d=cars, n=size)
    )


@pytest.mark.parametrize("rotation", ["none", "varimax", "promax"])
def test_factanal(r, rotation):
    cars = load("mtcars")
    theirs = r("unclass(factanal(d, 3, rotation = how)$loadings)", d=cars, how=rotation)
    assert_matches(factanal(cars, 3, rotation=rotation).loadings, theirs, VARIMAX)


def test_a_heywood_case_has_each_packages_chi_square(r):
    code = """f <- factanal(swiss, 2)
    list(d = swiss, u = f$uniquenesses, factanal = unname(f$STATISTIC),
         psych = psych::fa(swiss, 2, fm = "ml", rotate = "none")$STATISTIC)"""
    theirs = r(code)
    fit, close = factanal(theirs["d"], 2), Tolerance(rtol=1e-6, why="the optimum is flat")
    assert fit.uniquenesses.min() == 0.005
    assert_matches(fit.uniquenesses, theirs["u"], OPTIMISED)
    assert_matches(fit.chisq, theirs["factanal"], close)
    assert_matches(fa(theirs["d"], 2, fm="ml").chisq, theirs["psych"], OPTIMISED)


def test_alpha_of_covariances_is_not_standardised(r):
    covariances = load("mtcars")[["cyl", "disp", "hp", "wt"]].cov()
    code = """a <- psych::alpha(as.matrix(S))
    list(unlist(a$total[1:2], use.names = FALSE), a$alpha.drop$raw_alpha, a$item.stats$r.drop)"""
    totals, dropped, r_drop = r(code, S=covariances)
    ours = ordinal_alpha(covariances)
    assert_matches(np.array([ours.alpha, ours.std_alpha]), totals)
    assert_matches(ours.items.alpha_if_dropped.to_numpy(), dropped)
    assert_matches(ours.items.r_drop.to_numpy(), r_drop)
    assert "Raw alpha = 0.56, standardised alpha = 0.94" in str(ours)
