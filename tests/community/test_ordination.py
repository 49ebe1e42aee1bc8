import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime, isotonic_regression
from scipy.spatial.distance import pdist

from r_compat import assert_matches
from statmine import EstimateWarning, InputError
from statmine import community as cm
from statmine.community._stress import RankedPairs, Stress
from tests.community.meadows import BRAY, DUNE, ENV, MITE, SOLVED, vegan

SEEDED = {"permutations": 19, "seed": 1}
PARTIAL = "Management + A1 + Condition(Moisture)"


@pytest.fixture(scope="module")
def nmds():
    return cm.meta_mds(DUNE, seed=1)


@pytest.mark.parametrize("add", [False, "lingoes", "cailliez"])
def test_pcoa_matches_vegan(r, add):
    code = """p <- wcmdscale(d, eig = TRUE, add = add)
        list(points = bare(p$points[, 1:3]), eig = p$eig)"""
    fit = cm.pcoa(BRAY, 3, add=add)
    ours = {"points": fit.points.to_numpy(), "eig": fit.eig.to_numpy()}
    assert_matches(ours, vegan(r, code, add=add), SOLVED, up_to_sign=True)


@pytest.mark.parametrize(
    ("formula", "scaling", "scale"),
    [(PARTIAL, 2, False), (PARTIAL, 1, True), ("Use + A1", 3, False), ("Use", 0, False)],
)
def test_rda_matches_vegan(r, formula, scaling, scale):
    code = f"""m <- rda(dune ~ {formula}, dune.env, scale = scale)
        s <- scores(m, c(1, 2, 5), c("sites", "sp", "lc", "bp", "cn", "reg"), scaling = scaling)
        list(scores = bare(with(s,
                 rbind(sites, species, constraints, biplot, centroids, regression))),
             eig = unname(c(m$CCA$eig, m$CA$eig)), r2 = unname(unlist(RsquareAdj(m))),
             inertia = c(m$tot.chi, m$pCCA$tot.chi, m$CCA$tot.chi, m$CA$tot.chi))"""
    fit = cm.rda(DUNE, f"~ {formula}", ENV, scale=scale)
    kinds = ["sites", "species", "lc", "bp", "cn", "reg"]
    scores = np.vstack([fit.scores(kind, choices=[0, 1, 4], scaling=scaling) for kind in kinds])
    ours = {"eig": fit.eig, "r2": fit.rsquare_adj(), "inertia": fit.inertia["inertia"]}
    theirs = vegan(r, code, scaling=scaling, scale=scale)
    assert_matches(scores, theirs.pop("scores"), SOLVED, up_to_sign=True)
    assert_matches({name: part.to_numpy() for name, part in ours.items()}, theirs, SOLVED)


def test_rda_without_a_formula_gives_back_the_table():
    fit = cm.rda(DUNE)
    sites, species = (fit.scores(kind, choices=fit.eig.index) for kind in ("sites", "species"))
    assert_allclose(sites @ species.T, DUNE - DUNE.mean(), atol=1e-10)


@pytest.mark.parametrize("by", [None, "terms", "margin", "onedf", "axis"])
@pytest.mark.parametrize(("formula", "width"), [(PARTIAL, 30), ("Management + A1", 12)])
def test_anova_of_rda_matches_vegan(r, formula, width, by):
    code = f"""m <- rda(dune[1:{width}] ~ {formula}, dune.env)
        a <- anova(m, by = by, permutations = 19)
        list(table = bare(a), permuted = bare(attr(a, "F.perm")))"""
    test = cm.rda(DUNE.iloc[:, :width], f"~ {formula}", ENV).anova(by=by, **SEEDED)
    ours = {"table": test.table.to_numpy(), "permuted": test.permuted.to_numpy()}
    assert_matches(ours, vegan(r, code, by=by), SOLVED)


def test_a_constraint_that_repeats_a_condition_changes_vegans_test_and_not_ours(r):
    code = f"""P <- shuffleSet(20, 19)
        sapply(c(dune ~ {PARTIAL}, dune ~ Moisture + {PARTIAL}),
            function(f) attr(anova(rda(f, dune.env), permutations = P), "F.perm"))"""
    plain, repeated = vegan(r, code).T
    assert (repeated > plain).all()
    ours = cm.rda(DUNE, f"~ Moisture + {PARTIAL}", ENV).anova(**SEEDED)
    assert_matches(ours.permuted["Model"].to_numpy(), plain, SOLVED)


def test_envfit_matches_vegan(r):
    points = cm.pcoa(BRAY).scores(choices=[0, 1, 2])
    env = ENV.assign(cover=DUNE.sum(axis=1))
    code = """e <- envfit(points, env, 99, choices = 1:3, strata = rep(1:2, 10))
        list(vectors = with(e$vectors, bare(cbind(arrows, r, pvals))),
             factors = with(e$factors, bare(cbind(r, pvals))),
             centroids = bare(e$factors$centroids), scores = bare(scores(e, "vectors")))"""
    fit = cm.envfit(points, env, permutations=99, choices=range(3), strata=[1, 2] * 10, seed=1)
    ours = {"vectors": fit.vectors, "factors": fit.factors, "centroids": fit.centroids}
    ours = {name: table.to_numpy() for name, table in (ours | {"scores": fit.scores()}).items()}
    assert_matches(ours, vegan(r, code, points=points.to_numpy(), env=env), SOLVED)


def test_ellipses_and_hulls_match_vegan(r):
    points = cm.pcoa(BRAY, 2).scores()
    code = """g <- dune.env$Management
        lapply(list(ordiellipse(p, g, draw = "none"), ordihull(p, g, draw = "none"),
            ordiellipse(p, g, kind = "se", conf = 0.95, draw = "none")),
            function(x) t(bare(summary(x))))"""
    ours = [cm.ordiellipse(points, ENV.Management), cm.ordihull(points, ENV.Management)]
    ours += [cm.ordiellipse(points, ENV.Management, kind="se", level=0.95)]
    theirs = vegan(r, code, p=points.to_numpy())
    assert_matches([found.table.to_numpy()[:, :3] for found in ours], theirs, SOLVED)
    members = points[ENV.Management == "HF"].to_numpy()
    path = ours[0].paths.loc["HF"].to_numpy() - members.mean(axis=0)
    assert_allclose((path @ np.linalg.inv(np.cov(members.T)) * path).sum(axis=1), 1)


@pytest.mark.parametrize("levels", [3, 60, 10**9])
def test_stress_is_that_of_a_monotone_regression(levels):
    draws = np.random.default_rng(levels)
    observed = draws.integers(0, levels, 435).astype(float)
    stress, points = Stress(RankedPairs.of(observed, 30)), draws.normal(size=(2, 30))

    def plain(flat):
        distances = pdist(flat.reshape(2, 30).T)
        distances = distances[np.lexsort([distances, observed])]
        return np.sum((distances - isotonic_regression(distances).x) ** 2) / np.sum(distances**2)

    for step in (1, 1, 1e-2, 1e-4):  # later calls reuse the pools of earlier ones
        points = points + step * draws.normal(size=(2, 30))
        squared, gradient = stress.squared(points)
        assert squared == pytest.approx(plain(points), rel=1e-12)
    assert_allclose(gradient.ravel(), approx_fprime(points.ravel(), plain), atol=1e-6)


@pytest.mark.parametrize("name", ["dune", "mite"])
def test_nmds_is_no_worse_than_vegans_and_scaled_alike(r, name):
    fit = cm.meta_mds({"dune": DUNE, "mite": MITE}[name], seed=1)
    code = """m <- metaMDS(get(name), trace = 0); comm <- get(name)
        if (name == "mite") comm <- wisconsin(sqrt(mite))
        x <- vegdist(comm); own <- monoMDS(x, y = points, maxit = 0)
        list(theirs = m$stress, stress = own$stress, goodness = goodness(own),
             points = bare(postMDS(points * 3, x, halfchange = TRUE)),
             species = bare(wascores(points, comm, expand = TRUE)))"""
    # Rounded, so that the recording does not depend on the last bits of the search.
    theirs = vegan(r, code, name=name, points=fit.points.to_numpy().round(4))
    assert fit.stress <= theirs["theirs"]
    assert fit.convergence.converged
    assert fit.stress == pytest.approx(theirs["stress"], abs=1e-6)
    assert_allclose(fit.goodness(), theirs["goodness"], atol=1e-4)
    assert_allclose(np.abs(fit.points), np.abs(theirs["points"]), atol=2e-4)
    assert_allclose(fit.species, theirs["species"], atol=2e-4)


def test_nmds_does_not_depend_on_threads(nmds, monkeypatch):
    monkeypatch.setenv("STATMINE_THREADS", "1")
    assert_array_equal(cm.meta_mds(DUNE, seed=1).points, nmds.points)


def test_nmds_says_when_it_cannot_be_trusted():
    apart = DUNE.assign(other=0)
    apart.loc[21] = [0] * 30 + [1]
    with pytest.warns(EstimateWarning, match="stress is nearly 0"):
        cm.meta_mds(apart, tries=2, seed=1)
    with pytest.warns(EstimateWarning, match="did not converge"):
        assert "did not converge" in str(cm.meta_mds(DUNE, tries=0, maxit=1))
    with pytest.raises(InputError, match="apply to a table"):
        cm.meta_mds(BRAY, distance="horn")
    with pytest.raises(InputError, match="looks like a matrix of dissimilarities"):
        cm.meta_mds(BRAY.to_frame())


def test_a_diagram_shows_each_group_where_its_scores_are(nmds):
    groups = ENV.Management.cat.rename_categories({"BF": "_$1 or $2"})
    ax = nmds.plot(groups=groups, ellipse="se", level=0.95, hull=True, spider=True, species=5)
    for drawn, level in zip(ax.collections, groups.cat.categories, strict=False):
        assert_allclose(drawn.get_offsets(), nmds.points[groups == level])
    assert ax.get_legend().get_texts()[0].get_text() == r"_\$1 or \$2"
    fit = cm.envfit(nmds, ENV, seed=1)
    names = {text.get_text() for text in fit.plot(ax, p_max=0.05).texts}
    assert {"A1", "ManagementNM"} <= names
    assert "UsePasture" not in names
    ax.figure.canvas.draw()
    pyplot.close("all")


def test_other_plots_show_their_fit(nmds):
    assert len(nmds.stressplot().collections[0].get_offsets()) == 190
    spread = cm.betadisper(BRAY, ENV.Management)
    legs = spread.plot().collections[4].get_segments()
    assert_allclose(legs[0], [spread.centroids.loc["SF"][:2], spread.scores().iloc[0]])
    assert spread.boxplot().get_xticklabels()[0].get_text() == "BF"
    names = {text.get_text() for text in cm.rda(DUNE, "~ A1 + Use", ENV).plot(labels=False).texts}
    assert names == {"", "A1", "UseHayfield", "UseHaypastu", "UsePasture"}
    pyplot.close("all")


def test_variables_may_cover_the_sites_that_a_fit_left_out():
    gappy = ENV.assign(A1=ENV.A1.mask(ENV.index == 4))
    fit = cm.rda(DUNE, "~ A1", gappy, na_rm=True)
    pd.testing.assert_frame_equal(
        cm.envfit(fit, gappy, **SEEDED).to_frame(),
        cm.envfit(fit, gappy.drop(4), **SEEDED).to_frame(),
    )
    assert cm.ordihull(fit, ENV.Use).n_obs == fit.n_obs == 19


def test_a_small_group_has_no_ellipse(nmds):
    with pytest.warns(EstimateWarning, match="none for 'b'"):
        assert list(cm.ordiellipse(nmds, ["a"] * 18 + ["b"] * 2).paths.index.unique()) == ["a"]
