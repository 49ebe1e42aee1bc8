"""Count, and put into words, the values that a chart or a table leaves out."""

import numpy as np

from statmine._core.columns import Floats


def left_out(values: Floats, finite: Floats) -> tuple[int, int]:
    """How many values are missing, and how many infinite."""
    missing = int(np.isnan(values).sum())
    return missing, len(values) - len(finite) - missing


def sample_text(n: int, missing: int, infinite: int = 0) -> str:
    """For example, "116 values (37 missing left out)"."""
    dropped = [f"{k:,} {what}" for k, what in ((missing, "missing"), (infinite, "infinite")) if k]
    return f"{n:,} values" + (f" ({' and '.join(dropped)} left out)" if dropped else "")
