"""Crossover and mutation that act on whole clusters. A partition is a label for each row."""

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine.cluster._clustering import by_first_row

_CROSSOVER = 0.3  # the share of offspring that have two parents
_SETTLING = 0.5  # the share whose rows then move to their nearest clusters
_SETTLING_STEPS = 3


class Breeder:
    def __init__(self, matrix: Floats, random: np.random.Generator) -> None:
        self.matrix, self.random = matrix, random

    def offspring(self, ranked: list[Integers]) -> Integers:
        codes = self._parent(ranked)
        if self.random.random() < _CROSSOVER:
            codes = self._cross(codes, self._parent(ranked))
        else:
            mutations = self._split, self._merge, self._dissolve, self._move
            codes = mutations[self.random.integers(len(mutations))](codes)
        if self.random.random() < _SETTLING:
            codes = self._settle(by_first_row(codes))
        return by_first_row(codes)

    def _parent(self, ranked: list[Integers]) -> Integers:
        """The better of two drawn at random."""
        return ranked[self.random.integers(len(ranked), size=2).min()]

    def _some_cluster(self, codes: Integers) -> Flags:
        return codes == self.random.integers(codes.max() + 1)

    def _means(self, codes: Integers) -> Floats:
        """Each row's mean dissimilarity to each cluster, of shape (k, n)."""
        members = codes == np.arange(codes.max() + 1)[:, None]
        return (members / members.sum(axis=1, keepdims=True)) @ self.matrix

    def _adopt(self, codes: Integers, orphans: Flags) -> Integers:
        """Give each orphan to the nearest of the other rows' clusters."""
        if orphans.all() or not orphans.any():
            return codes
        adopted = np.full(len(codes), -1)
        adopted[~orphans] = by_first_row(codes[~orphans])
        return np.where(orphans, self._means(adopted).argmin(axis=0), adopted)

    def _cross(self, host: Integers, donor: Integers) -> Integers:
        """Copy some of the donor's clusters. Those of the host that lose most of their rows end."""
        copied = (self.random.random(donor.max() + 1) < 0.5)[donor]
        ended = np.bincount(host, copied) > np.bincount(host) / 2
        return self._adopt(np.where(copied, host.max() + 1 + donor, host), ended[host] & ~copied)

    def _split(self, codes: Integers) -> Integers:
        """Part a cluster between one of its rows and the row farthest from that."""
        inside = self._some_cluster(codes)
        near = self.matrix[self.random.choice(np.flatnonzero(inside))]
        far = self.matrix[np.where(inside, near, -1).argmax()]
        return np.where(inside & (far < near), codes.max() + 1, codes)

    def _merge(self, codes: Integers) -> Integers:
        inside = self._some_cluster(codes)
        distances = self._means(codes)[:, inside].sum(axis=1)
        distances[codes[inside][0]] = np.inf
        return np.where(inside, distances.argmin(), codes)

    def _dissolve(self, codes: Integers) -> Integers:
        return self._adopt(codes, self._some_cluster(codes))

    def _move(self, codes: Integers) -> Integers:
        """Move some of the worst-placed rows, most often just one, to their next clusters."""
        means, everyone = self._means(codes), np.arange(len(codes))
        own = means[codes, everyone]
        means[codes, everyone] = np.inf
        worst = np.argsort(means.min(axis=0) - own, kind="stable")
        count = self.random.geometric(0.4)
        moved = worst[np.minimum(self.random.geometric(0.3, count), len(codes)) - 1]
        codes = codes.copy()
        codes[moved] = means[:, moved].argmin(axis=0)
        return codes

    def _settle(self, codes: Integers) -> Integers:
        for _ in range(_SETTLING_STEPS):
            previous, codes = codes, by_first_row(self._means(codes).argmin(axis=0))
            if np.array_equal(previous, codes):
                break
        return codes
