"""Drummond and Holte's cost curves."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from statmine._core.columns import Column, Floats, as_factor, as_floats, is_numeric
from statmine._core.errors import InputError, listing
from statmine._core.options import check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine.metrics._input import paired

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class CostCurve(Result):
    """Call it on probability costs to get the normalised expected cost of the best threshold.

    `lines` has a row for each threshold that is ever best, which it is from the probability cost
    `start` to `stop`. The first calls every case negative, and the last every case positive.
    """

    lines: pd.DataFrame

    def __call__(self, probability_cost: ArrayLike) -> Floats:
        return np.interp(np.asarray(probability_cost, float), *self._corners())

    @property
    def area(self) -> float:
        """The mean cost if all probability costs are equally likely; 0.25 for a useless model."""
        places, costs = self._corners()
        return float(np.trapezoid(costs, places))

    @property
    def operating_range(self) -> tuple[float, float]:
        """The probability costs between which the model beats both constant predictions."""
        return float(self.lines["stop"].iloc[0]), float(self.lines["start"].iloc[-1])

    def to_frame(self) -> pd.DataFrame:
        return self.lines.copy()

    def plot(self, ax: "Axes | None" = None, *, label: str | None = None) -> "Axes":
        """The curve below those of the constant predictions. Pass `ax` again to compare models."""
        ax = axes_or_new(ax)
        ax.plot([0, 0.5, 1], [0, 0.5, 0], ":", color="0.45")
        ax.plot(*self._corners(), label=label and literal(label))
        ax.set(xlabel="Probability cost", ylabel="Normalised expected cost", xlim=(0, 1))
        ax.set_ylim(0, 0.52)
        if label:
            ax.legend(frameon=False)
        return ax

    def _corners(self) -> tuple[Floats, Floats]:
        places, fpr, fnr = self.lines[["stop", "fpr", "fnr"]].to_numpy().T
        return np.append(0, places), np.append(0, places * fnr + (1 - places) * fpr)

    def _text(self) -> str:
        low, high = self.operating_range
        title = f"Cost curve: area {self.area:.4g}, operating range {low:.4g} to {high:.4g}"
        return f"{title}\n{frame_text(self.lines, 4)}"


def cost_curve(y_true: Column, y_score: Column, *, positive: Any = None) -> CostCurve:
    """A two-class model's expected cost under every mix of class frequencies and error costs.

    Calling scores of at least a threshold positive gives a line from (0, false positive rate) to
    (1, false negative rate), and the curve is the lowest of these lines.

    Parameters
    ----------
    y_true, y_score
        Each case's class, and a score that is higher if it looks positive, or its predicted class.
    positive
        By default the second class.

    Examples
    --------
    >>> curve = cost_curve([0, 0, 0, 1, 1], [0.1, 0.2, 0.7, 0.6, 0.9])
    >>> round(float(curve(probability_cost(0.1, false_negative=9))), 4)
    0.1667
    """
    from scipy.optimize import isotonic_regression

    actual, scored = paired(y_true, y_score, "`y_score`")
    factor = as_factor(actual, "`y_true`").without_unused()
    classes = factor.levels.tolist()
    if len(classes) != 2:
        raise InputError(f"`y_true` must have two classes, but it has {listing(classes)}.")
    positive = classes[1] if positive is None else positive
    if positive not in classes:
        raise InputError(f"`positive` is {positive!r}, but the classes are {listing(classes)}.")
    scores = _scores(scored, classes, positive)
    distinct, sizes = np.unique(scores, return_counts=True)
    marked = np.sort(scores.compress(factor.codes == classes.index(positive)))
    hits = np.diff(np.searchsorted(marked, distinct, side="right"), prepend=0)

    # The corners of the ROC curve's convex hull are where the isotonic fit steps.
    starts = isotonic_regression(hits / sizes, weights=sizes).blocks[:-1]
    hits, misses = (np.add.reduceat(x, starts)[::-1] for x in (hits, sizes - hits))
    crossings = misses * hits.sum() / (misses * hits.sum() + hits * misses.sum())
    columns = {
        "threshold": np.append(np.inf, distinct[starts][::-1]),
        "fpr": np.append(0, misses.cumsum()) / misses.sum(),
        "fnr": 1 - np.append(0, hits.cumsum()) / hits.sum(),
        "start": np.append(0, crossings),
        "stop": np.append(crossings, 1),
    }
    return CostCurve(pd.DataFrame(columns, copy=False))


def probability_cost(
    prevalence: float, *, false_negative: float = 1.0, false_positive: float = 1.0
) -> float:
    """The x-axis of a cost curve: the positives' share of the cost of getting every case wrong.

    Parameters
    ----------
    prevalence
        The positives' share of the cases.
    false_negative, false_positive
        The cost of each kind of error.

    Examples
    --------
    >>> probability_cost(0.25, false_negative=3)
    0.5
    """
    prevalence = check_number(prevalence, "prevalence", 0, 1)
    missed = prevalence * check_number(false_negative, "false_negative", 0, strict=True)
    alarms = (1 - prevalence) * check_number(false_positive, "false_positive", 0, strict=True)
    return missed / (missed + alarms)


def _scores(column: pd.Series, classes: list[Any], positive: Any) -> Floats:
    if column.iloc[0] in classes and column.isin(classes).all():
        return (column == positive).to_numpy(float)
    if not is_numeric(column):
        raise InputError(f"`y_score` must hold numbers, or the classes {listing(classes)}.")
    return as_floats(column, "`y_score`")
