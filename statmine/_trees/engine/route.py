"""Send rows down a split, or down a whole tree."""

from typing import Any

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import entry_point, inner
from statmine._trees.engine.layout import LEFT, RIGHT, STAY, Records, Sides, goes_right


@inner
def side_of(split: Any, level_sides: Sides, value: float) -> int:
    if np.isnan(value):
        return STAY
    if split.levels >= 0:
        return level_sides[split.levels + np.int64(value) - 1]
    return split.low_side ^ (LEFT + RIGHT) * (value >= split.cut)


@inner
def follow_surrogates(
    first: int, count: int, splits: Records, level_sides: Sides, x: Floats, row: int
) -> tuple[int, int]:
    """The side given by the first surrogate that can place the row, and that split's position.

    It takes no node: numba warns when a growing node is passed where a finished one has been.
    """
    for position in range(first, first + count):
        side = side_of(splits[position], level_sides, x[splits[position].variable, row])
        if side != STAY:
            return side, position
    return STAY, -1


@inner
def heavier_side(left: float, right: float) -> int:
    return LEFT if left > right else RIGHT if right > left else STAY


@entry_point
def descend(
    nodes: Records,
    rights: Integers,
    splits: Records,
    level_sides: Sides,
    usesurrogate: int,
    x: Floats,
    where: Integers,
) -> None:
    """Write the position of the node at which each new row stops. `nodes` are in preorder."""
    for row in range(len(where)):
        at = 0
        while nodes[at].first_split >= 0:
            primary = splits[nodes[at].first_split]
            side = side_of(primary, level_sides, x[primary.variable, row])
            if side == STAY:
                if usesurrogate:
                    first = nodes[at].first_split + 1 + nodes[at].competitors
                    side = follow_surrogates(
                        first, nodes[at].surrogates, splits, level_sides, x, row
                    )[0]
                if side == STAY and usesurrogate == 2:
                    side = heavier_side(nodes[at + 1].n, nodes[rights[at]].n)
                if side == STAY:
                    break
            at += 1 + goes_right(side) * (rights[at] - at - 1)
        where[row] = at
