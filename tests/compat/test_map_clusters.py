"""The map's entries for clustering and random draws."""

import pytest

from r_compat import assert_matches
from statmine import cluster
from statmine.datasets import load

FLOWERS = "x <- as.matrix(iris[c(1:4, 51:54, 101:104), 1:2])"


def test_clusterings_agree(ported):
    rows = ported(
        f"""
        {FLOWERS}
        d <- dist(x, "man"); tree <- hclust(d, "ave"); groups <- cutree(tree, 3); cophenetic(tree)
        cluster::silhouette(groups, d); fpc::cluster.stats(d, groups)
        fpc::cluster.stats(d, groups, rep(1:2, 6)); fpc::pamk(x, 2:3)
        cluster::silhouette(cluster::pam(x, 2, stand = TRUE))
        cluster::daisy(as.data.frame(x), "gower", type = list(logratio = 2))
        set.seed(1); fitted(kmeans(x, 3, nstart = 2)); e1071::cmeans(x, 2)
        gap <- cluster::clusGap(x, cluster::pam, 3, B = 2, verbose = FALSE)
        cluster::maxSE(gap$Tab[, 3], gap$Tab[, 4], "Tibs")
        """,
        "agrees",
    )
    assert rows[1].python == "cluster.hclust(d, method='average')"


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("dist(iris[1:3, ])", "factor"),
        ("cluster::daisy(x, weights = 1:2)", "weights"),
        ("cluster::daisy(data.frame(x), 'gower', type = list(factor = 1))", "declared"),
        ("cluster::pam(as.matrix(dist(x)), 2)", "as if it were data"),
        ("e1071::cmeans(x * 1e-9, 2)", "small units"),
        ("rbinom(60, 2e9, 0.4)", "vary too much"),
        ("mvtnorm::rmvnorm(2, sigma = outer(1:3, 1:3), method = 'chol')", "singular"),
    ],
    ids=["dist", "weights", "type", "square", "cmeans", "rbinom", "rmvnorm"],
)
def test_faults_are_named(ported, code, fault):
    script = f"{FLOWERS}; set.seed(1)\nsuppressWarnings({code})"
    (row,) = [row for row in ported(script) if row.status != "agrees"]
    assert (row.status, fault in row.note) == ("corrected", True), row


def test_the_gap_passes_options_on_to_kmeans(ported):
    script = "set.seed(1); cluster::clusGap(x, kmeans, 3, B = 2, nstart = 2, verbose = FALSE)"
    *_, row = ported(f"{FLOWERS}\n{script}", "agrees")
    assert "partial(cluster.kmeans, nstart=2)" in row.python


def test_draws_follow_the_stream(ported):
    first, second, *_ = ported(
        """
        set.seed(4); rnorm(3, sd = 1:3); rpois(c(9, 9), 3)
        sample(10, 3); sample(c("a", "b"), 4, TRUE, c(0.7, 0.3)); MASS::mvrnorm(2, 1:2, diag(2:1))
        """,
        "agrees",
    )
    assert first.python == "rng.as_random(4).rnorm(3, sd=[1, 2, 3])"
    assert "random_stream(" in second.python


def test_numbers_of_clusters_are_free(r):
    flowers = load("iris").iloc[::6, :2]
    theirs = r("kmeans(x, x[c(1, 12, 25), ])", x=flowers)
    assert_matches(cluster.kmeans(flowers, flowers.iloc[[24, 0, 11]]), theirs)
    with pytest.raises(AssertionError, match="centers"):
        assert_matches(cluster.kmeans(flowers * 2, flowers.iloc[[24, 0, 11]] * 2), theirs)


def test_whole_clusterings_match(r):
    cars = load("mtcars").iloc[:10]
    tree = r("hclust(dist(mtcars[1:10, ]))")
    assert_matches(cluster.hclust(cluster.dist(cars)), tree)
    assert_matches(cluster.pam(cars, 3), r("cluster::pam(mtcars[1:10, ], 3)"))
    with pytest.raises(AssertionError, match="height"):
        assert_matches(cluster.hclust(cluster.dist(cars), "single"), tree)
