"""Trees of event rates, and of survival times rescaled to a constant hazard."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, as_floats, column_label, rows_where
from statmine._core.compiled import read_only
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_number
from statmine._model.frame import ModelFrame
from statmine._trees.engine.layout import Records
from statmine._trees.engine.poisson import Poisson
from statmine._trees.methods.base import Method, aligned

_MOST_KNOTS = 1000
_SAME_TIME = 1e-12


@dataclass(frozen=True)
class PoissonMethod(Method):
    name = "poisson"
    title = "Rates regression tree"

    shrink: float
    xval_error: str

    @classmethod
    def learn(cls, frame: ModelFrame, shrink: float | None, xval_error: str) -> tuple[Self, Floats]:
        check_choice(xval_error, "xval_error", ("deviance", "sqrt"))
        if shrink is None:
            shrink = 1.0 if xval_error == "deviance" else 0.0
        cls._check_response(frame)
        y = cls.responses(_response_columns(frame), frame.offset, frame.index)
        return cls(check_number(shrink, "shrink", 0), xval_error), y

    @classmethod
    def responses(cls, columns: list[Floats], offset: Floats | None, rows: pd.Index) -> Floats:
        """Each row's exposure and events, from the columns of the formula's response."""
        exposure, events = cls._exposure_and_events(columns, rows)
        return np.column_stack([exposure if offset is None else exposure * np.exp(offset), events])

    @staticmethod
    def _check_response(frame: ModelFrame) -> None:
        if len(frame.response) > 2:
            raise InputError(
                f"The response has {len(frame.response)} columns, but a tree of rates takes "
                "cbind(exposure, events). For compositions, use `aitchison_tree`."
            )

    @staticmethod
    def _exposure_and_events(columns: list[Floats], rows: pd.Index) -> tuple[Floats, Floats]:
        *exposure, events = columns
        _refuse(events < 0, rows, "The number of events is negative")
        if not exposure:
            return np.ones(len(events)), events
        _refuse(exposure[0] <= 0, rows, "The exposure is not positive")
        return exposure[0], events

    def criterion(self, y: Floats, weights: Floats) -> Poisson:
        prior_events = 1 / (self.shrink * self.shrink) if self.shrink else 0.0
        return Poisson(read_only(y), weights, prior_events, self.xval_error == "sqrt")

    def columns(self, values: Floats) -> dict[str, Any]:
        return {"yval": values[:, 0], "events": values[:, 1]}

    def residuals(self, y: Floats, values: Floats, type: str) -> pd.Series:
        from scipy.special import kl_div

        observed, expected = y[:, 1], y[:, 0] * values[:, 0]
        excess = observed - expected
        if type == "deviance":
            deviance = 2 * np.maximum(kl_div(observed, expected), 0)
            return pd.Series(np.sign(excess) * np.sqrt(deviance))
        with np.errstate(divide="ignore", invalid="ignore"):
            scaled = np.where(excess == 0, 0.0, excess / np.sqrt(expected))
        return pd.Series(scaled if type == "pearson" else excess)

    def describe(self, nodes: Records, values: Floats, digits: int) -> list[str]:
        return [
            f"  events={events:.7g},  estimated rate={rate:.{digits}g} , "
            f"mean deviance={deviance:.{digits}g} "
            for rate, events, deviance in zip(
                *values.T, nodes["risk"] / nodes["weight"], strict=True
            )
        ]

    def captions(self, values: Floats, digits: int) -> list[str]:
        return [f"{aligned([rate], digits)[0]}\nevents: {events:.7g}" for rate, events in values]


@dataclass(frozen=True)
class ExpMethod(PoissonMethod):
    name = "exp"
    title = "Survival regression tree"

    @staticmethod
    def _check_response(frame: ModelFrame) -> None:
        if not frame.is_survival:
            raise InputError("The method 'exp' takes a response such as Surv(time, event).")

    @staticmethod
    def _exposure_and_events(columns: list[Floats], rows: pd.Index) -> tuple[Floats, Floats]:
        *entry, stop, status = columns
        start = entry[0] if entry else np.zeros(len(stop))
        _refuse(start < 0, rows, "The start time is negative")
        start, stop = _without_rounding(np.append(start, stop)).reshape(2, -1)
        _refuse(stop <= start, rows, "The time at risk is not positive")
        events = status - 1 if status.max() == 2 else status  # Surv() also takes 1 and 2
        _refuse((events != 0) & (events != 1), rows, "The event is not coded 0/1 or 1/2")
        if not events.any():
            raise InputError("Every time is censored, and a survival tree needs some events.")
        return _cumulative_hazard(start, stop, events), events


def _response_columns(frame: ModelFrame) -> list[Floats]:
    return [as_floats(column, column_label(name)) for name, column in frame.response.items()]


def _refuse(wrong: Flags, rows: pd.Index, fault: str) -> None:
    if wrong.any():
        raise InputError(f"{fault} in {rows_where(wrong, rows)}. Correct or drop those rows.")


def _without_rounding(times: Floats) -> Floats:
    """Times such as 0.1 + 0.2 and 0.3 become one, or their events would not count as tied."""
    distinct, places = np.unique(times, return_inverse=True)
    is_new = np.append(True, np.diff(distinct) > _SAME_TIME * abs(distinct[1:]))
    return distinct[is_new][np.cumsum(is_new) - 1][places]


def _cumulative_hazard(start: Floats, stop: Floats, events: Floats) -> Floats:
    """Each row's exposure under a hazard that is constant between event times."""
    times = np.unique(stop[events > 0])
    if len(times) > _MOST_KNOTS:
        times = np.quantile(times, np.arange(_MOST_KNOTS + 1) / _MOST_KNOTS)
    knots = np.concatenate([[0], times[:-1], [stop.max()]])
    at_risk = _time_spent(stop, knots) - _time_spent(start, knots)
    counts = np.bincount(_interval(stop, knots), events, len(at_risk))
    rates = np.divide(counts, at_risk, out=np.zeros(len(counts)), where=counts > 0)
    hazard = np.append(0, np.cumsum(rates * np.diff(knots)))
    return np.interp(stop, knots, hazard) - np.interp(start, knots, hazard)


def _interval(times: Floats, knots: Floats) -> Any:
    return np.maximum(np.searchsorted(knots, times) - 1, 0)


def _time_spent(times: Floats, knots: Floats) -> Floats:
    """The time in each interval of rows that run from 0 to `times`."""
    interval, widths = _interval(times, knots), np.diff(knots)
    passing = len(times) - np.cumsum(np.bincount(interval, minlength=len(widths)))
    return np.bincount(interval, times - knots[interval], len(widths)) + passing * widths
