"""Refuse, before it is allocated, what would not fit in memory."""

from statmine._core.errors import InputError

_ALWAYS_FITS = 2**27


def check_fits(n_bytes: int, subject: str, remedy: str) -> None:
    """`subject` is what needs the room, in the plural: "The dissimilarities of 9 rows"."""
    if n_bytes <= _ALWAYS_FITS:
        return
    import psutil

    if n_bytes > (free := psutil.virtual_memory().available):
        raise InputError(
            f"{subject} need {n_bytes / 1e9:,.1f} GB, but only {free / 1e9:,.1f} GB is free. "
            f"{remedy}"
        )
