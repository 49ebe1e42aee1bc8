"""Confusion matrices and curves, against caret, pROC and ROCR."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from r_compat import assert_matches
from statmine import EstimateWarning, InputError
from statmine.datasets import load
from statmine.metrics import (
    confusion_matrix,
    performance,
    post_resample,
    prediction,
    roc,
    roc_test,
)
from statmine.stats import table

MEASURES = "acc err tpr fpr fnr tnr prec npv pcfall pcmiss rpp rnp phi odds lift f cost".split()  # noqa: SIM905
POINTS = (
    "c('threshold', 'specificity', 'sensitivity', 'accuracy', 'ppv', 'npv', 'tn', 'tp', 'fn', 'fp')"
)
# The package, the data set, its two classes and two scores.
REAL = [
    ("pROC", "aSAH", "outcome", "s100b", "ndka"),
    ("mlbench", "Sonar", "Class", "V11", "V36"),
    ("mlbench", "Ionosphere", "Class", "V5", "V4"),
    ("MASS", "Pima.tr2", "type", "glu", "bmi"),
    ("MASS", "biopsy", "class", "V1", "V6"),
    ("MASS", "birthwt", "low", "lwt", "age"),
    ("MASS", "cats", "Sex", "Bwt", "Hwt"),
    ("caret", "GermanCredit", "Class", "Duration", "Amount"),
    ("carData", "Mroz", "lfp", "lwg", "k5"),
    ("carData", "TitanicSurvival", "survived", "age", "as.integer(passengerClass)"),
]


def plain(value):
    return np.asarray(value, float)


def assert_same_confusion(r, predicted, reference, in_r="", **options):
    expected = r(f"unclass(caret::confusionMatrix(p, y{in_r}))[2:4]", p=predicted, y=reference)
    found = confusion_matrix(predicted, reference, **options)
    for ours, name in (
        (found.table, "table"),
        (found.overall, "overall"),
        (found.by_class, "byClass"),
    ):
        assert_matches(plain(ours), plain(expected[name]))


def assert_same_curves(r, y, a, b):
    expected = r(
        f"""library(pROC); one <- roc(y, a, quiet = TRUE); two <- roc(y, b, quiet = TRUE)
        some <- roc(y[-(1:9)], b[-(1:9)], quiet = TRUE)
        at <- function(...) unname(as.matrix(coords(one, ..., ret = {POINTS})))
        test <- function(...) {{
          x <- suppressWarnings(roc.test(one, ..., method = 'delong'))
          unname(c(x$statistic, x$p.value, x$estimate))
        }}
        part <- function(...) c(suppressWarnings(auc(one, partial.auc = c(1, 0.75), ...)))
        list(direction = one$direction, auc = c(one$auc), variance = var(one),
          interval = c(ci.auc(one, 0.9))[-2], all = at("all"), best = at("best"),
          corner = at("best", best.method = "c", best.weights = c(2, 0.3)),
          given = at(sort(a)[c(3, 20)]), sens = at(c(0, 0.33, 0.9, 1), "sensitivity"),
          spec = at(c(0, 0.33, 0.5, 1), "specificity"),
          parts = c(part(), part(partial.auc.focus = "se")),
          paired = test(two), less = test(two, alternative = "less"), apart = test(some))""",
        y=y,
        a=a,
        b=b,
    )
    one, two, some = roc(y, a), roc(y, b), roc(y[9:], b[9:])

    def test(*others, **options):
        found = roc_test(one, *others, **options)
        return [found.statistic, found.p_value, *found.estimate]

    assert one.direction == expected.pop("direction")
    found = {
        "auc": one.auc,
        "variance": one.variance,
        "interval": one.confint(0.9),
        "all": one.coords(),
        "best": one.best(),
        "corner": one.best(method="closest.topleft", cost=2, prevalence=0.3),
        "given": one.coords(np.sort(a)[[2, 19]]),
        "sens": one.coords([0, 0.33, 0.9, 1], input="sensitivity"),
        "spec": one.coords([0, 0.33, 0.5, 1], input="specificity"),
        "parts": [one.partial_auc(0.75, 1), one.partial_auc(0.75, 1, focus="sensitivity")],
        "paired": test(two),
        "less": test(two, alternative="less"),
        "apart": test(some),
    }
    assert_matches(*({k: plain(v) for k, v in side.items()} for side in (found, expected)))


@pytest.mark.parametrize(
    ("in_r", "options"),
    [
        ("", {}),
        (", positive = 'present', prevalence = 0.1", {"positive": "present", "prevalence": 0.1}),
    ],
)
def test_two_classes_match_caret(r, in_r, options):
    data = load("kyphosis")
    predicted = pd.Categorical(np.where(data["Start"] < 9, "present", "absent"))
    assert_same_confusion(r, predicted, data["Kyphosis"], in_r, **options)


def test_several_classes_match_caret_even_if_some_never_occur(r):
    random, levels = np.random.default_rng(1), list("dabc")
    predicted, reference = (pd.Categorical(random.choice(levels[:3], 60), levels) for _ in "py")
    assert_same_confusion(r, predicted, reference)
    assert_same_confusion(r, *(x.remove_unused_categories() for x in (predicted, reference)))
    assert_same_confusion(r, pd.Categorical(["a"] * 60, levels), reference)
    shares = {"a": 0.4, "b": 0.3, "c": 0.2, "d": 0.1}
    in_r = ", prevalence = c(a = .4, b = .3, c = .2, d = .1)"
    assert_same_confusion(r, predicted, reference, in_r, prevalence=shares)


def test_classes_are_matched_by_name():
    reference = pd.Categorical(["yes", "no", "no"], ["yes", "no"])
    expected = confusion_matrix(reference[[0, 0, 1]], reference).table
    assert expected.to_numpy().tolist() == [[1, 1], [0, 1]]
    for predicted in (["yes", "yes", "no"], pd.Categorical(["yes", "yes", "no"])):
        assert confusion_matrix(predicted, reference).table.equals(expected)
    for counts in (expected.iloc[::-1], table(reference[[0, 0, 1]], reference)):
        assert confusion_matrix(table=counts).table.equals(expected)
    assert confusion_matrix([1.0, 0.0], ["1", "0"], positive=1).overall["accuracy"] == 1
    assert confusion_matrix(reference, ["no"] * 3).table["no"].tolist() == [1, 2]


def test_missing_rows_are_counted():
    found = confusion_matrix(["a", None, "b", "a"], ["a", "b", "b", None])
    curve = roc([0, 1, 0, 1, None], [1, 2, None, 4, 5])
    assert (found.n_obs, curve.n_obs) == (2, 3)
    for result in (found, curve):
        assert all("2 observations deleted" in x for x in (str(result), result._repr_html_()))


def test_post_resample_matches_caret_and_leaves_out_a_missing_reference(r):
    cars = load("mtcars")
    pairs = [(cars["qsec"], cars["mpg"]), (cars["mpg"] * 0, cars["mpg"])]
    for predicted, reference in [
        *pairs,
        (cars["vs"].astype("category"), cars["am"].astype("category")),
    ]:
        expected = r("suppressWarnings(caret::postResample(p, y))", p=predicted, y=reference)
        assert_matches(post_resample(predicted, reference), expected.rename(str.lower))
    assert np.isnan(r("caret::postResample(c(1, 2, 3, 5), c(1, NA, 4, 4))")["MAE"])
    with pytest.warns(EstimateWarning, match="1 of the rows"):
        assert post_resample([1, 2, 3, 5], [1, None, 4, 4])["mae"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("first", ["Start", "Number"])
def test_curves_match_proc(r, first):
    data = load("kyphosis").reset_index(drop=True)
    assert_same_curves(r, data["Kyphosis"], data[first], data["Age"].mask(data.index % 9 == 4))


def test_every_measure_matches_rocr(r):
    data = load("kyphosis")
    labels = data["Kyphosis"].cat.reorder_categories(["present", "absent"])
    expected = r(
        """p <- ROCR::prediction(x, y); get <- function(...) ROCR::performance(p, ...)@y.values[[1]]
        list(curves = unname(sapply(measures, get)), cutoffs = p@cutoffs[[1]], auc = get("auc"),
             f = get("f", alpha = 0.2), cost = get("cost", cost.fn = 3))""",
        x=data["Number"].to_numpy(),
        y=labels.array,
        measures=MEASURES,
    )
    scored = prediction(data["Number"], labels)
    found = {
        "curves": np.column_stack([performance(scored, name).y for name in MEASURES]),
        "cutoffs": scored.cutoffs,
        "auc": scored.auc,
        "f": performance(scored, "f", alpha=0.2).y,
        "cost": performance(scored, "cost", cost_fn=3).y,
    }
    assert_matches(found, expected)


@pytest.mark.live_r
@pytest.mark.parametrize(("package", "name", "outcome", "first", "second"), REAL)
def test_judging_is_rs_on_real_data(r_session, package, name, outcome, first, second):
    data = r_session(
        f"""data({name}, package = '{package}')
        with({name}, data.frame(y = factor({outcome}), a = {first}, b = {second}))"""
    ).reset_index(drop=True)
    assert_same_curves(r_session, data["y"], data["a"], data["b"])
    codes = (data["a"] > data["a"].median()).astype(int).mask(data["a"].isna(), -1)
    predicted = pd.Categorical.from_codes(codes, dtype=data["y"].dtype)
    assert_same_confusion(r_session, predicted, data["y"])
    a, y = data.dropna()["a"].to_numpy(), data.dropna()["y"].array
    for measures in (("prec", "rec"), ("lift", "rpp")):
        code = f"x <- ROCR::performance(ROCR::prediction(a, y), {str(measures)[1:]}"
        expected = r_session(f"{code}; c(x@x.values[[1]], x@y.values[[1]])", a=a, y=y)
        curve = performance(prediction(a, y), *measures)
        assert_matches(np.append(curve.x, curve.y), expected)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), max_size=30))
def test_areas_and_thresholds_follow_their_definitions(rows):
    y, x = np.array([(False, 3), (True, 3), *rows]).T
    curve, gaps = roc(y, x, direction="<"), x[y == 1, None] - x[y == 0]
    assert curve.auc == pytest.approx(np.mean((np.sign(gaps) + 1) / 2))
    assert curve.partial_auc(0, 1, correct=True) == pytest.approx(curve.auc)
    assert prediction(x, y).auc == pytest.approx(1 - roc(y, x, direction=">").auc)
    assert curve.coords()["tp"].tolist() == [np.sum(x[y == 1] >= t) for t in curve.thresholds]
    precisions = [y[x >= score].mean() for score in x[y == 1]]
    assert prediction(x, y).average_precision == pytest.approx(np.mean(precisions))


def test_a_threshold_separates_neighbouring_doubles():
    x = np.array([1.0, np.nextafter(1, 2)])
    assert (x >= roc([0, 1], x).best()["threshold"][0]).tolist() == [False, True]


def test_thresholds_that_tie_are_all_given(r):
    y, x = np.tile([0, 1], 10), np.arange(20)
    expected = r("nrow(pROC::coords(pROC::roc(y, x, quiet = TRUE), 'best'))", y=y, x=x)
    assert roc(y, x).best()["threshold"].tolist() == (x[::2] + 0.5).tolist()
    assert expected == 10


def test_a_perfect_score_warns_that_its_interval_has_no_width():
    with pytest.warns(EstimateWarning, match="no width"):
        assert roc([0, 0, 1, 1], [1, 2, 3, 4]).confint() == (1, 1)


def test_plots_show_the_figures_and_keep_names_as_text():
    y, x = [r"$\a$", "_b", "_b", r"$\a$"], pd.Series([1, 2, 4, 3], name=r"_$\x$")
    curve, lift = roc(y, x), performance(prediction(x, y), "lift", "rpp")
    assert curve.plot(best=True).lines[1].get_ydata().tolist() == curve.sensitivities.tolist()
    assert lift.plot().lines[-1].get_ydata().tolist() == lift.y[1:].tolist()
    counts = confusion_matrix(y[:1] * 4, y).plot()
    assert [text.get_text() for text in counts.texts] == ["0", "0", "2", "2"]
    for ax in (counts, curve.plot(), lift.plot(label=x.name)):
        ax.figure.draw_without_rendering()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: confusion_matrix(["Yes", "no"], ["yes", "no"]), "`predicted` has 'Yes'"),
        (lambda: confusion_matrix([0.2, 1.0], [0, 1]), "cut probabilities"),
        (lambda: confusion_matrix([True, False], [1, 0]), "classes of `reference` are '0' and '1'"),
        (lambda: confusion_matrix(["a"], ["a"]), "the one class 'a'"),
        (lambda: confusion_matrix([0, 1], [0, 1, 1]), "has 2 rows"),
        (lambda: confusion_matrix([0, 1], [0, 1], positive=2), "`positive` names '2'"),
        (lambda: confusion_matrix([0, 1, 2], [0, 1, 2], positive=2), "no use with 3 classes"),
        (lambda: confusion_matrix([0, 1, 2], [0, 1, 2], prevalence={0: 1}), "name each"),
        (lambda: confusion_matrix([[1, 2], [3, 4]]), "`table=`"),
        (lambda: confusion_matrix(table=[[1, 2, 3], [3, 4, 5]]), "the same classes"),
        (lambda: confusion_matrix(table=[[0.5, 0], [0, 0.5]]), "must hold counts"),
        (lambda: roc([0, 1, 2], [1, 2, 3]), "Choose two with `levels=`"),
        (lambda: roc([1, 1], [1, 2]), "Both must occur"),
        (lambda: roc([0, 1], ["a", "b"]), "must be numeric"),
        (lambda: roc([0, 1], [1, None]), "missing in every row of the class 1"),
        (lambda: roc([0, 1], [1, np.inf]), "infinite in row 1"),
        (lambda: roc([0, 0, 1], [1, 2, 3]).confint(), "two cases and two controls"),
        (lambda: roc("y ~ a + b", {"y": [0, 1], "a": [1, 2], "b": [1, 2]}), "one variable on each"),
        (lambda: roc_test(roc([0, 1], [1, 2]), roc([1, 0], [1, 2]), paired=True), "same response"),
        (lambda: prediction([1, None], [0, 1]), "missing in row 1"),
        (lambda: prediction([1, 2, 3], [0, 1, 2], label_ordering=[0, 1]), "more than two"),
        (lambda: performance(prediction([1, 2], [0, 1]), "auc"), "An area is no curve"),
        (
            lambda: performance(prediction([1, 2], [0, 1]), "acc", alpha=0.1),
            "only with the measure",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
