"""What an Aitchison tree makes of its response, and how it reports a node."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.collation import collation_key
from statmine._core.columns import Floats
from statmine._core.compiled import read_only
from statmine._model.simplex import from_logs, helmert_coordinates, helmert_logs
from statmine._trees.engine.anova import Anova
from statmine._trees.engine.criterion import Criterion
from statmine._trees.engine.layout import Records
from statmine._trees.engine.levels import most_levels_searched
from statmine._trees.methods.base import Method
from statmine.compositions._shown_parts import most_changed
from statmine.compositions._tree_criteria import Distances, Squares

# Compositions that differ only by the rounding of their logarithms get the same coordinates.
_GRID = 2.0**-42
_MOST_ENUMERATED = 20


@dataclass(frozen=True)
class _CompositionMethod(Method):
    """Coordinates are taken from `origin`, with the parts in an order fixed by their names.

    So rescaling rows, perturbing them or reordering the parts leaves the engine's input as it was.
    """

    parts: list[str]
    origin: list[float]

    @classmethod
    def learn(cls, logs: Floats, parts: list[str]) -> tuple[Self, Floats]:
        coordinates = helmert_coordinates(logs.take(_fixed_order(parts), axis=1))
        origin = coordinates[0]
        return cls(parts, origin.tolist()), np.rint((coordinates - origin) / _GRID) * _GRID

    @property
    def legend(self) -> str:
        return f"risk, ({' '.join(self.parts)})"

    def accepts(self, y: Floats, values: Floats) -> bool:
        return y.shape[1:] == values.shape[1:] == np.shape(self.origin) == (len(self.parts) - 1,)

    def predict(self, values: Floats, type: str) -> pd.DataFrame:
        return self._compositions(values + self.origin)

    def residuals(self, y: Floats, values: Floats, type: str) -> pd.DataFrame:
        return self._compositions(y - values)

    def _compositions(self, coordinates: Floats) -> pd.DataFrame:
        logs = helmert_logs(coordinates).take(np.argsort(_fixed_order(self.parts)), axis=1)
        return pd.DataFrame(from_logs(logs), columns=self.parts)

    def _shares(self, values: Floats) -> Floats:
        return self.predict(values, "vector").to_numpy()

    def columns(self, values: Floats) -> dict[str, Any]:
        return dict(
            zip((f"yval_{part}" for part in self.parts), self._shares(values).T, strict=True)
        )

    def printed(self, values: Floats, digits: int) -> list[str]:
        return [f"({' '.join(f'{share:#.3g}' for share in row)})" for row in self._shares(values)]

    def describe(self, nodes: Records, values: Floats, digits: int) -> list[str]:
        impurities = nodes["risk"] / nodes["weight"]
        return [
            f"  centre: {centre}\n  impurity={impurity:.{digits}g}"
            for centre, impurity in zip(self.in_words(values, digits), impurities, strict=True)
        ]

    def in_words(self, values: Floats, digits: int) -> list[str]:
        return [", ".join(self._named(row)) for row in self._shares(values)]

    def captions(self, values: Floats, digits: int) -> list[str]:
        """The parts that the splits change most."""
        shares = self._shares(values)
        shown = most_changed(shares)
        return ["\n".join(np.take(self._named(row), shown)) for row in shares]

    def _named(self, shares: Floats) -> list[str]:
        return [f"{part} {share:#.3g}" for part, share in zip(self.parts, shares, strict=True)]


@dataclass(frozen=True)
class DistanceMethod(_CompositionMethod):
    name = "distance"
    title = "Aitchison tree (mean distance)"
    ranks_levels_in_forest = False

    @property
    def most_levels(self) -> float:
        return _MOST_ENUMERATED

    def criterion(self, y: Floats, weights: Floats) -> Criterion:
        return Distances(read_only(y.T), weights)


@dataclass(frozen=True)
class SquaredMethod(_CompositionMethod):
    name = "squared"
    title = "Aitchison tree (squared distance)"
    relative = True

    @property
    def most_levels(self) -> float:
        return most_levels_searched(len(self.parts)) if len(self.parts) > 2 else np.inf

    def criterion(self, y: Floats, weights: Floats) -> Criterion:
        if len(self.parts) == 2:
            return Anova(read_only(y[:, 0]), weights)
        return Squares(read_only(y.T), weights)

    def forest_criterion(self, y: Floats, weights: Floats) -> Criterion:
        if len(self.parts) == 2:
            return self.criterion(y, weights)
        return Squares(read_only(y.T), weights, exact=False)


def _fixed_order(parts: list[str]) -> list[int]:
    """The first name comes last, so the last coordinate sets that part against the rest."""
    return sorted(range(len(parts)), key=lambda j: collation_key(parts[j]), reverse=True)
