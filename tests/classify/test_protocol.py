import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from statmine import InputError
from statmine.classify import CostSensitiveTree, NaiveBayes, OneR
from statmine.datasets import load
from statmine.prepare import Discretizer
from tests.classify.course import WEATHER

PEOPLE = load("ptitanic").assign(alone=lambda d: d.sibsp == 0)
X, Y = PEOPLE.drop(columns="survived"), PEOPLE["survived"]
pytestmark = pytest.mark.parametrize("model", [OneR, NaiveBayes, CostSensitiveTree])


def test_scikit_learns_checks(model):
    check_estimator(model(), on_skip=None)


def test_in_a_pipeline(model):
    scores = cross_val_score(make_pipeline(Discretizer(), model()), X, Y, cv=3, scoring="roc_auc")
    assert scores.mean() > 0.55


def test_other_kinds_of_table(model):
    expected = model().fit(X, Y).predict_proba(X)
    odd = X.set_axis([0] * len(X)).astype({"sex": str})
    for data in (pl.from_pandas(X), X.convert_dtypes(dtype_backend="pyarrow"), odd):
        assert_allclose(model().fit(data, Y.tolist()).predict_proba(data), expected)
    assert_allclose(model().fit(X, Y).predict_proba(PEOPLE.iloc[:, ::-1]), expected)


def test_one_row_of_one_class(model):
    assert model().fit(X[:1], Y[:1]).predict(X[:2]).tolist() == [Y.iloc[0]] * 2


def test_an_absent_column_is_named(model):
    with pytest.raises(InputError, match="lacks 'age'"):
        model().fit(X, Y).predict(X.drop(columns="age"))


def test_an_unseen_level_is_named(model):
    with pytest.raises(InputError, match="column 'outlook' has 'foggy'"):
        model().fit(*WEATHER).predict(WEATHER[0].assign(outlook="foggy"))


@pytest.mark.parametrize(
    ("data", "y", "message"),
    [
        (X[:0], Y[:0], "at least 1 row"),
        (X, Y[1:], "1,308 rows"),
        (X, Y[::-1], "different orders"),
        (X[:2], pd.Series(["a", None], X.index[:2]), "`y` is missing"),
        (X[:2], np.array([0.5, 1]), "continuous"),
    ],
)
def test_bad_input(model, data, y, message):
    with pytest.raises(InputError, match=message):
        model().fit(data, y)
