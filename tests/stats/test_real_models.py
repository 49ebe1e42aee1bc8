"""Seeded models of the data sets in R's packages, against live R."""

import warnings

import numpy as np
import pytest

from statmine import EstimateWarning, stats
from statmine._core.columns import kind_of
from tests.stats.fits import ANSWERS, assert_same_fit, body

TABLES = """tables <- list()
for (pkg in c("datasets", "MASS", "carData")) for (name in data(package = pkg)$results[, 3]) {
  x <- if (!grepl(" ", name)) getExportedValue(pkg, name)
  if (is.data.frame(x) && nrow(x) %in% 25:2000 && all(sapply(x, function(v) is.null(dim(v)))))
    tables[[name]] <- data.frame(lapply(x[seq_len(min(ncol(x), 12))], function(v)
      if (is.factor(v) || is.character(v)) structure(v, contrasts = NULL) else as.numeric(v)))
}
tables"""
# R gives the fit, or nothing if it stops, warns, or has a coefficient that runs off.
FIT = """fit <- tryCatch(eval(str2lang(call)), condition = function(e) NULL)
if (!is.null(fit) && (!inherits(fit, "glm") || isTRUE(all.equal(coef(fit), tolerance = 1e-3,
      suppressWarnings(coef(update(fit, epsilon = 1e-14))))))) answers(fit)"""
NUMBERS = ["{}", "{}", "{}", "scale({})", "ns({}, 2)", "I({}^2)"]
FAMILIES = [
    None,
    None,
    None,
    ("binomial", "logit"),
    ("binomial", "probit"),
    ("binomial", "cloglog"),
    ("poisson", "log"),
    ("quasipoisson", "log"),
    ("Gamma", "log"),
    ("Gamma", "inverse"),
    ("inverse.gaussian", "log"),
    ("gaussian", "log"),
]


def random_model(data, rng):
    distinct = data.nunique()
    numbers = [x for x in data if kind_of(data[x]) == "numeric" and distinct[x] > 7]
    factors = [x for x in data if 1 < distinct[x] <= 7]
    if not numbers or len(numbers + factors) < 2:
        return None
    response = numbers.pop(rng.integers(len(numbers)))
    terms = [rng.choice(NUMBERS).format(x) for x in numbers]
    terms += [f"factor({x})" if kind_of(data[x]) == "numeric" else x for x in factors]
    first, *others = rng.permutation(terms)[:4]
    right = first + rng.choice([" + ", " * "]) + " + ".join(others) if others else first
    family = FAMILIES[rng.integers(len(FAMILIES))]
    if family and family[0] == "binomial":
        response = f"I({response} > {data[response].median():.6g})"
    return f"{response} ~ {right}", family


@pytest.mark.live_r
def test_fits_and_summaries_of_real_data_are_rs(r_session):
    tables, rng = r_session(TABLES), np.random.default_rng(17)
    r_session(ANSWERS)
    compared = []
    for name in [*tables] * 3:
        if (model := random_model(tables[name], rng)) is None:
            continue
        formula, family = model
        call = f"glm({formula}, {family[0]}('{family[1]}'), d)" if family else f"lm({formula}, d)"
        theirs = r_session(f"d <- tables[[name]]; {FIT}", name=name, call=call)
        if theirs is None:
            continue
        options = dict(zip(["family", "link"], family or [], strict=False))
        fit = (stats.glm if family else stats.lm)(formula, tables[name], **options)
        assert_same_fit(fit, theirs)
        # A coefficient that is exactly zero prints as its rounding error.
        if not (fit.to_frame()["statistic"].abs() < 1e-9).any():
            assert body(fit.summary()) == body(theirs["summary"]), call
        compared.append(name)
    assert len(compared) >= 200
    assert len(set(compared)) >= 100


@pytest.mark.live_r
def test_ordinal_and_count_models_of_real_data_are_at_least_as_likely_as_rs(r_session):
    tables, rng, compared = r_session(TABLES), np.random.default_rng(3), 0
    for name, data in tables.items():
        if (model := random_model(data, rng)) is None:
            continue
        response, _, right = model[0].partition(" ~ ")
        if response not in data or data[response].min() < 0:
            continue
        thirds = data[response].quantile([1 / 3, 2 / 3]).tolist()
        classes = f"cut({response}, c(-Inf, {thirds[0]:.6g}, {thirds[1]:.6g}, Inf))"
        for function, code, left in [
            (
                stats.polr,
                "MASS::polr({}, d, control = list(reltol = 1e-14, maxit = 2000))",
                f"ordered({classes})",
            ),
            (stats.glm_nb, "MASS::glm.nb({}, d)", f"round({response})"),
        ]:
            formula = f"{left} ~ {right}"
            theirs = r_session(
                f"""library(splines); d <- tables[[name]]
                tryCatch(c(logLik({code.format(formula)})), condition = function(e) NULL)""",
                name=name,
            )
            if theirs is not None:
                with warnings.catch_warnings(action="ignore", category=EstimateWarning):
                    fit = function(formula, data)
                assert fit.converged or fit.separated, (name, formula)
                assert fit.loglik >= theirs - 1e-7 * (1 + abs(theirs)), (name, formula)
                compared += fit.loglik == pytest.approx(theirs, rel=1e-7)
    assert compared >= 100
