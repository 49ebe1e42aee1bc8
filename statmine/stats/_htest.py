"""The result of every test: R's ``htest``."""

import textwrap
from collections.abc import Mapping
from dataclasses import field
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.printing import format_number, format_numbers, named_text
from statmine._core.result import Result, frozen
from statmine.stats._model_text import p_value_texts

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}
_TITLE_WIDTH = 71


@frozen
class HTest(Result):
    """A test of a hypothesis, with the fields of R's ``htest``.

    `statistic`, `parameter`, `estimate` and `null_value` are each a number, a Series if the test
    has several, or None if it has none. Their plurals map R's names to the same values.
    `n_missing` counts the rows left out. Only `chisq_test` fills `observed`, `expected`,
    `residuals` (Pearson's) and `stdres`.

    >>> HTest("A z test", "x", 0.0455, n_obs=30, statistics={"z": 2.0}).statistic
    2.0
    """

    method: str
    data_name: str
    p_value: float
    n_obs: int
    n_missing: int = 0
    statistics: Mapping[str, float] = field(default_factory=dict)
    parameters: Mapping[str, float] = field(default_factory=dict)
    estimates: Mapping[str, float] = field(default_factory=dict)
    null_values: Mapping[str, float] = field(default_factory=dict)
    alternative: str | None = None
    conf_int: tuple[float, float] | None = None
    conf_level: float | None = None
    std_error: float | None = None
    observed: pd.Series | pd.DataFrame | None = None
    expected: pd.Series | pd.DataFrame | None = None
    residuals: pd.Series | pd.DataFrame | None = None
    stdres: pd.Series | pd.DataFrame | None = None

    @property
    def statistic(self) -> float | pd.Series | None:
        return _one_or_several(self.statistics)

    @property
    def parameter(self) -> float | pd.Series | None:
        return _one_or_several(self.parameters)

    @property
    def estimate(self) -> float | pd.Series | None:
        return _one_or_several(self.estimates)

    @property
    def null_value(self) -> float | pd.Series | None:
        return _one_or_several(self.null_values)

    def to_frame(self) -> pd.DataFrame:
        """One row. Several estimates are `estimate1`, `estimate2` and so on."""
        row: dict[str, Any] = _numbered("estimate", self.estimates)
        if self.std_error is not None:
            row["std_error"] = self.std_error
        row |= _numbered("statistic", self.statistics)
        row |= {name.replace(" ", "_"): value for name, value in self.parameters.items()}
        row["p_value"] = self.p_value
        if self.conf_int is not None:
            row["conf_low"], row["conf_high"] = self.conf_int
        return pd.DataFrame([row | {"n_obs": self.n_obs}])

    def _notes(self) -> list[str]:
        return missing_note(self.n_missing)

    def _hypothesis(self) -> list[str]:
        if self.alternative is None:
            return []
        if len(self.null_values) != 1:
            return [f"alternative hypothesis: {self.alternative}"]
        ((name, value),) = self.null_values.items()
        relation = _RELATIONS[self.alternative]
        return [f"alternative hypothesis: true {name} is {relation} {format_number(value)}"]

    def _level(self) -> list[str]:
        if self.conf_level is None:
            return []
        return [f"{format_number(100 * self.conf_level)} percent confidence interval"]

    def _display(self) -> list[str | pd.DataFrame]:
        about = [self.method, f"data:  {self.data_name}", *self._hypothesis(), *self._level()]
        return [*about, self.to_frame()]

    def _text(self) -> str:
        title = [f"\t{line}" for line in textwrap.wrap(self.method, _TITLE_WIDTH)]
        figures = [
            f"{name} = {cell}"
            for values in (self.statistics, self.parameters)
            for name, cell in zip(values, format_numbers(values.values(), 5), strict=True)
        ]
        (shown,) = p_value_texts(np.array([self.p_value]), 4)
        shown = shown if shown.startswith("<") else f"= {shown}"
        lines = ["", *title, "", f"data:  {self.data_name}"]
        lines += [", ".join([*figures, f"p-value {shown}"]), *self._hypothesis()]
        if len(self.null_values) > 1:
            lines += ["null values:", _vector_text(self.null_values)]
        if self.conf_int is not None:
            limits = format_numbers(self.conf_int)
            width = max(map(len, limits))
            lines += [f"{self._level()[0]}:", "".join(f" {end:>{width}}" for end in limits)]
        if self.estimates:
            lines += ["sample estimates:", _vector_text(self.estimates)]
        return "\n".join(lines + self._notes())


def missing_note(n_missing: int) -> list[str]:
    noun = "observation" if n_missing == 1 else "observations"
    return [f"({n_missing:,} {noun} deleted due to missingness)"] if n_missing else []


def _one_or_several(values: Mapping[str, float]) -> float | pd.Series | None:
    if len(values) > 1:
        return pd.Series(values, dtype=float)
    return next((float(value) for value in values.values()), None)


def _numbered(name: str, values: Mapping[str, float]) -> dict[str, float]:
    if len(values) == 1:
        return {name: float(*values.values())}
    return {f"{name}{number}": value for number, value in enumerate(values.values(), 1)}


def _vector_text(values: Mapping[str, float]) -> str:
    return named_text(format_numbers(values.values()), values)
