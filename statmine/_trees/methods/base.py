"""What a fitted tree asks of its method."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.printing import format_numbers
from statmine._trees.engine.criterion import Criterion
from statmine._trees.engine.layout import Records


@dataclass(frozen=True)
class Method(ABC):
    """A subclass's fields are numbers, text and lists of them, so that they can be saved as JSON.

    `values` has a row for each node, as the criterion wrote it, and `y` one for each observation.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    types: ClassVar[tuple[str, ...]] = ("vector", "matrix")  # the first is the default
    relative: ClassVar[bool] = False  # whether `improve` is a share of the node's risk
    ranks_levels_in_forest: ClassVar[bool] = True  # if so, `most_levels` does not limit a forest

    @property
    def legend(self) -> str:
        """What the printed tree calls a node's risk and value."""
        return "deviance, yval"

    @property
    def most_levels(self) -> float:
        """The largest unordered factor that the criterion can search exactly."""
        return np.inf

    @abstractmethod
    def criterion(self, y: Floats, weights: Floats) -> Criterion:
        """`weights` is empty if every row weighs 1."""

    def forest_criterion(self, y: Floats, weights: Floats) -> Criterion:
        """The criterion of a forest's trees, whose values have the columns of `y`."""
        return self.criterion(y, weights)

    @abstractmethod
    def residuals(self, y: Floats, values: Floats, type: str) -> pd.Series | pd.DataFrame:
        """The residuals of observations, from the values of their nodes."""

    @abstractmethod
    def describe(self, nodes: Records, values: Floats, digits: int) -> list[str]:
        """Each node's lines in the summary."""

    def accepts(self, y: Floats, values: Floats) -> bool:
        """Whether arrays from a file are ones that this method could have made."""
        return y.shape[1:] == values.shape[1:] == (self.criterion(y, np.empty(0)).width,)

    def predict(self, values: Floats, type: str) -> pd.Series | pd.DataFrame:
        return pd.Series(values[:, 0]) if type == "vector" else pd.DataFrame(self.columns(values))

    def columns(self, values: Floats) -> dict[str, Any]:
        """The nodes' values as columns of the frame."""
        return {"yval": values[:, 0]}

    def printed(self, values: Floats, digits: int) -> list[str]:
        """Each node's value in the printed tree."""
        return aligned(values[:, 0], digits)

    def captions(self, values: Floats, digits: int) -> list[str]:
        """Each node's value in short, for a plot."""
        return [aligned([value], digits)[0] for value in values[:, 0]]

    def in_words(self, values: Floats, digits: int) -> list[str]:
        """Each node's value in a rule."""
        lines = [caption.partition("\n") for caption in self.captions(values, digits)]
        return [f"{first} ({second})" if second else first for first, _, second in lines]

    def colours(self, values: Floats) -> Floats:
        """Each node's fill in a plot, as red, green and blue."""
        low, high = values[:, 0].min(), values[:, 0].max()
        strength = (values[:, 0] - low) / (high - low) if high > low else np.zeros(len(values))
        return tint(np.zeros(len(values), int), strength)


def aligned(numbers: Any, digits: int) -> list[str]:
    """R's ``format(signif(numbers, digits))``."""
    cells = format_numbers([float(f"{number:.{digits}g}") for number in numbers], digits)
    width = max(map(len, cells), default=0)
    return [cell.rjust(width) for cell in cells]


def tint(hues: Any, strength: Floats) -> Floats:
    """Numbered hues, from nearly white at strength 0 to a shade on which black text still reads."""
    from matplotlib import colormaps

    palette = np.array(colormaps["tab10"](np.asarray(hues) % 10))[:, :3]
    return 1 - (1 - palette) * (0.08 + 0.55 * np.clip(strength, 0, 1))[:, None]
