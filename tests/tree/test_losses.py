"""One loss matrix, or one prior, means one thing everywhere."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import cross_val_predict

from statmine import InputError
from statmine.classify import CostSensitiveTree
from statmine.metrics import cost_difference, expected_cost
from statmine.tree import RPartClassifier, rpart

LOSS = [[0, 1], [10, 0]]
_generator = np.random.default_rng(1)
X = pd.DataFrame({"x": _generator.normal(size=400).round(3)})
CODES = (X["x"] + _generator.normal(size=400) > 0).to_numpy(int)
# In each of these, R's order of the classes is not scikit-learn's.
RESPONSES = {
    "levels": pd.Series(pd.Categorical.from_codes(CODES, ["well", "ill"])),
    "bare categorical": pd.Categorical.from_codes(CODES, ["well", "ill"], ordered=True),
    "case": np.array(["no", "Yes"])[CODES].tolist(),
    "accents": pd.Series(np.array(["école", "fac"])[CODES]),
    "numbers": pd.Series(pd.Categorical.from_codes(CODES, [1, 0])),
    "polars": pl.Series(np.array(["well", "ill"])[CODES], dtype=pl.Enum(["well", "ill"])),
}


def labelled(y):
    names = [np.asarray(y)[k == CODES][0] for k in (0, 1)]
    return pd.DataFrame(LOSS, pd.Index(names, object), pd.Index(names, object))


def with_response(y):
    return X.assign(y=y.to_pandas() if isinstance(y, pl.Series) else y)


@pytest.mark.parametrize("options", [{"loss": LOSS}, {"prior": [0.1, 0.9]}], ids=["loss", "prior"])
@pytest.mark.parametrize("name", RESPONSES)
def test_the_estimator_reads_them_as_rpart_does(r, name, options):
    y = RESPONSES[name]
    expected = r(
        """fit <- rpart::rpart(factor(y) ~ x, d, parms = lapply(parms, drop))
        sum(predict(fit, type = "vector") == 2)""",
        d=X.assign(y=CODES),
        parms={key: np.array(value, float) for key, value in options.items()},
    )
    tree = rpart("y ~ x", with_response(y), **options)
    model = RPartClassifier(**options).fit(X, y)
    assert expected > 300
    assert (model.predict(X) == labelled(y).index[1]).sum() == expected
    assert model.predict(X).tolist() == tree.predict(X, "class").tolist()
    assert model.classes_.tolist() == sorted(labelled(y).index)
    assert (model.predict_proba(X) == tree.predict(X).loc[:, model.classes_].to_numpy()).all()


def test_the_estimator_takes_levels_that_do_not_occur():
    y = pd.Categorical.from_codes(2 * CODES, ["well", "unsure", "ill"])
    loss = [[0, 1, 1], [1, 0, 1], [10, 10, 0]]
    expected = rpart("y ~ x", X.assign(y=y), loss=loss).predict(X, "class").tolist()
    assert RPartClassifier(loss=loss).fit(X, y).predict(X).tolist() == expected
    two = RPartClassifier(loss=LOSS)
    expected = cross_val_predict(two, X, RESPONSES["levels"], cv=2).tolist()
    assert cross_val_predict(two, X, pd.Series(y), cv=2).tolist() == expected
    assert expected.count("ill") > 300


@pytest.mark.parametrize("name", RESPONSES)
def test_the_cost_sensitive_tree_wants_labels_where_the_orders_differ(name):
    y = RESPONSES[name]
    with pytest.raises(InputError, match="labelled with the classes"):
        CostSensitiveTree(loss=LOSS).fit(X, y)
    CostSensitiveTree(loss=[[0, 3], [3, 0]], maxdepth=1).fit(X, y)
    model = CostSensitiveTree(loss=labelled(y), maxdepth=2).fit(X, y)
    predicted = model.predict(X)
    by_hand = np.array(LOSS)[CODES, (predicted == labelled(y).index[1]).astype(int)].mean()
    assert model.average_cost(X, y) == pytest.approx(by_hand)
    for loss in (LOSS, labelled(y), labelled(y).iloc[::-1]):
        assert expected_cost(y, predicted, loss, n_boot=2).estimate == pytest.approx(by_hand)


def test_columns_that_disagree_about_the_order_need_labels():
    levels = RESPONSES["levels"]
    text, backwards = levels.astype(str), levels.cat.reorder_categories(["ill", "well"])
    for columns in [(text, levels), (levels, backwards)]:
        with pytest.raises(InputError, match="labelled with the classes"):
            expected_cost(*columns, LOSS)
        assert expected_cost(*columns, labelled(levels)).estimate == 0
    with pytest.raises(InputError, match="labelled with the classes"):
        cost_difference(text, text, levels, LOSS)
    with pytest.raises(InputError, match="labelled with the classes"):
        expected_cost(levels, ["well", "other"] * 200, np.triu(np.ones((3, 3)), 1))


@pytest.mark.parametrize("names", [[2, 1], [1, 0], [0, 1], ["b", "a"]])
def test_labels_that_pandas_stores_as_a_range_are_labels(names):
    data = X.assign(y=np.array(names)[CODES])
    reference = X.assign(y=CODES)

    def second(data, **options):
        return rpart("y ~ x", data, method="class", xval=0, **options).predict(X, "class")

    expected = np.array(names)[second(reference, loss=LOSS).to_numpy(int)].tolist()
    by_column = dict(zip(names, np.transpose(LOSS), strict=True))
    for loss in (by_column, pd.DataFrame(by_column), pd.DataFrame(LOSS, names, names).to_dict()):
        assert second(data, loss=loss).tolist() == expected
    expected = np.array(names)[second(reference, prior=[0.1, 0.9]).to_numpy(int)].tolist()
    prior = dict(zip(names, [0.1, 0.9], strict=True))
    for given in (prior, pd.Series(prior)):
        assert second(data, prior=given).tolist() == expected


def test_a_default_index_that_could_be_labels_is_refused():
    data = with_response(RESPONSES["numbers"])
    for options in ({"loss": pd.DataFrame(LOSS)}, {"prior": pd.Series([0.1, 0.9])}):
        with pytest.raises(InputError, match="could be in the order"):
            rpart("y ~ x", data, **options)
