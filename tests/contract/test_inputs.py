"""Every public function is given the same awkward inputs."""

import copy
import pkgutil
import re
import sys
from contextlib import contextmanager
from functools import cache
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from matplotlib.axes import Axes
from numba.core.dispatcher import Dispatcher

import statmine
from statmine import InputError
from statmine._core.result import Result
from tests.contract import inputs
from tests.contract.answers import assert_same, assert_text_is_literal, outcome, table_of
from tests.contract.calls import CALLS, TAKES_NO_DATA, plain_answer

every_call = pytest.mark.parametrize("name", CALLS)
# The index of a time series is its time, so these are refused.
OUT_OF_TIME_ORDER = {"duplicate index", "reversed numbers", "reversed dates"}


# Given no values at all, these answer as R does, with NaN or an empty table. The rest must refuse.
NEEDS_NO_VALUES = re.compile(
    r"abundance\.(dbipoilog|dpoilog|ppoilog|frequency_counts)|correlation\.hetcor items"
    r"|compositions\.(.lr(_inv)?|clo|dist|inner|norm|perturb|power|replace_zeros|ternary)"
    r"|compositions\.(.lr2.lr|amalgamate|balance|censored|pivot_coordinates|pwlr|subcomposition)"
    r"|compositions\.(zero_patterns|replace_zeros lrEM|ternary_matrix)"
    r"|prepare\.(BinSmoother|DecimalScaler)|stats\.(p_adjust|table)|(descriptive|rules)\..*"
)


@contextmanager
def noting(case):
    try:
        yield
    except Exception as error:
        error.add_note(f"The input was: {case}")
        raise


@cache
def kernels():
    modules = [module for name, module in sys.modules.items() if name.startswith("statmine.")]
    return {v for module in modules for v in vars(module).values() if isinstance(v, Dispatcher)}


def compiled():
    return {kernel: len(kernel.overloads) for kernel in kernels()}


def checked_outcome(name, table):
    """The call must leave its input alone, and reuse the kernels that plain input compiled."""
    before, signatures = copy.deepcopy(table), compiled()
    answer = outcome(CALLS[name], table)
    if isinstance(table, np.ndarray):
        assert np.array_equal(table, before, equal_nan=True)
    else:
        assert table.equals(before)
    assert compiled() == signatures
    return answer


def test_every_public_name_is_called():
    called = {name.partition(" ")[0] for name in CALLS}
    returned = {type(plain_answer(name)) for name in CALLS}
    public = {}
    for package in pkgutil.iter_modules(statmine.__path__):
        if not package.name.startswith("_"):
            module = import_module(f"statmine.{package.name}")
            public |= {f"{package.name}.{name}": getattr(module, name) for name in module.__all__}
    results = {n for n, v in public.items() if isinstance(v, type) and issubclass(v, Result)}
    assert {name for name in results if public[name] not in returned} == set()
    assert set(public) - results == called | TAKES_NO_DATA


@every_call
def test_other_types_give_the_same_answer(name):
    table, expected = CALLS[name].table, plain_answer(name)
    assert table_of(expected).size
    for case, convert in inputs.OTHER_TYPES.items():
        with noting(case):
            assert_same(checked_outcome(name, convert(table)), expected)
    if inputs.is_matrix(table):
        for case, convert in inputs.ARRAYS.items():
            with noting(case):
                assert_same(checked_outcome(name, convert(table)), expected, labels=False)


@every_call
def test_every_type_of_missing_value_means_the_same(name):
    table = inputs.with_gaps(CALLS[name].table)
    expected = outcome(CALLS[name], table)
    for case in ["nullable", "arrow-backed", "polars"]:
        with noting(case):
            assert_same(checked_outcome(name, inputs.OTHER_TYPES[case](table)), expected)
    if inputs.is_matrix(table):
        assert_same(checked_outcome(name, inputs.masked(table)), expected, labels=False)


@every_call
def test_labels_do_not_change_the_answer(name):
    table, expected = CALLS[name].table, plain_answer(name)
    for case, relabel in inputs.OTHER_LABELS.items():
        with noting(case):
            answer = checked_outcome(name, relabel(table))
            if name.startswith("ssa.") and case in OUT_OF_TIME_ORDER:
                assert isinstance(answer, InputError)
                continue
            assert_same(answer, expected, labels=False)
            if isinstance(answer, Axes) and case == "markup":
                assert_text_is_literal(answer.figure)
            if isinstance(expected, pd.Series | pd.DataFrame) and len(expected) == inputs.ROWS:
                assert answer.index.equals(relabel(table).index)


@every_call
def test_duplicate_names_are_refused_or_harmless(name):
    expected = plain_answer(name)
    answer = checked_outcome(name, inputs.duplicate_names(CALLS[name].table))
    if isinstance(answer, InputError):
        assert "several columns named 'a'" in str(answer)
    else:
        assert_same(answer, expected, labels=False)


@every_call
def test_degenerate_data_is_refused_or_answered(name):
    for case, spoil in inputs.DEGENERATE.items():
        with noting(case):
            answer = outcome(CALLS[name], spoil(CALLS[name].table))
            if case in {"no rows", "no columns", "all missing"}:
                assert isinstance(answer, InputError) or NEEDS_NO_VALUES.fullmatch(name)
            if isinstance(answer, Result):
                assert repr(answer)
                assert answer._repr_html_()


@pytest.mark.parametrize(
    "name",
    [
        "correlation.hetcor",
        "descriptive.cor",
        "descriptive.describe",
        "descriptive.summary",
        "factor.principal",
        "missing.nipals",
    ],
)
def test_a_few_long_lists_could_be_rows_or_columns(name):
    package, function = name.split(".")
    columns = list(np.random.default_rng(0).normal(size=(3, 40)))
    with pytest.raises(InputError, match="column_stack"):
        getattr(import_module(f"statmine.{package}"), function)(columns)
