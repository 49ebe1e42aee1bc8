"""A finished tree as arrays, and its pruning."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._trees.engine.layout import DEEPEST, NODE, Records, Sides
from statmine._trees.engine.run import Grown

PRIMARY, COMPETITOR, SURROGATE = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Structure:
    """Nodes in preorder with their values, and the splits that the nodes point to."""

    nodes: Records
    values: Floats
    splits: Records
    level_sides: Sides

    @classmethod
    def from_grown(cls, tree: Grown) -> tuple[Self, Integers]:
        """A grown tree, and the position that each of its nodes takes."""
        grown = tree.nodes
        # A stable sort keeps a node before the left descendants that share its key.
        order = np.argsort(grown["number"] << (DEEPEST - grown["depth"]), kind="stable")
        nodes = np.empty(len(order), NODE)
        for name in NODE.names or ():
            nodes[name] = grown[name][order]
        return cls(nodes, tree.values[order], tree.splits, tree.level_sides), np.argsort(order)

    @cached_property
    def inner(self) -> Flags:
        return self.nodes["first_split"] >= 0

    @cached_property
    def is_right(self) -> Flags:
        """Whether each node is a right child. The root counts as one."""
        return self.nodes["number"] % 2 == 1

    @cached_property
    def depths(self) -> Integers:
        return np.frexp(self.nodes["number"])[1] - 1

    @cached_property
    def parents(self) -> Integers:
        """Positions; the root is its own parent."""
        numbers = self.nodes["number"]
        order = numbers.argsort()
        return order[numbers[order].searchsorted(numbers // 2)]

    @cached_property
    def rights(self) -> Integers:
        """The position of each inner node's right child. The left child follows its parent."""
        rights, odd = np.zeros(len(self.nodes), np.int64), np.flatnonzero(self.is_right)
        rights[self.parents[odd[1:]]] = odd[1:]
        return rights

    @cached_property
    def owners(self) -> Integers:
        """The position of the node that each split belongs to."""
        return np.repeat(np.arange(len(self.nodes)), _split_counts(self.nodes))

    @cached_property
    def roles(self) -> Integers:
        owners = self.nodes[self.owners]
        rank = np.arange(len(owners)) - owners["first_split"]
        return np.where(rank > owners["competitors"], SURROGATE, np.minimum(rank, COMPETITOR))

    def pruned(self, complexity: float) -> tuple[Self, Integers]:
        """The tree of splits above `complexity`, and the position that each node falls back to."""
        stays_split = self.inner & (self.nodes["complexity"] > complexity)
        kept = stays_split[self.parents]
        kept[0] = True
        nodes, leaves = self.nodes[kept], ~stays_split[kept]
        nodes["first_split"][leaves] = -1
        nodes["competitors"][leaves] = nodes["surrogates"][leaves] = 0
        counts = _split_counts(nodes)
        starts = np.cumsum(counts) - counts
        splits = self.splits[
            np.repeat(nodes["first_split"] - starts, counts) + np.arange(counts.sum())
        ]
        nodes["first_split"] = np.where(leaves, -1, starts)
        return type(self)(nodes, self.values[kept], splits, self.level_sides), np.cumsum(kept) - 1

    def subtrees(self, least: float) -> Floats:
        """Complexity, splits and risk of each subtree that pruning can give, smallest first."""
        risks, inner = self.nodes["risk"], np.flatnonzero(self.inner)
        if not len(inner):
            return np.array([[self.nodes["complexity"][0], 0, risks[0]]])
        gains = risks[inner] - risks[inner + 1] - risks[self.rights[inner]]
        steps, step = np.unique(self.nodes["complexity"][inner], return_inverse=True)
        table = np.empty((len(steps) + 1, 3))
        table[0] = least, len(inner), risks[~self.inner].sum()
        table[1:] = np.column_stack([steps, -np.bincount(step), np.bincount(step, gains)])
        table[:, 1:] = np.cumsum(table[:, 1:], axis=0)
        table[-1, 2] = risks[0]
        return table[::-1]


def _split_counts(nodes: Records) -> Integers:
    return (nodes["first_split"] >= 0) + nodes["competitors"] + nodes["surrogates"]
