"""The map's entries for polycor and psych's correlations, on recorded runs of R."""

import pytest

ITEMS = "d <- psych::bfi[1:150, c('A1', 'A2', 'C1')]; options(mc.cores = 1)\n"


def test_polycor_agrees(ported):
    ported(
        ITEMS
        + """library(polycor); d$A1 <- ordered(d$A1); d$A2 <- factor(d$A2)
polychor(table(d$A1, d$A2), std.err = TRUE)
polyserial(d$C1, d$A1); polyserial(d$C1, d$A1, ML = TRUE)
hetcor(d, use = "pairwise"); hetcor(d$A1, d$C1, std.err = FALSE)""",
        "agrees",
    )


def test_psych_agrees_with_missing_values_and_empty_cells(ported):
    rows = ported(
        ITEMS
        + """d$A1[which(d$A2 > 5)[1:20]] <- NA
psych::polychoric(d)
psych::tetrachoric(cbind(a = d$A1 > 4, b = d$A2 > 5, c = d$C1 > 4) + 0)
psych::tetrachoric(c(30, 0, 10, 20))
psych::mixedCor(mtcars[c("mpg", "wt", "cyl")])""",
        "agrees",
    )
    assert "thresholds='column'" in rows[0].python


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        ("polycor::polychor(matrix(c(45, 5, 5, 45), 2), std.err = TRUE)", "cap"),
        ("polycor::polychor(matrix(c(95, 2, 3, 0), 2))", "stops short"),
        ("polycor::polychor(table(psych::bfi[c('N1', 'N2')]), ML = TRUE)", "short"),
        ("polycor::polyserial(1:10, factor(c(1, 1, 3, 1, 1, 3, 4, 3, 1, 4), 1:4))", "unused"),
        ("psych::polychoric(as.table(matrix(c(20, 8, 0, 10, 25, 11, 3, 9, 22), 3)))", "total"),
    ],
    ids=["cap", "boundary", "optimiser", "level", "margins"],
)
def test_faults_are_named(ported, call, fault):
    row = ported(call)[-1]
    assert row.status == "corrected"
    assert fault in row.note
