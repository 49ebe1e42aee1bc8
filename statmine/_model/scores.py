"""How well predictions fit, for one set of them or for a stack of sets. Undefined is NaN."""

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.magnitude import unit_of

AGREEMENT = ("accuracy", "kappa")
ERRORS = ("rmse", "rsquared", "mae")


def confusion_counts(predicted: Integers, actual: Integers, classes: int) -> Integers:
    """A row for each predicted class and a column for each true one."""
    cells = predicted.astype(np.intp) * classes + actual
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def agreement(counts: Floats | Integers) -> Floats:
    """Accuracy and Cohen's kappa of tables whose last two axes are the classes."""
    totals = counts.sum(axis=(-2, -1)).astype(float)
    with np.errstate(invalid="ignore", divide="ignore"):
        accuracy = np.trace(counts, axis1=-2, axis2=-1) / totals
        chance = (counts.sum(axis=-1) * counts.sum(axis=-2).astype(float)).sum(axis=-1) / totals**2
        return np.stack([accuracy, (accuracy - chance) / (1 - chance)], axis=-1)


def errors(predicted: Floats, actual: Floats) -> Floats:
    """The root mean squared error, the squared correlation and the mean absolute error."""
    gaps, rsquared = predicted - actual, np.nan
    if np.ptp(predicted) > 0 and np.ptp(actual) > 0:
        x, y = ((v - v.mean()) / np.ptp(v) for v in (predicted, actual))
        rsquared = min((x @ y) ** 2 / ((x @ x) * (y @ y)), 1.0)
    unit = unit_of(gaps)
    return np.array([np.sqrt(np.mean((gaps / unit) ** 2)) * unit, rsquared, np.mean(np.abs(gaps))])


def tally(scores: Floats, is_case: Flags) -> tuple[Floats, Integers, Integers]:
    """The distinct scores from the lowest, and how many controls and cases have each."""
    distinct = np.unique(scores)
    controls, cases = (
        np.diff(np.sort(scores[group]).searchsorted(distinct, "right"), prepend=0)
        for group in (~is_case, is_case)
    )
    return distinct, controls, cases


def share_below(counts: Integers) -> Floats:
    """For each distinct score, the share of a group below it. A tie counts half."""
    return (np.cumsum(counts) - counts / 2) / counts.sum()


def area_under_roc(controls: Integers, cases: Integers) -> float:
    """The chance that a case scores above a control."""
    if not (controls.any() and cases.any()):
        return np.nan
    return float((np.cumsum(controls) - controls / 2) @ cases / controls.sum() / cases.sum())
