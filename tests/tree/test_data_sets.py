"""rpart's own examples: every table, and every printed line."""

import numpy as np
import pandas as pd
import pytest

from r_compat import assert_matches
from statmine.datasets import load
from statmine.rng import RRandom
from statmine.tree import Tree, rpart
from tests.tree.in_r import PARITY, TABLES, tables

FITS = {
    "kyphosis": ("kyphosis", "Kyphosis ~ Age + Number + Start", "", {}),
    "priors": (
        "kyphosis",
        "Kyphosis ~ .",
        ", parms = list(prior = c(.65, .35), split = 'information')",
        {"prior": [0.65, 0.35], "split": "information"},
    ),
    "car90": ("car90", "Price ~ . - Rim - Tires - Model2", "", {}),
    "car90-all": ("car90", "Price ~ .", "", {}),
    "car90-type": ("car90", "Type ~ . - Tires - Model2", "", {}),
    "cu.summary": ("cu.summary", "Mileage ~ .", "", {}),
    "reliability": ("cu.summary", "Reliability ~ Price + Country + Mileage + Type", "", {}),
    "stagec": ("stagec", "Surv(pgtime, pgstat) ~ .", "", {}),
    "stagec-class": ("stagec", "pgstat ~ . - pgtime", ", method = 'class'", {"method": "class"}),
    "stagec-offset": ("stagec", "Surv(pgtime, pgstat) ~ g2 + grade + offset(age/50)", "", {}),
    "solder": ("solder", "skips ~ .", ", method = 'poisson'", {"method": "poisson"}),
    "solder-anova": ("solder", "sqrt(skips) ~ .", ", cp = 0.002", {"cp": 0.002}),
    "iris": ("iris", "Species ~ .", "", {}),
    "airquality": ("airquality", "Ozone ~ .", "", {}),
    "airquality-offset": (
        "airquality",
        "log(Ozone) ~ Solar.R + factor(Month) + offset(Wind/9)",
        "",
        {},
    ),
    "logical": ("airquality", "I(Ozone > 40) ~ .", "", {}),
    "ptitanic": ("ptitanic", "survived ~ .", "", {}),
    "ptitanic-deep": ("ptitanic", "survived ~ .", ", cp = 0.001", {"cp": 0.001}),
}
PRINTED = ["kyphosis", "priors", "cu.summary", "reliability", "stagec", "solder", "ptitanic"]


def fit_both(r, name):
    """The tree and its data. In R they are left as `fit` and `d`."""
    data_name, formula, in_r, options = FITS[name]
    data = load(data_name)
    r(f"{TABLES}set.seed(1); fit <- rpart({formula}, d{in_r})", d=data)
    return rpart(formula, data, seed=1, **options), data


def lines(text):
    return [line.rstrip() for line in str(text).strip().split("\n")]


@pytest.mark.parametrize("name", FITS)
def test_every_table_matches_rpart(r, name):
    tree, data = fit_both(r, name)
    assert_matches(tables(tree, data), r("tables(fit, d)"), PARITY)


@pytest.mark.parametrize("name", PRINTED)
def test_printed_text_matches_rpart(r, name, capsys):
    tree, _ = fit_both(r, name)
    shown = r(
        """lapply(list(print, printcp, summary, function(x) summary(x, cp = 0.05, digits = 4)),
                  function(show) paste(capture.output(invisible(show(fit))), collapse = "\n"))"""
    )
    tree.printcp()
    assert lines(tree) == lines(shown[0])
    # Above these words R repeats its call.
    for ours, theirs, start in [
        (capsys.readouterr().out, shown[1], "Root node error"),
        (tree.summary(), shown[2], "  n="),
        (tree.summary(cp=0.05, digits=4), shown[3], "  n="),
    ]:
        assert lines(str(ours).split(start, 1)[1]) == lines(theirs.split(start, 1)[1])


@pytest.mark.parametrize("name", ["priors", "cu.summary", "stagec", "iris", "ptitanic-deep"])
def test_pruning_matches_rpart(r, name):
    tree, data = fit_both(r, name)
    new = data.iloc[::20]
    for cp in (0.0, 0.015, 0.1, 2.0):
        expected = r("tables(prune(fit, cp), new)", cp=cp, new=new)
        assert_matches(tables(tree.prune(cp), new), expected, PARITY)
    expected = r(
        """t <- fit$cptable; best <- which.min(t[, "xerror"])
        tables(prune(fit, t[which(t[, "xerror"] <= sum(t[best, 4:5]))[1], "CP"]), new)"""
    )
    assert_matches(tables(tree.prune_1se(), new), expected, PARITY)


@pytest.mark.parametrize("name", ["priors", "cu.summary", "stagec", "iris"])
def test_predictions_residuals_and_caret_match_r(r, name):
    tree, data = fit_both(r, name)
    expected = r(
        """overall <- function(...) as.matrix(caret::varImp(fit, ...))[, "Overall"]
        list(fitted = unname(predict(fit)), matrix = unname(predict(fit, d, type = "matrix")),
             usual = unname(residuals(fit)),
             caret = overall(), caret_surrogates = overall(surrogates = TRUE, competes = FALSE))"""
    )
    actual = {
        "fitted": tree.predict(),
        "matrix": tree.predict(data, "matrix"),
        "usual": tree.residuals(),
        "caret": tree.var_imp(),
        "caret_surrogates": tree.var_imp(surrogates=True, competes=False),
    }
    assert_matches(actual, expected, PARITY)


@pytest.mark.parametrize("name", ["kyphosis", "cu.summary", "iris", "airquality"])
def test_cross_validated_predictions_match_xpred_rpart(r, name):
    tree, data = fit_both(r, name)
    expected = r(
        """set.seed(2); usual <- xpred.rpart(fit)
        list(usual = unname(usual), cps = as.numeric(colnames(usual)),
             chosen = unname(xpred.rpart(fit, rep(1:3, length = fit$frame$n[1]))))"""
    )
    usual = tree.xpred(data, seed=2)
    assert usual.columns.to_numpy() == pytest.approx(expected.pop("cps"), abs=1e-7)
    chosen = tree.xpred(data, xval=np.arange(tree.n_obs) % 3, cp=usual.columns)
    assert_matches({"usual": usual, "chosen": chosen}, expected, PARITY)


def test_two_variables_that_divide_the_cars_alike_are_tied(r):
    """rpart itself picks one or the other, by rounding, as the rows are shuffled."""
    data, formula = load("car90"), "Price/1000 ~ . - Rim - Tires - Model2"
    expected = r(f"{TABLES}set.seed(1); fit <- rpart({formula}, d); tables(fit, d)", d=data)
    roots = r(f"sort(unique(replicate(20, rpart({formula}, d[sample(111), ])$frame$var[1])))")
    assert roots.tolist() == ["Disp", "Disp2"]
    actual = tables(rpart(formula, data, seed=1), data)
    for answer in (actual, expected):
        assert answer["splits"][0] == pytest.approx(answer["splits"][1], rel=1e-10)
        answer["nodes"] = answer["nodes"].replace("1 Disp2 ", "1 Disp ", 1)
        answer["choices"] = answer["choices"].replace("1 Disp2 ", "1 Disp ")
        del answer["splits"]
    assert_matches(actual, expected, PARITY)


def test_one_stream_serves_a_sample_and_then_the_folds(r):
    data, stream = load("ptitanic"), RRandom(42)
    expected = r(
        """set.seed(42); train <- sample(nrow(d), 900)
        fit <- rpart::rpart(survived ~ ., d[train, ])
        list(fit$cptable[, "xerror"], as.character(predict(fit, d[-train, ], type = "class")),
             runif(1))""",
        d=data,
    )
    train = stream.sample(len(data), 900)
    tree = rpart("survived ~ .", data.iloc[train], seed=stream)
    predicted = tree.predict(data.drop(index=data.index[train]), type="class")
    assert_matches([tree.cptable["xerror"], predicted, stream.runif(1)], expected, PARITY)


def schools(n):
    """Made-up schools, with the kinds of column of a national examination's results."""
    generator = np.random.default_rng(7)
    state, status = generator.integers(0, 20, n), generator.integers(0, 6, n)
    private = generator.random(n) < status / 7
    score = 480 + 20 * status + 50 * private + 3 * (state * 7 % 20) + generator.normal(0, 40, n)
    return pd.DataFrame(
        {
            "SG_UF": [f"U{code}" for code in state],
            "TP_DEPENDÊNCIA": np.where(private, "Privada", "Estadual"),
            "INSE": [f"Grupo {code + 1}" for code in status],
            "NU_MATRICULAS": generator.integers(10, 300, n),
            "NU_MEDIA_RED": score.round(1),
        }
    )


@pytest.mark.parametrize("limits", [[600], [540, 620], None], ids=["two", "three", "score"])
def test_a_course_workflow_ports_line_by_line(r, limits, tmp_path):
    base = schools(1500)
    if limits:
        grade = np.array(["ruim", "regular", "boa"])[np.digitize(base["NU_MEDIA_RED"], limits)]
        base["NU_MEDIA_RED"] = pd.Categorical(grade)
    school = {"INSE": "Grupo 3", "SG_UF": "U4", "TP_DEPENDÊNCIA": "Estadual", "NU_MATRICULAS": 87}
    expected = r(
        """set.seed(3); fit <- rpart::rpart(NU_MEDIA_RED ~ ., data = base)
        imp <- caret::varImp(fit)
        list(importance = setNames(imp$Overall, rownames(imp)), xerror = fit$cptable[, "xerror"],
             predicted = as.numeric(predict(fit, newdata = data.frame(school))),
             sizes = as.numeric(table(fit$where)))""",
        base=base,
        school=school,
    )
    rpart("NU_MEDIA_RED ~ .", data=base, seed=3).save(tmp_path / "tree.json")
    tree = Tree.load(tmp_path / "tree.json")
    tree.plot(type=5, cex=1)
    actual = {
        "importance": tree.var_imp(),
        "xerror": tree.cptable["xerror"],
        "predicted": tree.predict(newdata=school).to_numpy().ravel(),
        "sizes": tree.where.value_counts()[tree.frame.query("var == '<leaf>'").index].to_numpy(),
    }
    assert_matches(actual, expected, PARITY)
