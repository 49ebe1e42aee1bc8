import numpy as np
import pytest
from numpy.testing import assert_allclose

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.cluster import cmeans
from statmine.rng import RRandom
from tests.cluster.samples import AIR, CARS, IRIS

SAME_STEPS = Tolerance(rtol=1e-9, atol=1e-11, why="R's own iterates, with other rounding")
FIELDS = """
fields <- function(f) list(centers = unname(f$centers), membership = unname(f$membership),
    labels = unname(f$cluster) - 1, objective = f$withinerror,
    iter = f$iter + 1)  # R does not count the last step
"""


def fields(fit):
    tables = {name: getattr(fit, name).to_numpy() for name in ("centers", "membership", "labels")}
    return {**tables, "objective": fit.objective, "iter": fit.convergence.iterations}


@pytest.mark.parametrize("data", [IRIS, CARS], ids=["iris", "mtcars"])
@pytest.mark.parametrize(("k", "m"), [(2, 2), (3, 2), (4, 1.3), (3, 3.5)])
def test_a_seed_takes_the_steps_of_r(r, data, k, m):
    expected = r(f"{FIELDS} set.seed(k); fields(e1071::cmeans(x, k, m = m))", x=data, k=k, m=m)
    assert_matches(fields(cmeans(data, k, m=m, seed=k)), expected, SAME_STEPS)


def test_manhattan_distance_matches_r(r):
    code = f"""{FIELDS} lapply(1:6, function(seed) {{
        set.seed(seed); fields(e1071::cmeans(x, 3, dist = "manhattan")) }})"""
    ours = [fields(cmeans(CARS, 3, dist="manhattan", seed=seed)) for seed in range(1, 7)]
    assert_matches(ours, r(code, x=CARS), SAME_STEPS)


def test_weights_and_given_centres_match_r(r):
    weights, start = np.arange(32.0) % 5, CARS.iloc[[0, 4, 17]]
    code = f"{FIELDS} fields(e1071::cmeans(x, as.matrix(start), weights = w))"
    ours = cmeans(CARS, start.iloc[:, ::-1], weights=weights)
    assert_matches(fields(ours), r(code, x=CARS, start=start, w=weights), SAME_STEPS)


def test_one_stream_keeps_in_step_with_r_through_repeated_rows(r):
    data, random = np.repeat([[0.0, 1], [3, 1], [4, 7], [9, 9], [2, 5]], 4, axis=0), RRandom(2)
    code = (
        "set.seed(2); list(lapply(1:6, function(i) unname(e1071::cmeans(x, 3)$centers)), runif(1))"
    )
    ours = [cmeans(data, 3, seed=random).centers.to_numpy() for _ in range(6)]
    assert_matches([ours, random.runif(1)], r(code, x=data), SAME_STEPS)


def test_small_units_converge_where_r_stops_at_once(r):
    code = "set.seed(1); f <- e1071::cmeans(x * 1e-9, 3); c(f$iter, f$withinerror * 1e18)"
    steps, theirs = r(code, x=IRIS)
    ours = cmeans(IRIS * 1e-9, 3, seed=1).objective * 1e18
    assert ours == pytest.approx(cmeans(IRIS, 3, seed=1).objective)
    assert steps == 0
    assert theirs > 1.01 * ours


@pytest.mark.parametrize("m", [1.001, 2, 30])
def test_memberships_sum_to_one_at_any_fuzziness(m):
    fit = cmeans(IRIS, 3, m=m, seed=1)
    assert_allclose(fit.membership.sum(axis=1), 1)
    assert np.isfinite(fit.centers).all(axis=None)


def test_as_many_clusters_as_distinct_rows_fit_exactly():
    assert cmeans({"x": [1, 1, 5, 5]}, 2, seed=1).objective == 0


def test_an_early_stop_warns():
    with pytest.warns(EstimateWarning, match="did not converge in 2"):
        assert "not converged" in repr(cmeans(IRIS, 3, iter_max=2, seed=1))


@pytest.mark.parametrize(
    ("data", "centers", "options", "message"),
    [
        (IRIS, 1, {}, "`centers` is 1"),
        (IRIS, 150, {}, "no more than 149 distinct"),
        (AIR, 2, {}, "'Ozone' is missing"),
        (IRIS, 2, {"m": 1}, "`m`"),
        (IRIS, IRIS.iloc[[0, 0]], {}, "equal rows"),
        (IRIS, IRIS.iloc[:2, :3], {}, "the 4 columns"),
    ],
)
def test_bad_input_is_named(data, centers, options, message):
    with pytest.raises(InputError, match=message):
        cmeans(data, centers, **options)
