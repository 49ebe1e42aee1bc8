import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.tree import DecisionTreeClassifier

from statmine import InputError
from statmine.classify import CostSensitiveTree
from statmine.datasets import load
from tests.classify.course import WEATHER, table

X, Y = WEATHER
COSTS = {"outlook": 2, "humidity": 10, "windy": 5}


def root(**options):
    return CostSensitiveTree(**options).fit(X, Y).tree_.to_frame()["var"][0]


def gain(parts, y):
    bits = [stats.entropy(part.value_counts(), base=2) * len(part) for _, part in y.groupby(parts)]
    known = y[parts.notna()]
    return (stats.entropy(known.value_counts(), base=2) * len(known) - sum(bits)) / len(y)


def test_id3_on_the_weather():
    tree = CostSensitiveTree(costs={"outlook": 1000}, omega=0).fit(X, Y).tree_
    assert tree.rules().set_index("rule")["prediction"].to_dict() == {
        "outlook = overcast": "yes",
        "outlook = rainy & windy = no": "yes",
        "outlook = rainy & windy = yes": "no",
        "outlook = sunny & humidity = high": "no",
        "outlook = sunny & humidity = normal": "yes",
    }
    assert tree.to_frame()["gain"].dropna().round(3).tolist() == [0.247, 0.971, 0.971]
    assert "  1) outlook = overcast 4 0 yes (0.0000 1.0000) *" in repr(tree)


def test_the_choice_turns_where_the_criterion_says():
    ratio = gain(X.outlook, Y) / gain(X.humidity, Y)
    for options, factor in [({"omega": 1}, ratio), ({"omega": 0.5}, ratio**2)]:
        for nudge, expected in [(0.999, "outlook"), (1.001, "humidity")]:
            assert root(costs={"outlook": factor * nudge}, **options) == expected
            assert (
                root(costs={"outlook": 1.2}, risks=[factor * nudge / 1.2, 1, 1, 1], **options)
                == expected
            )


@pytest.mark.parametrize("seed", range(6))
def test_every_node_makes_the_best_choice(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.integers(0, 5, (70, 3)), columns=list("abc"))
    y = (data.sum(axis=1) + rng.integers(0, 3, 70)) // 5
    data = data.mask(rng.random(data.shape) < 0.1).astype({"c": "category"})
    costs = dict(zip("abc", rng.uniform(1, 3, 3), strict=True))
    model = CostSensitiveTree(costs=costs, omega=0.7, maxdepth=3).fit(data, y)
    nodes, reached = model.tree_.to_frame(), model.apply(data)
    paths = [[0]]
    for node, parent in nodes["parent"][1:].items():
        paths.append([*paths[parent], node])
    for node in nodes.itertuples():
        here = [node.Index in paths[leaf] for leaf in reached]
        assert sum(here) == node.n
        if node.var != "<leaf>":
            rows, made = data[here], set(nodes["var"][paths[node.Index][:-1]])
            gains = {"c": gain(rows.c.astype(float), y[here])} | {
                v: max(gain((rows[v] > t).where(rows[v].notna()), y[here]) for t in range(4))
                for v in "ab"
            }
            scores = {v: gains[v] / (1 if v in made else costs[v]) ** 0.7 for v in "abc"}
            assert node.gain == pytest.approx(gains[node.var], abs=1e-12)
            assert scores[node.var] == pytest.approx(max(scores.values()), abs=1e-12)


@pytest.mark.parametrize("minbucket", [1, 40])
def test_numeric_cuts_are_scikit_learns(minbucket):
    rng = np.random.default_rng(1)
    data = rng.normal(size=(2000, 4)).astype(np.float32)
    y = np.digitize(data.sum(axis=1) + rng.normal(size=2000), [-1, 1])
    theirs = DecisionTreeClassifier(criterion="entropy", max_depth=4, min_samples_leaf=minbucket)
    ours = CostSensitiveTree(maxdepth=4, minbucket=minbucket).fit(data, y)
    assert_allclose(ours.predict_proba(data), theirs.fit(data, y).predict_proba(data))


def test_average_cost_counts_groups_and_tests_already_made():
    def cost(groups=None, done=()):
        model = CostSensitiveTree(costs=COSTS, groups=groups, omega=0).fit(X, Y)
        return model.average_cost(X, Y, done=done) * 14

    shared = {("outlook", "humidity"): 1.5}
    assert cost() == pytest.approx(14 * 2 + 5 * 10 + 5 * 5)
    assert cost(shared) == pytest.approx(14 * 2 + 5 * 8.5 + 5 * 5)
    assert cost(done="outlook") == pytest.approx(5 * 10 + 5 * 5)
    assert cost(shared, ["humidity"]) == pytest.approx(14 * 0.5 + 5 * 5)
    first_two = pd.DataFrame({"humidity": X.index < 2})
    assert cost(done=first_two) == pytest.approx(14 * 2 + 3 * 10 + 5 * 5)


def test_a_number_that_is_cut_twice_is_paid_for_once():
    data, y = {"x": [1, 2, 3, 4, 5, 6]}, [0, 0, 1, 1, 0, 0]
    assert CostSensitiveTree(costs=[7]).fit(data, y).average_cost(data, y) == 7


def test_a_groups_discount_changes_the_second_test():
    data, y = table("a b c y\n0 0 0 p\n0 1 1 q\n1 0 0 r\n1 1 1 r")
    for groups, second in [(None, "b"), ({("a", "c"): 3}, "c")]:
        model = CostSensitiveTree(costs={"a": 4, "b": 4, "c": 5}, groups=groups).fit(data, y)
        assert model.tree_.to_frame()["var"][:2].tolist() == ["a", second]


def test_loss_weights_the_classes_and_decides_the_leaves():
    loss = pd.DataFrame([[0, 1], [4, 0]], ["yes", "no"], ["yes", "no"])
    stump = CostSensitiveTree(loss=loss, maxdepth=0).fit(X, Y)
    assert set(stump.predict(X)) == {"no"}
    assert stump.case_costs(X, Y)["errors"].sum() == 9
    copies = Y.index.repeat(np.where(Y == "no", 4, 1))
    repeated = CostSensitiveTree().fit(X.loc[copies], Y[copies]).tree_.to_frame()
    assert_allclose(CostSensitiveTree(loss=loss).fit(X, Y).tree_.to_frame().gain, repeated.gain)


def test_a_loss_whose_order_is_in_doubt_is_refused():
    with pytest.raises(InputError, match="labelled with the classes"):
        CostSensitiveTree(loss=[[0, 1], [4, 0]]).fit(X, pd.Categorical(Y, ["yes", "no"]))


def test_pruning_by_cost_drops_tests_dearer_than_the_errors_they_save():
    def leaves(mistake):
        loss = mistake * (1 - np.eye(2))
        return (
            CostSensitiveTree(costs=COSTS, omega=0, loss=loss, prune="cost")
            .fit(X, Y)
            .tree_.n_leaves
        )

    # The whole tree costs 103 and saves 5 errors. Humidity costs 50 and saves 2; wind, 25 and 2.
    assert [leaves(x) for x in (17, 18, 24, 26)] == [1, 4, 4, 5]


def test_pessimistic_pruning_of_quinlans_example():
    data, y = {"spending": list("n" * 6 + "y" * 9 + "u")}, [0] * 15 + [1]
    assert CostSensitiveTree().fit(data, y).tree_.n_leaves == 3
    assert CostSensitiveTree(prune="error").fit(data, y).tree_.n_leaves == 1
    assert CostSensitiveTree(prune="error").fit(X, Y).tree_.n_leaves == 5


def test_pruning_helps_on_noise():
    people = load("ptitanic")
    data, y = people.drop(columns="survived"), people["survived"]
    full, pruned = (CostSensitiveTree(prune=p).fit(data[::2], y[::2]) for p in (None, "error"))
    assert pruned.tree_.n_leaves < full.tree_.n_leaves / 3
    assert pruned.score(data[1::2], y[1::2]) > full.score(data[1::2], y[1::2])


def test_a_level_that_a_node_never_saw_ends_there():
    x = pd.Categorical(list("aab"), list("abc"))
    model = CostSensitiveTree().fit({"x": x}, [0, 0, 1])
    assert model.apply({"x": ["a", "b", "c", None]}).tolist() == [1, 2, 0, 1]


def test_infinite_and_adjacent_values_are_separated():
    x = np.array([[-np.inf], [1], [np.nextafter(1, 2)], [np.inf]])
    assert CostSensitiveTree().fit(x, [0, 1, 0, 1]).score(x, [0, 1, 0, 1]) == 1


def test_the_plot_names_every_branch():
    texts = {text.get_text() for text in CostSensitiveTree().fit(X, Y).tree_.plot().texts}
    assert {"outlook", "sunny", "overcast", "rainy", "high", "normal"} <= texts


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": {"windy": 0.5}}, r"costs\['windy'\]` is 0.5.*at least 1"),
        ({"risks": {"windy": 0}}, r"risks\['windy'\]"),
        ({"costs": {"wind": 2}}, "`costs` names 'wind'"),
        ({"costs": [1, 2]}, "list of 4"),
        ({"costs": COSTS, "groups": {("outlook", "windy"): 3}}, "exceeds the `costs` of 'outlook'"),
        ({"costs": COSTS, "groups": {"windy": 1, ("windy", "outlook"): 1}}, "more than once"),
        ({"omega": -1}, "`omega`"),
        ({"loss": [[0, 1, 1]]}, "`loss`"),
        ({"prune": True}, "`prune`"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        CostSensitiveTree(**options).fit(X, Y)
