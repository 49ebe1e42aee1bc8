import multiprocessing
import threading
import time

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


@pytest.mark.parametrize("fails", [False, True])
def test_the_caller_waits_for_a_helper_and_gets_its_answer_or_its_error(monkeypatch, fails):
    monkeypatch.setenv("STATMINE_THREADS", "2")
    caller, both_running = threading.current_thread(), threading.Barrier(2)

    def task(_):
        both_running.wait(timeout=60)
        if threading.current_thread() is caller:
            return "caller"
        time.sleep(0.05)
        return {}["helper"] if fails else "helper"

    if fails:
        with pytest.raises(KeyError, match="helper"):
            map_threads(task, range(2))
    else:
        assert sorted(map_threads(task, range(2))) == ["caller", "helper"]
