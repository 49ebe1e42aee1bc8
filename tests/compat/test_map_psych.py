"""psych's factors and reliabilities, through the map."""

import pytest

from r_compat.porting import port

DATA = "library(psych); options(mc.cores = 1); set.seed(1); d <- bfi[60:135, c(1:4, 16:18)]\n"


@pytest.mark.parametrize(
    "script",
    [
        """KMO(d); cortest.bartlett(d); smc(d); mardia(d, plot = FALSE)
        fa.parallel(d, n.iter = 2, plot = FALSE); vss(d, 2, plot = FALSE)""",
        """f <- fa(d, 2, rotate = "geominQ", scores = "tenBerge")
        g <- fa(d, 2, cor = "poly"); h <- fa(d, 2); factor.scores(d, h); factor.congruence(f, h)""",
        """alpha(d[1:4], keys = "A1"); omega(d, 2, plot = FALSE)
        scoreItems(list(a = c(-1, 2, 3), n = c("N1", "N2")), d)""",
    ],
    ids=["before", "factors", "reliability"],
)
def test_calls_agree(ported, script):
    ported(DATA + script, "agrees")


def test_psychs_faults_are_named(ported):
    script = 'fa(d, 2, fm = "gls"); principal(d, covar = TRUE)'
    script += '; fa(d, 2, use = "complete"); vss(d, 2, rotate = "oblimin", plot = FALSE)'
    rows = ported(DATA + script, "corrected")
    faults = ["weighted least", "ignores `covar`", "all rows", "correlations out"]
    for row, fault in zip(rows, faults, strict=True):
        assert fault in row.note


QUESTIONNAIRES = {
    "bfi[1:25]": 5,
    "as.data.frame(psychTools::ability)": 4,
    "psychTools::epi[1:24]": 3,
    "psychTools::sai[4:23]": 3,
    "psychTools::msqR[1:1500, 1:20]": 4,
    "psychTools::spi[11:50]": 6,
    "psychTools::tai[4:23]": 3,
}
ANALYSIS = """library(psych); d <- {data}; k <- {size}
KMO(d); cortest.bartlett(d); smc(d); mardia(d, plot = FALSE); vss(d, 3, plot = FALSE)
fa.parallel(d, n.iter = 2, plot = FALSE)
fa(d, k); fa(d[1:9], 2, cor = "poly"); principal(d, k, rotate = "quartimax")
fa(d, k, fm = "ml", rotate = "geominQ", scores = "tenBerge")
fa(d, k, fm = "pa", rotate = "promax", scores = "Bartlett")
fa(d, k, fm = "uls", rotate = "bifactor", scores = "Anderson")
alpha(d, check.keys = TRUE); omega(d, plot = FALSE)
scoreItems(list(a = 1:5, b = c(-6, 7, -8, 9)), d)
"""


@pytest.mark.live_r
@pytest.mark.parametrize("data", QUESTIONNAIRES)
def test_real_questionnaires(data, tmp_path):
    script = tmp_path / "analysis.R"
    script.write_text(ANALYSIS.format(data=data, size=QUESTIONNAIRES[data]))
    report = port(script)
    assert len(report.calls) == 15, report
    for call in report.calls:  # most files have rows with no answers, which psych scores
        is_known = "answered none" in call.note or "varimax stops" in call.note
        assert call.status == "agrees" or (call.status == "corrected" and is_known), report
