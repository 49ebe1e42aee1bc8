"""Keep BLAS's threads out of a whole analysis."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from statmine._core.blas import serial_blas

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


def serial(function: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
    """On a busy machine, those threads made these many small decompositions ten times as slow.

    As a decorator, `serial_blas` itself would make warnings point into contextlib.
    """

    @wraps(function)
    def wrapped(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        with serial_blas():
            return function(*args, **kwargs)

    return wrapped
