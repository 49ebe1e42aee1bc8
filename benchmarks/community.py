"""statmine.community beside vegan, SciPy and, if it is installed, scikit-bio."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

from benchmarks._harness import report_limit, report_ratio, time_python, time_r
from r_compat import RSession
from statmine import community as cm

ONCE = 0.01  # a budget under which a slow R job is timed once


def gradients(n_sites, n_species, draws):
    """Counts of species that each peak somewhere on three gradients, and the sites' variables."""
    places, peaks = (draws.random((n, 3)) * [1, 1, 0.4] for n in (n_sites, n_species))
    means = (
        3 * np.exp(-cdist(places, peaks, "sqeuclidean") / 0.15) * draws.lognormal(size=n_species)
    )
    env = pd.DataFrame({"a": draws.choice(list("pqrs"), n_sites), "x": draws.normal(size=n_sites)})
    env["b"] = draws.choice(list("uvw"), n_sites)
    return draws.poisson(means).astype(float), env.astype({"a": "category", "b": "category"})


def dissimilarities(r, counts, draws):
    job = "Bray-Curtis, 500 × 2,000"
    seconds, d = time_python(lambda: cm.vegdist(counts))
    theirs, pairs = time_python(lambda: pdist(counts, "braycurtis"))
    report_ratio(job, seconds, "SciPy", theirs, 2)
    report_ratio(job, seconds, "vegan", time_r(r, "d <- vegdist(counts)", ONCE, counts=counts))
    assert_allclose([pairs, r("c(d)")], [d.condensed] * 2, rtol=1e-12)

    narrow = sparse.random_array((1000, 20_000), density=0.02, rng=draws)
    wide = sparse.coo_array((narrow.data, (narrow.row, narrow.col * 50)), (1000, 1_000_000))
    (few, one), (many, other) = (time_python(lambda x=x: cm.vegdist(x)) for x in (narrow, wide))
    report_limit("Sparse, 1,000,000 columns beside 20,000 with the same counts", many / few, 2, "×")
    assert_allclose(one, other, rtol=1e-12)
    return d


def permutation_tests(r, d, env):
    seconds, test = time_python(lambda: cm.adonis2(d, "~ a + b + x", env, by="terms", seed=1))
    code = 'set.seed(1); adonis2(d ~ a + b + x, env, by = "terms")'
    theirs = time_r(r, code, ONCE, env=env)
    report_ratio("PERMANOVA, 500 sites, three terms", seconds, "adonis2", theirs, 25)
    assert_allclose(test.table, r("unname(as.matrix(answer))"), rtol=1e-8)

    if find_spec("skbio"):
        from skbio import DistanceMatrix
        from skbio.stats.distance import permanova

        square = DistanceMatrix(d.square())
        for n_groups in (2, 4, 20):
            g = pd.DataFrame({"g": pd.Categorical(np.arange(len(d)) % n_groups)})
            seconds, test = time_python(lambda g=g: cm.adonis2(d, "~ g", g, seed=1))
            theirs, other = time_python(
                lambda g=g: permanova(square, g["g"].to_numpy(), engine="numba")
            )
            report_ratio(
                f"PERMANOVA, 500 sites, {n_groups} groups", seconds, "scikit-bio's numba", theirs
            )
            assert_allclose(test.table["statistic"].iloc[0], other["test statistic"], rtol=1e-5)

    other = cm.vegdist(env[["x"]], "euclidean")
    for name, ours, code in [
        ("ANOSIM", lambda: cm.anosim(d, env["a"], seed=1), "anosim(d, env$a)"),
        ("Mantel", lambda: cm.mantel(d, other, seed=1), "mantel(d, dist(env$x))"),
    ]:
        seconds, test = time_python(ours)
        theirs = time_r(r, f"set.seed(1); {code}", ONCE)
        report_ratio(f"{name}, 500 sites, 999 permutations", seconds, "vegan", theirs)
        expected = r("c(answer$statistic, answer$signif)")
        assert_allclose([test.statistic, test.p_value], expected, rtol=1e-8)


def run(r: RSession) -> None:
    draws = np.random.default_rng(1)
    r("suppressMessages(library(vegan)); NULL")
    counts, env = gradients(500, 2000, draws)
    permutation_tests(r, dissimilarities(r, counts, draws), env)

    counts = gradients(200, 300, draws)[0]
    counts = counts[:, counts.any(axis=0)]
    seconds, fit = time_python(lambda: cm.meta_mds(counts, seed=1))
    theirs = time_r(r, "set.seed(1); metaMDS(counts, trace = 0)", counts=counts)
    report_ratio("NMDS, 200 sites", seconds, "metaMDS", theirs, 2)
    assert fit.stress <= r("answer$stress")
