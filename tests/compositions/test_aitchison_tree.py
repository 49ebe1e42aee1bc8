"""The Aitchison tree against rpart, a brute-force search and the simplex's invariances."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from scipy.stats import gmean

from benchmarks.aitchison_tree import R_METHOD, soils
from r_compat import EXACT, assert_matches
from statmine import InputError
from statmine.compositions import AitchisonTree, aitchison_tree, clo, perturb, power
from statmine.datasets import load
from statmine.tree import Tree
from tests.tree.brute_force import BruteForce
from tests.tree.cases import random_controls, random_predictors
from tests.tree.criteria import Criterion
from tests.tree.in_r import PARITY, TABLES, tables

IMPURITIES = ["distance", "squared"]
LAKE, LAKE_FORMULA = load("ArcticLake"), "cbind(sand, silt, clay) ~ depth"


class Squared(Criterion):
    relative = True

    def __init__(self, parts, w):
        self.clr, self.w = np.log(parts / gmean(parts, axis=1)[:, None]), w

    def centres(self, groups):
        return (groups * self.w) @ self.clr / (groups @ self.w)[:, None]

    def lean(self, groups):
        return self.centres(groups)[:, 0]

    def rank(self, groups):
        return self.lean(groups) if self.clr.shape[1] == 2 else None

    def impurity(self, groups):
        return (groups * ((self.clr - self.centres(groups)[:, None]) ** 2).sum(axis=2)) @ self.w

    def node(self, rows, choose):
        centre = np.exp(self.centres(rows[None])[0])
        return centre / centre.sum(), self.impurity(rows[None])[0]

    def error(self, row, node):
        return ((self.clr[row] - self.centres(node.rows[None])) ** 2).sum()


class Distance(Squared):
    relative, lean = False, None

    def __init__(self, parts, w):
        super().__init__(parts, w)
        self.distances = squareform(pdist(self.clr))

    def rank(self, groups):
        return None

    def impurity(self, groups):
        weights = groups * self.w
        sums = (weights @ self.distances * weights).sum(axis=1)
        pairs = (weights @ (1 - np.eye(len(self.w))) * weights).sum(axis=1)
        return weights.sum(axis=1) * sums / np.where(pairs > 0, pairs, 1)

    def error(self, row, node):
        return np.average(self.distances[row], weights=node.rows * self.w)


def random_problem(seed, parts=None):
    """Covariates, new covariates, parts named in alphabetical order, and controls."""
    generator = np.random.default_rng(seed)
    n, count = generator.integers(40, 100), generator.integers(1, 5)
    table, signal = random_predictors(generator, n + 10, count)
    size = parts or generator.integers(2, 6)
    logs = np.outer(signal[:n], generator.normal(size=size)) + generator.normal(0, 0.5, (n, size))
    composition = pd.DataFrame((100 * np.exp(logs)).round(5), columns=list("abcde")[:size])
    return table[:n], table[n:], composition, random_controls(generator, n, count)


def fit(covariates, parts, **options):
    return aitchison_tree(f"cbind({', '.join(parts)}) ~ .", covariates.join(parts), **options)


def without(tables, *names):
    return {name: table for name, table in tables.items() if name not in names}


@pytest.mark.parametrize("impurity", IMPURITIES)
@pytest.mark.parametrize("seed", range(20))
def test_the_tree_is_that_of_a_brute_force_search(seed, impurity):
    covariates, new, parts, options = random_problem(seed)
    if seed % 5 == 0:
        options |= {"minsplit": 12, "minbucket": 1}
    weights = options.get("weights", np.ones(len(parts)))
    criterion = (Distance if impurity == "distance" else Squared)(parts.to_numpy(), weights)
    actual = tables(fit(covariates, parts, impurity=impurity, **options), new)
    assert BruteForce(covariates, criterion, weights, options).reproduces(actual, new)


def sound_in_r(options):
    """Without the controls under which rpart loses entries or misscores held-out rows."""
    return without(options, "maxcompete", "maxsurrogate", "usesurrogate")


def test_the_distance_tree_is_rparts_with_the_same_method(r):
    problems = [random_problem(seed) for seed in range(100, 130)]
    problems.append((LAKE[["depth"]], LAKE[["depth"]], LAKE.drop(columns="depth"), {}))
    large = soils(1100).round(5)  # more than one block of pairs
    gaps = large.iloc[:, :4].mask(large.iloc[:, 4:8].to_numpy() > [1, 0.9, 0.9, 1])
    problems.append((gaps, gaps[:10], large.iloc[:, 10:], {}))
    problems = [(*problem[:3], sound_in_r(problem[3]) | {"xval": 0}) for problem in problems]
    expected = r(
        TABLES
        + R_METHOD
        + """lapply(problems, function(p) { o <- p$options; p$x$row <- seq_len(nrow(p$x))
          control <- do.call(rpart.control, o[setdiff(names(o), c("weights", "cost"))])
          method <- distance_method(aitchison_distances(p$parts), control$minbucket)
          arguments <- list(row ~ ., p$x, method = method, control = control)
          arguments$weights <- o$weights; arguments$cost <- o$cost
          tables(do.call(rpart, arguments), p$x) })""",
        problems=[
            {"x": x, "parts": parts, "options": options} for x, _, parts, options in problems
        ],
    )
    for (covariates, new, parts, options), in_r in zip(problems, expected, strict=True):
        actual = tables(fit(covariates, parts, **options), new)
        assert_matches(*(without(x, "values", "predicted") for x in (actual, in_r)), PARITY)


def test_the_squared_tree_of_two_parts_is_rparts_anova_tree_of_the_logit(r):
    problems = [random_problem(seed, parts=2) for seed in range(200, 225)]
    expected = r(
        TABLES
        + """lapply(problems, function(p) { o <- p$options; p$x$y <- log(p$parts$a / p$parts$b)
          fit <- do.call(rpart, c(list(y ~ ., p$x), o))
          # The distance between two such compositions is that of their logits over sqrt(2).
          fit$frame$dev <- fit$frame$dev / 2; fit$variable.importance <- fit$variable.importance / 2
          fit$frame$yval <- plogis(fit$frame$yval); tables(fit, p$new) })""",
        problems=[
            {"x": x, "new": new, "parts": parts, "options": sound_in_r(options)}
            for x, new, parts, options in problems
        ],
    )
    for (covariates, new, parts, options), in_r in zip(problems, expected, strict=True):
        actual = tables(fit(covariates, parts, impurity="squared", **sound_in_r(options)), new)
        actual["predicted"] = actual["predicted"][:, 0]
        assert_matches(without(actual, "values"), without(in_r, "values"), PARITY)


def test_many_levels_are_searched_exactly():
    generator = np.random.default_rng(3)
    covariates = pd.DataFrame({"f": pd.Categorical(np.arange(70) % 14)})
    parts = pd.DataFrame(generator.lognormal(size=(70, 3)), columns=list("abc"))
    options = {"maxdepth": 1, "minbucket": 25, "minsplit": 2, "xval": np.arange(70) // 35}
    for impurity, kind in zip(IMPURITIES, (Distance, Squared), strict=True):
        actual = tables(fit(covariates, parts, impurity=impurity, **options), covariates)
        search = BruteForce(covariates, kind(parts.to_numpy(), np.ones(70)), np.ones(70), options)
        assert search.reproduces(actual, covariates)


@pytest.mark.parametrize("impurity", IMPURITIES)
@given(seed=st.integers(0, 10_000))
def test_rescaling_reordering_and_perturbing_change_nothing(impurity, seed):
    covariates, _, parts, options = random_problem(seed)
    generator = np.random.default_rng(seed)
    shift = pd.Series(generator.lognormal(0, 3, parts.shape[1]), parts.columns)
    moved = (parts * shift).mul(10 ** generator.uniform(-200, 200, len(parts)), axis=0)
    moved = moved[generator.permutation(parts.columns)]
    tree, other = (fit(covariates, x, impurity=impurity, **options) for x in (parts, moved))
    assert_matches([other.splits, other.cptable], [tree.splits, tree.cptable], PARITY)
    assert_matches(other.predict(), perturb(tree.predict(), shift), PARITY)


@pytest.mark.parametrize("impurity", IMPURITIES)
def test_a_leaf_predicts_its_closed_geometric_mean(impurity):
    tree = aitchison_tree(LAKE_FORMULA, LAKE, impurity=impurity)
    parts = LAKE.drop(columns="depth")
    assert_matches(tree.centres, clo(parts.groupby(tree.where).agg(gmean)))
    assert_matches(tree.residuals(), perturb(parts, power(tree.predict(LAKE), -1)))
    assert tree.xpred(LAKE, cp=0.05, seed=1)[0.05].columns.tolist() == list(parts)


@pytest.mark.parametrize("impurity", IMPURITIES)
def test_one_composition_in_many_amounts_is_a_root(impurity):
    amounts = np.linspace(0.1, 9, 50)
    data = pd.DataFrame(np.outer(amounts, [0.2, 0.7, 0.1]), columns=list("abc")).assign(x=amounts)
    for rows in (data, data[:1]):
        tree = aitchison_tree("cbind(a, b, c) ~ x", rows, impurity=impurity, cp=0)
        assert tree.frame["dev"].tolist() == [0]
        assert_matches(tree.centres.to_numpy()[0], [0.2, 0.7, 0.1])


def test_a_split_that_raises_the_risk_is_not_made():
    """Each half holds both compositions, so its pairs differ more often than those of the whole."""
    data = pd.DataFrame({"a": [1, 9] * 20, "b": 1, "c": 1, "x": np.arange(40) // 20})
    assert len(aitchison_tree("cbind(a, b, c) ~ x", data, cp=-1).frame) == 1


@pytest.mark.parametrize("impurity", IMPURITIES)
def test_saving_pickling_and_showing(impurity, tmp_path):
    tree = aitchison_tree(LAKE_FORMULA, LAKE, impurity=impurity, seed=1).prune_1se()
    tree.save(tmp_path / "tree.json")
    for copy in (AitchisonTree.load(tmp_path / "tree.json"), pickle.loads(pickle.dumps(tree))):
        assert_matches(copy.predict(LAKE), tree.predict(LAKE), EXACT)
        assert str(copy.summary()) == str(tree.summary())
    with pytest.raises(InputError, match=f"its method is '{impurity}'"):
        Tree.load(tmp_path / "tree.json")
    assert "sand 0.571\nsilt 0.375\nclay 0.0541\n31%" in [t.get_text() for t in tree.plot().texts]
    sizes = [len(points.get_offsets()) for points in tree.plot_ternary().collections]
    assert sizes == tree.frame["n"][tree.centres.index].tolist()
    heights = [bar.get_height() for bar in tree.plot_centres().patches]
    assert_matches(heights, tree.centres.to_numpy().ravel("F"))


@pytest.mark.parametrize(
    ("formula", "changes", "message"),
    [
        (LAKE_FORMULA, {"clay": [0.0, *LAKE.clay[1:]]}, "'clay' is 0 in row.*replace_zeros"),
        (LAKE_FORMULA, {"clay": -LAKE.clay}, "'clay' is negative"),
        (LAKE_FORMULA, {"sand": [np.inf, *LAKE.sand[1:]]}, "'sand' is infinite"),
        (LAKE_FORMULA, {"sand": [np.nan, *LAKE.sand[1:]]}, "'sand' is missing"),
        (LAKE_FORMULA, {"sand": "much"}, "must be numeric"),
        (LAKE_FORMULA, {"depth": LAKE.depth.astype(str)}, "levels.*at most 20"),
        ("sand ~ depth", {}, "two or more parts"),
        (LAKE_FORMULA + " + offset(depth)", {}, "no offset"),
    ],
)
def test_bad_input_is_named(formula, changes, message):
    with pytest.raises(InputError, match=message):
        aitchison_tree(formula, LAKE.assign(**changes))


def test_too_many_pairs_point_to_the_squared_tree():
    with pytest.raises(InputError, match="impurity='squared'"):
        aitchison_tree("cbind(`0`, `1`) ~ .", np.ones((100_001, 3)))


def test_a_triangle_needs_three_parts():
    covariates, _, parts, _ = random_problem(0, parts=4)
    tree = fit(covariates, parts)
    with pytest.raises(InputError, match="Pass 3 of"):
        tree.plot_ternary(parts=["d", "a"])
    assert tree.plot_ternary(parts=["d", "a", "b"]).get_tlabel() == "d"
