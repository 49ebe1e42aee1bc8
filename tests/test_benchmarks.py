"""The table of timings leaves no public function out."""

import importlib
import pkgutil

import statmine
from benchmarks.everything import CASES, NAMES, NOT_TIMED
from statmine._core.result import Result


def public_functions():
    """Functions and estimators. A result's class is timed through the function that returns it."""
    for package in pkgutil.iter_modules(statmine.__path__):
        if package.name.startswith("_"):
            continue
        module = importlib.import_module(f"statmine.{package.name}")
        for name in module.__all__:
            value = getattr(module, name)
            if callable(value) and not (isinstance(value, type) and issubclass(value, Result)):
                yield f"{package.name}.{name}"


def test_each_public_function_is_timed_or_has_a_reason_not_to_be():
    timed = NAMES - set(CASES)
    assert timed | set(NOT_TIMED) == set(public_functions())
    assert not timed & set(NOT_TIMED)
