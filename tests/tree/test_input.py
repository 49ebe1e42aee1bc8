"""What users bring: other containers, awkward columns and mistakes."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from r_compat import EXACT, assert_matches
from statmine import InputError
from statmine.datasets import load
from statmine.tree import rpart
from tests.tree.in_r import PARITY, TABLES, tables

TITANIC = load("ptitanic").reset_index(drop=True)
CONTAINERS = {
    "polars": lambda d: pl.from_pandas(d.astype({"survived": str, "sex": str, "pclass": str})),
    "arrow": pa.Table.from_pandas,
    "nullable": pd.DataFrame.convert_dtypes,
    "arrow-backed": lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
    "text": lambda d: d.astype({"sex": str, "pclass": object, "survived": "string"}),
    "dict": lambda d: d.to_dict("list"),
    "strided": lambda d: d.iloc[np.arange(2 * len(d)) // 2].iloc[::2],
    "repeated index": lambda d: d.set_axis(["a"] * len(d)),
    "float32": lambda d: d.astype({"sibsp": np.float32, "parch": np.uint8}),
}


@pytest.fixture(scope="module")
def tree():
    return rpart("survived ~ .", TITANIC, seed=1)


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_tree(tree, container):
    data = CONTAINERS[container](TITANIC)
    other = rpart("survived ~ .", data, seed=1)
    assert_matches([other.frame, other.cptable], [tree.frame, tree.cptable], EXACT)
    assert_matches(tree.predict(data).to_numpy(), tree.predict(TITANIC).to_numpy(), EXACT)


def test_prediction_matches_columns_and_levels_by_name(tree):
    shuffled = TITANIC.iloc[:, ::-1].assign(
        sex=TITANIC.sex.cat.set_categories(["other", "male", "female"]), extra=0
    )
    assert tree.predict(shuffled).equals(tree.predict(TITANIC))
    assert tree.predict(TITANIC.iloc[5]).equals(tree.predict(TITANIC.iloc[[5]]))
    assert tree.predict(TITANIC[:0], "class").cat.categories.tolist() == ["died", "survived"]
    unknown = dict.fromkeys(["pclass", "sex", "age", "sibsp", "parch"])
    assert tree.predict(unknown, "class").tolist() == ["died"]


def test_numbers_as_levels_match_whatever_their_type():
    cars = load("mtcars")
    tree = rpart("mpg ~ factor(cyl)", cars)
    for kind in (float, str):
        assert tree.predict(cars.astype({"cyl": int}).astype({"cyl": kind})).equals(tree.predict())


def test_dates_are_days_since_1970():
    days = pd.Series(pd.date_range("2020-01-01", periods=40))
    tree = rpart("y ~ day", {"day": days, "y": np.repeat([0.0, 1], 20)})
    assert tree.splits["index"][0] == 18262 + 19.5
    assert tree.predict({"day": days.dt.date}).equals(tree.predict())


def test_options_by_name():
    data = TITANIC.assign(w=1 + TITANIC.parch)
    by_position = rpart(
        "survived ~ . - w",
        data,
        weights=data.w.to_numpy(),
        prior=[0.3, 0.7],
        loss=[[0, 2], [1, 0]],
        cost=[1, 3, 1, 1, 1],
    )
    by_name = rpart(
        "survived ~ . - w",
        data,
        weights="w",
        prior={"survived": 0.7, "died": 0.3},
        loss=pd.DataFrame([[1, 0], [0, 2]], ["survived", "died"], ["died", "survived"]),
        cost={"sex": 3},
    )
    assert by_name.frame.equals(by_position.frame)


def test_the_tree_shares_no_memory_with_its_input_or_its_tables():
    y, weights = np.arange(40.0), np.ones(40)
    tree = rpart("y ~ x", {"y": y, "x": y.copy()}, weights=weights)
    before = tree.residuals(), tree.frame, tree.cptable
    y[:], weights[:] = 0, 0
    for table in (tree.frame, tree.cptable, tree.predict().to_frame()):
        table.iloc[:, -1] = 0
    assert_matches([tree.residuals(), tree.frame, tree.cptable], before, EXACT)


@pytest.mark.parametrize(
    "data",
    [
        {"y": [1.0], "x": [2.0]},
        {"y": ["a"], "x": ["b"]},
        {"y": ["a"] * 30, "x": range(30)},
        {"y": range(30), "x": [1.0] * 30, "z": [np.nan] * 30, "f": pd.Categorical([None] * 30)},
    ],
)
def test_nothing_to_split_gives_a_root(data, tmp_path):
    tree = rpart("y ~ .", data)
    assert tree.frame["var"].tolist() == ["<leaf>"]
    assert tree.prune_1se().predict(data).equals(tree.predict())
    assert "always" in str(tree.rules())
    assert "Node number 1" in str(tree.summary())
    assert tree.variable_importance.empty
    assert tree.splits.empty
    assert len(tree.plot().texts) == 1
    tree.save(tmp_path / "root.json")
    assert type(tree).load(tmp_path / "root.json").frame.equals(tree.frame)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("survived ~ age * sex", {}, "interaction 'age:sex'"),
        ("survived ~ 1", {}, "no predictors"),
        ("survived ~ I(age + NA)", {}, "no row with both"),
        ("survived ~ .", {"method": "reg"}, "`method` is 'reg'"),
        ("survived ~ .", {"method": "anova"}, "must be numeric"),
        ("age ~ .", {"prior": [0.5, 0.5]}, "`prior` has no use"),
        ("survived ~ .", {"prior": [0.5, 0.6]}, "sum to 1"),
        ("survived ~ .", {"prior": [1.0]}, "1 values"),
        ("survived ~ .", {"prior": {"dead": 0.5, "survived": 0.5}}, "labelled 'dead'"),
        ("survived ~ .", {"loss": np.ones((2, 2))}, "diagonal"),
        ("survived ~ .", {"loss": 1 - np.eye(3)}, "shape"),
        ("survived ~ .", {"cost": [1, 2]}, "one positive number"),
        ("survived ~ .", {"cost": {"Age": 2}}, "names 'Age'"),
        ("survived ~ .", {"weights": -TITANIC.sibsp}, "negative"),
        ("survived ~ .", {"weights": "age"}, "missing"),
        ("survived ~ .", {"weights": [1, 2]}, "2 rows"),
        ("survived ~ .", {"xval": 1}, "no rows to train on"),
        ("survived ~ .", {"xval": [1, 2]}, "2 fold labels"),
        ("survived ~ .", {"xval": np.ones(1309)}, "one fold"),
        ("survived ~ .", {"xval": TITANIC.age}, "`xval` is missing"),
        ("survived ~ .", {"maxdepth": 31}, "at most 30"),
        ("survived ~ .", {"cp": "small"}, "`cp`"),
        ("survived ~ sex + offset(parch)", {}, "offset"),
        ("parch ~ sex + offset(age)", {}, "offset is missing"),
        ("cbind(age, parch) ~ .", {"method": "anova"}, "one column"),
        ("cbind(sibsp, parch) ~ .", {}, "exposure is not positive"),
        ("cbind(age, sibsp, parch) ~ .", {}, "aitchison_tree"),
        ("Surv(age, parch) ~ .", {}, "not coded 0/1"),
        ("Surv(age, parch < 0) ~ .", {}, "censored"),
        ("age ~ .", {"method": "exp"}, "Surv"),
        ("I(age * 1e200) ~ .", {}, "too large"),
        ("pclass ~ factor(age)", {}, "98 levels.*at most 32.*Merge"),
    ],
)
def test_mistakes_in_a_fit_are_named(formula, options, message):
    with pytest.raises(InputError, match=message):
        rpart(formula, TITANIC, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.predict(TITANIC.drop(columns="age")), "no column 'age'"),
        (lambda t: t.predict(TITANIC.assign(sex="Male")), "'sex' has 'Male'"),
        (lambda t: t.predict(TITANIC.assign(age="old")), "'age' must be numeric"),
        (lambda t: t.predict(TITANIC, "response"), "`type`"),
        (lambda t: t.xpred(TITANIC[::-1]), "row for row"),
        (lambda t: t.xpred(TITANIC, xval=0), "two folds"),
        (lambda t: t.prune(np.nan), "`cp`"),
        (lambda t: rpart("survived ~ .", TITANIC, xval=0).prune_1se(), "not cross-validated"),
        (lambda t: rpart("survived ~ .", TITANIC[:0]), "no row"),
    ],
)
def test_mistakes_with_a_tree_are_named(tree, call, message):
    with pytest.raises(InputError, match=message):
        call(tree)


def test_many_classes_allow_fewer_levels():
    data = {"f": pd.Categorical(np.arange(900) % 32), "y": pd.Categorical(np.arange(900) % 30)}
    with pytest.raises(InputError, match=r"32 levels.*at most 24"):
        rpart("y ~ f", data)


def test_every_row_of_a_long_table_gets_its_own_prediction():
    tree = rpart("y ~ x", {"x": np.arange(200.0), "y": np.arange(200) // 50})
    x = np.random.default_rng(1).integers(0, 200, 3 * 2**14 + 17)
    assert (tree.predict({"x": x}) == x // 50).all()


def test_times_and_durations_grow_rparts_tree(r):
    generator = np.random.default_rng(1)
    start, steps = pd.Timestamp("2024-01-01"), generator.integers(0, 500, (4, 150))
    data = pd.DataFrame(
        {
            "y": (steps > 250).sum(axis=0) + generator.normal(size=150).round(2) / 4,
            "day": start + pd.to_timedelta(steps[0], "D"),
            "minute": start + pd.to_timedelta(steps[1], "min"),
            "zoned": (start + pd.to_timedelta(steps[2], "h")).tz_localize("Asia/Tokyo"),
            "wait": pd.to_timedelta(steps[3], "min"),
        }
    ).mask(generator.random((150, 5)) < 0.05)
    expected = r(f"{TABLES}set.seed(1); tables(rpart(y ~ ., d), d)", d=data)
    tree = rpart("y ~ .", data, seed=1)
    assert set(tree.frame["var"]) == {"day", "minute", "zoned", "wait", "<leaf>"}
    assert_matches(tables(tree, data), expected, PARITY)
    for row in range(10):
        for one in (data.iloc[row], data.iloc[row].to_dict()):
            assert tree.predict(one).iloc[0] == pytest.approx(expected["predicted"][row])
