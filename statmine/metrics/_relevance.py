"""How much each value of a numeric target matters (Torgo and Ribeiro)."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from statmine._core.columns import Column, Floats, as_floats, as_series
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_number
from statmine._core.plotting import axes_or_new
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine.descriptive import fivenum

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIGNS = {"low": -1, "high": 1}


@frozen
class Relevance(Result):
    """Call it on values to get their relevance: the higher of its one or two sigmoids."""

    centres: dict[str, float]
    slopes: dict[str, float]

    def __call__(self, y: ArrayLike) -> Floats:
        values = np.asarray(y, float)
        sides = [slope * (values - self.centres[side]) for side, slope in self.slopes.items()]
        return expit(np.maximum(sides[0], sides[-1]))

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"centre": self.centres, "slope": self.slopes})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The function, as far as it varies."""
        centres, slopes = self.to_frame().to_numpy().T
        reach = 12 / np.abs(slopes)
        grid = np.linspace((centres - reach).min(), (centres + reach).max(), 600)
        ax = axes_or_new(ax)
        ax.plot(grid, self(grid))
        ax.plot(centres, self(centres), "ko", markersize=4)
        ax.set(xlabel="Value", ylabel="Relevance")
        return ax

    def _text(self) -> str:
        return f"Sigmoid relevance\n{frame_text(self.to_frame())}"


def relevance(
    y: Column | None = None,
    *,
    centres: tuple[float | None, float | None] | None = None,
    extremes: str = "both",
    decay: float = 0.5,
    delta: float = 1e-4,
) -> Relevance:
    """A function that rises from 0 for usual values to 1 for extreme ones, and is 0.5 at a centre.

    Parameters
    ----------
    y
        Values whose box plot's fences are the centres, on each side that has values beyond them.
    centres
        The low and the high one instead, with None for a side that does not matter.
    extremes
        "both", or to keep one side alone, "low" or "high".
    decay, delta
        Relevance falls to `delta` at a distance of `decay` × |centre| inside a centre.

    Examples
    --------
    >>> relevance(centres=(-2, 2))([-3, 0, 1, 2]).round(4)
    array([9.999e-01, 0.000e+00, 1.000e-04, 5.000e-01])
    """
    check_choice(extremes, "extremes", ("both", *_SIGNS))
    decay = check_number(decay, "decay", 0, strict=True)
    odds = math.log(1 / check_number(delta, "delta", 0, 0.5, strict=True) - 1)
    found = _fences_with_extremes(y) if centres is None else _given(centres)
    found = {side: centre for side, centre in found.items() if extremes in {"both", side}}
    if not found:
        source = "The box plot of the target has" if centres is None else "`centres` names"
        which = "" if extremes == "both" else f"{extremes} "
        raise InputError(
            f"{source} no {which}extremes, so no value would be relevant. "
            "Say which values matter, as in `relevance(centres=(-2, 2))`."
        )
    if 0 in found.values():
        raise InputError(
            "A centre of the relevance is 0, and its slope is set by its distance from 0. "
            "Give other `centres`, or shift the target."
        )
    slopes = {side: _SIGNS[side] * odds / abs(centre * decay) for side, centre in found.items()}
    return Relevance(found, slopes)


def _given(centres: Any) -> dict[str, float]:
    if np.shape(centres) != (2,):
        raise InputError(f"`centres` is {centres!r}; it must be (low, high), and one may be None.")
    pairs = zip(_SIGNS, centres, strict=True)
    found = {side: check_number(x, "centres") for side, x in pairs if x is not None}
    if found.get("low", -math.inf) >= found.get("high", math.inf):
        raise InputError(f"`centres` is {centres!r}, but the low one must be below the high one.")
    return found


def _fences_with_extremes(y: Column) -> dict[str, float]:
    values = as_floats(as_series(y, "`y`"), "`y`", allow_missing=True)
    if np.isnan(values).all():
        raise InputError("`y` has no values. Give some, or give `centres`.")
    least, lower, _, upper, most = fivenum(values).tolist()
    low, high = lower - 1.5 * (upper - lower), upper + 1.5 * (upper - lower)
    return ({"low": low} if least < low else {}) | ({"high": high} if most > high else {})
