import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from r_compat import Tolerance, assert_matches
from statmine import InputError
from statmine import compositions as co
from statmine.datasets import load

ROUNDING = Tolerance(rtol=1e-10, atol=1e-10, why="rounding only")
X = pd.DataFrame([[1, 2, 4], [2, 2, 1], [3, 1, 6], [5, 3, 2]], list("wxyz"), list("abc"))
SIGNS = pd.DataFrame({"ab_c": [1, 1, -1], "a_b": [1, -1, 0]}, list("abc"))
pairs = st.integers(2, 6).flatmap(lambda d: arrays(float, (2, 3, d), elements=st.floats(1e-6, 1e6)))


def real_data(r, name):
    if name == "LPdata":
        x = r("data(LPdata, package = 'zCompositions'); LPdata")
        return x[(x > 0).all(axis="columns")].reset_index(drop=True)
    if name == "Hydrochem":
        return r("data(Hydrochem, package = 'compositions'); Hydrochem[6:19]").reset_index(
            drop=True
        )
    return load(name).loc[:, "sand":"clay"] if name == "ArcticLake" else load(name).loc[:, "Cd":]


@pytest.mark.parametrize("name", ["ArcticLake", "Hydrochem", "LPdata", "juraset"])
def test_agrees_with_compositions(r, name):
    x = real_data(r, name)
    theirs = r(
        """suppressMessages(library(compositions))
        a <- acomp(x); pc <- princomp(a); D <- ncol(x)
        some <- seq(1, nrow(x), by = 12); s <- acomp(x[some, ]); t <- acomp(x[rev(some), ])
        plain <- function(v) if (is.matrix(v)) matrix(c(unclass(v)), nrow(v)) else c(unclass(v))
        lapply(list(
          clo = clo(x[some, ], total = 100), alr = alr(s), alr2 = alr(s, ivar = 2), clr = clr(s),
          ilr = ilr(s), basis = ilrBase(D = D), perturb = s + t, power = -1.5 * s,
          inner = scalar(s, t), norm = norm(s), dist = as.matrix(dist(s)), mean = mean(a),
          var = var(a), mvar = mvar(a), msd = msd(a), variation = variation(a), sdev = pc$sdev,
          loadings = unclass(pc$loadings)[, 1:(D - 1)], scores = pc$scores[some, 1:(D - 1)]),
          plain) -> answers
        detach("package:compositions")
        answers""",
        x=x,
    )
    s, components = x[::12], co.princomp(x)
    t = s.to_numpy()[::-1]
    ours = {
        "clo": co.clo(s, total=100),
        "alr": co.alr(s),
        "alr2": co.alr(s, ivar=x.columns[1]),
        "clr": co.clr(s),
        "ilr": co.ilr(s),
        "basis": co.ilr_basis(x.shape[1]),
        "perturb": co.perturb(s, t),
        "power": co.power(s, -1.5),
        "inner": co.inner(s, t),
        "norm": co.norm(s),
        "dist": co.dist(s),
        **{f.__name__: f(x) for f in (co.mean, co.var, co.mvar, co.msd, co.variation)},
        "sdev": components.sdev,
    }
    loadings, scores = theirs.pop("loadings"), theirs.pop("scores")
    assert_matches(ours, theirs, ROUNDING)
    assert_matches(components.loadings, loadings, ROUNDING, up_to_sign=True)
    assert_matches(components.scores[::12], scores, ROUNDING, up_to_sign=True)
    assert_matches(components.predict(s.iloc[:, ::-1]), components.scores[::12], ROUNDING)


def test_balances(r):
    basis = co.balance_basis(SIGNS)
    assert_matches(basis, r("compositions::gsi.buildilrBase(w)", w=SIGNS.to_numpy()))
    assert_matches(co.balance_basis(SIGNS.T), basis)
    balances = co.ilr(X[["c", "a", "b"]], basis=basis)
    assert_matches(balances.a_b, np.log(X.a / X.b) / np.sqrt(2))
    assert_matches(co.ilr_inv(balances[["a_b", "ab_c"]]), co.clo(X))
    assert_matches(co.ilr_inv(pd.DataFrame(balances.to_dict()), basis=basis), co.clo(X))


@pytest.mark.parametrize(
    ("forward", "inverse"),
    [
        (co.clr, co.clr_inv),
        (co.ilr, co.ilr_inv),
        (co.alr, co.alr_inv),
        (lambda x: co.alr(x, ivar=0), co.alr_inv),
    ],
)
def test_inverses_restore_the_parts(forward, inverse):
    pd.testing.assert_frame_equal(inverse(forward(X)), co.clo(X))
    pd.testing.assert_series_equal(inverse(forward(X).mean()), co.mean(X))
    pd.testing.assert_series_equal(inverse(forward(X.loc["w"])), co.clo(X.loc["w"]))
    assert_matches(inverse(forward(X).iloc[:, ::-1]), co.clo(X))
    assert_matches(forward(pl.from_pandas(X)), forward(X))
    assert forward(X.head(0)).shape == (0, forward(X).shape[1])


@given(pairs)
def test_identities(both):
    x, y = both
    close = {"rtol": 1e-9, "atol": 1e-9}
    assert_allclose(co.ilr_inv(co.ilr(x)), co.clo(x), rtol=1e-10)
    assert_allclose(co.alr_inv(co.alr(x, ivar=1), ivar=1), co.clo(x), rtol=1e-10)
    assert_allclose(co.ilr(x), co.clr(x) @ co.ilr_basis(x.shape[1]), **close)
    assert_allclose(co.ilr(co.perturb(x, co.power(y, -2))), co.ilr(x) - 2 * co.ilr(y), **close)
    assert_allclose(co.inner(x, y), (co.ilr(x) * co.ilr(y)).sum(axis=1), **close)
    assert_allclose(co.dist(co.perturb(x, y[0])), co.dist(x), **close)
    assert_allclose(co.dist(x, y), co.norm(x / y), **close)
    assert_allclose(co.variation(x).sum() / (2 * x.shape[1]), co.mvar(x), **close)
    assert_allclose(co.mean(x, weights=[2, 0, 1]), co.mean(x[[0, 0, 2]]), rtol=1e-10)


def test_extreme_magnitudes(r):
    theirs = r(
        """lapply(list(compositions::clrInv(c(710, 709, 0)), compositions::clo(rep(1e308, 3)),
                       compositions::power.acomp(compositions::acomp(c(1, 2, 4)), 2000)),
                  function(v) c(unclass(v)))"""
    )
    assert not any(np.isclose(np.sum(answer), 1) for answer in theirs)
    assert_allclose(co.clr_inv([710, 709, 0]), [1 / (1 + 1 / np.e), 1 / (1 + np.e), 0], atol=1e-15)
    assert_allclose(co.clo([1e308] * 3), 1 / 3)
    assert_allclose(co.power([1, 2, 4], 2000), [0, 0, 1])
    assert_allclose(co.power([1, 2, 40], [1e308, -1e308]), [[0, 0, 1], [1, 0, 0]])
    assert_matches(co.perturb(X * 1e300, X * 1e300), co.power(X, 2))


def test_a_zero_is_not_a_two(r):
    code = "lapply(list(c(1, 0, 4), c(1, 2, 4)), function(v) c(unclass(compositions::clr(v))))"
    assert_matches(*r(code))
    with pytest.raises(InputError, match=r"part 1 is 0.*replace_zeros"):
        co.clr([1, 0, 4])


@pytest.mark.parametrize(
    "function",
    [co.alr, co.clr, co.ilr, co.norm, co.dist, co.mean, co.var, co.variation, co.princomp],
)
@pytest.mark.parametrize(
    ("value", "fault"), [(0, "0"), (-2, "negative"), (np.inf, "infinite"), (np.nan, "missing")]
)
def test_bad_parts_are_named(function, value, fault):
    with pytest.raises(InputError, match=f"part 'b' is {fault} in rows 'x' and 'z'"):
        function(X.assign(b=[1, value, 1, value]))


def test_parts_align_by_name():
    assert_matches(co.perturb(X, X[["c", "a", "b"]]), co.power(X, 2))
    assert_matches(co.perturb({"c": 4, "a": 1, "b": 2}, X), co.perturb(X, [1, 2, 4]))
    assert_matches(co.dist(X, X.loc["w"][::-1]), co.dist(X).w)


def test_components_of_fewer_rows_than_parts(r):
    wide = X.T
    code = "inherits(try(princomp(compositions::acomp(x)), silent = TRUE), 'try-error')"
    assert r(code, x=wide)
    fit = co.princomp(wide)
    assert (fit.sdev**2).sum() == pytest.approx(co.mvar(wide))
    assert_matches(co.perturb(co.clr_inv(fit.scores @ fit.loadings.T), fit.center), co.clo(wide))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: co.clo([0, 0, 0]), "every part is 0"),
        (lambda: co.clo([1, -2, 4]), "negative"),
        (lambda: co.clr([1]), "at least 2 parts"),
        (lambda: co.clr(X.astype({"a": str})), "column 'a' must be numeric"),
        (lambda: co.var(X.head(1)), "at least 2 row"),
        (lambda: co.perturb([1, 2, 4], [1, 2]), "2 columns"),
        (lambda: co.perturb(X, X.rename(columns={"a": "q"})), "lacks 'a'"),
        (lambda: co.perturb(X, X[::-1]), "different orders"),
        (lambda: co.alr(X, ivar="q"), "`ivar`"),
        (lambda: co.alr_inv(co.ilr(X)), "use `ilr_inv`"),
        (lambda: co.ilr_inv(co.ilr(X)[["ilr1"]]), "3 parts"),
        (lambda: co.ilr(X, basis=SIGNS), "orthonormal"),
        (lambda: co.balance_basis([[1, 1], [-1, 0], [0, -1]]), "split one group"),
        (lambda: co.balance_basis([[1, 1], [1, 0], [-1, 0]]), "both a 1 and a -1"),
        (lambda: co.dist(np.ones((2_000_000, 2))), "2,000,000 rows need"),
        (lambda: co.princomp([[1, 2, 3], [2, 4, 6]]), "same composition"),
        (lambda: co.ternary(X.T), "4 parts"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_plots_show_the_data():
    ax = co.ternary([[1, 0, 0], [0, 1, 0], [0, 0, 5]], groups=["_$a$", "b", None])
    ax.figure.canvas.draw()
    left, right, top = (points.get_offsets()[0] for points in ax.collections)
    assert left[0] < top[0] < right[0]
    assert top[1] > left[1] == right[1]
    assert len(ax.get_legend().get_texts()) == 3
    fit = co.princomp(X)
    assert_matches(fit.plot().collections[0].get_offsets().data, fit.scores / fit.sdev)


def test_covariance_of_many_rows_that_drift():
    drift = np.linspace(0, 30, 30_001)[:, None] * [1, 0, -1, 2]
    logs = drift + np.random.default_rng(1).normal(size=drift.shape)
    expected = np.cov(logs - logs.mean(axis=1, keepdims=True), rowvar=False)
    assert_matches(co.var(np.exp(logs)), expected)
