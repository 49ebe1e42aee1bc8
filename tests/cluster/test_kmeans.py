from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from r_compat import assert_matches
from statmine import EstimateWarning, InputError
from statmine.cluster import clus_gap, kmeans, stability, validate
from statmine.rng import RRandom
from tests.cluster.samples import AIR, CARS, IRIS, blobs, r_tables

ALGORITHMS = ["Hartigan-Wong", "Lloyd", "MacQueen"]
GRID = np.random.default_rng(1).integers(0, 4, (40, 2)).astype(float)  # ties and repeated rows
unconverged = pytest.mark.filterwarnings("ignore::statmine.EstimateWarning")


def compare(r, data, k, seed, nstart=1, algorithm="Hartigan-Wong", rows=40):
    expected = r(
        """set.seed(seed); f <- suppressWarnings(kmeans(x, k, nstart = n, algorithm = a))
        list(labels = unname(head(f$cluster, rows)) - 1, centers = c(f$centers),
             rest = with(f, c(size, withinss, totss, betweenss, iter, sum(ifault), runif(1))))""",
        x=data,
        k=k,
        seed=seed,
        n=nstart,
        a=algorithm,
        rows=rows,
    )
    random = RRandom(seed)
    fit = kmeans(data, k, nstart=nstart, algorithm=algorithm, seed=random)
    sums = fit.totss, fit.betweenss
    actual = {
        "labels": fit.labels.to_numpy()[:rows],
        "centers": fit.centers.to_numpy().ravel("F"),
        "rest": np.r_[fit.size, fit.withinss, *sums, fit.iter, fit.ifault, random.runif(1)],
    }
    assert_matches(actual, expected)
    return fit


@unconverged
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("nstart", [1, 40])
def test_fits_and_the_stream_match_r(r, algorithm, nstart):
    for seed, (data, k) in enumerate([(IRIS, 2), (IRIS, 6), (GRID, 7), (CARS[["mpg"]], 3)]):
        compare(r, data, k, seed, nstart, algorithm)


@unconverged
@pytest.mark.live_r
def test_r_s_data_sets_give_r_s_fits(r_session):
    for seed, data in enumerate(r_tables(r_session, complete=True).values()):
        for algorithm in ALGORITHMS:
            for k, nstart in [(2, 1), (3, 10), (7, 1), (7, 10)]:
                compare(r_session, data, k, seed, nstart, algorithm, len(data))


def test_a_search_that_r_cuts_short_is_cut_there_too(r):
    data = RRandom(1).rnorm(300_000).reshape(-1, 10)
    with pytest.warns(EstimateWarning, match="quick-transfer"):
        fit = compare(r, data, 8, seed=2)
    assert "not converged" in repr(fit)
    assert "not converged" in fit._repr_html_()
    with pytest.warns(EstimateWarning, match="1 iterations"):
        assert kmeans(IRIS, 9, iter_max=1, seed=1).ifault == 2


def test_one_cluster_and_one_for_each_row():
    one = kmeans(IRIS, 1)
    assert_allclose(one.centers.iloc[0], IRIS.mean())
    assert_allclose([one.tot_withinss, one.totss], 149 * IRIS.var().sum())
    assert kmeans(CARS, 32, seed=1).tot_withinss == 0


def test_given_centres_match_r_and_align_by_name(r):
    start = IRIS.iloc[[0, 1, 2]]
    fit = kmeans(IRIS, start.iloc[:, ::-1])
    assert_matches(fit.centers.to_numpy(), r("unname(kmeans(x, s)$centers)", x=IRIS, s=start))


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_no_move_of_one_row_improves_a_fit(seed, k):
    values = np.random.default_rng(seed).normal(size=(30, 3))
    fit = kmeans(values, k, iter_max=100, seed=seed)
    sizes, own = fit.size.to_numpy(), fit.labels.to_numpy()
    squares = ((values[:, None] - fit.centers.to_numpy()) ** 2).sum(axis=2)
    saving = squares[range(30), own] * sizes[own] / np.maximum(sizes[own] - 1, 1)
    costs = np.where(own[:, None] == range(k), np.inf, squares * sizes / (sizes + 1))
    assert (costs.min(axis=1) >= saving - 1e-12).all()
    assert_array_equal(fit.predict(values), own)
    assert_allclose(((values - fit.fitted.to_numpy()) ** 2).sum(), fit.tot_withinss)


def test_threads_do_not_change_the_fit(monkeypatch):
    values = blobs(1, k=6, size=1000, spread=6)[0]
    fit = kmeans(values, 6, nstart=6, seed=1)
    monkeypatch.setenv("STATMINE_THREADS", "1")
    assert_array_equal(kmeans(values, 6, nstart=6, seed=1).labels, fit.labels)


def test_the_print_out_is_r_s_with_clusters_from_0(r):
    code = """set.seed(1); f <- kmeans(x, 3)
    f$cluster <- f$cluster - 1L; rownames(f$centers) <- names(f$withinss) <- 0:2
    head(capture.output(f), -5)"""
    data = CARS.iloc[:12, :4]
    assert repr(kmeans(data, 3, seed=1)).splitlines() == list(r(code, x=data))


def test_the_gap_statistic_is_r_s(r):
    code = "set.seed(1); unname(cluster::clusGap(x, kmeans, 4, B = 5, nstart = 3)$Tab)"
    gap = clus_gap(IRIS, partial(kmeans, nstart=3), 4, b=5, seed=1)
    assert_matches(gap.table.to_numpy(), r(code, x=IRIS))


def test_fits_work_with_validation_and_plot():
    fit = kmeans(IRIS, 3, nstart=5, seed=1)
    assert validate(IRIS, fit).indices["within_ss"].item() == pytest.approx(fit.tot_withinss)
    assert stability(blobs(1)[0], partial(kmeans, nstart=9), 3, b=2, seed=1).mean["rand"][3] == 1
    for width in (1, 2, 4):
        ax = kmeans(IRIS.iloc[:, :width], 3, seed=1).plot(Figure().subplots())
        assert (len(ax.collections[0].get_offsets()), len(ax.texts)) == (150, 3)


def test_an_empty_cluster_is_named():
    data, start = {"x": [1, 2, 8, 9]}, [0, 99, 10]
    with pytest.raises(InputError, match="nearest to centre 1"):
        kmeans(data, start)
    with pytest.warns(EstimateWarning, match="Cluster 1 is empty"):
        fit = kmeans(data, start, algorithm="Lloyd")
    assert (fit.size.tolist(), fit.predict([99]).item()) == ([2, 0, 2], 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kmeans(AIR, 2), "'Ozone' is missing"),
        (lambda: kmeans(CARS[["am"]], 3), "2 distinct"),
        (lambda: kmeans(IRIS, 0), "`centers` is 0"),
        (lambda: kmeans(IRIS, IRIS[:2], nstart=5), "`nstart`"),
        (lambda: kmeans(IRIS, IRIS.iloc[[0, 0]]), "equal rows"),
        (lambda: kmeans(IRIS, 2, algorithm="elkan"), "`algorithm`"),
        (lambda: kmeans(IRIS, 2).predict(IRIS.iloc[:, :3]), "lacks 'Petal.Width'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
