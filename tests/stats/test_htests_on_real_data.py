"""Every test and decomposition against live R, on the data sets of R's packages."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from r_compat import RError, Tolerance, assert_matches
from statmine import InputError, stats
from tests.stats.htests import (
    DEFINE,
    R_ROOT,
    R_SUBTRACTS,
    ROYSTON,
    assert_same_test,
    lines,
    quietly,
)

pytestmark = pytest.mark.live_r

R_SERIES = Tolerance(rtol=1e-9, atol=5e-5, why="R cuts Kolmogorov's series short")
EIGEN = Tolerance(rtol=1e-7, atol=1e-7, why="another route to the same eigenvectors")
# A data set, a number in it, a grouping, and another grouping.
CASES = """
datasets::ToothGrowth len dose supp; datasets::warpbreaks breaks tension wool;
datasets::CO2 uptake Treatment Type; datasets::npk yield block N;
datasets::ChickWeight weight Diet Time; datasets::OrchardSprays decrease treatment rowpos;
datasets::infert age education induced; datasets::mtcars qsec cyl gear;
datasets::esoph ncontrols alcgp tobgp; datasets::morley Speed Expt Run;
datasets::airquality Solar.R Month Ozone>30; datasets::sleep extra group ID;
MASS::birthwt bwt race smoke; MASS::cabbages VitC Date Cult;
MASS::Cars93 Price Type AirBags; MASS::crabs FL sp sex;
MASS::genotype Wt Litter Mother; MASS::Melanoma thickness status ulcer;
MASS::oats Y N V; MASS::painters Colour School Expression;
MASS::quine Days Age Eth; MASS::survey Height Exer Smoke;
MASS::Aids2 age state status; MASS::Boston medv chas rad;
MASS::UScereal calories shelf vitamins; MASS::coop Conc Lab Bat;
carData::Duncan prestige type type; carData::Salaries salary rank sex;
carData::Moore conformity fcategory partner.status; carData::Chile statusquo vote sex;
carData::Wells arsenic switch association; carData::TitanicSurvival age passengerClass survived;
carData::Cowles neuroticism sex volunteer; carData::Leinhardt infant region oil;
carData::SLID wages language sex; survival::veteran time celltype trt;
survival::lung wt.loss sex status; survival::pbc bili stage edema;
boot::urine calc r r; nlme::Machines score Machine Worker"""
CASES = [case.split() for case in CASES.split(";")]


@pytest.mark.parametrize(("source", "y", "g", "h"), CASES, ids=[case[0] for case in CASES])
def test_real_data(r_session, source, y, g, h):
    r = r_session
    r(DEFINE)
    r(f"all <- as.data.frame({source})")
    d = r(f"(d <- with(all, data.frame(y = {y}, g = factor({g}), h = factor({h}))))")
    two = d.g.isin(d.g.cat.categories[:2])
    r("two <- droplevels(d[two, ]); a <- two$y[as.integer(two$g) == 1]", two=two.to_numpy())
    first = d.y[d.g == d.g.cat.categories[0]]
    with quietly():
        for name in ("t", "var", "wilcox", "ks"):
            ours = getattr(stats, f"{name}_test")("y ~ g", d, subset=two)
            if "Asymptotic" in ours.method:
                assert_matches(
                    ours.p_value, r("suppressWarnings(ks.test(y ~ g, two))$p.value"), R_SERIES
                )
            else:
                assert_same_test(ours, r(f"fields({name}.test(y ~ g, two))"), R_SUBTRACTS)
        for name in ("kruskal", "oneway", "bartlett"):
            ours = getattr(stats, f"{name}_test")("y ~ g", d)
            assert_same_test(ours, r(f"fields({name}.test(y ~ g, d))"), data_name=True)
        assert_same_test(stats.shapiro_test(first), r("fields(shapiro.test(a))"), ROYSTON)
        assert_same_test(stats.chisq_test(d.g, d.h), r("fields(chisq.test(d$g, d$h))"), R_SUBTRACTS)
        ours = stats.chisq_test(d.g, d.h, simulate_p_value=True, seed=1)
        assert_same_test(
            ours, r("set.seed(1); fields(chisq.test(d$g, d$h, sim = TRUE))"), R_SUBTRACTS
        )
        ours = stats.wilcox_test("y ~ g", d, subset=two, conf_int=True)
        theirs = r("c(suppressWarnings(wilcox.test(y ~ g, two, conf.int = TRUE))$conf.int)")
        assert_matches(np.array(ours.conf_int), theirs, R_ROOT)
        for name in ("t", "wilcox"):
            ours = getattr(stats, f"pairwise_{name}_test")(d.y, d.g)
            r(f"test <- suppressWarnings(with(d, pairwise.{name}.test(y, g)))")
            assert_matches(ours.p_value, r("test$p.value"), R_SUBTRACTS)
            assert lines(ours) == lines("\n".join(r("capture.output(test)")))
    assert lines(stats.table(d[["g", "h"]])) == lines("\n".join(r("capture.output(table(d[2:3]))")))
    _check_components(r)
    _check_fisher(r, d)


def _check_fisher(r, d):
    """Where R finishes, so must we; elsewhere a simulation is the check."""
    try:
        theirs = r("fisher.test(d$g, d$h)$p.value")
    except RError:
        r.close()  # once it has failed, a later fisher.test in the same R can crash
        rough = stats.fisher_test(d.g, d.h, simulate_p_value=True, seed=1).p_value
        assert rough == pytest.approx(
            r("set.seed(1); fisher.test(d$g, d$h, sim = TRUE)$p.value", d=d)
        )
        try:
            assert stats.fisher_test(d.g, d.h).p_value == pytest.approx(rough, abs=0.04)
        except InputError as error:
            assert "past the limit" in str(error)  # noqa: PT017
    else:
        assert stats.fisher_test(d.g, d.h).p_value == pytest.approx(theirs, rel=1e-6, abs=0)


def _check_components(r):
    x = pd.DataFrame(r("(x <- head(na.omit(Filter(is.numeric, all)), 600))")).astype(float)
    fit = stats.prcomp(x)
    assert_matches(fit.sdev.to_numpy(), np.ravel(r("prcomp(x)$sdev")), EIGEN)
    assert lines(fit.summary()) == lines("\n".join(r("capture.output(summary(prcomp(x)))")))
    assert_matches(stats.princomp(x).sdev, r("princomp(x)$sdev"), EIGEN)
    theirs = r("unname(cmdscale(dist(x), 1))")
    assert_matches(np.asarray(stats.cmdscale(pdist(x), 1)), theirs, EIGEN, up_to_sign=True)
    assert_matches(fit.x.to_numpy()[:, :1], theirs, EIGEN, up_to_sign=True)
