from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import cohen_kappa_score, fowlkes_mallows_score, normalized_mutual_info_score

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.cluster import agreement, pam
from tests.cluster.samples import CARS, IRIS, SPECIES

SINGLE = Tolerance(rtol=1e-6, why="clusterCrit computes these in single precision")
ASYMMETRIC = ["purity", "entropy"]


def test_indices_match_r(r):
    code = """a <- as.integer(factor(a)); b <- as.integer(factor(b)); t <- table(a, b)
    f <- fpc::cluster.stats(clustering = a, alt.clustering = b, compareonly = TRUE)
    shares <- prop.table(t, 1)
    list(c(adjusted_rand = f$corrected.rand, variation_of_information = f$vi,
           rand = e1071::classAgreement(t)$rand, purity = sum(apply(t, 1, max)) / sum(t),
           cramers_v = sqrt(suppressWarnings(chisq.test(t))$statistic[[1]] / sum(t) / 2),
           entropy = -sum(t * log(shares), na.rm = TRUE) / sum(t) / log(ncol(t))),
         unname(unlist(clusterCrit::extCriteria(a, b, c("Jaccard", "Folkes_Mallows")))))"""
    exact, single = r(code, a=CARS["carb"].array, b=CARS["gear"].array)
    ours = agreement(CARS["carb"], CARS["gear"]).indices
    assert_matches(ours[exact.index], exact)
    assert_matches(ours[["jaccard", "fowlkes_mallows"]].to_numpy(), single, SINGLE)


def test_matched_share_and_kappa_match_e1071(r):
    code = """t <- table(cluster::pam(x, 3)$clustering, g)
    t <- t[, e1071::matchClasses(t, method = "exact", verbose = FALSE)]
    unname(unlist(e1071::classAgreement(t)[c("diag", "kappa")]))"""
    found = agreement(pam(IRIS, 3), SPECIES)
    assert_matches(found.indices[["matched", "kappa"]].to_numpy(), r(code, x=IRIS, g=SPECIES.array))
    assert found.matching.tolist() == ["setosa", "versicolor", "virginica"]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_indices_follow_their_definitions_whatever_the_names(seed):
    rng = np.random.default_rng(seed)
    a, b = (np.r_[range(k), rng.integers(k, size=16 - k)] for k in (3, 4))
    ours = agreement(a, b).indices
    renamings = [np.array(order)[a] for order in permutations(range(4), 3)]
    best = max((np.mean(renamed == b), cohen_kappa_score(renamed, b)) for renamed in renamings)
    assert_allclose(ours[["matched", "kappa"]], best, atol=1e-12)
    nmi = normalized_mutual_info_score(a, b, average_method="geometric")
    assert_allclose(ours[["nmi", "fowlkes_mallows"]], [nmi, fowlkes_mallows_score(a, b)])
    swapped = agreement(rng.permutation(4)[b], a).indices
    assert_allclose(swapped.drop(ASYMMETRIC), ours.drop(ASYMMETRIC), atol=1e-12)


def test_equal_partitions_agree_fully():
    labels = np.arange(200_000) % 3
    ours, distances = agreement(labels, -labels).indices, ["variation_of_information", "entropy"]
    assert_allclose(ours.drop(distances), 1)
    assert_allclose(ours[distances], 0, atol=1e-12)


def test_one_cluster_is_named():
    with pytest.warns(EstimateWarning, match="One cluster.*cramers_v, nmi"):
        assert agreement([0] * 150, SPECIES).indices["purity"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("labels", "reference", "message"),
    [
        ([1, 2], [1, 2, 3], "has 2 rows"),
        ([], [], "at least 2 rows"),
        ([1, None], [1, 2], "missing in row 1"),
        (SPECIES, SPECIES[::-1], "different orders"),
        (range(10_000), range(10_000), "too many"),
    ],
)
def test_bad_input_is_named(labels, reference, message):
    with pytest.raises(InputError, match=message):
        agreement(labels, reference)
