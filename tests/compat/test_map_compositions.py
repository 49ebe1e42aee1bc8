"""The map's entries for compositions and zCompositions."""

import pytest

pytestmark = pytest.mark.filterwarnings("ignore::r_compat.RWarning")


def test_a_compositional_analysis_ports(ported):
    script = """
        library(compositions)
        data(juraset); d <- juraset[1:16, ]
        x <- acomp(d[c("Cd", "Cu", "Pb", "Zn")]); m <- mean(x)
        V <- balanceBase(x, ~(Cd/Pb)/(Cu/Zn)); balance(x, ~Cd/(Cu*Pb)); pwlr(x)
        acompmargin(x, c("Cu", "Pb")); rcompmargin(x); groupparts(x, a = 1:2, b = "Zn")
        S <- clrvar2ilr(var(x), V); ilrvar2clr(S, V); variation2clrvar(variation(x))
        clr2ilr(clr(x)); ilr2clr(ilr(x)); clrvar2variation(var(x)); MahalanobisDist(x)
        set.seed(1)
        acompNormalLocation.test(x, factor(d$X > 3), var.equal = TRUE, R = 0)
        rnorm.acomp(3, m, var(x)); rDirichlet.acomp(3, c(1, 2, 3)); runif.acomp(2, 3)
        fit <- lm(ilr(x) ~ X + Y, d); coef(fit); anova(fit, test = "Wilks"); R2(fit)
        small <- lm(ilr(x) ~ X, d); anova(small, fit); summary(small); residuals(small)
        own <- lm(ilr(x, V) ~ log(Y), d, weights = X); predict(own, data.frame(Y = 1:2))
        fitted(own)
        lm(ilr(cbind(Cd, Cu, Pb)) ~ X, d)
        slope <- lm(Y ~ ilr(x) + X, d); ilrInv(coef(slope)[2:4]); summary(slope); anova(slope)
        glm(Y ~ alr(acomp(x)), Gamma, d)
        detach("package:compositions")
    """
    assert len(ported(script, "agrees")) > 40


def test_zeros_port(ported):
    script = """
        data(LPdataZM, package = "zCompositions"); x <- LPdataZM[c(3, 4, 5, 6, 10, 12)]
        dl <- c(0, 0, 2, 0, 1, 0); whole <- na.omit(x)
        capture.output(zCompositions::zPatterns(x, NA, plot = FALSE))
        capture.output(zCompositions::lrEMplus(x, dl), zCompositions::lrEM(whole, 0, dl))
        zCompositions::multLN(whole, 0, dl); zCompositions::multReplus(x, dl, closure = 1e6)
    """
    assert len(ported(script, "agrees")) == 5


def test_rs_faults_are_named(ported):
    script = """
        data(ArcticLake, package = "compositions"); x <- compositions::acomp(ArcticLake[, 1:3])
        set.seed(1); princomp(x, robust = TRUE)
        compositions::acompNormalLocation.test(x, factor(ArcticLake[, 4] > 40))
        zCompositions::multRepl(cbind(1:3, c(2, NA, 8), 9), NA, imp.missing = TRUE, closure = 100)
    """
    assert [row.status for row in ported(script)] == ["agrees", *["corrected"] * 3]


def test_operators_port(ported):
    script = """
        library(compositions)
        x <- acomp(rbind(c(1, 2, 4), c(3, 1, 6))); y <- mean(x)
        x - y; 2 * x + y / 3; -y; x * c(2, 5)
        detach("package:compositions")
    """
    assert len(ported(script, "agrees")) == 8
