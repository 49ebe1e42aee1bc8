import joblib
import pytest

from statmine import InputError
from statmine._core.repeat import repeat, task_seeds
from statmine.rng import RRandom


def draws(seed):
    seeds = task_seeds(RRandom(seed), 20)
    return repeat(lambda seed: RRandom(seed).runif(1)[0], zip(seeds), 20, "Draws")


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_the_result_is_the_same_on_any_number_of_workers(backend):
    with joblib.parallel_config(backend, n_jobs=2):
        parallel = draws(1)
    assert parallel == draws(1) != draws(2)
    assert len(set(parallel)) == 20


def test_an_error_in_a_task_reaches_the_caller():
    with pytest.raises(InputError, match="seed"):
        repeat(RRandom, [("one",)], 1, "Streams")
