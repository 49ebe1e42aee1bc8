"""What must hold for a row to take a branch, in words that select exactly the branch's rows."""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Integers
from statmine._core.printing import format_number
from statmine._model.encoding import SECONDS, TimeScale

_DECIMAL_DIGITS, _ALL_DIGITS = 15, 17  # a double keeps the first, and is fixed by the second


@dataclass(frozen=True)
class Cut:
    """A threshold, whose nearest row is `margin` away. That is NaN if a file does not say."""

    value: float
    margin: float
    time: object = None  # a `TimeScale` makes it print as a time

    def digits(self, fewest: int) -> int:
        """The significant digits, from `fewest` up, at which rounding moves no row across it."""
        if math.isnan(self.margin):
            return max(fewest, _DECIMAL_DIGITS)
        enough = (
            digits
            for digits in range(fewest, _ALL_DIGITS)
            if self._may_show(float(f"{self.value:.{digits}g}"))
        )
        return next(enough, _ALL_DIGITS)

    def as_time(self) -> str | None:
        """A date, a time or a duration, to the second or as much finer as the rows need."""
        scale = self.time
        if not isinstance(scale, TimeScale) or not math.isfinite(self.value):
            return None
        if scale.kind == "moment" and scale.unit == "days" and (2 * self.value) % 1 == 0:
            return str(np.datetime64(math.ceil(self.value), "D"))  # the first day that is not below
        whole, fraction = divmod(self.value * SECONDS[scale.unit], 1)
        for unit, per_second in (("s", 1), ("ms", 10**3), ("us", 10**6)):
            ticks = int(whole) * per_second + round(fraction * per_second)
            if self._may_show(ticks / per_second / SECONDS[scale.unit]):
                return _time_text(ticks, unit, scale)
        if math.isnan(self.margin):
            return _time_text(ticks, "us", scale)
        return _time_text(int(whole) * 10**9 + round(fraction * 10**9), "ns", scale)

    def r_text(self, digits: int) -> str:
        return self.as_time() or f"{self.value:.{self.digits(digits)}g}"

    def text(self, digits: int) -> str:
        """A decimal is always kept, so that a cut between years or counts is not taken for one."""
        digits = max(digits, min(len(f"{abs(self.value):.0f}") + 1, _DECIMAL_DIGITS))
        return self.as_time() or format_number(self.value, self.digits(digits))

    def _may_show(self, rounded: float) -> bool:
        return rounded == self.value or abs(rounded - self.value) < self.margin


def _time_text(ticks: int, unit: Any, scale: TimeScale) -> str:
    if scale.kind == "duration":
        return str(pd.Timedelta(np.timedelta64(ticks, unit)))
    moment = pd.Timestamp(np.datetime64(ticks, unit))
    return str(moment.tz_localize("UTC").tz_convert(scale.zone) if scale.zone else moment)


@dataclass(frozen=True)
class Condition:
    """A variable is one of `levels`, or else at least `low` and below `high`, where given."""

    name: str
    levels: tuple[str, ...] | None = None
    low: Cut | None = None
    high: Cut | None = None

    def within(self, earlier: Self | None) -> Self:
        """This condition and an earlier one on the same variable, as one."""
        if earlier is None:
            return self
        if self.levels is not None:
            allowed = set(earlier.levels or ())
            return replace(self, levels=tuple(level for level in self.levels if level in allowed))
        return replace(self, low=self.low or earlier.low, high=self.high or earlier.high)

    def r_text(self, digits: int) -> str:
        if self.low is not None:
            return f"{self.name}>={self.low.r_text(digits)}"
        if self.high is not None:
            return f"{self.name}< {self.high.r_text(digits)}"
        return f"{self.name}={','.join(self.levels or ())}"

    def text(self, digits: int) -> str:
        if self.low is not None and self.high is not None:
            return f"{self.low.text(digits)} <= {self.name} < {self.high.text(digits)}"
        return f"{self.name} {'' if self.levels is None else '= '}{self.values(digits)}"

    def values(self, digits: int) -> str:
        """A single branch's condition, without the variable's name."""
        if self.low is not None:
            return f">= {self.low.text(digits)}"
        if self.high is not None:
            return f"< {self.high.text(digits)}"
        return ", ".join(self.levels or ())


def merged_paths(parents: Integers, conditions: list[Condition]) -> list[dict[str, Condition]]:
    """For each node, the `conditions` of the branches that lead there, merged by variable."""
    paths: list[dict[str, Condition]] = [{}]
    for parent, condition in zip(parents[1:], conditions, strict=True):
        earlier = paths[parent].get(condition.name)
        paths.append(paths[parent] | {condition.name: condition.within(earlier)})
    return paths


def path_texts(
    parents: Integers, conditions: list[Condition], nodes: Any, digits: int
) -> list[str]:
    """The rule of each of `nodes`."""
    paths, text = merged_paths(parents, conditions), cache(partial(Condition.text, digits=digits))
    return [" & ".join(map(text, paths[at].values())) for at in nodes]
