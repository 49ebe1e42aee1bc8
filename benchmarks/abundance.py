"""Abundance fits against poilog, indices against vegan, and the coverage of the intervals."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import gammaln
from scipy.stats import norm

from benchmarks._harness import report_limit, report_ratio, time_new_process, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine import EstimateWarning
from statmine import abundance as ab
from statmine.datasets import load
from tests.abundance.samples import ARTICLE, MODELS, simulate

OPTIM = Tolerance(atol=0.01, why="optim stops early")
_FIRST_CALL = (
    "from statmine.abundance import pam_fit; repr(pam_fit([1, 1, 2, 3, 9, 40], 'lognorm'))"
)


def run(r: RSession) -> None:
    fits(r)
    indices(r)
    first_call()
    coverage()


def _community(species: int) -> np.ndarray:
    """So many species seen, from rates with a mu of 1 and a sigma of 2."""
    counts = ab.rpoilog(2 * species, 1, 2, seed=1)
    return counts[:species]


def _loglik(counts, mu, sigma):
    """Given that each species is seen, by the trapezoid rule over the log rate."""
    values, frequencies = np.unique(counts, return_counts=True)
    logs = np.arange(-20, 16, 1e-3)
    rates, prior = np.exp(logs), norm.pdf(logs, mu, sigma) * 1e-3
    chances = [np.exp(k * logs - rates - gammaln(k + 1)) @ prior for k in values]
    return frequencies @ np.log(chances / (-np.expm1(-rates) @ prior))


def _check_against_poilog(fit: ab.PamFit, r: RSession) -> None:
    """On many species, poilog's rough quadrature moves its optimum, so a third party judges."""
    ours, theirs = [fit.params.mu, fit.params.sigma2**0.5], r("unname(answer$par)")
    if not np.allclose(ours, theirs, 0, OPTIM.atol):
        counts = r("x")
        assert _loglik(counts, *ours) > _loglik(counts, *theirs)


def fits(r: RSession) -> None:
    r("invisible(loadNamespace('poilog'))")
    plots = load("BCI")
    samples = {"article": ARTICLE, "BCI": plots.sum(), "50,000 species": _community(50_000)}
    for name, counts in samples.items():
        ours, fit = time_python(partial(ab.pam_fit, counts, "lognorm", likelihood="conditional"))
        theirs = time_r(r, "poilog::poilogMLE(x)", x=np.asarray(counts))
        _check_against_poilog(fit, r)
        report_ratio(f"Conditional lognormal fit, {name}", ours, "poilogMLE", theirs, 25)

    counts = _community(1_000_000)

    def fit_with_intervals() -> ab.PamFit:
        fit = ab.pam_fit(counts, "lognorm")
        fit.confint()
        return fit

    ours, fit = time_python(fit_with_intervals)
    theirs = time_r(r, "poilog::poilogMLE(x)", x=counts)
    _check_against_poilog(fit, r)
    report_ratio("Full fit and all intervals, 1,000,000 species", ours, "poilogMLE", theirs)

    x, y = plots.to_numpy()[:2]
    ours, pair = time_python(lambda: ab.bipoilog_fit(x, y))
    theirs = time_r(r, "poilog::bipoilogMLE(cbind(x, y)[x + y > 0, ])", x=x, y=y)
    assert_matches(pair.params.to_numpy(), r("unname(answer$par)"), OPTIM)
    report_ratio("Bivariate fit, two BCI plots", ours, "bipoilogMLE", theirs)

    k = np.arange(1000)
    ours, chances = time_python(lambda: ab.dpoilog(k, 1, 2))
    theirs = time_r(r, "poilog::dpoilog(k, 1, 2)", k=k)
    assert_matches(chances, r("answer"), Tolerance(rtol=1e-3, why="poilog's quadrature"))
    report_ratio("dpoilog, 1,000 counts", ours, "poilog", theirs)


def indices(r: RSession) -> None:
    random = np.random.default_rng(1)
    rates = random.lognormal(-1, 2, 10_000) * random.lognormal(0, 0.5, (1000, 1))
    table = pd.DataFrame(random.poisson(rates))
    r("invisible(loadNamespace('vegan'))", d=table.to_numpy())
    jobs = {
        "Shannon": (ab.diversity, "vegan::diversity(d)"),
        "Simpson": (partial(ab.diversity, index="simpson"), "vegan::diversity(d, 'simpson')"),
        "Fisher's alpha": (ab.fisher_alpha, "vegan::fisher.alpha(d)"),
        "Chao1 and ACE": (lambda d: ab.richness(d).ace, "vegan::estimateR(d)['S.ACE', ]"),
        "Rarefaction": (partial(ab.rarefy, sample=2000), "vegan::rarefy(d, 2000)"),
    }
    for name, (function, code) in jobs.items():
        ours, values = time_python(partial(function, table))
        theirs = time_r(r, code)
        assert_matches(values, r("as.vector(answer)"), Tolerance(rtol=1e-7, why="uniroot"))
        report_ratio(f"{name}, 1,000 × 10,000", ours, "vegan", theirs, 3)


def first_call() -> None:
    report_limit("First fit, new process", time_new_process(_FIRST_CALL, compiled=True), 2, "s")
    report_limit("First fit, compiling", time_new_process(_FIRST_CALL, compiled=False), 10, "s")


def coverage(runs: int = 1000) -> None:
    random = np.random.default_rng(1)
    for species in (50, 500):
        for model in MODELS:
            table = np.array([simulate(model, species, random) for _ in range(runs)])
            with warnings.catch_warnings(action="ignore", category=EstimateWarning):
                low, high = ab.pam_fit(table, model).diversity_interval().to_numpy().T
            covered = ((low <= species) & (species <= high)).mean()
            print(f"95% interval, {model}, {species} species: covers {covered:.1%}", flush=True)
