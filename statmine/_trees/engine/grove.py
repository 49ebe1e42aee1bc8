"""A few of a forest's trees, in one set of arrays. They are grown, and followed, as one task."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import entry_point, read_only
from statmine._trees.engine.layout import Records, Sides

LEAF = -1
FOREST_NODE = np.dtype(
    [
        # Values from the cut up go right, and none does if it is NaN. For a factor, this is where
        # the sides of its levels start.
        ("cut", "<f8"),
        ("variable", "<i4"),  # or LEAF
        ("left", "<i4"),  # the right child follows it; for a leaf, its row of values
        ("is_factor", "u1"),
        ("missing_right", "u1"),
    ]
)
# So many rows descend side by side, so that their waits for memory overlap.
_ABREAST = 256


@dataclass(frozen=True, eq=False)
class Grove:
    nodes: Records  # each tree's are together, with parents before children
    roots: Integers
    right_levels: Sides  # a bit for each level of each factor's split
    values: Floats  # (leaves, the criterion's width)

    def __len__(self) -> int:
        return len(self.roots)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in vars(self).values())

    def leaves(self, x: Floats, trees: Integers, rows: Integers) -> Integers:
        """For each pair of a tree and a row of the data, the position of its value."""
        at = self.roots[trees].astype(np.int64, copy=False)
        nodes, levels = read_only(self.nodes, FOREST_NODE), read_only(self.right_levels, np.uint8)
        moving = np.empty(_ABREAST, np.uint32)
        _descend(nodes, levels, read_only(x), read_only(rows, np.int64), at, moving)
        return at

    def split_variables(self, tree: int) -> Integers:
        """The variable of each of a tree's splits."""
        stop = self.roots[tree + 1] if tree + 1 < len(self) else len(self.nodes)
        variables = self.nodes["variable"][self.roots[tree] : stop]
        return variables[variables != LEAF]


@entry_point
def _descend(
    nodes: Records, right_levels: Sides, x: Floats, rows: Integers, at: Integers, moving: Any
) -> None:
    """Move each row from the node `at` to its leaf, and leave the leaf's row of values there."""
    for start in range(0, len(rows), _ABREAST):
        count = 0
        for pair in range(start, min(start + _ABREAST, len(rows))):
            moving[count] = pair
            count += nodes[at[pair]].variable != LEAF
        while count:
            before, count = count, 0
            for i in range(before):
                own = moving[i]
                node = nodes[np.uint64(at[own])]
                value = x[np.uint32(node.variable), np.uint64(rows[own])]
                # No branch, as the kind of the next split is unpredictable.
                is_level = (node.is_factor != 0) & (value == value)
                bit = np.uint32(np.int64(node.cut + value - 1 if is_level else 0.0))
                level_right = right_levels[bit >> 3] >> (bit & 7) & 1 != 0
                right = level_right if is_level else value >= node.cut
                at[own] = node.left + (right | (node.missing_right != 0) & (value != value))
                moving[np.uint64(count)] = own
                count += nodes[np.uint64(at[own])].variable != LEAF
    for pair in range(len(at)):
        at[pair] = nodes[at[pair]].left
