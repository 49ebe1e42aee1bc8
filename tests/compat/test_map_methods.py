"""The map's entries for descriptive statistics, compositions, factors, abundance and rules."""

import pytest

from r_compat._map import covered

AGREEING = {
    "columns": """
        x <- mtcars$mpg[1:12]; y <- mtcars$wt[1:12]; m <- cbind(x, y)
        mean(m, trim = 0.1); median(x); sd(x); IQR(x, type = 6); fivenum(x); var(x); var(m)
        mad(x, center = quantile(x, 0.4), high = TRUE); quantile(x, c(0.1, 0.9), names = FALSE)
        weighted.mean(x, y); e1071::skewness(x, type = 2); e1071::kurtosis(x)
        round(as.data.frame(m), 1); signif(y, 2); pretty(x, 3); scale(m, c(a = 1, b = 2), FALSE)
        cut(x, 3, labels = FALSE); cut(x, quantile(x), c("a", "b", "c", "d"), include.lowest = TRUE)
        cov(m, method = "k"); cor(x, y, use = "pair", method = "s")
        cor.test(x, y, conf.level = 0.9); cor.test(~ x + y, method = "kendall", exact = FALSE)
        density(x, "SJ", kernel = "e", n = 9, weights = y, subdensity = TRUE, warnWbw = FALSE)
        density(x, width = 4, kernel = "biweight", from = 0, n = 9)
        bw.nrd(x); bw.SJ(x, method = "dpi"); bw.ucv(x)
        """,
    "summaries": """
        d <- data.frame(y = c(4, 8, NA, 1, 5, 9, 2, 7), g = gl(2, 4), h = c("a", "b"))
        summary(d); summary(d$y); summary(d$g); summary(d$y > 4); summary(d$h)
        psych::describe(d$y, quant = c(0.1, 0.9), IQR = TRUE)
        psych::describeBy(d["y"], list(d$g, d$h), skew = FALSE)
        psych::describeBy(y ~ g, data = d, mat = TRUE, digits = 2)
        hist(d$y, "fd", col = "red"); boxplot.stats(d$y, 0.2); boxplot(y ~ g, d)
        boxplot(d$y, 1:5); boxplot(list(a = d$y, b = 1:5)); summary(cbind(a = d$y, b = 8:1))
        """,
    "compositions": """
        library(compositions)
        x <- acomp(as.matrix(trees[1:6, ]), total = 100)
        alrInv(alr(x)); clrInv(clr(x)); ilrInv(ilr(x)); alr(x, ivar = 1); clo(trees[1:3, ], 2:3)
        V <- gsi.buildilrBase(cbind(c(1, 1, -1), c(1, -1, 0))); ilrInv(ilr(x, V), V); ilrBase(D = 3)
        mean(x); var(x); cov(x, x); mvar(x); msd(x); variation(x); norm(x); scalar(x, x); dist(x)
        princomp(x); perturbe(x, x); power.acomp(x, 2); mean(clr(x)); var(ilr(x))
        n <- rbind(c(0, 3, 9), c(4, 0, 7), c(2, 5, 6), c(1, 1, 8))
        zCompositions::cmultRepl(n, output = "p-counts"); zCompositions::multRepl(n, 0, c(1, 1, 1))
        """,
    "factors": """
        S <- ability.cov$cov; d <- attitude[1:20, 1:6]
        factanal(covmat = ability.cov, factors = 2, rotation = "promax")
        factanal(~ ., 2, d, scores = "Bartlett"); factanal(d, 2, scores = "reg")
        psych::fa(S, 2, n.obs = 112, fm = "mle"); psych::fa(d, 2, fm = "pa")
        psych::principal(d, 2, rotate = "promax"); psych::alpha(d, keys = c(1, 1, 1, 1, 1, -1))
        """,
    "abundance": """
        x <- rbind(a = c(1, 1, 1, 2, 2, 3, 9, 20, 0), b = c(0, 1, 1, 4, 2, 2, 7, 1, 31))
        library(vegan)
        diversity(t(x), "inv", MARGIN = 2); diversity(x, groups = c(1, 1)); simpson.unb(x, TRUE)
        specnumber(x); fisher.alpha(x); renyi(x); renyi(x, 1:2, hill = TRUE)
        rarefy(x, c(5, 10)); rarefy(x, 10, se = TRUE); rarecurve(x, step = 20)
        vegdist(x, "jaccard", binary = TRUE); vegdist(x, "horn")
        set.seed(1)
        iNEXT::iNEXT(t(x), size = c(10, 60), se = FALSE)
        n <- c(rep(1, 9), rep(2, 6), 3, 3, 3, 4, 5, 5, 7, 8, 12, 20)
        poilog::dpoilog(0:3, 1, 1); poilog::dbipoilog(1, 2, 0, 0, 1, 1, 0.5)
        sads::ppoilog(3, 1, 1); sads::fitpoilog(n); sads::fitgeom(n)
        """,
    "rules": """
        library(arules)
        baskets <- strsplit(c("a", "abc", "ac", "", "bc", "abc", "ac", "bc", "ab"), "")
        x <- as(baskets, "transactions"); itemFrequency(x); transactions(baskets)
        quiet <- list(verbose = FALSE)
        found <- sort(apriori(x, list(supp = 0.2, conf = 0.5), control = quiet), by = "lift")
        apriori(x, list(conf = 0.5), list(rhs = "c", default = "lhs"), quiet)
        eclat(x, control = quiet)
        is.redundant(found, "oddsRatio"); is.significant(found, alpha = 0.6)
        interestMeasure(found, c("lift", "oddsRatio", "phi"), smoothCounts = 0.5)
        interestMeasure(found, "hyperConfidence")
        """,
}


@pytest.mark.parametrize("family", AGREEING)
def test_calls_agree(ported, family):
    mapped = covered()
    rows = [row for row in ported(AGREEING[family]) if row.function in mapped]
    others = [f"{row.r}: {row.python}: {row.note}" for row in rows if row.status != "agrees"]
    assert not others, "\n".join(others)
    assert len(rows) > AGREEING[family].count(";")


def test_rs_faults_are_corrected(ported):
    ported(
        """
        sd(c(1, 2, 3) * 1e200); cor.test(1:10, 1:10, method = "spearman")
        psych::describe(data.frame(x = 1:3, text = c("10", "9", "100")))
        density(c(1, 2, Inf), weights = c(0.2, 0.3, 0.5), bw = 1, n = 5)
        compositions::clr(c(1, 0, 4))
        zCompositions::multRepl(cbind(c(5, rep(0, 5)), c(0, 2:6), 11:16, 21:26), 0, 1:4)
        vegan::estimateR(c(1, 1, 1, 2, 2, 3, 30)); vegan::fisher.alpha(c(1, 1, 1))
        factanal(longley, 2); factanal(longley, 2, rotation = "promax")
        poilog::dpoilog(2, -10, 2.5)
        poilog::poilogMLE(rep(c(1:5, 7, 8, 12, 20), c(9, 6, 3, 1, 2, 1, 1, 1, 1)))
        """,
        "corrected",
    )


def test_what_statmine_lacks_is_named(ported):
    rows = ported(
        """
        mean(compositions::rcomp(c(1, 2, 3)))
        psych::fa(ability.cov$cov, fm = "wls")
        pretty(1:9, high.u.bias = 2)
        """
    )
    assert rows.pop(-2).status == "corrected"
    assert {row.status for row in rows} == {"not_covered"}
    for row, cause in zip(rows[-2:], ["Aitchison", "high.u.bias"], strict=True):
        assert cause in row.note
