"""No extraction or rotation ends at a worse optimum than R's."""

import numpy as np
import pytest

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning
from statmine.datasets import load
from statmine.factor import _rotation_search, fa, principal

pytestmark = pytest.mark.filterwarnings("ignore:Heywood")


def varimax(pattern):
    squares = np.asarray(pattern) ** 2
    return -(squares / squares.sum(axis=1, keepdims=True)).var(axis=0).sum()


def oblimin(pattern):
    squares = np.asarray(pattern) ** 2
    return (squares.sum(axis=1) ** 2 - (squares**2).sum(axis=1)).mean()


def least_squares(matrix, uniquenesses, size):
    """What the best loadings leave of the correlations, given the uniquenesses."""
    values = np.linalg.eigvalsh(matrix - np.diag(np.clip(uniquenesses, 0.005, 1)))
    return (values[:-size] ** 2).sum() + (np.minimum(values[-size:], 0) ** 2).sum()


def likelihood(matrix, uniquenesses, size):
    scales = np.clip(np.asarray(uniquenesses), 0.005, 1) ** -0.5
    values = np.linalg.eigvalsh(matrix * scales * scales[:, None])
    values[-size:] = np.minimum(values[-size:], 1)
    return (values - np.log(values) - 1).sum()


def test_varimax_of_eight_factors(r):
    matrix = load("bfi").iloc[:, :25].astype(float).corr()
    theirs = r("unname(unclass(psych::fa(m, 8, rotate = 'varimax')$loadings))", m=matrix.to_numpy())
    ours = fa(matrix, 8, rotate="varimax").loadings
    assert varimax(ours) <= varimax(theirs) + 1e-5


def test_a_better_optimum_than_rs_is_pointed_out(r):
    matrix = load("bfi").iloc[:, :25].astype(float).corr()
    code = "unname(unclass(psych::principal(m, 8, rotate = 'oblimin')$loadings))"
    fit = principal(matrix, 8, rotate="oblimin")
    assert oblimin(fit.loadings) < 0.99 * oblimin(r(code, m=matrix.to_numpy()))
    assert "worse optimum" in str(fit)
    assert "worse optimum" not in str(principal(matrix, 7, rotate="oblimin"))


def test_likelihood_with_two_optima(r):
    air = load("airquality").dropna()
    theirs = r("unname(factanal(d, 2)$STATISTIC)", d=air)
    assert_matches(fa(air, 2, fm="ml").chisq, theirs, Tolerance(atol=1e-3, why="factanal's search"))


@pytest.mark.parametrize("shape", [(200, 30), (20, 400), (50, 1000)])
@pytest.mark.parametrize("rotate", ["varimax", "oblimin"])
def test_rotations_of_noise_converge_in_few_steps(shape, rotate):
    fit = principal(np.random.default_rng(0).normal(size=shape), 6, rotate=rotate)
    assert fit.convergence.converged
    assert 0 < fit.convergence.gradient_norm < 1e-6
    assert fit.convergence.iterations < 200


def test_a_rotation_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(_rotation_search, "_SCREENING_STEPS", (1,))
    monkeypatch.setattr(_rotation_search, "_MOST_STEPS", 1)
    with pytest.warns(EstimateWarning, match="rotation did not converge"):
        fit = principal(load("mtcars"), 4, rotate="oblimin")
    assert not fit.convergence.converged


REAL_MATRICES = """
from <- function(package, name) get(data(list = name, package = package, envir = environment()))
numbers <- function(d) cor(Filter(is.numeric, as.data.frame(d)), use = "pairwise")
unname(list(
  Harman74.cor$cov, Harman23.cor$cov, cov2cor(ability.cov$cov), numbers(mtcars), numbers(attitude),
  numbers(USJudgeRatings), numbers(swiss), numbers(state.x77), numbers(psych::bfi),
  psych::Thurstone, psych::Bechtoldt, psych::Holzinger, psych::Reise, psych::Harman.political,
  numbers(psychTools::ability), numbers(psychTools::epi.bfi), numbers(psychTools::iqitems),
  numbers(MASS::Boston), numbers(MASS::UScrime), numbers(MASS::fgl),
  numbers(from("mlbench", "Vehicle")), numbers(from("vegan", "varechem")),
  numbers(lavaan::PoliticalDemocracy), numbers(carData::UN98))[[position]])
"""
R_FITS = """
quietly <- function(fit) {
  invisible(capture.output(fit <- try(suppressWarnings(suppressMessages(fit)), silent = TRUE)))
  if (!inherits(fit, "try-error")) unname(unclass(fit))
}
unique_of <- function(fm) quietly(psych::fa(m, k, fm = fm, rotate = "none")$uniquenesses)
list(minres = unique_of("minres"),
     ml = list(unique_of("ml"), quietly(factanal(covmat = m, factors = k)$uniquenesses)),
     varimax = lapply(unrotated, function(x) quietly(varimax(x)$loadings)),
     oblimin = lapply(unrotated, function(x) quietly(GPArotation::oblimin(x)$loadings)))
"""


@pytest.mark.live_r
@pytest.mark.parametrize("position", range(1, 25))
def test_real_matrices(r_session, position):
    matrix = r_session(REAL_MATRICES, position=position)
    n = len(matrix)
    for size in [k for k in range(1, min(n, 11)) if (n - k) ** 2 >= n + k]:
        minres, ml = (fa(matrix, size, fm=fm, rotate="none") for fm in ("minres", "ml"))
        fits = {fa: minres, principal: principal(matrix, size, rotate="none")} if size > 1 else {}
        unrotated = [fit.loadings.to_numpy() for fit in fits.values()]
        theirs = r_session(R_FITS, m=matrix, k=size, unrotated=unrotated)
        for fit, measure, found in (
            (minres, least_squares, [theirs["minres"]]),
            (ml, likelihood, theirs["ml"]),
        ):
            best = min(measure(matrix, x, size) for x in found if x is not None)
            assert measure(matrix, fit.uniquenesses, size) <= best + 1e-6
        for criterion in (varimax, oblimin):
            for function, pattern in zip(fits, theirs[criterion.__name__], strict=True):
                ours = function(matrix, size, rotate=criterion.__name__)
                assert ours.convergence.converged
                assert criterion(ours.loadings) <= criterion(pattern) + 1e-8
