"""statmine's errors and warnings, and the wording that they share."""

import inspect
import warnings
from collections.abc import Sequence
from typing import Any

_MOST_NAMED = 5


class StatmineError(Exception):
    """The root of statmine's errors."""


class InputError(StatmineError, ValueError):
    """The input cannot be analysed as given. The message names the cause and a remedy."""


class EstimateWarning(UserWarning):
    """An estimate is undefined, lies on a boundary, did not converge or was adjusted."""


def warn(message: str) -> None:
    """Issue an `EstimateWarning` that points at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "statmine":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, EstimateWarning, stacklevel=level)


def listing(items: Sequence[Any], *, quote: bool = True, most: int = _MOST_NAMED) -> str:
    """The first few items as prose.

    >>> listing(["a", "b"]), listing(range(9))
    ("'a' and 'b'", '0, 1, 2, 3, 4 and 4 more')
    """
    words = [repr(str(i)) if quote and isinstance(i, str) else str(i) for i in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
