"""300 seeded fits against rpart. Any difference must be a correction or a proven tie."""

import numpy as np
import pytest

from r_compat import assert_matches
from tests.tree.brute_force import BruteForce
from tests.tree.cases import random_case
from tests.tree.criteria import criterion_of
from tests.tree.in_r import FIT_CASES, PARITY, TABLES, for_r, tables

BATCH = 50
# Fits that differ from rpart's because rounding settles an exact tie otherwise.
TIED_SEEDS = {268}


def brute_force(case):
    weights = case.options.get("weights", np.ones(len(case.data)))
    return BruteForce(case.data[list(case.new)], criterion_of(case, weights), weights, case.options)


def corrected_outputs(case, outputs):
    """The outputs that one of rpart's faults can reach."""
    options = case.options
    fractional = (options.get("weights", np.ones(1)) % 1).any()
    if options.get("maxsurrogate") == 2 or (fractional and options.get("split") == "information"):
        return set(outputs)
    reached = {"nodes", "choices", "splits"} if options.get("maxcompete") == 1 else set()
    unsplit = not outputs["choices"]
    faulty = unsplit or "loss" in options or options.get("usesurrogate", 2) < 2
    return reached | ({"xval"} if faulty else set())


def differing(actual, expected):
    names = set()
    for name in expected:
        try:
            assert_matches(actual[name], expected[name], PARITY)
        except AssertionError:
            names.add(name)
    return names


@pytest.mark.parametrize("first", range(0, 300, BATCH))
def test_random_fits_match_rpart(r, first):
    cases = [random_case(seed) for seed in range(first, first + BATCH)]
    answers = r(
        TABLES + FIT_CASES + "lapply(cases, function(case) tables(fit_case(case), case$new))",
        cases=[for_r(case) for case in cases],
    )
    for seed, (case, expected) in enumerate(zip(cases, answers, strict=True), first):
        actual = tables(case.fit(), case.new)
        different, corrected = differing(actual, expected), corrected_outputs(case, actual)
        if different:
            assert brute_force(case).reproduces(actual, case.new), (seed, different)
        if different - corrected:
            assert seed in TIED_SEEDS, (seed, different)
            sound = {name: expected[name] for name in expected.keys() - corrected}
            assert brute_force(case).reproduces(sound, case.new), (seed, different)


def test_the_proof_of_a_tie_rejects_a_wrong_answer():
    case = random_case(0)
    actual = tables(case.fit(), case.new)
    assert brute_force(case).reproduces(actual, case.new)
    assert not brute_force(case).reproduces(actual | {"xval": actual["xval"] + 1e-6}, case.new)
