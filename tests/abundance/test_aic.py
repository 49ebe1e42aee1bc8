"""The two conventions for an abundance model's AIC."""

import pytest

from r_compat import Tolerance, assert_matches
from statmine.abundance import pam_fit
from statmine.datasets import load


@pytest.mark.filterwarnings("ignore::r_compat.RWarning")
@pytest.mark.parametrize(("model", "function"), [("lognorm", "fitpoilog"), ("geom", "fitgeom")])
def test_conditional_aic_is_that_of_sads(r, model, function):
    counts = load("BCI").iloc[0]
    theirs = r(f"bbmle::AIC(sads::{function}(x))", x=counts[counts > 0].to_numpy())
    ours = pam_fit(counts, model, likelihood="conditional").conditional_aic
    assert_matches(ours, theirs, Tolerance(rtol=1e-6, why="R's optimiser and quadrature"))
