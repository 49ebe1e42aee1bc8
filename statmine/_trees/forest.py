"""From a forest's options to its trees, on threads."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Flags, Floats, Integers, as_series
from statmine._core.compiled import read_only
from statmine._core.errors import InputError, listing
from statmine._core.memory import check_fits
from statmine._core.options import check_integer, check_names
from statmine._core.progress import progress
from statmine._core.threads import map_threads, spans, thread_count
from statmine._model.encoding import level_name
from statmine._model.frame import ModelFrame
from statmine._trees.engine.grove import FOREST_NODE, Grove
from statmine._trees.engine.grow_grove import (
    GROVE_COUNTERS,
    WAITING,
    ForestLimits,
    GroveWorkspace,
    GrowingGrove,
    RankedData,
    grow_grove,
)
from statmine._trees.engine.layout import RIGHT, Sides
from statmine._trees.engine.ranks import RANK, SortingSpace, rank_columns
from statmine._trees.engine.run import at_least, interruptibly
from statmine._trees.ensemble import Ensemble, Sample
from statmine._trees.methods.base import Method
from statmine._trees.methods.classes import ClassMethod
from statmine._trees.training import learn_predictors
from statmine.rng import Seed, as_random

_MOST = 2**30  # of rows, draws or trees, so that nodes can be counted in 32 bits
# A grove has about this many rows in all its trees, and at most so many trees.
_ROWS_PER_GROVE, _MOST_IN_GROVE = 2**17, 25
_LARGEST_RESPONSE = 1e140  # its squares can still be summed
_SMALLER = "Use fewer trees, a larger `nodesize`, or a smaller `maxnodes` or `sampsize`."


class Stratum(NamedTuple):
    """Rows from which each tree draws `size`."""

    rows: Integers
    size: int
    chances: Floats | None


def fit_forest(
    formula: str,
    frame: ModelFrame,
    weights: Floats,
    method: Method,
    y: Floats,
    *,
    ntree: int,
    mtry: int | None,
    nodesize: int | None,
    maxnodes: int | None,
    maxdepth: int | None,
    replace: bool,
    sampsize: int | Column | None,
    seed: Seed,
) -> Ensemble:
    """Check the options, which are those of `random_forest`, and grow the forest."""
    ntree, variables = check_integer(ntree, "ntree", 1, _MOST), len(frame.predictors)
    is_class = isinstance(method, ClassMethod)
    if mtry is None:
        mtry = math.isqrt(variables) if is_class else max(variables // 3, 1)
    if nodesize is None:
        nodesize = 1 if is_class else 5
    limits = ForestLimits(
        check_integer(mtry, "mtry", 1, variables),
        check_integer(nodesize, "nodesize", 1, _MOST),
        _MOST if maxdepth is None else check_integer(maxdepth, "maxdepth", 1, _MOST),
        0 if maxnodes is None else check_integer(maxnodes, "maxnodes", 2, _MOST),
    )
    if (size := abs(y).max()) and not 1 / _LARGEST_RESPONSE < size < _LARGEST_RESPONSE:
        fault = "large" if size > 1 else "small"
        raise InputError(f"The response is too {fault} to sum its squares. Rescale it.")
    strata = _strata(method, y, weights, sampsize, replace)
    check_fits(_least_bytes(ntree, variables, y, strata), f"{ntree:,} trees", _SMALLER)
    predictors, x = learn_predictors(frame, None, None if method.ranks_levels_in_forest else method)
    levels = np.array([predictor.searched_levels for predictor in predictors], np.int64)
    entropy = int(as_random(seed).generator().integers(2**63))
    job = _Job(method, y, _ranked(x, levels), limits, strata, bool(replace), ntree, entropy)
    groves, in_bag, gains = zip(*job.run(), strict=True)
    return Ensemble(
        formula,
        method,
        {"mtry": limits.mtry, "nodesize": limits.nodesize},
        predictors,
        Sample(frame.index, frame.kept, y, x),
        groves,
        np.concatenate(in_bag),
        np.sum(gains, axis=0) / ntree,
        np.empty((0, 0)),
        np.empty(0, np.int64),
    ).with_out_of_bag(x)


def _strata(
    method: Method, y: Floats, weights: Floats, sampsize: Any, replace: bool
) -> list[Stratum]:
    drawable = weights > 0 if len(weights) else np.ones(len(y), bool)
    if sampsize is None:
        count = int(drawable.sum())
        sampsize = count if replace else math.ceil(0.632 * count)
    if np.isscalar(sampsize):
        groups = {"`data`": (drawable, check_integer(sampsize, "sampsize", 1, _MOST))}
    else:
        groups = {
            f"the class {name!r}": (drawable & (y[:, 0] == code), size)
            for code, (name, size) in enumerate(_class_sizes(method, sampsize).items())
            if size
        }
    strata = []
    for label, (members, size) in groups.items():
        rows = np.flatnonzero(members)
        if not len(rows) or (size > len(rows) and not replace):
            raise InputError(
                f"`sampsize` asks for {size:,} rows, but {label} has {len(rows):,} that can be "
                f"drawn{'' if replace else ' without replacement'}. Ask for fewer."
            )
        chances = weights[rows] / weights[rows].sum() if len(weights) else None
        strata.append(Stratum(rows, size, chances))
    return strata


def _class_sizes(method: Method, sampsize: Any) -> dict[str, int]:
    if not isinstance(method, ClassMethod):
        raise InputError("`sampsize` must be one number, as the response has no classes.")
    names = [level_name(level) for level in method.classes]
    given = (
        pd.Series(sampsize) if isinstance(sampsize, Mapping) else as_series(sampsize, "`sampsize`")
    )
    if isinstance(sampsize, Mapping) or not isinstance(given.index, pd.RangeIndex):
        labels = check_names(
            [level_name(label) for label in given.index], "sampsize", names, "classes"
        )
    else:
        labels = names
    if len(given) != len(names) or set(labels) != set(names):
        raise InputError(f"`sampsize` must be one number, or one for each of {listing(names)}.")
    by_name = dict(zip(labels, given.tolist(), strict=True))
    sizes = {
        name: check_integer(by_name[name], "sampsize", 0, _MOST // len(names)) for name in names
    }
    if not any(sizes.values()):
        raise InputError("`sampsize` is 0 for every class, which leaves no rows to grow a tree on.")
    return sizes


def _least_bytes(ntree: int, variables: int, y: Floats, strata: list[Stratum]) -> int:
    """What is needed even if no tree splits. How much they do is known once the first are grown."""
    draws = max(stratum.size for stratum in strata)
    each_tree = 2 * (len(y) // 8 + 1) + FOREST_NODE.itemsize + 8 + 8 * y.shape[1]
    each_thread = 100 * len(y) + 16 * draws
    cells = variables * len(y) * (2 * 8 + RANK.itemsize)
    return ntree * each_tree + min(thread_count(), ntree) * each_thread + cells


def _ranked(x: Floats, levels: Integers) -> RankedData:
    levels, filled = levels + (levels > 0), x
    for variable in np.flatnonzero(levels):
        if (missing := np.isnan(x[variable])).any():
            filled = x.copy() if filled is x else filled
            filled[variable, missing] = levels[variable]
    return RankedData(filled, levels, *rank_columns(x, levels))


@dataclass(frozen=True)
class _Job:
    method: Method
    y: Floats
    data: RankedData
    limits: ForestLimits
    strata: list[Stratum]
    replace: bool
    ntree: int
    entropy: int
    stop: Flags = field(default_factory=lambda: np.zeros(1, bool))

    def run(self) -> list[tuple[Grove, Sides, Floats]]:
        """Each grove, the rows that its trees drew, and its gain from each variable."""
        tasks = spans(self.ntree, min(_ROWS_PER_GROVE // len(self.y), _MOST_IN_GROVE))
        with progress(self.ntree, "Growing trees") as advance:
            return interruptibly(
                lambda: map_threads(lambda span: self._grow(*span, advance), tasks), self.stop
            )

    def _grow(
        self, first: int, stop: int, advance: Callable[[float], None]
    ) -> tuple[Grove, Sides, Floats]:
        # A grove's draws depend on its place alone, and so not on the thread that grows it.
        generator = np.random.default_rng([self.entropy, first])
        grove = self._new_grove(generator, stop - first)
        work, sorting = self._new_workspace(), SortingSpace.empty(len(self.y))
        criterion = self.method.forest_criterion(self.y, read_only(work.weights))
        response, factor = criterion.for_thread(len(self.y), self.data.levels, self.stop)
        counters, done = grove.counters[0], 0.0
        while not grow_grove(response, factor, self.data, self.limits, work, sorting, grove):
            if self.stop[0]:
                raise InterruptedError  # nobody is waiting for the forest any more
            needed = counters["level_sides"] + len(work.trial_sides)
            grove = grove._replace(level_sides=at_least(grove.level_sides, needed))
            trees = counters["rows_placed"] / sum(stratum.size for stratum in self.strata)
            advance(trees - done)
            done = trees
        advance(stop - first - done)
        finished = Grove(
            grove.nodes[: counters["nodes"]].copy(),
            grove.roots,
            np.packbits(
                grove.level_sides[: counters["level_sides"] + 1] == RIGHT, bitorder="little"
            ),
            grove.values[: counters["leaves"]].copy(),
        )
        if first == 0:
            rest = finished.nbytes * (self.ntree - stop) // stop
            check_fits(rest, f"{self.ntree:,} trees the size of the first", _SMALLER)
        return finished, np.packbits(grove.draws > 0, axis=1), grove.gains

    def _new_grove(self, generator: np.random.Generator, trees: int) -> GrowingGrove:
        counters, draws = np.zeros(1, GROVE_COUNTERS), np.zeros((trees, len(self.y)), np.int32)
        counters["random"] = generator.integers(2**63)
        for tree in range(trees):
            for rows, size, chances in self.strata:
                drawn = generator.choice(len(rows), size, self.replace, chances, shuffle=False)
                draws[tree, rows] = np.bincount(drawn, minlength=len(rows))
        leaves = np.count_nonzero(draws)
        return GrowingGrove(
            draws,
            roots=np.zeros(trees, np.int64),
            nodes=np.zeros(2 * leaves, FOREST_NODE),
            values=np.zeros((leaves, self.y.shape[1])),
            level_sides=np.zeros(64 * self.data.levels.max() + 1, np.uint8),
            gains=np.zeros(len(self.data.levels)),
            counters=counters,
        )

    def _new_workspace(self) -> GroveWorkspace:
        variables, rows = self.data.x.shape
        return GroveWorkspace(
            rows=np.empty(rows + 1, np.uint32),
            spare=np.empty(2 * rows + 1, np.uint32),
            weights=np.empty(rows),
            sides=np.empty(rows, np.uint8),
            trial_sides=np.empty(self.data.levels.max(), np.uint8),
            variables=np.arange(variables),
            spans=np.zeros((3, 2), np.int64),
            waiting=np.empty(2 * rows, WAITING),
        )
