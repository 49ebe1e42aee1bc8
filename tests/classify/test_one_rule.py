import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from statmine.classify import OneR
from tests.classify.course import WEATHER


def test_the_weather_errors():
    model = OneR().fit(*WEATHER)
    assert model.errors_.to_dict() == {"outlook": 4, "temperature": 5, "humidity": 4, "windy": 5}
    assert model.rules_.to_numpy().tolist() == [
        ["outlook = overcast", "yes", 4, 0],
        ["outlook = rainy", "yes", 5, 2],
        ["outlook = sunny", "no", 5, 2],
    ]


def test_the_temperatures_of_witten_and_frank():
    degrees = [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71]
    rules = OneR(minbucket=3).fit({"t": degrees}, WEATHER[1]).rules_
    assert rules[["rule", "prediction"]].to_numpy().tolist() == [
        ["t < 77.5", "yes"],
        ["t >= 77.5", "no"],
    ]


def test_missing_is_a_value_and_an_empty_level_gets_the_majority():
    x = pd.Categorical(["a", "a", "a", None], ["a", "b"])
    model = OneR().fit({"x": x}, [1, 1, 1, 0])
    assert model.predict({"x": ["a", None, "b"]}).tolist() == [1, 0, 1]


@given(
    st.lists(st.tuples(st.none() | st.integers(0, 9), st.integers(0, 2)), min_size=1, max_size=60),
    st.integers(1, 6),
)
def test_the_errors_are_those_of_its_predictions_in_any_order(rows, minbucket):
    x, y = np.array(rows, float).T
    model = OneR(minbucket=minbucket).fit(x[:, None], y)
    assert model.errors_.min() == (model.predict(x[:, None]) != y).sum()
    assert model.rules_.equals(OneR(minbucket=minbucket).fit(x[::-1, None], y[::-1]).rules_)
