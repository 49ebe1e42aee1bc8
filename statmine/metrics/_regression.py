"""Losses for regression that treat errors unequally."""

import math
from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, as_floats
from statmine._core.errors import InputError, warn
from statmine._core.options import check_choice, check_number
from statmine._core.printing import format_numbers, named_text
from statmine._core.result import Result, frozen
from statmine.metrics import _relevance
from statmine.metrics._input import paired

_POWERS = {"absolute": 1, "squared": 2}


@frozen
class PrecisionRecall(Result):
    """`n_events` true values and `n_signals` predictions were relevant."""

    precision: float
    recall: float
    f_score: float
    n_events: int
    n_signals: int

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([asdict(self)])

    def _text(self) -> str:
        scores = format_numbers([self.precision, self.recall, self.f_score])
        return (
            f"Precision and recall for regression: {self.n_events} events, {self.n_signals} signals"
            f"\n{named_text(scores, ['precision', 'recall', 'F'])}"
        )


def precision_recall(
    y_true: Column,
    y_pred: Column,
    *,
    tolerance: float,
    relevance: Callable[[Floats], Floats] | None = None,
    threshold: float = 0.5,
    loss: str = "absolute",
    accuracy: str = "0/1",
    k: float = 8,
    beta: float = 1.0,
) -> PrecisionRecall:
    """Torgo and Ribeiro's precision, recall and F for the prediction of rare, extreme values.

    Recall is the relevance-weighted share of events caught, and precision that of predicted events.
    With nothing to share, a measure is NaN, with a warning.

    Parameters
    ----------
    y_true, y_pred
        The true and the predicted values.
    relevance, threshold
        A value is an event if this function of it, by default that from the box plot of `y_true`,
        is at least `threshold`.
    tolerance, loss
        An event is caught if its prediction is an event too, and its "absolute" or "squared" loss
        is at most `tolerance`.
    accuracy, k
        A caught event earns 1 with "0/1", and 1 - exp(-k (1 - loss / tolerance)²) with "smooth".
    beta
        The weight of recall against precision in F.

    Examples
    --------
    >>> from statmine.metrics import relevance
    >>> rare = relevance(centres=(None, 2))
    >>> round(precision_recall([0, 5, 6], [0, 5.2, 0], tolerance=0.5, relevance=rare).recall, 3)
    0.5
    """
    actual, predicted = _numbers(y_true, y_pred)
    tolerance = check_number(tolerance, "tolerance", 0, strict=accuracy == "smooth")
    threshold = check_number(threshold, "threshold", 0, 1)
    power = _POWERS[check_choice(loss, "loss", _POWERS)]
    k, beta = check_number(k, "k", 0, strict=True), check_number(beta, "beta", 0)
    matters = _relevance.relevance(actual) if relevance is None else relevance
    real, signalled = _weights(matters, actual), _weights(matters, predicted)
    events, signals = real >= threshold, signalled >= threshold

    gaps = np.abs(actual - predicted)
    # In binary, 2.2 - 1.7 exceeds 0.5.
    rounding = np.spacing(np.maximum(np.abs(actual), np.abs(predicted)))
    credit = (events & signals & (gaps - rounding <= tolerance ** (1 / power))).astype(float)
    if check_choice(accuracy, "accuracy", ("0/1", "smooth")) == "smooth":
        credit *= -np.expm1(-k * (1 - gaps**power / tolerance) ** 2)
    precision = _share(credit, signalled * signals, "prediction", "precision")
    recall = _share(credit, real * events, "true value", "recall")
    f_score = 0.0
    if precision and recall:
        f_score = (1 + beta**2) * precision * recall / (beta**2 * precision + recall)
    return PrecisionRecall(precision, recall, f_score, int(events.sum()), int(signals.sum()))


def linlin(y_true: Column, y_pred: Column, *, over: float = 1.0, under: float = 1.0) -> float:
    """The mean absolute error, with a price for each direction.

    Parameters
    ----------
    y_true, y_pred
        The true and the predicted values.
    over, under
        The cost of each unit above the truth, and below it.

    Examples
    --------
    >>> linlin([10, 10], [12, 9], over=1, under=5)
    3.5
    """
    actual, predicted = _numbers(y_true, y_pred)
    over, under = check_number(over, "over", 0), check_number(under, "under", 0)
    excess = predicted - actual
    return float(np.maximum(over * excess, -under * excess).mean())


def _numbers(y_true: Column, y_pred: Column) -> tuple[Floats, Floats]:
    actual, predicted = paired(y_true, y_pred)
    return as_floats(actual, "`y_true`"), as_floats(predicted, "`y_pred`")


def _weights(relevance: Callable[[Floats], Floats], values: Floats) -> Floats:
    weights = np.asarray(relevance(values) if callable(relevance) else None, float)
    if weights.shape != values.shape or not ((weights >= 0) & (weights <= 1)).all():
        raise InputError("`relevance` must be a function that maps each value to between 0 and 1.")
    return weights


def _share(credit: Floats, weights: Floats, what: str, measure: str) -> float:
    if not weights.any():
        warn(f"No {what} is relevant enough to be an event, so {measure} is undefined.")
        return math.nan
    return float((credit * weights).sum() / weights.sum())
