"""The words for estimates that need a warning."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from statmine._core.columns import Floats
from statmine._core.errors import listing
from statmine.correlation import _estimate

FRACTIONAL_COUNTS = (
    "The counts are not whole numbers, yet standard errors and tests take them as "
    "frequencies. Scale them to sum to the sample size, or set std_err=False."
)
ZERO_CELL_REMEDY = "Empty cells cause this; correct=0.5 puts half a count in each."

_MOST_LISTED = 10
_REASONS = {
    _estimate.BOUNDARY: "on the boundary, with no standard error",
    _estimate.NOT_CONVERGED: "the search did not converge",
    _estimate.NO_ROWS: "no row has both values",
    _estimate.FIRST_CONSTANT: "{0} is constant",
    _estimate.SECOND_CONSTANT: "{1} is constant",
}


def reason(status: float, first: str, second: str) -> str:
    """Why a pair of variables with these labels has no ordinary estimate."""
    return _REASONS[status].format(first, second)


def problem_notes(problems: dict[tuple[Hashable, Hashable], str]) -> list[str]:
    """A line for each reason, naming its pairs."""
    pairs_by_reason = defaultdict(list)
    for pair, why in problems.items():
        pairs_by_reason[why].append(pair)
    notes: list[str] = []
    for why, pairs in pairs_by_reason.items():
        named = listing(pairs, most=_MOST_LISTED)
        if why == _REASONS[_estimate.BOUNDARY]:
            notes.insert(0, f"±1 for {named}: {why}.")
        elif why == _REASONS[_estimate.NOT_CONVERGED]:
            notes.insert(0, f"Unreliable for {named}: {why}.")
        else:
            notes.append(f"NaN for {named}: {why}.")
    if len(notes) > _MOST_LISTED:
        notes[_MOST_LISTED:] = ["See `problems` for the rest."]
    return notes


def repair_note(raw: Floats, nearest: Floats, names: list[Hashable], smoothed: bool) -> str:
    changes = nearest - raw
    np.abs(changes, out=changes)
    i, j = sorted(np.unravel_index(changes.argmax(), changes.shape))
    remedy = "smoothed" if smoothed else "replaced by the nearest that is"
    return (
        f"The matrix was not positive definite, and was {remedy}. The "
        f"largest change is {changes[i, j]:.3g}, for {(names[i], names[j])}; `raw` is unchanged."
    )


def is_fractional(counts: Floats) -> bool:
    return not np.array_equal(counts, np.rint(counts))
