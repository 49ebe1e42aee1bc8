"""Checks of options."""

import math
from collections.abc import Collection, Iterable
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from statmine._core.errors import InputError, listing

Choice = TypeVar("Choice")


def check_choice(value: Choice, name: str, choices: Collection[Any]) -> Choice:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        allowed = ", ".join(map(repr, choices))
        raise InputError(f"`{name}` is {value!r}; it must be one of {allowed}.")
    return value


def check_flags(**flags: Any) -> None:
    """Each is True or False, or 1 or 0 as in R. Python would take the text "FALSE" for true."""
    for name, value in flags.items():
        if not (isinstance(value, int | np.integer | np.bool_) and value in {0, 1}):
            raise InputError(f"`{name}` is {value!r}; it must be True or False.")


def check_optional_flags(**flags: Any) -> None:
    """As `check_flags`, where None leaves the choice to the method."""
    check_flags(**{name: value for name, value in flags.items() if value is not None})


def as_list(given: Any) -> list[Any]:
    """An option that takes one value or several, as an R vector does."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def check_names(given: Any, name: str, known: Any, noun: str = "columns") -> list[Any]:
    """One or several of the `known` names."""
    wanted = as_list(given)
    if unknown := [item for item in wanted if item not in known]:
        raise InputError(f"`{name}` names {listing(unknown)}, but the {noun} are {listing(known)}.")
    return wanted


def check_use(use: str, others: tuple[str, ...] = ()) -> str:
    """Which rows a correlation uses: "complete" or "pairwise", also by R's names, or `others`."""
    names = ("complete", "pairwise", "complete.obs", "pairwise.complete.obs", *others)
    return use if check_choice(use, "use", names) in others else use.partition(".")[0]


def check_number(
    value: Any, name: str, low: float = -math.inf, high: float = math.inf, *, strict: bool = False
) -> float:
    """A finite number from `low` to `high`, which `strict` excludes."""
    if _is_finite(value) and (low < value < high if strict else low <= value <= high):
        return float(value)
    raise InputError(f"`{name}` is {value!r}; it must be a number{_range(low, high, strict)}.")


def check_integer(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> int:
    """A whole number from `low` to `high`; 3.0 counts, as it does in R."""
    if _is_finite(value) and value == int(value) and low <= value <= high:
        return int(value)
    raise InputError(f"`{name}` is {value!r}; it must be a whole number{_range(low, high, False)}.")


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _range(low: float, high: float, strict: bool) -> str:
    words = ("above", "below") if strict else ("at least", "at most")
    limits = [f"{w} {x:,}" for w, x in zip(words, (low, high), strict=True) if math.isfinite(x)]
    return ", " + " and ".join(limits) if limits else ""
