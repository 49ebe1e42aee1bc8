import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from r_compat import EXACT, assert_matches
from statmine import EstimateWarning, InputError
from statmine._distances.nearest import nearest
from statmine._distances.points import Points
from statmine.cluster import dist
from statmine.datasets import load
from tests.cluster.samples import AIR, CARS

METHODS = ["euclidean", "maximum", "manhattan", "canberra", "binary"]
SIGNED = np.array([[0, 0, 0], [0, 0, np.nan], [-1, 2, 0], [1, np.nan, 3], [4, -2, 0.5]])


@pytest.mark.filterwarnings("ignore:.*no column to compare")
@pytest.mark.parametrize("method", METHODS)
def test_every_method_has_the_bits_of_r(r, method):
    for data in (CARS[:8], AIR[:12], SIGNED, AIR[:6].assign(empty=np.nan)):
        assert_matches(dist(data, method).condensed, r("c(dist(x, m))", x=data, m=method), EXACT)


@pytest.mark.parametrize("p", [0.5, 1, 3])
def test_minkowski_matches_r(r, p):
    expected = r("c(dist(x, 'minkowski', p = p))", x=AIR[:8], p=p)
    assert_matches(dist(AIR[:8], "minkowski", p=p).condensed, expected)


@pytest.mark.parametrize("method", METHODS)
def test_rows_with_nothing_to_compare_have_no_distance(method):
    with pytest.warns(EstimateWarning, match="1 pair"):
        pairs = dist([[1, None], [None, 2], [3, 4]], method)
    assert np.isnan(pairs.condensed).tolist() == [True, False, False]


def test_arithmetic_keeps_the_labels():
    pairs = dist(CARS)
    changed = 3 * pairs**2 / 2
    assert changed.index.equals(CARS.index)
    assert_allclose(changed.condensed, 1.5 * pairs.condensed**2)


@pytest.mark.parametrize("width", [1, 5, 60])
def test_close_rows_far_from_the_origin_keep_their_digits(width):
    generator = np.random.default_rng(width)
    values = 1e6 * generator.normal(size=(3, width)).repeat(300, axis=0)
    values += 1e-3 * generator.normal(size=values.shape)
    expected = cdist(values[::7], values)
    assert_allclose(Points.numeric(values).seen_from(values[::7]), expected, rtol=1e-11)
    rows, gaps = nearest(values, values[::7])
    assert_array_equal(rows, expected.argmin(axis=0))
    assert_allclose(gaps, expected.min(axis=0), rtol=1e-11)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dist(load("iris")), "'Species' must be numeric"),
        (lambda: dist(CARS, "cosine"), "`method`"),
        (lambda: dist(CARS, p=3), "only to"),
        (lambda: dist(CARS, "minkowski", p=0), "`p` is 0"),
        (lambda: dist(CARS, "minkowski", p=500), "too large or small"),
        (lambda: dist(CARS / 1e4, "minkowski", p=500), "too large or small"),
        (lambda: dist(CARS.assign(x=np.inf)), "infinite"),
        (lambda: dist(np.arange(2e6)), "2,000,000 rows need"),
        (lambda: dist(dist(CARS)), "own columns"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
