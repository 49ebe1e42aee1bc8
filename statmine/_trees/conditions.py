"""What must hold for a row to take a branch."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from statmine._core.columns import Integers
from statmine._core.printing import format_number
from statmine._trees.engine.layout import LEFT, RIGHT

if TYPE_CHECKING:
    from statmine.tree._tree import Tree


@dataclass(frozen=True)
class Condition:
    """A variable is one of `levels`, or else at least `low` and below `high`, where given."""

    name: str
    levels: tuple[str, ...] | None = None
    low: float | None = None
    high: float | None = None

    def within(self, earlier: Self | None) -> Self:
        """This condition and an earlier one on the same variable, as one."""
        if earlier is None:
            return self
        if self.levels is not None:
            allowed = set(earlier.levels or ())
            return replace(self, levels=tuple(level for level in self.levels if level in allowed))
        low, high = self.low, self.high
        return replace(
            self,
            low=earlier.low if low is None else low,
            high=earlier.high if high is None else high,
        )

    def r_text(self, digits: int) -> str:
        if self.levels is not None:
            return f"{self.name}={','.join(self.levels)}"
        if self.low is None:
            return f"{self.name}< {self.high:.{digits}g}"
        return f"{self.name}>={self.low:.{digits}g}"

    def text(self, digits: int) -> str:
        if self.low is not None and self.high is not None:
            low, high = _cut_text(self.low, digits), _cut_text(self.high, digits)
            return f"{low} <= {self.name} < {high}"
        return f"{self.name} {'' if self.levels is None else '= '}{self.values(digits)}"

    def values(self, digits: int) -> str:
        """A single branch's condition, without the variable's name."""
        if self.levels is not None:
            return ", ".join(self.levels)
        if self.low is not None:
            return f">= {_cut_text(self.low, digits)}"
        return f"< {_cut_text(self.high or 0.0, digits)}"


def _cut_text(cut: float, digits: int) -> str:
    """A decimal is always kept, because rounding 2019.5 would move a year to the other side."""
    return format_number(cut, min(max(digits, len(f"{abs(cut):.0f}") + 1), 15))


def branch_conditions(tree: "Tree") -> list[Condition]:
    """The condition of the branch into each node but the root."""
    structure, conditions = tree._structure, []
    primaries = structure.splits[structure.nodes["first_split"][structure.parents[1:]]]
    sides = np.where(structure.nodes["number"][1:] & 1, RIGHT, LEFT)
    for split, side in zip(primaries, sides, strict=True):
        predictor = tree._predictors[split["variable"]]
        if predictor.levels is not None:
            chosen = structure.level_sides[split["levels"] :][: len(predictor.levels)] == side
            levels = tuple(predictor.levels[level] for level in np.flatnonzero(chosen))
            conditions.append(Condition(predictor.name, levels))
        elif side == split["low_side"]:
            conditions.append(Condition(predictor.name, high=split["cut"]))
        else:
            conditions.append(Condition(predictor.name, low=split["cut"]))
    return conditions


def path_texts(
    parents: Integers, conditions: list[Condition], nodes: Any, digits: int
) -> list[str]:
    """For each of `nodes`, the `conditions` of the branches that lead there, merged by variable."""
    paths: list[dict[str, Condition]] = [{}]
    for parent, condition in zip(parents[1:], conditions, strict=True):
        earlier = paths[parent].get(condition.name)
        paths.append(paths[parent] | {condition.name: condition.within(earlier)})
    return [" & ".join(item.text(digits) for item in paths[at].values()) for at in nodes]
