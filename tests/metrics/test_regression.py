import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import fbeta_score, mean_pinball_loss, precision_score, recall_score

from r_compat import assert_matches
from statmine import EstimateWarning, InputError
from statmine.metrics import linlin, precision_recall, relevance

ACTUAL = np.array([-5.29, -2.65, -2.43, -0.20, -0.03, 0.03, 0.51, 1.46, 2.53, 2.94])
M1 = np.array([-4.40, -2.06, -2.20, 0.10, -0.23, -0.27, 0.97, 2.00, 1.86, 2.15])
M2 = np.array([-5.09, -2.95, -2.89, 0.69, -0.82, 0.70, -0.08, 0.92, 2.83, 3.17])
RARE = relevance(centres=(-2, 2))


@pytest.mark.parametrize(("model", "expected"), [(M1, (0.227325, 0.197401)), (M2, (1, 1))])
def test_the_articles_models_tie_on_mad_and_mse_only(model, expected):
    assert linlin(ACTUAL, model) == pytest.approx(0.497)
    assert np.mean((ACTUAL - model) ** 2) == pytest.approx(0.29893)
    found = precision_recall(ACTUAL, model, tolerance=0.5, relevance=RARE)
    assert (round(found.precision, 6), round(found.recall, 6)) == expected


def test_the_articles_values_have_no_extremes():
    with pytest.raises(InputError, match=r"no extremes.*centres="):
        precision_recall(ACTUAL, M1, tolerance=0.5)


def test_centres_are_the_box_plots_fences(r):
    y = np.random.default_rng(1).standard_t(2, 102)
    fences = r("h <- boxplot.stats(y)$stats[c(2, 4)]; h + c(-1.5, 1.5) * diff(h)", y=y)
    assert_matches(list(relevance(y).centres.values()), fences)
    assert list(relevance(y, extremes="low").centres) == ["low"]
    assert list(relevance(np.abs(y)).centres) == ["high"]


def test_relevance_is_half_at_a_centre_and_delta_inside_it():
    rare = relevance(centres=(-40, 10), decay=0.2, delta=0.01)
    assert_allclose(rare([-48, -40, -32, 8, 10, 12]), [0.99, 0.5, 0.01, 0.01, 0.5, 0.99])
    assert rare.plot().lines[1].get_xdata().tolist() == [-40, 10]


def test_with_classes_they_are_the_usual_measures():
    actual, predicted = np.random.default_rng(1).integers(0, 2, (2, 99))
    found = precision_recall(actual, predicted, tolerance=0, relevance=lambda y: y == 1, beta=0.5)
    assert found.precision == pytest.approx(precision_score(actual, predicted))
    assert found.recall == pytest.approx(recall_score(actual, predicted))
    assert found.f_score == pytest.approx(fbeta_score(actual, predicted, beta=0.5))


@pytest.mark.parametrize(("loss", "size"), [("absolute", 0.25), ("squared", 0.0625)])
def test_smooth_accuracy(loss, size):
    found = precision_recall(
        [9], [9.25], tolerance=0.5, relevance=RARE, loss=loss, accuracy="smooth", k=3
    )
    assert found.recall == pytest.approx(1 - np.exp(-3 * (size - 0.5) ** 2 / 0.5**2))


def test_an_error_of_exactly_the_tolerance_is_accurate():
    assert 4.4 - 3.9 > 0.5
    assert precision_recall([4.4], [3.9], tolerance=0.5, relevance=RARE).recall == 1


def test_no_signal_leaves_precision_undefined():
    with pytest.warns(EstimateWarning, match="precision is undefined"):
        found = precision_recall(ACTUAL, 0 * ACTUAL, tolerance=0.5, relevance=RARE)
    assert np.isnan(found.precision)
    assert found.recall == found.f_score == 0


def test_linlin_is_a_scaled_pinball_loss():
    expected = 4 * mean_pinball_loss(ACTUAL, M1, alpha=0.75)
    assert linlin(ACTUAL, M1, over=1, under=3) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: relevance(centres=(0, 2)), "centre of the relevance is 0"),
        (lambda: relevance(centres=(2, -2)), "below"),
        (lambda: relevance(centres=2), r"\(low, high\)"),
        (lambda: relevance(centres=(None, None)), "no extremes"),
        (lambda: relevance([np.nan]), "no values"),
        (lambda: linlin([1], [1, 2]), "rows"),
        (lambda: linlin([], []), "empty"),
        (lambda: linlin([1], [None]), "`y_pred` is missing"),
        (lambda: precision_recall(M1, M2, tolerance=1, relevance=abs), "between 0 and 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
