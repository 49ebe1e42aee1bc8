"""The map's entries for lavaan, on recorded runs of R."""

START = """library(lavaan); d <- na.omit(psych::bfi[1:60, c("C1", "C2", "C3", "C4", "C5")])
m <- "f =~ C1 + C2 + C3 + C4 + C5"
"""


def test_a_fit_and_its_tables_agree(ported):
    rows = ported(
        START
        + """fit <- cfa(m, d, estimator = "mlm")
fitMeasures(fit, c("cfi.robust", "rmsea.scaled")); standardizedSolution(fit)""",
        "agrees",
    )
    assert "NA*C1 + 1*" in rows[0].python  # lavaan has moved the marker


def test_a_regression_is_not_covered(ported):
    (row,) = ported(START + 'sem(c(m, "C1 ~ C2"), d)', "not_covered")
    assert "more than a factor model" in row.note
