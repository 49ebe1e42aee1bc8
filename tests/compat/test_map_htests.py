"""The map's entries for tests, tables and components."""

from dataclasses import replace

import pytest

from r_compat import assert_matches
from statmine import stats
from statmine.datasets import load


def test_tests_agree_in_each_form(ported):
    rows = ported(
        """
        d <- sleep[c(1:4, 15:19), 1:2]
        with(d, t.test(extra[1:4], extra[5:8], paired = TRUE, alternative = "g"))
        t.test(d$extra ~ d$group); var.test(extra ~ group, d, subset = -1)
        wilcox.test(extra ~ group, d, conf.int = TRUE); kruskal.test(split(d$extra, d$group))
        shapiro.test(d$extra); ks.test(d$extra, d$extra * 1.7 + 0.01); qqnorm(d$extra)
        pairwise.t.test(d$extra, d$group, p.adj = "bonf"); p.adjust(c(0.01, 0.04), "BH")
        binom.test(7, 20); prop.test(c(15, 25), c(50, 50))
        set.seed(3); chisq.test(matrix(c(3, 1, 2, 6), 2), simulate.p.value = TRUE, B = 50)
        """,
        "agrees",
    )
    assert "'greater'" in rows[0].python
    assert "seed=3" in rows[-1].python


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("fisher.test(matrix(c(3, 1, 1, 3), 2))", "odds ratio"),
        ("chisq.test(c(a = 10, b = 30), p = c(b = 0.75, a = 0.25))", "names"),
        ("wilcox.test(c(1, 2, 9, 15), c(0, 2.5), exact = FALSE, conf.int = TRUE)", "middle two"),
        ("t.test(Pair(speed, dist) ~ 1, cars[1:9, ], subset = dist > 4)", "one sample"),
        ("mcnemar.test(matrix(c(3, 9, 7, 1), 2, dimnames = list(1:2, 2:1)))", "position"),
    ],
    ids=["fisher", "chisq", "wilcox", "pair", "mcnemar"],
)
def test_faults_are_named(ported, code, fault):
    *_, row = ported(f"suppressWarnings({code})")
    assert (row.status, fault in row.note) == ("corrected", True), row


def test_tables_agree(ported):
    rows = ported(
        """
        counts <- table(a = c(1, 1, 2, NA, 3), b = c("x", "y", "y", "x", "x"), useNA = "ifany")
        prop.table(counts, 2); addmargins(counts); margin.table(HairEyeColor, c(3, 1))
        """,
        "agrees",
    )
    assert rows[-1].python.endswith(".margin_table(['Sex', 'Hair'])")


def test_components_agree(ported):
    ported(
        """
        x <- USArrests[1:6, ]
        fit <- prcomp(x, scale. = TRUE, rank. = 2)
        summary(fit); predict(fit, x[1:2, ])
        loadings(princomp(~ ., x, cor = TRUE)); cmdscale(dist(x), eig = TRUE)
        biplot(fit); prcomp(t(x))
        """,
        "agrees",
    )


def test_whole_tests_match(r):
    cars, theirs = load("mtcars"), r("t.test(mpg ~ am, mtcars)")
    assert_matches(stats.t_test("mpg ~ am", cars), theirs)
    assert_matches(stats.shapiro_test(cars.mpg), r("shapiro.test(mtcars$mpg)"))
    assert_matches(stats.table(cars.cyl, cars.am), r("table(mtcars$cyl, mtcars$am)"))
    with pytest.raises(AssertionError, match=r"p\.value"):
        assert_matches(stats.t_test("mpg ~ am", cars, var_equal=True), theirs)


def test_signs_of_components_are_free_but_shared(r):
    fit, theirs = stats.prcomp(load("mtcars").iloc[:6, :3]), r("prcomp(mtcars[1:6, 1:3])")
    signs = [1, -1, 1]
    assert_matches(replace(fit, loadings=fit.loadings * signs, scores=fit.scores * signs), theirs)
    with pytest.raises(AssertionError):
        assert_matches(replace(fit, loadings=fit.loadings * signs), theirs)
