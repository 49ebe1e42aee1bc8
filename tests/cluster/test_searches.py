"""The two methods that choose their own number of clusters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import silhouette_score

from r_compat import assert_matches
from statmine import InputError
from statmine.cluster import agreement, daisy, evolve_clusters, spanning_tree_clusters, validate
from statmine.datasets import load
from tests.cluster.samples import AIR, CARS, IRIS, blobs


def test_the_tree_has_the_lengths_of_vegan_s(r):
    for data in (IRIS, CARS):
        expected = r("sort(vegan::spantree(dist(x))$dist)", x=data)
        assert_matches(spanning_tree_clusters(data).edges["length"].to_numpy(), expected)


def test_the_limit_of_the_textbook_s_example():
    # Edges of 5, 5, 5 and 3 lie within two steps of the origin: mean 4.5 and deviation 1.
    points = [(0, 0), (0, 5), (0, 10), (0, -5), (0, -8), (7, 0)]
    fit = spanning_tree_clusters(points, depth=2, deviations=2, ratio=0, unmask=False, min_size=1)
    assert fit.edges.iloc[-1].tolist() == [0, 5, 7, 6.5, True]


@pytest.mark.parametrize("depth", [1, 2, 4])
@pytest.mark.parametrize("ends", ["both", "either"])
def test_limits_match_a_walk_through_the_tree(depth, ends):
    values = np.random.default_rng(depth).normal(size=(60, 2))
    rule = {"depth": depth, "deviations": 2, "ratio": 1.5, "ends": ends, "unmask": False}
    edges = spanning_tree_clusters(values, **rule).edges
    links = list(zip(edges["row"], edges["other"], edges["length"], strict=True))

    def walk(node, origin, steps):
        for a, b, length in links if steps else ():
            if node in (a, b) and origin not in (a, b):
                yield length
                yield from walk(a + b - node, node, steps - 1)

    expected = []
    for a, b, _ in links:
        sides = [near for near in ([*walk(a, b, depth)], [*walk(b, a, depth)]) if len(near) > 1]
        limits = [max(np.mean(s) + 2 * np.std(s, ddof=1), 1.5 * np.mean(s)) for s in sides]
        expected.append((max if ends == "both" else min)(limits, default=np.nan))
    assert_allclose(edges["limit"], expected)


def test_rings_are_found_whatever_is_repeated():
    angles = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    points = np.vstack([ring, 3 * ring])
    for copies in (1, 3):
        fit = spanning_tree_clusters(points.repeat(copies, axis=0))
        assert_array_equal(fit.labels, np.repeat([0, 1], 80 * copies))


def test_long_edges_near_one_another_do_not_hide_each_other():
    labels = np.repeat(range(8), 4)
    values = np.arange(32) + 50 * labels
    assert_array_equal(spanning_tree_clusters(values).labels, labels)
    assert spanning_tree_clusters(values, unmask=False).k == 1


def test_small_pieces_rejoin_and_a_grid_stays_whole():
    line = {"x": [*range(10), 30, *range(100, 110)]}
    assert spanning_tree_clusters(line, ends="either", min_size=1).size.tolist() == [10, 1, 10]
    assert spanning_tree_clusters(line, ends="either", min_size=2).size.tolist() == [11, 10]
    assert spanning_tree_clusters(np.array([*np.ndindex(7, 7)]) / 10, ratio=0).k == 1
    assert spanning_tree_clusters(np.ones((5, 2))).k == 1


@pytest.mark.parametrize("data", [IRIS, CARS, AIR.dropna()], ids=["iris", "mtcars", "airquality"])
def test_evolution_is_never_worse_than_pamk_or_kmeansruns(r, data):
    code = """set.seed(1); c(max(fpc::pamk(x)$crit),
        max(suppressWarnings(fpc::kmeansruns(x, criterion = "asw", runs = 10))$crit))"""
    fit = evolve_clusters(data, seed=1)
    assert fit.objective == pytest.approx(silhouette_score(data, fit.labels))
    assert fit.objective >= r(code, x=data).max() - 1e-12
    assert fit.history["objective"].is_monotonic_increasing


def test_evolution_improves_on_pamk_for_mixed_data(r):
    cars = load("cu.summary")
    theirs = r("max(fpc::pamk(cluster::daisy(x))$crit)", x=cars)
    fit = evolve_clusters(daisy(cars), seed=1)
    assert fit.history["objective"][0] == pytest.approx(theirs)
    assert fit.objective > theirs + 0.005


@pytest.mark.parametrize("fitness", ["silhouette", "davies_bouldin", "calinski_harabasz", "pbm"])
def test_evolution_finds_the_number_of_plain_clusters(fitness):
    values, labels = blobs(2, k=5, size=20)
    fit = evolve_clusters(values, fitness=fitness, k_max=7, patience=3, seed=1)
    assert agreement(fit, labels).indices["matched"] == 1
    assert fit.objective == pytest.approx(validate(values, labels).indices[fitness].item())


def test_evolution_repeats_for_a_seed_and_keeps_to_its_range():
    first, second = (evolve_clusters(CARS, k_min=4, k_max=5, seed=3) for _ in range(2))
    assert first.labels.equals(second.labels)
    assert first.k in {4, 5}
    assert evolve_clusters({"x": [1, 1, 2, 2, 9, 9]}, seed=1).k == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k_min": 1}, "`k_min`"),
        ({"k_min": 4}, "3 distinct"),
        ({"fitness": "within_ss"}, "fitness"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        evolve_clusters({"x": [1, 1, 2, 2, 9, 9]}, **options)
