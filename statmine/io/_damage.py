"""Call a file damaged only when its format's own library says so."""

from collections.abc import Iterator
from contextlib import contextmanager

from statmine._core.errors import InputError


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def damaged_on(*errors: type[Exception], kind: str) -> Iterator[None]:
    try:
        yield
    except errors as error:
        if isinstance(error, InputError) or getattr(error, "errno", None):  # the system's fault
            raise
        raise InputError(f"it is damaged, cut short, or no {kind} ({first_line(error)}).") from None
