import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from statmine.datasets import load
from statmine.tree import RPartClassifier, RPartRegressor, rpart

EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": "Node sizes count rows, not their weight."
}


@parametrize_with_checks(
    [RPartClassifier(), RPartRegressor()], expected_failed_checks=lambda _: EXCEPTIONS
)
@pytest.mark.filterwarnings("default")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_factors_and_missing_values_pass_through_a_pipeline():
    data = load("ptitanic")
    x, y = data.drop(columns="survived"), data["survived"]
    pipeline = make_pipeline(RPartClassifier(cp=0.002, one_se=True, random_state=1)).fit(x, y)
    tree = rpart("survived ~ .", data, cp=0.002, seed=1).prune_1se()
    assert pipeline.predict(x).tolist() == tree.predict(data, "class").tolist()
    assert pipeline[-1].apply(x).tolist() == tree.predict(data, "node").tolist()
    search = GridSearchCV(pipeline, {"rpartclassifier__cp": [0.9, 0.01]}, cv=2).fit(x, y)
    assert search.best_params_ == {"rpartclassifier__cp": 0.01}


def test_a_predictor_may_be_called_y():
    cars = load("mtcars")
    model = RPartRegressor().fit(cars[["wt"]].set_axis(["y"], axis=1), cars["mpg"])
    assert model.tree_.frame["dev"].equals(rpart("mpg ~ wt", cars).frame["dev"])
