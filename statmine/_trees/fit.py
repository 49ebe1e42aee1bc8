"""All that a fitted binary tree holds. Its tables, words, plots and file are made from this."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import read_only
from statmine._core.threads import map_threads, spans
from statmine._model.predictors import Predictor
from statmine._trees.conditions import Condition, Cut, merged_paths
from statmine._trees.control import Control
from statmine._trees.engine.layout import LEFT, RIGHT
from statmine._trees.engine.route import descend
from statmine._trees.methods.base import Method
from statmine._trees.structure import COMPETITOR, Structure

SIDE_LETTERS = "-LR"
_ROWS_PER_TASK = 2**14


@dataclass(frozen=True, eq=False)
class Training:
    """What a tree remembers of its rows. It keeps no predictor values."""

    index: pd.Index
    kept: Flags  # for each row of the data, whether it was used
    y: Floats
    weights: Floats  # empty if every row weighs 1
    where: Integers  # positions in the structure


@dataclass(frozen=True, eq=False)
class Fit:
    formula: str
    control: Control
    method: Method
    predictors: tuple[Predictor, ...]
    structure: Structure
    subtrees: Floats  # the cp table
    training: Training

    @property
    def names(self) -> Any:
        return np.array([predictor.name for predictor in self.predictors], object)

    def pruned(self, cp: float) -> Self:
        """The subtree of the splits whose complexity is above `cp`."""
        structure, fallbacks = self.structure.pruned(cp)
        if len(structure.nodes) == len(self.structure.nodes):
            return self
        subtrees = self.subtrees[: np.count_nonzero(self.subtrees[:, 0] > cp) + 1].copy()
        subtrees[-1, 0] = cp
        training = replace(self.training, where=fallbacks[self.training.where])
        return replace(self, structure=structure, subtrees=subtrees, training=training)

    def descend(self, columns: list[Floats]) -> Integers:
        """The position at which each new row stops."""
        structure, where = self.structure, np.empty(len(columns[0]), np.intp)
        needed = np.unique(structure.splits["variable"][structure.roles != COMPETITOR])
        nodes, splits = (
            read_only(table, table.dtype) for table in (structure.nodes, structure.splits)
        )
        rights = read_only(structure.rights, np.int64)
        level_sides = read_only(structure.level_sides, np.uint8)

        def route(span: tuple[int, int]) -> None:
            rows = slice(*span)
            x = np.empty((len(columns), span[1] - span[0]))
            for variable in needed:
                x[variable] = columns[variable][rows]
            descend(nodes, rights, splits, level_sides, self.control.usesurrogate, x, where[rows])

        map_threads(route, spans(len(where), _ROWS_PER_TASK))
        return where

    def split_columns(self) -> dict[str, Any]:
        """The splits as R's table has them, with a letter for each level of a factor."""
        splits, level_sides = self.structure.splits, self.structure.level_sides
        letters = np.frombuffer(SIDE_LETTERS.encode(), np.uint8)[level_sides].tobytes().decode()
        sides = [
            letters[start : start + len(self.predictors[variable].levels or ())]
            for variable, start in splits[["variable", "levels"]].tolist()
        ]
        is_cut, levels = splits["levels"] < 0, np.array(list(map(len, sides)), np.int64)
        return {
            "var": self.names[splits["variable"]],
            "count": splits["count"],
            "ncat": np.where(is_cut, np.where(splits["low_side"] == LEFT, -1, 1), levels),
            "improve": splits["improve"],
            "index": np.where(is_cut, splits["cut"], np.nan),
            "adj": splits["adj"],
            "sides": np.array(sides, object),
        }

    def cut(self, split: Any) -> Cut:
        time = self.predictors[split["variable"]].time
        return Cut(float(split["cut"]), float(split["margin"]), time)

    def conditions(self) -> list[Condition]:
        """The condition of the branch into each node but the root."""
        structure, conditions = self.structure, []
        primaries = structure.splits[structure.nodes["first_split"][structure.parents[1:]]]
        for split, side in zip(
            primaries, np.where(structure.is_right[1:], RIGHT, LEFT), strict=True
        ):
            predictor = self.predictors[split["variable"]]
            if predictor.levels is not None:
                chosen = structure.level_sides[split["levels"] :][: len(predictor.levels)] == side
                levels = tuple(predictor.levels[level] for level in np.flatnonzero(chosen))
                conditions.append(Condition(predictor.name, levels))
            elif side == split["low_side"]:
                conditions.append(Condition(predictor.name, high=self.cut(split)))
            else:
                conditions.append(Condition(predictor.name, low=self.cut(split)))
        # The cut of an ordered factor also gives a side to levels that an earlier one turned away.
        paths = merged_paths(structure.parents, conditions)[1:]
        return [
            own if own.levels is None else path[own.name]
            for own, path in zip(conditions, paths, strict=True)
        ]
