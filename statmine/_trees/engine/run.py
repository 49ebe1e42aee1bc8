"""Grow the tree on all rows and the tree of each fold, on threads."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.errors import InputError
from statmine._core.progress import progress
from statmine._core.threads import map_threads, thread_count
from statmine._trees.engine.criterion import Criterion
from statmine._trees.engine.grow import grow, root_risk
from statmine._trees.engine.layout import (
    DEEPEST,
    GROWING_NODE,
    RIGHT,
    SPLIT,
    TALLY,
    Data,
    Limits,
    Records,
    Sides,
    Store,
    Work,
)
from statmine._trees.engine.lists import SortedLists, sort_lists

ALL_ROWS = -1  # the fold of the tree that holds out nothing
# Below these sizes a fit is over before a thread would pay for itself.
_FEW_CELLS, _FEW_LEVELS = 4000, 12
# Each thread copies the lists, so past this many bytes of copies only two threads work.
_COPIES_BUDGET = 2**28
_NO_SPLITS, _NO_SIDES = np.empty(0, SPLIT), np.empty(0, np.uint8)


@dataclass(frozen=True)
class Grown:
    """A tree before any pruning. Its nodes are in the order of their creation."""

    nodes: Records
    values: Floats
    alpha: float
    where: Integers  # the last node of each held-out row, or of every row if none is held out
    splits: Records  # empty for a fold, which has no more use for them
    level_sides: Sides


@dataclass(frozen=True)
class Folds:
    """Each row's fold, from 0, and the training weight of each fold's tree."""

    labels: Integers
    training_weights: Floats
    total_weight: float

    def rescaled(self, complexities: Floats) -> Floats:
        """For each fold, the complexities times its share of the weight, rounded as in rpart."""
        weights = np.append(self.total_weight, self.training_weights)
        ratios = np.repeat((weights[1:] / weights[:-1])[:, None], len(complexities), axis=1)
        return np.cumprod(np.vstack([complexities, ratios]), axis=0)[1:]


def grow_trees(
    criterion: Criterion, data: Data, limits: Limits, cp: float, folds: Folds, *, full: bool = True
) -> dict[int, Grown]:
    """The trees by fold. If the `full` tree keeps no split, the folds are abandoned."""
    trees = [ALL_ROWS] * full + list(range(len(folds.training_weights)))
    job = _Job(criterion, data, limits, cp, folds, deque(trees))
    if data.x.size <= _FEW_CELLS and data.levels.max() <= _FEW_LEVELS:
        return job.run(1, lambda _: None)
    with progress(len(trees), "Growing trees") as advance:
        # This thread only waits, so it answers Ctrl-C at once.
        runner = ThreadPoolExecutor(1)
        try:
            return runner.submit(job.run, thread_count(), advance).result()
        finally:
            job.stop[0] = True
            runner.shutdown(wait=False)


def grow_roots(criterion: Criterion, data: Data, limits: Limits, folds: Folds) -> dict[int, Grown]:
    """The root of each fold alone, which is all that a tree with no split is validated on."""
    # The engine wants a predictor. As a factor of one level it needs no sorting.
    blank = data._replace(x=np.ones((1, len(folds.labels))), levels=np.ones(1, np.int64))
    return grow_trees(criterion, blank, limits._replace(maxdepth=0), 0.0, folds, full=False)


@dataclass(frozen=True)
class _Job:
    criterion: Criterion
    data: Data
    limits: Limits
    cp: float
    folds: Folds
    waiting: deque[int]
    stop: Flags = field(default_factory=lambda: np.zeros(1, bool))

    def run(self, threads: int, advance: Callable[[float], None]) -> dict[int, Grown]:
        master = sort_lists(self.data)
        threads = min(threads, len(self.waiting), max(_COPIES_BUDGET // master.entries.nbytes, 2))
        works = [_new_work(master, self.data.x.shape[1]) for _ in range(threads)]
        least = self.cp * self._root_risk(master)
        alphas = np.append(self.folds.rescaled(np.array([least])), least).tolist()
        grown = {}

        def grow_waiting(work: Work) -> None:
            while not self.stop[0]:
                try:
                    fold = self.waiting.popleft()
                except IndexError:
                    return
                grown[fold] = self._grow(master, work, fold, alphas[fold], advance)

        map_threads(grow_waiting, works)
        return grown

    def _root_risk(self, master: SortedLists) -> float:
        rows = master.entries[slice(*master.spans[-1])]
        criterion = self.criterion.for_tree(np.ones(len(rows), bool), len(self.data.x), self.stop)
        risk = root_risk(criterion, rows, np.empty(criterion.width))
        if not np.isfinite(risk) and not self.stop[0]:
            raise InputError("The response or the weights are too large to sum. Rescale them.")
        return risk

    def _grow(
        self,
        master: SortedLists,
        work: Work,
        fold: int,
        alpha: float,
        advance: Callable[[float], None],
    ) -> Grown:
        is_full, training = fold == ALL_ROWS, self.folds.labels != fold
        competitors = self.limits.maxcompete if is_full else 0
        limits = self.limits._replace(alpha=alpha, maxcompete=competitors, reported=is_full)
        np.subtract(RIGHT, training, out=work.sides, dtype=np.uint8)  # LEFT is one less
        criterion = self.criterion.for_tree(training, len(self.data.x), self.stop)
        store, done = _new_store(criterion.width), 0.0
        while not grow(criterion, self.data, master, limits, work, store, self.stop):
            store = _with_room(store, self.data, limits)
            share = store.tally["rows_placed"][0] / len(training)
            advance(share - done)
            done = share
        advance(1 - done)
        count = store.tally["nodes"][0]
        nodes, values = store.nodes[:count], store.values[:count]
        if not is_full:
            return Grown(nodes, values, alpha, work.where[~training], _NO_SPLITS, _NO_SIDES)
        if nodes["complexity"][0] <= alpha:
            self.stop[0] = True
        return Grown(nodes, values, alpha, work.where.copy(), store.splits, store.level_sides)


def _new_work(master: SortedLists, rows: int) -> Work:
    return Work(
        lists=np.empty_like(master.entries),
        spans=np.zeros((2 * DEEPEST + 2, len(master.spans), 2), np.int64),
        spare=np.empty(rows + 1, np.uint32),
        sides=np.empty(rows, np.uint8),
        where=np.empty(rows, np.int32),
        candidate=np.zeros(1, SPLIT),
    )


def _new_store(width: int) -> Store:
    nodes, tally = np.zeros(64, GROWING_NODE), np.zeros(1, TALLY)
    values = np.zeros((len(nodes), width))
    return Store(nodes, values, np.zeros(256, SPLIT), np.zeros(1024, np.uint8), tally)


def _with_room(store: Store, data: Data, limits: Limits) -> Store:
    """The store, enlarged if one more split might not fit."""
    nodes, splits, level_sides, *_ = store.tally.item()
    return Store(
        _at_least(store.nodes, nodes + 2),
        _at_least(store.values, nodes + 2),
        _at_least(store.splits, splits + 1 + limits.maxcompete + limits.maxsurrogate),
        _at_least(store.level_sides, level_sides + 2 * int(data.levels.sum())),
        store.tally,
    )


def _at_least(array: Records, length: int) -> Records:
    if len(array) >= length:
        return array
    larger = np.zeros((3 * length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
