"""Alternatives, and the options that a form of a test has no use for."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_number

_ALTERNATIVES = "two.sided", "less", "greater"


@dataclass(frozen=True)
class Tails:
    """An alternative hypothesis, and the level of the interval that goes with it."""

    alternative: str
    level: float

    @classmethod
    def checked(cls, alternative: str, conf_level: float = 0.95) -> Self:
        """As in R, the first letters are enough. SciPy's "two-sided" works too."""
        if isinstance(alternative, str) and alternative:
            start = alternative.replace("-", ".")
            alternative = next((a for a in _ALTERNATIVES if a.startswith(start)), alternative)
        check_choice(alternative, "alternative", _ALTERNATIVES)
        return cls(alternative, check_number(conf_level, "conf_level", 0, 1, strict=True))

    @property
    def sides(self) -> int:
        return 2 if self.alternative == "two.sided" else 1

    @property
    def beyond(self) -> float:
        """The chance beyond each finite limit of the interval."""
        return (1 - self.level) / self.sides

    def p_value(self, below: Any, above: Any) -> Any:
        """From the chances of a statistic at most and at least as large as the observed one."""
        tail = {"less": below, "greater": above}.get(self.alternative, np.minimum(below, above))
        chance = np.minimum(self.sides * tail, 1)
        return chance if np.ndim(chance) else float(chance)

    def interval(
        self, low: float, high: float, ends: tuple[float, float] = (-np.inf, np.inf)
    ) -> dict[str, Any]:
        """The fields of an `HTest`. A one-sided interval runs to one of the scale's `ends`."""
        low = ends[0] if self.alternative == "less" else max(low, ends[0])
        high = ends[1] if self.alternative == "greater" else min(high, ends[1])
        return {"conf_int": (float(low), float(high)), "conf_level": self.level}


def refuse_unused(reason: str, **given: bool) -> None:
    """Each keyword says whether that option was set."""
    for name, is_set in given.items():
        if is_set:
            raise InputError(f"`{name}` does not apply {reason}. Leave it out.")
