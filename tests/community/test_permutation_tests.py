import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from r_compat import EXACT, Tolerance, assert_matches
from statmine import EstimateWarning, InputError, stats
from statmine import community as cm
from statmine.community._median import spatial_median
from statmine.community._permutations import draw_permutations
from statmine.rng import RRandom
from tests.community.meadows import BRAY, DUNE, ENV, MITE, SOIL, SOLVED, vegan

TABLE = 'list(table = bare(a), permuted = bare(attr(a, "F.perm")))'
SEEDED = {"permutations": 19, "seed": 1}


def parts(test):
    return {"table": test.table.to_numpy(), "permuted": test.permuted.to_numpy()}


@pytest.mark.parametrize("size", [1, 2, 9, 513, 9000])
@pytest.mark.parametrize("kind", ["Rejection", "Rounding"])
def test_permutations_are_successive_samples(size, kind):
    one, other = RRandom(3, sample_kind=kind), RRandom(3, sample_kind=kind)
    assert_array_equal(one.permutations(size, 70), [other.sample(size) for _ in range(70)])
    assert one.runif(1) == other.runif(1)


@pytest.mark.parametrize(
    ("strata", "count"),
    [
        ("a" * 9, 3),
        ("babababacccccd", 3),
        ("aaaa", 999),
        ("a" * 7, 3),
        ("babacbc", 999),
        ("aabbccddeee", 9),
    ],
)
def test_permutations_are_vegans(r, strata, count):
    code = """s <- if (length(unique(s)) > 1) factor(s) else NULL
        a <- mantel(dist(1:n), dist(sqrt(1:n)), permutations = count, strata = s)
        after <- runif(1); set.seed(1); design <- if (is.null(s)) how() else how(blocks = s)
        list(orders = bare(shuffleSet(n, count, design)) - 1, after = after)"""
    stream, sites = RRandom(1), pd.RangeIndex(len(strata))
    orders = draw_permutations(count, list(strata), stream, sites).orders
    theirs = vegan(r, code, s=list(strata), n=len(strata), count=count)
    assert_matches({"orders": orders, "after": stream.runif(1)[0]}, theirs, EXACT)


@pytest.mark.parametrize(
    ("formula", "options", "in_r"),
    [
        ("Management * A1", {}, ""),
        ("Management * A1", {"by": "terms"}, ', by = "terms"'),
        ("Management * A1 + Use", {"by": "margin"}, ', by = "margin"'),
        ("Use + log(A1)", {"by": "onedf"}, ', by = "onedf"'),
        ("Manure", {}, ""),
        ("Management + Manure", {"by": "terms"}, ', by = "terms"'),
        ("A1", {"strata": "Management"}, ", strata = dune.env$Management"),
        ("A1", {"sqrt_dist": True}, ", sqrt.dist = TRUE"),
        ("A1", {"add": True}, ", add = TRUE"),
        ("A1", {"add": "cailliez"}, ', add = "cailliez"'),
    ],
)
def test_adonis2_matches_vegan(r, formula, options, in_r):
    theirs = vegan(r, f"a <- adonis2(d ~ {formula}, dune.env, permutations = 19{in_r}); {TABLE}")
    ours = cm.adonis2(BRAY, f"~ {formula}", ENV, **options, **SEEDED)
    assert_matches(parts(ours), theirs, SOLVED)


def test_adonis2_of_many_columns_matches_vegan(r):
    code = f"""e <- cbind(mite.env, plot = factor(0:69 %/% 2))
        a <- adonis2(mite ~ plot + WatrCont, e, permutations = 19, by = "terms"); {TABLE}"""
    data = SOIL.assign(plot=pd.Categorical(np.arange(70) // 2))
    ours = cm.adonis2(cm.vegdist(MITE), "~ plot + WatrCont", data, by="terms", **SEEDED)
    assert_matches(parts(ours), vegan(r, code), SOLVED)


def test_adonis2_of_one_variable_is_its_anova():
    y = np.random.default_rng(1).normal(size=300)
    data = pd.DataFrame({"y": y, "g": np.resize(list("abc"), 300), "x": np.arange(300) % 7})
    ours = cm.adonis2(cm.vegdist(data[["y"]], "euclidean"), "~ g * x", data, by="terms", **SEEDED)
    columns = ["df", "sum_sq", "statistic"]
    assert_allclose(ours.table[columns][:-1], stats.lm("y ~ g * x", data).anova()[columns], 1e-9)


def test_sites_with_gaps_are_left_out_only_on_request():
    gappy = ENV.assign(A1=ENV.A1.mask(ENV.index == 4))
    with pytest.raises(InputError, match=r"'A1'.* row 4.*na_rm"):
        cm.adonis2(BRAY, "~ A1 + Use", gappy)
    ours = cm.adonis2(BRAY, "~ A1", gappy, na_rm=True, strata="Use", **SEEDED)
    rest = cm.adonis2(cm.vegdist(DUNE.drop(4)), "~ A1", ENV.drop(4), strata="Use", **SEEDED)
    assert_allclose(ours.permuted, rest.permuted)
    assert ours.n_obs == 19
    assert "1 site(s) left out" in str(ours)
    assert "1 site(s) left out" in ours._repr_html_()


def test_anosim_and_mantel_match_vegan(r):
    code = """soil <- dist(dune.env$A1); wet <- dist(as.integer(dune.env$Moisture)); n <- 19
        tests <- list(anosim(d, dune.env$Management, n), anosim(d, dune.env$Use, n, strata =
            dune.env$Management), mantel(d, soil, "pearson", n), mantel(d, soil, "spearman", n),
            mantel(d, soil, "kendall", n), mantel.partial(d, soil, wet, "pearson", n))
        lapply(tests, function(x) c(x$statistic, x$signif, x$perm))"""
    soil = cm.vegdist(ENV[["A1"]], "euclidean")
    wet = cm.vegdist(ENV.Moisture.cat.codes.to_frame(), "euclidean")
    same = {"permutations": 19, "seed": RRandom(1)}
    tests = [cm.anosim(BRAY, ENV.Management, **same)]
    tests += [cm.anosim(BRAY, ENV.Use, strata=ENV.Management, **same)]
    tests += [cm.mantel(BRAY, soil, method=m, **same) for m in ("pearson", "spearman", "kendall")]
    tests += [cm.mantel(BRAY, soil, wet, **same)]
    assert_matches(
        [np.r_[t.statistic, t.p_value, t.permuted] for t in tests], vegan(r, code), SOLVED
    )


@pytest.mark.parametrize("adjust", [False, True])
def test_dispersion_about_centroids_matches_vegan(r, adjust):
    code = """b <- betadisper(d, dune.env$Management, "centroid", bias.adjust = adjust)
        p <- permutest(b, pairwise = TRUE, permutations = 49)
        list(distances = unname(b$distances), eig = unname(b$eig), anova = bare(anova(b)),
             tukey = bare(TukeyHSD(b)$group)[, 1], table = bare(p$tab[-5]),
             permuted = bare(p$perm)[, 1],
             pairwise = bare(cbind(p$statistic[-1], p$pairwise$observed, p$pairwise$permuted)))"""
    fit = cm.betadisper(BRAY, ENV.Management, type="centroid", bias_adjust=adjust)
    test = fit.permutest(pairwise=True, permutations=49, seed=1)
    ours = {"distances": fit.distances, "eig": fit.eig, "anova": fit.anova(), "table": test.table}
    ours |= {"tukey": fit.tukey_hsd().table["estimate"], "permuted": test.permuted["Groups"]}
    ours |= {"pairwise": test.pairwise}
    assert_matches(
        {k: x.to_numpy() for k, x in ours.items()}, vegan(r, code, adjust=adjust), SOLVED
    )


def test_vegans_spatial_medians_stop_short_of_the_least_sum(r):
    code = 'unname(betadisper(vegdist(mite, "hellinger"), mite.env$Substrate)$distances)'
    with pytest.warns(EstimateWarning, match="one site in 'Sphagn3'"):
        ours = cm.betadisper(cm.vegdist(MITE, "hellinger"), SOIL.Substrate).distances
    theirs = vegan(r, code)
    assert_matches(ours.to_numpy(), theirs, Tolerance(atol=1e-3, why="where R's optimiser stops"))
    gains = (theirs - ours).groupby(SOIL.Substrate, observed=True).sum()
    assert gains.min() > -1e-12
    assert gains.max() > 1e-10


@pytest.mark.parametrize("flatness", [1, 1e-2, 1e-5, 0])
@pytest.mark.parametrize("size", [3, 4, 7, 40])
def test_no_nearby_point_beats_the_spatial_median(size, flatness):
    draws = np.random.default_rng(size)
    for _ in range(5):
        points = draws.normal(size=(size, 3)) * [1, flatness, flatness]
        median = spatial_median(points)
        nearby = median + draws.normal(size=(200, 3)) * np.logspace(-7, 0, 200)[:, None]
        others = np.linalg.norm(np.r_[nearby, points][:, None] - points, axis=2).sum(axis=1)
        assert np.linalg.norm(points - median, axis=1).sum() <= others.min() + 1e-11


def test_betadisper_leaves_out_sites_with_no_group():
    fit = cm.betadisper(BRAY, ENV.Management.mask(ENV.index == 4))
    rest = cm.betadisper(cm.vegdist(DUNE.drop(4)), ENV.Management.drop(4))
    assert_allclose(fit.distances, rest.distances)
    assert "1 site(s) left out" in str(fit.permutest(strata=ENV.Use, **SEEDED))


def test_groups_of_equal_sites_are_not_tested_on_rounding_error():
    d, groups = cm.vegdist(np.repeat([[1, 2], [5, 1]], 5, axis=0)), list("aaaaabbbbb")
    assert np.isnan(cm.betadisper(d, groups).permutest(**SEEDED).table["p_value"]["Groups"])
    assert cm.adonis2(d, "~ g", {"g": groups}, **SEEDED).table["statistic"]["Model"] == np.inf


def test_a_matrix_of_permutations_is_used_as_it_is():
    orders = RRandom(1).permutations(20, 19)
    given = cm.anosim(BRAY, ENV.Use, permutations=orders)
    assert_array_equal(given.permuted, cm.anosim(BRAY, ENV.Use, **SEEDED).permuted)
    with pytest.raises(InputError, match="Subtract 1"):
        cm.anosim(BRAY, ENV.Use, permutations=orders + 1)


def test_p_values_are_uniform_over_every_grouping_so_tests_hold_their_level():
    d = cm.vegdist(MITE.iloc[::14])
    groupings = [np.isin(range(5), pair) for pair in itertools.combinations(range(5), 2)]
    found = [cm.adonis2(d, "~ g", {"g": g}).table["p_value"]["Model"] for g in groupings]
    assert_allclose(sorted(found), np.arange(1, 11) / 10)
    ranked = np.array([cm.anosim(d, g).p_value for g in groupings])  # whose statistics can tie
    assert all(np.mean(ranked <= level) <= level + 1e-12 for level in ranked)
    assert ranked.min() < 0.25


def test_few_sites_give_the_exact_p_value():
    d = cm.vegdist(np.c_[[0, 1, 2, 10, 11, 13]], "euclidean")
    test = cm.adonis2(d, "~ g", {"g": list("aaabbb")})
    assert len(test.permuted) == 719
    assert test.table["p_value"]["Model"] == 2 / 20
    assert np.isnan(cm.anosim(d, list("aaabbb"), permutations=0).p_value)


@pytest.mark.parametrize(
    "test",
    [
        lambda env: cm.adonis2(BRAY, "~ Use", env),
        lambda env: cm.adonis2(BRAY, "~ Use", ENV, strata=env.Use),
        lambda env: cm.anosim(BRAY, env.Use),
        lambda env: cm.betadisper(BRAY, env.Use),
        lambda env: cm.mantel(BRAY, cm.vegdist(env[["A1"]])),
        lambda env: cm.rda(DUNE, "~ Use", env),
        lambda env: cm.envfit(cm.pcoa(BRAY), env),
        lambda env: cm.ordihull(cm.pcoa(BRAY), env.Use),
    ],
)
def test_variables_that_do_not_align_are_named(test):
    with pytest.raises(InputError, match="has 19 rows, but there are 20 sites"):
        test(ENV[1:])
    with pytest.raises(InputError, match="it has '20' where they have '1'"):
        test(ENV[::-1])
    with pytest.raises(InputError, match="it has '99' where they have '7'"):
        test(ENV.rename({7: 99}))


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (lambda: cm.adonis2(BRAY, "~ factor(id)", {"id": range(20)}), "no residual degrees"),
        (lambda: cm.anosim(BRAY, range(20)), "no residual degrees"),
        (lambda: cm.betadisper(BRAY, np.arange(20) // 2).anova(), "no residual variation"),
        (lambda: cm.anosim(BRAY, ["a"] * 20), "only one group"),
        (lambda: cm.adonis2(BRAY, "~ x", {"x": [3.3] * 20}), "nothing to test"),
        (lambda: cm.adonis2(BRAY, "~ A1", ENV, strata=range(20)), "none can be permuted"),
        (lambda: cm.adonis2(BRAY, "d ~ A1", ENV), "~ a \\+ b"),
        (lambda: cm.adonis2(DUNE, "~ A1", ENV), "vegdist"),
        (lambda: cm.adonis2(BRAY, "~ A1 + Condition(Use)", ENV), "Put that term first"),
        (lambda: cm.vegdist([1, 2, 3]), "a site or a species"),
        (lambda: cm.mantel(BRAY, BRAY**2, BRAY), "nothing is left"),
    ],
)
def test_impossible_tests_are_named(test, message):
    with pytest.raises(InputError, match=message):
        test()


def test_a_term_that_is_constant_within_strata_has_no_test(r):
    code = "adonis2(d ~ Use, dune.env, strata = dune.env$Use, permutations = 19)[1, 5]"
    assert vegan(r, code) == 1
    with pytest.warns(EstimateWarning, match="No permutation changes 'Model'"):
        cm.adonis2(BRAY, "~ Use", ENV, strata="Use", **SEEDED)
