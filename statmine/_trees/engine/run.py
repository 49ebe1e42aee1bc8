"""Grow the tree on all rows and the tree of each fold, on threads."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.errors import InputError
from statmine._core.progress import progress
from statmine._core.threads import Outcome, map_threads, thread_count
from statmine._trees.engine.criterion import Criterion, Levels, Response
from statmine._trees.engine.grow import grow, root_risk
from statmine._trees.engine.layout import (
    RIGHT,
    SPLIT,
    Data,
    GrowingTree,
    Limits,
    Records,
    Sides,
    Workspace,
)
from statmine._trees.engine.lists import SortedLists, sort_lists
from statmine._trees.engine.surrogates import surrogate_search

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
        return interruptibly(lambda: job.run(thread_count(), advance), job.stop)


def interruptibly(work: Callable[[], Outcome], stop: Flags) -> Outcome:
    """Do `work` on another thread, so that this one answers Ctrl-C at once, and then set `stop`."""
    runner = ThreadPoolExecutor(1)
    try:
        return runner.submit(work).result()
    finally:
        stop[0] = True
        runner.shutdown(wait=False)


def grow_roots(criterion: Criterion, data: Data, limits: Limits, folds: Folds) -> dict[int, Grown]:
    """The root of each fold alone, which is all that a tree with no split is validated on."""
    # The engine wants a predictor, though it will not search it.
    blank = data._replace(x=np.ones((1, len(folds.labels))), levels=np.zeros(1, np.int64))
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
        presorted = sort_lists(self.data)
        threads = min(
            threads, len(self.waiting), max(_COPIES_BUDGET // presorted.entries.nbytes, 2)
        )
        variables, rows = self.data.x.shape
        sizes = len(presorted.entries), variables, rows, self.data.levels.max()
        works = [
            (
                Workspace.empty(*sizes, surrogate_search(self.limits)),
                *self.criterion.for_thread(rows, self.data.levels, self.stop),
            )
            for _ in range(threads)
        ]
        least = self.cp * self._root_risk(presorted, works[0][1])
        alphas = np.append(self.folds.rescaled(np.array([least])), least).tolist()
        grown = {}

        def grow_waiting(own: tuple[Workspace, Response, Levels]) -> None:
            while not self.stop[0]:
                try:
                    fold = self.waiting.popleft()
                except IndexError:
                    return
                grown[fold] = self._grow(presorted, *own, fold, alphas[fold], advance)

        map_threads(grow_waiting, works)
        return grown

    def _root_risk(self, presorted: SortedLists, response: Response) -> float:
        rows = presorted.entries[slice(*presorted.spans[-1])]
        response = self.criterion.for_rows(response, np.ones(len(rows), bool))
        risk = root_risk(response, rows, np.empty(self.criterion.width))
        if not np.isfinite(risk) and not self.stop[0]:
            raise InputError("The response or the weights are too large to sum. Rescale them.")
        return risk

    def _grow(
        self,
        presorted: SortedLists,
        work: Workspace,
        response: Response,
        factor: Levels,
        fold: int,
        alpha: float,
        advance: Callable[[float], None],
    ) -> Grown:
        is_full, training = fold == ALL_ROWS, self.folds.labels != fold
        competitors = self.limits.maxcompete if is_full else 0
        limits = self.limits._replace(alpha=alpha, maxcompete=competitors, reported=is_full)
        np.subtract(RIGHT, training, out=work.sides, dtype=np.uint8)  # LEFT is one less
        response = self.criterion.for_rows(response, training)
        tree, done = GrowingTree.empty(self.criterion.width), 0.0
        while not grow(response, factor, self.data, presorted, limits, work, tree):
            tree = _with_room(tree, self.data, limits)
            share = tree.counters["rows_placed"][0] / len(training)
            advance(share - done)
            done = share
        advance(1 - done)
        count = tree.counters["nodes"][0]
        nodes, values = tree.nodes[:count], tree.values[:count]
        if not is_full:
            return Grown(nodes, values, alpha, work.where[~training], _NO_SPLITS, _NO_SIDES)
        if nodes["complexity"][0] <= alpha:
            self.stop[0] = True
        return Grown(nodes, values, alpha, work.where.copy(), tree.splits, tree.level_sides)


def _with_room(tree: GrowingTree, data: Data, limits: Limits) -> GrowingTree:
    """The tree's arrays, enlarged if one more split might not fit."""
    nodes, splits, level_sides, *_ = tree.counters.item()
    return GrowingTree(
        at_least(tree.nodes, nodes + 2),
        at_least(tree.values, nodes + 2),
        at_least(tree.splits, splits + 1 + limits.maxcompete + limits.maxsurrogate),
        at_least(tree.level_sides, level_sides + 2 * int(data.levels.sum())),
        tree.counters,
    )


def at_least(array: Records, length: int) -> Records:
    """The array, or a longer one that starts with it."""
    if len(array) >= length:
        return array
    larger = np.zeros((3 * length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
