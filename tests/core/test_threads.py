import multiprocessing

import pytest

from statmine._core.threads import map_threads


def nested(n):
    return map_threads(lambda i: sum(map_threads(abs, range(i))), range(n))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_calls_nest_and_survive_a_fork():
    expected = [i * (i - 1) // 2 for i in range(30)]
    assert nested(30) == expected
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(nested, [30]).get(timeout=60) == expected


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_threads(lambda i: 1 / i, range(-50, 50))
