"""Principal components and classical scaling."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError, stats
from statmine.datasets import load
from tests.stats.htests import lines

AIR, CARS = load("airquality"), load("mtcars").iloc[:, :6]
EIGEN = Tolerance(rtol=1e-8, atol=1e-9, why="another route to the same eigenvectors")


def printed(r, code):
    return lines(r(f"paste(capture.output({code}), collapse = '\n')"))


@pytest.mark.parametrize(
    ("options", "written"),
    [
        ({}, ""),
        ({"scale": True}, "scale. = TRUE"),
        ({"scale": True, "center": False, "tol": 0.1}, "scale. = TRUE, center = FALSE, tol = 0.1"),
        (
            {"scale": range(1, 7), "center": range(6), "rank": 2},
            "scale. = 1:6, center = 0:5, rank. = 2",
        ),
    ],
)
def test_prcomp_matches_r(r, options, written):
    fit = stats.prcomp(CARS[:20], **options)
    r(f"fit <- prcomp(mtcars[1:20, 1:6], {written or 'TRUE'})")
    assert_matches(fit.sdev.to_numpy(), r("fit$sdev"), EIGEN)
    ours = pd.concat([fit.rotation, fit.x, fit.predict(CARS.iloc[28:, ::-1])])
    theirs = r("rbind(fit$rotation, fit$x, predict(fit, mtcars[29:32, ]))")
    assert_matches(ours, theirs, EIGEN, up_to_sign=True)
    assert lines(fit.summary()) == printed(r, "summary(fit)")
    unsigned = (
        [line.replace("-", " ").split() for line in t] for t in (lines(fit), printed(r, "fit"))
    )
    assert next(unsigned) == next(unsigned)


def test_more_columns_than_rows(r):
    fit = stats.prcomp(CARS.T)
    assert fit.rotation.shape == (32, 6)
    assert_matches(
        fit.rotation.iloc[:, :5],
        r("prcomp(t(mtcars[1:6]))$rotation[, 1:5]"),
        EIGEN,
        up_to_sign=True,
    )
    fit = stats.prcomp(CARS[:4])
    assert_matches(
        fit.x.iloc[:, :3], r("prcomp(mtcars[1:4, 1:6])$x[, 1:3]"), EIGEN, up_to_sign=True
    )


@pytest.mark.parametrize("cor", [False, True])
def test_princomp_matches_r(r, cor):
    fit = stats.princomp(CARS, cor=cor)
    r("fit <- princomp(mtcars[1:6], cor = cor)", cor=cor)
    for name in ("sdev", "loadings", "center", "scale", "scores"):
        assert_matches(getattr(fit, name), r(f"unclass(fit${name})"), EIGEN)
    assert_matches(fit.predict(CARS.to_numpy()).to_numpy(), fit.scores.to_numpy())
    assert lines(fit) == printed(r, "fit")[3:]
    assert lines(fit.summary()) == printed(r, "summary(fit)")
    fit = stats.princomp(covmat=CARS.cov(), cor=cor)
    r("fit <- princomp(covmat = cov(mtcars[1:6]), cor = cor)")
    for name in ("sdev", "loadings", "scale"):
        assert_matches(getattr(fit, name), r(f"unclass(fit${name})"), EIGEN)


def test_a_formula_drops_and_counts_rows(r):
    fit = stats.princomp("~ log(Ozone) + Wind + Temp", AIR, subset="Month > 5", cor=True)
    r("fit <- princomp(~ log(Ozone) + Wind + Temp, airquality, Month > 5, cor = TRUE)")
    scores = fit.predict(AIR[AIR.Month > 5])
    assert scores.isna().any(axis=1).sum() == 32
    assert_matches(scores.dropna().to_numpy(), r("unname(fit$scores)"), EIGEN)
    assert (fit.n_obs, fit.n_missing) == (r("fit$n.obs"), r("length(fit$na.action)"))
    assert "32 observations deleted" in repr(fit)
    assert "32 observations deleted" in fit._repr_html_()


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    assert_matches(stats.prcomp(CARS * unit).sdev / unit, stats.prcomp(CARS).sdev)
    assert_matches(*(stats.prcomp(x, scale=True).to_frame() for x in (CARS * unit, CARS)))
    d = pdist(CARS)
    assert_matches(
        stats.cmdscale(d * unit).points / unit, stats.cmdscale(d).points, EIGEN, up_to_sign=True
    )


def test_numbers_as_column_names_are_matched_by_name():
    years = CARS.set_axis(range(2001, 2007), axis="columns")
    fit = stats.prcomp(years, center=years.mean()[::-1])
    assert_matches(fit.predict(years.iloc[:, ::-1]), stats.prcomp(CARS).x, EIGEN)


def test_plots_show_the_fit():
    fit = stats.prcomp(CARS, scale=True)
    assert_matches([bar.get_height() for bar in fit.plot().patches], fit.sdev.to_numpy() ** 2)
    assert_matches(
        fit.screeplot(type="lines", npcs=2).lines[0].get_ydata(), fit.sdev.values[:2] ** 2
    )
    ax = fit.biplot(choices=(0, 2), scale=0)
    assert_matches(ax.collections[0].get_offsets().data, fit.x[["PC1", "PC3"]].to_numpy())
    spots = {text.get_text(): text.xy for text in ax.texts}
    stretch = np.array([spots[name] for name in CARS]) / fit.rotation[["PC1", "PC3"]].to_numpy()
    assert np.ptp(stretch) < 1e-9
    assert set(CARS.index) < set(spots)
    scaling = stats.cmdscale(pdist(CARS))
    assert_matches(scaling.plot().collections[0].get_offsets().data, np.asarray(scaling))


@pytest.mark.parametrize("add", [False, True])
def test_cmdscale_matches_r(r, add):
    fit = stats.cmdscale(r("as.matrix(eurodist)"), 3, eig=True, add=add)
    theirs = r("cmdscale(eurodist, 3, TRUE, add)[c('points', 'eig', 'GOF', 'ac')]", add=add)
    assert fit.points.index[0] == "Athens"
    assert_matches(np.asarray(fit), np.asarray(theirs["points"]), EIGEN, up_to_sign=True)
    assert_matches(fit.eig / 1e7, theirs["eig"] / 1e7, EIGEN)
    assert_matches([*fit.gof, fit.ac], [*theirs["GOF"], theirs["ac"]], EIGEN)


def test_many_objects_with_repeated_eigenvalues_are_recovered():
    cube = np.indices((9, 9, 9)).reshape(3, -1).T
    fit = stats.cmdscale(pdist(cube), 3, eig=True)
    assert_matches(pdist(fit.points), pdist(cube), EIGEN)
    assert fit.gof == pytest.approx((1, 1))
    with pytest.warns(EstimateWarning, match="Only 3 of the first 5"):
        assert stats.cmdscale(squareform(pdist(cube)), 5).points.shape == (729, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.prcomp(load("iris")), "column 'Species' must be numeric"),
        (lambda: stats.prcomp([CARS.mpg.tolist(), CARS.wt.tolist()]), "its rows or its columns"),
        (lambda: stats.prcomp(AIR), "missing values in 'Ozone' and 'Solar.R'"),
        (lambda: stats.prcomp(CARS.assign(k=0.1), scale=True), "Column 'k' has no positive spread"),
        (lambda: stats.prcomp([[0.1, 3]] * 3), "Every row"),
        (lambda: stats.prcomp(CARS, center=[1, 2]), "2 values for 6 columns"),
        (lambda: stats.prcomp("~ mpg * wt", CARS), "must list variables"),
        (lambda: stats.prcomp(CARS).predict(CARS[["mpg"]]), "lacks 'cyl'"),
        (lambda: stats.prcomp(CARS, rank=2).biplot(choices=(1, 2)), "at most 1"),
        (lambda: stats.princomp(CARS[:3]), "Use `prcomp`"),
        (lambda: stats.princomp(covmat=CARS), "square and symmetric"),
        (lambda: stats.princomp(covmat=[[1, 2], [2, 1]]), "eigenvalue -1"),
        (lambda: stats.princomp(covmat=CARS.cov()).biplot(), "only `covmat`"),
        (lambda: stats.cmdscale(pdist(CARS), 32), "at most 31"),
        (lambda: stats.cmdscale(np.zeros((3, 3))), "two objects that differ"),
        (lambda: stats.cmdscale(np.ones(2001 * 1000), add=True), "up to 2,000"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()
