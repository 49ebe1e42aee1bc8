import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from r_compat import assert_matches
from statmine import EstimateWarning, InputError
from statmine._model.formula import expand_formula
from statmine._model.frame import model_frame
from statmine._model.syntax import Name, deparse, parse

DATA = pd.DataFrame(
    {
        "y": [1.0, 2.5, 4.0, 0.5, 3.0],
        "a": [-2.5, 0.0, np.nan, 3.0, 7.0],
        "b.c": [3, 1, 2, 1, 3],
        "média final": [0.2, 0.4, 0.1, np.nan, 0.9],
        "g": pd.Categorical(["v", "u", None, "v", "w"], ["w", "v", "u", "unused"]),
    }
)
FORMULAS = [
    "y ~ .",
    "log(y) ~ . - a",
    "cbind(y, a) ~ g + .",
    "y ~ a * b.c * g - a:g",
    "y ~ (a + b.c + g)^2 - 1",
    "y ~ .^3",
    "y ~ 0 + g/(a + b.c)",
    "y ~ (a + g)/b.c",
    "y ~ g + a %in% g",
    "y ~ g:a + a + a^2",
    "y ~ -1 + a + 1",
    "y ~ a - 0",
    "y ~ . - (a + g) + a + offset(log(b.c))",
    "y ~ log(`média final`+1,base=2) + I(a^2/3) + I(-a%%2) + factor(g=='u')",
    "y ~ 1",
]
EXPRESSIONS = [
    "I(a^2)",
    "I(-a^2 + 2^-b.c * 3)",
    "I(2^b.c^2)",
    "I(a %% 2 + a %/% 2)",
    "I(a / 0)",
    "log(`média final`, 10)",
    "log(y, base = 2)",
    "sqrt(abs(a)) ",
    "round(y)",
    "round(y * 0.15, 1)",
    "signif(y * 1234, 2)",
    "I(y / 100000 + 0.0001)",
    "plogis(a)",
    "cut(y, c(0, 2.5, 10), labels = FALSE)",
    "I(y %in% seq(0.5, 4, by = 2))",
    "as.numeric(as.character(factor(b.c * 10)))",
    "as.integer(a)",
    "pmin(a, y, 2)",
    "I(a > 0 & y < 3.5)",
    "I(!a > 0 | y == 4)",
    "I((a > 0) + (y > 1))",
    "I(g == 'v')",
    "I(b.c != '3')",
    "I(g %in% c('u', 'w'))",
    "I(b.c %in% 2:3)",
    "is.na(g)",
    "ifelse(a > 0, y, -y)",
    "ifelse(a > 0, 'up', 'down')",
    "I(y * pi * T)",
]


def test_terms_are_those_of_r(r):
    expected = r(
        """lapply(formulas, function(f) { t <- terms(as.formula(f), data = d)
             list(paste(attr(t, "term.labels"), collapse = " ; "), attr(t, "intercept")) })""",
        formulas=FORMULAS,
        d=DATA,
    )
    for source, (labels, intercept) in zip(FORMULAS, expected, strict=True):
        formula = expand_formula(source, list(DATA))
        assert " ; ".join(":".join(map(deparse, term)) for term in formula.terms) == labels
        assert formula.intercept == intercept, source


def test_values_and_labels_are_those_of_r(r):
    source = "y ~ " + " + ".join(EXPRESSIONS)
    expected = r("lapply(model.frame(f, d, na.action = na.pass)[-1], unclass)", f=source, d=DATA)
    actual = model_frame(source, DATA).predictors
    assert_matches(actual, expected)


@pytest.mark.parametrize(
    "source",
    [
        "factor(b.c)",
        "factor(g)",
        "relevel(g, ref = 'u')",
        "relevel(g, 2)",
        "cut(a, c(-Inf, 0, 5))",
        "cut(y, 0:2 * 2, c('low', 'high'), right = FALSE, include.lowest = TRUE)",
        "interaction(g, b.c)",
        "interaction(g, b.c, y > 1, sep = '_', lex.order = TRUE, drop = TRUE)",
        "as.factor(g)",
        "ordered(b.c, levels = 3:1)",
        "factor(b.c, c(3, 1), c('high', 'low'), ordered = TRUE)",
    ],
)
def test_factors_are_those_of_r(r, source):
    expected = r("eval(str2lang(source), d)", source=source, d=DATA)
    (actual,) = model_frame(f"y ~ {source}", DATA).predictors.values()
    assert actual.cat.categories.astype(str).tolist() == expected.categories.tolist()
    assert actual.cat.codes.tolist() == expected.codes.tolist()
    assert actual.cat.ordered == expected.ordered


def test_dropped_rows_and_offsets_are_those_of_r(r):
    source = "y ~ b.c + a - a + offset(`média final`) + offset(log(y))"
    expected = r(
        "m <- model.frame(f, d); list(rows = as.integer(rownames(m)), offset = model.offset(m))",
        f=source,
        d=DATA,
    )
    frame = model_frame(source, DATA, missing="drop")
    assert_matches({"rows": np.flatnonzero(frame.kept) + 1, "offset": frame.offset}, expected)


def test_responses_of_several_columns():
    assert list(model_frame("cbind(y, rest = 1 - y) ~ a", DATA).response) == ["y", "rest"]
    frame = model_frame("survival::Surv(event = a > 0, y) ~ .", DATA)
    assert frame.is_survival
    assert list(frame.response) == ["y", "a > 0"]
    assert list(frame.predictors) == ["b.c", "média final", "g"]


def test_other_tables_and_odd_labels():
    assert list(model_frame("`0` ~ .", np.eye(3)).predictors) == ["1", "2"]
    assert list(model_frame("y ~ .", pl.DataFrame({"y": [1], "x": ["a"]})).predictors) == ["x"]
    repeated = DATA.set_axis([7, 7, 1, 1, 0]).rename(columns={"média final": "me\u0301dia"})
    (column,) = model_frame("y ~ I(média + y)", repeated).predictors.values()
    pd.testing.assert_series_equal(column, (DATA.y + DATA["média final"]).set_axis(repeated.index))


def test_a_sum_of_thousands_of_columns():
    names = [f"x{i}" for i in range(5000)]
    assert len(expand_formula("y ~ " + " + ".join(names), names).terms) == 5000


@given(st.text(min_size=1))
def test_any_column_name_can_be_written_and_read_back(name):
    assert parse(deparse(Name(name))) == Name(name)


def test_an_undefined_value_warns():
    with pytest.warns(EstimateWarning, match=r"log\(a\) is undefined in row 0"):
        model_frame("y ~ log(a)", DATA)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("y ~ bc", "no column 'bc'. Did you mean 'b.c'"),
        ("y ~ média final", "back quotes"),
        ("y ~ a +", "ends too early"),
        ("~ a", "such as 'y ~ a"),
        (None, "must be text"),
        ("y ~ d$a", r"unexpected '\$'"),
        ("y ~ I(a<-1)", "unexpected '<-'"),
        ("y ~ I(0 < a < 1)", "unexpected '<'"),
        ("y ~ a + 2", "wrap it in I"),
        ("y ~ a | g", "not a term"),
        ("y ~ a - offset(y)", "not a term"),
        ("y ~ y + a", "both sides"),
        ("y ~ scale(a)", "cannot use scale"),
        ("y ~ poly(a, 2)", "cannot use poly"),
        ("y ~ system('ls')", "cannot use system"),
        ("y ~ round(a, 1, 2)", "too many"),
        ("y ~ log(g)", r"In log\(g\), each argument must be numeric"),
        ("y ~ as.numeric(g)", "factor's codes"),
        ("y ~ I(a + c(1, 2))", "vector of constants"),
        ("y ~ factor(a, labels = c(1, 2))", "must name each of the levels"),
        ("Surv(y) ~ a", r"Surv\(time, event\)"),
        ("cbind(y, y) ~ a", "two variables"),
        ("y ~ " + "(" * 500 + "a" + ")" * 500, "nested"),
    ],
)
def test_what_is_not_honoured_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        model_frame(source, DATA)
