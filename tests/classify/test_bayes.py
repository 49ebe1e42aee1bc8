import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from r_compat import assert_matches
from statmine import InputError
from statmine.classify import NaiveBayes
from statmine.datasets import load
from tests.classify.course import ELECTRONICS

IRIS = load("iris")
CASES = {
    "iris": (IRIS, "Species"),
    "titanic": (load("ptitanic").assign(alone=lambda d: d.sibsp == 0), "survived"),
    "stagec": (
        load("stagec").assign(grade=lambda d: pd.Categorical(d.grade.astype(str))),
        "ploidy",
    ),
}


@pytest.mark.parametrize("options", [(0, 0.001, 0), (1, 0.001, 0), (0, 0.02, 0.01)], ids=str)
@pytest.mark.parametrize("name", CASES)
def test_agrees_with_e1071(r, name, options):
    (data, response), (laplace, threshold, eps) = CASES[name], options
    X, y = data.drop(columns=response), data[response]
    new = X.iloc[:: len(X) // 40]
    theirs = r(
        """m <- e1071::naiveBayes(x, y, laplace = o[1])
        list(prob = predict(m, new, type = "raw", threshold = o[2], eps = o[3]),
             class = as.character(predict(m, new, threshold = o[2], eps = o[3])),
             tables = lapply(m$tables, function(t) matrix(t, nrow(t))))""",
        x=X,
        y=y.array,
        new=new,
        o=np.array(options, float),
    )
    model = NaiveBayes(laplace=laplace, threshold=threshold, eps=eps).fit(X, y)
    ours = {
        "prob": pd.DataFrame(model.predict_proba(new), columns=model.classes_),
        "class": model.predict(new),
        "tables": {key: x.loc[y.cat.categories].to_numpy() for key, x in model.tables_.items()},
    }
    assert_matches(ours, theirs)


def test_the_allelectronics_posterior():
    model = NaiveBayes().fit(*ELECTRONICS)
    case = {"age": ["<=30"], "income": ["medium"], "student": ["yes"], "credit": ["fair"]}
    joint = [5 / 14 * 3 / 5 * 2 / 5 * 1 / 5 * 2 / 5, 9 / 14 * 2 / 9 * 4 / 9 * 6 / 9 * 6 / 9]
    assert np.round(joint, 3).tolist() == [0.007, 0.028]
    assert_allclose(np.exp(model.predict_joint_log_proba(case)), [joint])
    assert_allclose(model.predict_proba(case), [np.divide(joint, sum(joint))])
    assert model.predict(case).tolist() == ["yes"]


def test_a_density_that_underflows_is_not_promoted(r):
    new = pd.DataFrame({"Sepal.Length": [20.0]})
    code = "as.character(predict(e1071::naiveBayes(Species ~ Sepal.Length, iris), new))"
    assert r(code, new=new) == "setosa"  # the species with the shortest sepals
    lengths = IRIS.groupby("Species", observed=True)["Sepal.Length"]
    expected = special.softmax(stats.norm.logpdf(20, lengths.mean(), lengths.std()))
    model = NaiveBayes().fit(IRIS[["Sepal.Length"]], IRIS["Species"])
    assert_allclose(model.predict_proba(new), [expected], 1e-9)
    assert model.predict(new).tolist() == ["virginica"]


def test_a_class_of_one_takes_the_overall_deviation(r):
    X, y = pd.DataFrame({"x": [1.0, 2, 3, 9]}), pd.Categorical(list("aaab"))
    assert r("all(is.na(predict(e1071::naiveBayes(x, y), x, type = 'raw')))", x=X, y=y)
    joint = stats.norm.pdf(X, [2, 9], [1, X.x.std()]) * [0.75, 0.25]
    assert_allclose(NaiveBayes().fit(X, y).predict_proba(X), joint / joint.sum(1, keepdims=True))


def test_laplace_smoothing_of_text_gives_probabilities(r):
    X, y = pd.DataFrame({"x": list("abaa")}), pd.Categorical(list("ppqq"))
    assert r("e1071::naiveBayes(x, y, laplace = 1)$tables$x[2, 1]", x=X, y=y) == 1.5
    assert NaiveBayes(laplace=1).fit(X, y).tables_["x"].loc["q", "a"] == (2 + 1) / (2 + 2)


def test_a_column_that_is_constant_in_a_class(r):
    X, y = pd.DataFrame({"x": [0.0, 0.2, 0.3, 0.1, 0.1, 0.1]}), pd.Categorical(list("aaabbb"))
    new = pd.DataFrame({"x": [0.1, 0.102]})
    theirs = r("unname(predict(e1071::naiveBayes(x, y), new, type = 'raw'))", x=X, y=y, new=new)
    assert_matches(NaiveBayes().fit(X, y).predict_proba(new), theirs)


def test_columns_with_no_values_change_nothing():
    X, y = ELECTRONICS
    wider = X.assign(number=np.nan, level=pd.Categorical([None] * 14, ["a", "b"]))
    new = wider.assign(number=1.0, level="a")
    expected = NaiveBayes().fit(X, y).predict_proba(X)
    assert_allclose(NaiveBayes().fit(wider, y).predict_proba(new), expected)


def test_infinite_training_values_are_refused():
    with pytest.raises(InputError, match="'x' has infinite"):
        NaiveBayes().fit({"x": [1, np.inf]}, [0, 1])
