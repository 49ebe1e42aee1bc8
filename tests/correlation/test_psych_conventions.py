"""`hetcor`'s options that give psych's figures."""

import pytest

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.correlation import hetcor
from statmine.datasets import load

LINE_SEARCH = Tolerance(atol=1e-4, why="where psych's optimiser stops")


def test_whole_columns_give_the_thresholds(r):
    items = load("bfi").loc[:, "A1":"A4"].iloc[:400]
    items = items.assign(A1=items.A1.mask((items.A2 > 5) & (items.A3 > 4)))
    theirs = r("psych::polychoric(d)$rho", d=items)
    options = {"ordinal": "all", "use": "pairwise"}
    assert_matches(hetcor(items, thresholds="column", **options).correlations, theirs, LINE_SEARCH)
    assert abs(hetcor(items, **options).correlations - theirs).max(axis=None) > 0.01


def test_smoothing_is_that_of_psych(r):
    with pytest.warns(EstimateWarning, match="was smoothed"):
        fit = hetcor(load("bfi").iloc[:30, :15], ordinal="all", repair="smooth")
    theirs = r("suppressWarnings(psych::cor.smooth(as.matrix(x)))", x=fit.raw)
    assert_matches(
        fit.correlations, theirs, Tolerance(atol=1e-6, why="the least eigenvalue's floor")
    )


@pytest.mark.parametrize(
    "options", [{"thresholds": "column", "ml": True}, {"repair": "smooth", "pd": False}]
)
def test_an_option_with_no_use_is_refused(options):
    with pytest.raises(InputError, match="Leave"):
        hetcor(load("bfi").iloc[:, :2], **options)
