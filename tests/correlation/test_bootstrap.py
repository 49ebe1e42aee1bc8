import numpy as np
import pytest

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning
from statmine.correlation import hetcor_bootstrap
from statmine.datasets import load


def test_resamples_and_intervals_are_those_of_r(r):
    data = load("bfi")[["A1", "gender", "age"]].head(300).dropna()
    theirs = r(
        """set.seed(7); seeds <- sample(2^31 - 1, 25) - 1
        draws <- t(sapply(seeds, function(seed) {
          set.seed(seed); x <- d[sample(nrow(d), replace = TRUE), ]
          fit <- suppressWarnings(polycor::hetcor(droplevels(x), pd = FALSE))$correlations
          fit[lower.tri(fit)]
        }))
        list(draws, cbind(apply(draws, 2, sd), t(unname(apply(draws, 2, quantile, c(.1, .9))))))""",
        d=data,
    )
    fit = hetcor_bootstrap(data, replicates=25, level=0.8, seed=7)
    ours = [fit.replicates, fit.to_frame()[["std_error", "conf_low", "conf_high"]]]
    assert_matches(ours, theirs, Tolerance(atol=2e-3, why="polycor's optimiser"))


def test_a_resample_with_no_estimate_is_named():
    data = {"rare": np.arange(30) == 9, "x": np.arange(30.0)}
    with pytest.warns(EstimateWarning, match=r"no estimate for \('rare', 'x'\)"):
        assert hetcor_bootstrap(data, replicates=20, seed=1).to_frame().conf_low.notna().all()
