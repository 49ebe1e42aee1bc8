"""Any measure of a score against any other, over all cutoffs, as in ROCR."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers, refuse_missing_rows
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import format_number, frame_text
from statmine._core.result import Result, frozen
from statmine._model.encoding import level_name
from statmine._model.scores import area_under_roc, tally
from statmine.metrics._input import as_scores, side_by_side, two_classes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Cells(NamedTuple):
    """The confusion matrix at each cutoff, and the options of the measures that have any."""

    cutoff: Floats
    tp: Floats
    fp: Floats
    tn: Floats
    fn: Floats
    alpha: float = 0.5
    cost_fp: float = 1.0
    cost_fn: float = 1.0

    @property
    def n(self) -> Floats:
        return self.tp + self.fp + self.tn + self.fn


def _phi(c: _Cells) -> Floats:
    margins = (c.tp + c.fn) * (c.tn + c.fp) * (c.tp + c.fp) * (c.tn + c.fn)
    return (c.tp * c.tn - c.fp * c.fn) / np.sqrt(margins)


def _f_measure(c: _Cells) -> Floats:
    return 1 / (c.alpha * (c.tp + c.fp) / c.tp + (1 - c.alpha) * (c.tp + c.fn) / c.tp)


# Each formula, under its names and their titles.
_FORMULAS: list[tuple[dict[str, str], Callable[[_Cells], Floats]]] = [
    ({"cutoff": "Cutoff"}, lambda c: c.cutoff),
    ({"acc": "Accuracy"}, lambda c: (c.tp + c.tn) / c.n),
    ({"err": "Error rate"}, lambda c: (c.fp + c.fn) / c.n),
    (
        {"tpr": "True positive rate", "rec": "Recall", "sens": "Sensitivity"},
        lambda c: c.tp / (c.tp + c.fn),
    ),
    ({"fpr": "False positive rate", "fall": "Fallout"}, lambda c: c.fp / (c.fp + c.tn)),
    ({"fnr": "False negative rate", "miss": "Miss"}, lambda c: c.fn / (c.tp + c.fn)),
    ({"tnr": "True negative rate", "spec": "Specificity"}, lambda c: c.tn / (c.fp + c.tn)),
    ({"ppv": "Positive predictive value", "prec": "Precision"}, lambda c: c.tp / (c.tp + c.fp)),
    ({"npv": "Negative predictive value"}, lambda c: c.tn / (c.tn + c.fn)),
    ({"pcfall": "Prediction-conditioned fallout"}, lambda c: c.fp / (c.tp + c.fp)),
    ({"pcmiss": "Prediction-conditioned miss"}, lambda c: c.fn / (c.tn + c.fn)),
    ({"rpp": "Rate of positive predictions"}, lambda c: (c.tp + c.fp) / c.n),
    ({"rnp": "Rate of negative predictions"}, lambda c: (c.tn + c.fn) / c.n),
    ({"phi": "Phi coefficient", "mat": "Matthews correlation coefficient"}, _phi),
    ({"odds": "Odds ratio"}, lambda c: c.tp * c.tn / (c.fn * c.fp)),
    ({"lift": "Lift"}, lambda c: c.tp / (c.tp + c.fn) / ((c.tp + c.fp) / c.n)),
    ({"f": "F measure"}, _f_measure),
    ({"cost": "Cost"}, lambda c: (c.cost_fp * c.fp + c.cost_fn * c.fn) / c.n),
]
_MEASURES = {name: (title, how) for titles, how in _FORMULAS for name, title in titles.items()}
_OWNERS = {"alpha": "f", "cost_fp": "cost", "cost_fn": "cost"}


@frozen
class Performance(Result):
    """One measure, `y`, against another, `x`, at each of the `cutoffs`. Undefined is NaN."""

    measure: str
    x_measure: str
    cutoffs: Floats
    x: Floats
    y: Floats

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"cutoff": self.cutoffs, self.x_measure: self.x, self.measure: self.y})

    def plot(self, ax: "Axes | None" = None, *, label: str | None = None) -> "Axes":
        """Draw the curve. Pass the axes of an earlier one to compare them.

        Parameters
        ----------
        ax
            Where to draw.
        label
            The curve's name in a legend.
        """
        ax = axes_or_new(ax, (5.6, 4.2))
        if self.measure == "lift" and not ax.lines:
            ax.axhline(1, linestyle=":", color="grey")
        shown = np.isfinite(self.x) & np.isfinite(self.y)
        (line,) = ax.plot(self.x[shown], self.y[shown], marker="o" if shown.sum() == 1 else None)
        ax.set(xlabel=_MEASURES[self.x_measure][0], ylabel=_MEASURES[self.measure][0])
        if self.x_measure in {"rec", "rpp"}:
            ax.set_xlim(-0.02, 1.02)
        if label is not None:
            line.set_label(literal(label).lstrip("_"))
            ax.legend(frameon=False)
        return ax

    def _text(self) -> str:
        title = f"{_MEASURES[self.measure][0]} against {_MEASURES[self.x_measure][0].lower()}"
        return f"{title}\n{frame_text(self.to_frame(), 4, most=20)}"


@frozen
class Prediction(Result):
    """The true and false positives, `tp` and `fp`, among scores of at least each of `cutoffs`.

    `levels` are the negative class and the positive one.
    """

    levels: tuple[Any, Any]
    cutoffs: Floats
    tp: Integers
    fp: Integers

    @property
    def tn(self) -> Integers:
        return self.fp[-1] - self.fp

    @property
    def fn(self) -> Integers:
        return self.tp[-1] - self.tp

    @property
    def n_obs(self) -> int:
        return int(self.tp[-1] + self.fp[-1])

    @property
    def auc(self) -> float:
        """The area under the ROC curve. It is below 0.5 if positives tend to score lower."""
        return area_under_roc(np.diff(self.fp)[::-1], np.diff(self.tp)[::-1])

    @property
    def average_precision(self) -> float:
        """The area under the precision-recall curve, as the mean precision at the positives."""
        return float(np.diff(self.tp) @ (self.tp[1:] / (self.tp + self.fp)[1:]) / self.tp[-1])

    def to_frame(self) -> pd.DataFrame:
        counts = {"tp": self.tp, "fp": self.fp, "tn": self.tn, "fn": self.fn}
        return pd.DataFrame({"cutoff": self.cutoffs, **counts})

    def _text(self) -> str:
        negative, positive = map(level_name, self.levels)
        return (
            f"Scores of {self.tp[-1]} positives ({positive}) and {self.fp[-1]} negatives "
            f"({negative})\nArea under the ROC curve: {format_number(self.auc, 4)}"
            f"\nAverage precision: {format_number(self.average_precision, 4)}"
        )

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self._text().split("\n"), self.to_frame()]


def prediction(
    predictions: Column, labels: Column, *, label_ordering: Column | None = None
) -> Prediction:
    """The counts of hits and misses at every cutoff of a score: ``ROCR::prediction``.

    Parameters
    ----------
    predictions
        A score for each row, which is higher for the positive class. None may be missing.
    labels
        Each row's true class, of two.
    label_ordering
        The negative class, then the positive one. By default the positive one sorts last: 1, True
        or "yes". As in ROCR, a categorical's own order counts only if it is ordered.

    Examples
    --------
    >>> prediction([0.9, 0.8, 0.7, 0.6], [1, 0, 1, 0]).auc
    0.75
    """
    values, classes = side_by_side(predictions, "`predictions`", labels, "`labels`")
    scores = as_scores(values, "`predictions`")
    refuse_missing_rows(np.isnan(scores), values.index, "`predictions`")
    if isinstance(classes.dtype, pd.CategoricalDtype) and not classes.dtype.ordered:
        classes = classes.astype(object)
    roles, levels = two_classes(classes, "`labels`", label_ordering, "label_ordering")
    refuse_missing_rows(roles == -1, classes.index, "`labels`")
    if (roles < 0).any():
        raise InputError("`labels` has more than two classes. Merge them, or drop their rows.")
    distinct, negatives, positives = tally(scores, roles == 1)
    tp, fp = (np.append(0, np.cumsum(counts[::-1])) for counts in (positives, negatives))
    return Prediction(levels, np.append(np.inf, distinct[::-1]), tp, fp)


def performance(
    prediction: Prediction,
    measure: str,
    x_measure: str = "cutoff",
    *,
    alpha: float | None = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
) -> Performance:
    """A curve of one measure against another: ``ROCR::performance``.

    Parameters
    ----------
    prediction
        A result of `prediction`. The areas are its `auc` and `average_precision`.
    measure, x_measure
        "prec" and "rec" give the precision-recall curve, "lift" and "rpp" the lift chart, "tpr"
        and "rpp" the gain chart, and "tpr" and "fpr" the ROC curve. The others are "cutoff",
        "acc", "err", "sens", "spec", "tnr", "fnr", "fall", "miss", "ppv", "npv", "pcfall",
        "pcmiss", "rnp", "phi", "mat", "odds", "f" and "cost".
    alpha
        For "f", the weight of precision against recall; 0.5 by default.
    cost_fp, cost_fn
        For "cost", that of a false positive and of a false negative; 1 by default.

    Examples
    --------
    >>> scored = prediction([0.9, 0.8, 0.7, 0.6], [1, 0, 1, 0])
    >>> performance(scored, "lift", "rpp").y.round(2).tolist()
    [nan, 2.0, 1.0, 1.33, 1.0]
    """
    if not isinstance(prediction, Prediction):
        raise InputError("`prediction` must be a result of `prediction(predictions, labels)`.")
    if isinstance(measure, str) and measure in {"auc", "aucpr"}:
        raise InputError("An area is no curve. Use the prediction's `auc` or `average_precision`.")
    check_choice(measure, "measure", _MEASURES)
    check_choice(x_measure, "x_measure", _MEASURES)
    options = {}
    for name, value in {"alpha": alpha, "cost_fp": cost_fp, "cost_fn": cost_fn}.items():
        if value is not None:
            if _OWNERS[name] not in {measure, x_measure}:
                raise InputError(f"`{name}` has a use only with the measure {_OWNERS[name]!r}.")
            options[name] = check_number(value, name, 0, 1 if name == "alpha" else np.inf)
    tp, fp, tn, fn = (getattr(prediction, name).astype(float) for name in ("tp", "fp", "tn", "fn"))
    cells = _Cells(prediction.cutoffs, tp, fp, tn, fn, **options)
    with np.errstate(invalid="ignore", divide="ignore"):
        x, y = (_MEASURES[name][1](cells) for name in (x_measure, measure))
    return Performance(measure, x_measure, prediction.cutoffs, x, y)
