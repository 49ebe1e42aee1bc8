"""The map's entries for lavaan. They run live, because a fit holds its own timings."""

import pytest

from r_compat.porting import port

pytestmark = pytest.mark.live_r

SCRIPT = """library(lavaan); d <- na.omit(psych::bfi[1:60, c("C1", "C2", "C3", "C4", "C5")])
m <- "f =~ C1 + C2 + C3 + C4 + C5"
fit <- cfa(m, d, estimator = "mlm")
fitMeasures(fit, c("cfi.robust", "rmsea.scaled")); standardizedSolution(fit); lavPredict(fit)
items <- cfa(m, psych::bfi[1:400, ], ordered = TRUE, std.lv = TRUE)
freer <- cfa(c(m, "C4 ~~ C5"), psych::bfi[1:400, ], ordered = TRUE, std.lv = TRUE)
summary(items); fitMeasures(items); modindices(items, sort. = TRUE); anova(items, freer)
sem(c(m, "C1 ~ C2"), d)
"""


def test_an_analysis_agrees_but_for_its_regression(tmp_path):
    script = tmp_path / "analysis.R"
    script.write_text(SCRIPT)
    *covered, regression = port(script).calls
    assert [row.status for row in covered] == ["agrees"] * 10
    assert "NA*C1 + 1*" in covered[0].python  # lavaan has moved the marker
    assert regression.status == "not_covered"
    assert "Regressions" in regression.note
