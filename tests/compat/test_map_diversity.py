"""The map's entries for iNEXT, and for vegan's and sads' curves, pools and log-series."""

from statmine import abundance

SITES = """
    x <- cbind(b = c(1, 1, 1, 2, 2, 3, 9, 20, 0), a = c(0, 1, 1, 4, 2, 2, 7, 1, 31))
    set.seed(1)
    """


def test_inext(ported):
    script = """library(iNEXT)
    o <- iNEXT(x, q = c(2, 0, 1), nboot = 2, knots = 4)
    iNEXT(x[, 1], size = c(30, 5), se = FALSE)
    y <- list(u = c(30, 1, 1, 2, 5, 8, 20, 11), v = c(25, 1, 2, 2, 9, 12, 7))
    iNEXT(y, datatype = "incidence_freq", knots = 4, se = FALSE)
    estimateD(x, base = "coverage", level = c(0.9, 0.8), nboot = 0); estimateD(x, nboot = 2)
    DataInfo(x); ChaoRichness(y, "incidence_freq")
    ChaoShannon(x, B = 2); ChaoSimpson(x, transform = TRUE, B = 2)
    """
    assert len(ported(SITES + script, "agrees")) == 9


def test_a_bootstrap_hides_no_difference(ported, monkeypatch):
    estimate_d = abundance.estimate_d
    monkeypatch.setattr(abundance, "estimate_d", lambda x, **more: estimate_d(x + 1, **more))
    ported(SITES + "iNEXT::estimateD(x, nboot = 2)", "differs")


def test_inexts_entropy_is_corrected(ported):
    script = "set.seed(1); iNEXT::iNEXT(c(1, rep(2, 30), 50, 9), q = 1, knots = 4, se = FALSE)"
    ported(script, "corrected")


def test_vegan_and_sads(ported):
    script = """library(vegan)
    specaccum(x); specaccum(x, "rand", permutations = 3); specaccum(x, "coll")
    specaccum(x, "rare"); specaccum(x, conditioned = FALSE, gamma = "chao")
    specpool(x); specpool(x, rep(1:3, 3)); rrarefy(t(x), 10); fisherfit(x[, 1])
    fit <- sads::fitsad(x[1:8, 1], "ls"); sads::octavpred(fit)
    """
    assert len(ported(SITES + script, "agrees")) == 11
