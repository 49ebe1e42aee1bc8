"""Balances, groups of parts, and conversions."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import procrustes

from r_compat import Tolerance, assert_matches
from statmine import InputError
from statmine import compositions as co
from statmine.datasets import load

ROUNDING = Tolerance(rtol=1e-10, atol=1e-10, why="rounding only")
METALS = load("juraset").loc[:, "Cd":]
BACKWARDS = METALS.iloc[:, ::-1]
TREE = "(Cd/(Cu/Pb))/((Co/Ni)/(Cr/Zn))"


def test_agrees_with_compositions(attached, real_parts):
    x = real_parts.iloc[:, :6].set_axis(list("abcdef"), axis="columns")
    theirs = attached(
        """y <- acomp(x); s <- acomp(x[1:4, ]); V <- balanceBase(y, ~(a/c/f)/(b/(e/d)))
        lapply(list(basis = V, some = balance(s, ~(a*c)/(b/e)), one = balance(s, ~(a*c)/(b*e)),
          pwlr = as.matrix(pwlr(s)), sum = groupparts(rcomp(s), u = c(2, 5), v = c(6, 1)),
          geometric = groupparts(s, u = c(2, 5), v = c(6, 1)), sub = acomp(s, c(3, 1)),
          margin = acompmargin(s, c(3, 1)), rest = rcompmargin(s, c(3, 1)),
          clr2ilr = clr2ilr(clr(s), V), ilr2clr = ilr2clr(ilr(s)), ilrvar = clrvar2ilr(var(y), V),
          clrvar = ilrvar2clr(clrvar2ilr(var(y))), variation = clrvar2variation(var(y)),
          back = variation2clrvar(variation(y)),
          signs = gsi.merge2signary(hclust(as.dist(variation(y)), "ward.D")$merge)), plain)""",
        x=x,
    )
    s, groups, text = x.head(4), {"u": ["b", "e"], "v": [5, 0]}, "(a/c/f)/(b/(e/d))"
    ours = {
        "basis": co.balance_basis(text, parts=x.columns),
        "some": co.balance(s, "(a*c)/(b/e)"),
        "one": co.balance(s, ["a", "c"], [1, 4]),
        "pwlr": co.pwlr(s),
        "sum": co.amalgamate(s, groups),
        "geometric": co.amalgamate(s, groups, how="geometric"),
        "sub": co.subcomposition(s, ["c", "a"]),
        "margin": co.subcomposition(s, ["c", "a"], rest="geometric"),
        "rest": co.subcomposition(s, ["c", "a"], rest="sum"),
        "clr2ilr": co.clr2ilr(co.clr(s), basis=text),
        "ilr2clr": co.ilr2clr(co.ilr(s)),
        "ilrvar": co.clrvar2ilr(co.var(x), basis=text),
        "clrvar": co.ilrvar2clr(co.clrvar2ilr(co.var(x))),
        "variation": co.clrvar2variation(co.var(x)),
        "back": co.variation2clrvar(co.variation(x)),
    }
    signs = theirs.pop("signs")[:, ::-1]
    assert_matches({name: value.to_numpy() for name, value in ours.items()}, theirs, ROUNDING)
    clustered = np.sign(co.principal_balances(x).to_numpy())
    assert_matches(clustered, signs.astype(float), up_to_sign=True)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: co.ilr(x, basis=TREE),
        lambda x: co.ilr(x, basis=co.principal_balances(x)),
        lambda x: co.pivot_coordinates(x, pivot="Pb").iloc[:, 0],
        lambda x: co.balance(x, ["Cd", "Zn"], "Ni"),
        lambda x: co.amalgamate(x, {"heavy": ["Cd", "Pb"]}).sort_index(axis="columns"),
        co.alr_denominators,
    ],
)
def test_the_order_of_the_parts_does_not_matter(function):
    assert_matches(function(BACKWARDS), function(METALS), ROUNDING)


@pytest.mark.parametrize("basis", [None, TREE, co.pivot_basis(BACKWARDS.columns, pivot="Co")])
def test_every_basis_leads_back(basis):
    z = co.ilr(METALS, basis=basis)
    assert_matches(co.ilr2clr(z), co.clr(METALS), ROUNDING)
    assert_matches(co.clrvar2ilr(co.var(METALS), basis=basis), z.cov(), ROUNDING)
    assert_matches(co.ilrvar2clr(z.cov().iloc[::-1, ::-1]), co.var(METALS), ROUNDING)


def test_pivot_coordinates_follow_their_definition():
    z, logs = co.pivot_coordinates(METALS, pivot="Pb"), np.log(METALS)
    order = ["Pb", *METALS.columns.drop("Pb")]
    for at, part in enumerate(order[:-1]):
        rest = order[at + 1 :]
        expected = (len(rest) / (len(rest) + 1)) ** 0.5 * (logs[part] - logs[rest].mean(axis=1))
        assert_matches(z[f"{part}/rest"], expected, ROUNDING)
    assert_matches(co.ilr(METALS, basis=co.pivot_basis(METALS.columns, pivot="Pb")), z, ROUNDING)
    assert_matches(co.ilr_inv(z.iloc[:, ::-1]), co.clo(METALS), ROUNDING)


@pytest.mark.parametrize("x", [METALS, METALS.head(4)], ids=["long", "wide"])
def test_denominators_have_their_procrustes_correlations(x):
    table, logs = co.alr_denominators(x), np.log(x)
    for part, row in table.iterrows():
        disparity = procrustes(co.clr(x), logs.sub(logs[part], axis=0))[2]
        assert row.procrustes == pytest.approx((1 - disparity) ** 0.5, rel=1e-10)
        assert row.log_variance == pytest.approx(np.log(x[part] / x.sum(axis=1)).var())
    assert table.procrustes.is_monotonic_decreasing


def test_parts_that_are_not_used_may_be_anything():
    assert_matches(
        co.balance(METALS.assign(Zn=0), "Cd", "Cu"), np.log(METALS.Cd / METALS.Cu) / 2**0.5
    )
    assert_matches(co.subcomposition(load("juraset"), ["Cu", "Cd"]), co.clo(METALS[["Cu", "Cd"]]))


def test_near_equal_rows_keep_their_distance():
    x = np.random.default_rng(1).lognormal(size=(400, 300))
    x[1], x[2] = x[0], x[0] * np.exp(1e-7 * (-1) ** np.arange(300))
    assert co.dist(x)[0, :3] == pytest.approx([0, 0, 1e-7 * 300**0.5], rel=1e-8, abs=0)


WIDE = np.ones((2, 1_000_000))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: co.variation(WIDE), "1,000,000 parts need"),
        (lambda: co.pwlr(WIDE), "log-ratios need"),
        (lambda: co.balance(METALS, ["Cd", "Cu"], "Cu"), "both sides"),
        (lambda: co.balance(METALS, "Cd"), "no balance"),
        (lambda: co.balance(METALS, "Cd", "Au"), "has 'Au'"),
        (lambda: co.ilr(METALS.iloc[:, :3], basis="Cd/(Cu*Pb)"), "to the end"),
        (lambda: co.amalgamate(METALS, {"a": ["Cd", "Cu"], "b": ["Cu"]}), "more than one"),
        (lambda: co.amalgamate(METALS, {"Zn": ["Cd", "Cu"]}), "called 'Zn'"),
        (lambda: co.subcomposition(METALS, ["Cd"]), "at least 2"),
        (lambda: co.subcomposition([1, 2, 3], [0]), "at least 2"),
        (lambda: co.variation2clrvar(co.var(METALS)), "zeros on its diagonal"),
        (lambda: co.clrvar2variation(co.variation(METALS)), "variation matrix"),
        (lambda: co.clrvar2ilr(METALS), "square"),
        (lambda: co.clr2ilr(co.ilr(METALS)), "ilr_inv"),
        (lambda: co.ilrvar2clr(pd.DataFrame(np.eye(2), [*"uv"], [*"uv"])), "records the basis"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
