"""rpart's trees on bootstrap samples, drawn as ipred draws them."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from statmine._core.columns import Factor, Floats, Integers
from statmine._core.compiled import read_only
from statmine._core.memory import check_fits
from statmine._core.progress import progress
from statmine._core.threads import map_threads
from statmine._model.frame import ModelFrame
from statmine._trees.control import Control, draw_folds
from statmine._trees.engine.run import interruptibly
from statmine._trees.ensemble import Ensemble, Sample, winners
from statmine._trees.fit import Fit
from statmine._trees.methods.base import Method
from statmine._trees.methods.classes import ClassMethod
from statmine._trees.structure import COMPETITOR, PRIMARY
from statmine._trees.training import fit_encoded, learn_predictors
from statmine.rng import RRandom

_NO_WEIGHTS = read_only([])
_BYTES_PER_ROW = 40  # what a tree remembers of each row that it drew
_SMALLER = "Use fewer trees, a smaller `ns`, or a larger `cp` or `minsplit`."


@dataclass(frozen=True, eq=False)
class BaggedTree:
    """One of rpart's trees, as an ensemble's `Trees`."""

    fit: Fit

    @property
    def values(self) -> Floats:
        return self.fit.structure.values[:, :1]

    @property
    def gains(self) -> Floats:
        """The fall in impurity from each variable's primary splits."""
        structure = self.fit.structure
        primaries = structure.splits[structure.roles == PRIMARY]
        units = structure.nodes["risk"][structure.inner] if self.fit.method.relative else 1.0
        gains = np.zeros(len(self.fit.predictors))
        np.add.at(gains, primaries["variable"], primaries["improve"] * units)
        return gains

    def __len__(self) -> int:
        return 1

    def leaves(self, x: Floats, trees: Integers, rows: Integers) -> Integers:
        return self.fit.descend(list(x.take(rows, axis=1)))

    def split_variables(self, tree: int) -> Integers:
        structure = self.fit.structure
        return structure.splits["variable"][structure.roles != COMPETITOR]


def fit_bagging(
    formula: str,
    frame: ModelFrame,
    method: Method,
    y: Floats,
    control: Control,
    *,
    nbagg: int,
    ns: int,
    xval: int,
    random: RRandom,
) -> Ensemble:
    check_fits(nbagg * (ns * _BYTES_PER_ROW + len(y) // 8 + 2000), f"{nbagg:,} trees", _SMALLER)
    predictors, x = learn_predictors(frame, None, method)
    kept, samples, stop = np.ones(ns, bool), [], np.zeros(1, bool)
    if nbagg > 1:  # R's stream moves as if a tree on all rows were cross-validated first
        draw_folds(xval, random, np.ones(len(y), bool), _NO_WEIGHTS)
    for _ in range(nbagg):
        rows = np.arange(ns) if nbagg == 1 else random.sample(len(y), ns, replace=ns == len(y))
        folds = draw_folds(xval, random, kept, _NO_WEIGHTS)
        samples.append((rows, folds.labels if len(folds.training_weights) else 0))

    def grow(number: int) -> BaggedTree:
        if stop[0]:
            raise InterruptedError  # nobody is waiting for the trees any more
        rows, folds = samples[number]
        data = predictors, x.take(rows, axis=1), frame.index[rows], kept, _NO_WEIGHTS
        own = _for_sample(method, y[rows])
        fit = fit_encoded(formula, *data, own, y[rows], control, xval=folds, seed=None)
        if number == 0:
            size = sum(array.nbytes for array in (fit.structure.nodes, fit.structure.splits))
            check_fits(size * (nbagg - 1), f"{nbagg:,} trees the size of the first", _SMALLER)
        advance(1)
        return BaggedTree(fit)

    with progress(nbagg, "Growing trees") as advance:
        trees = interruptibly(lambda: map_threads(grow, range(nbagg)), stop)
    fit = Ensemble(
        formula,
        method,
        {"ns": ns},
        predictors,
        Sample(frame.index, frame.kept, y, x),
        trees,
        np.array([np.packbits(np.bincount(rows, minlength=len(y)) > 0) for rows, _ in samples]),
        np.mean([tree.gains for tree in trees], axis=0),
        np.empty((0, 0)),
        np.empty(0, np.int64),
    ).with_out_of_bag(x)
    if not fit.classes:
        return fit
    # R draws these only if asked for the error, so the caller's stream must not move.
    return replace(fit, out_of_bag_classes=drawn_winners(fit.out_of_bag, deepcopy(random)))


def drawn_winners(shares: Floats, random: RRandom) -> Integers:
    """`winners`, with each tie settled by a draw, as in ipred.

    ipred also draws a class for a row with no votes. That draw is made, and not used.
    """
    chosen, leading = winners(shares), ~(shares < shares.max(axis=1, keepdims=True))
    for row in np.flatnonzero(leading.sum(axis=1) > 1):
        chosen[row] = random.sample(np.flatnonzero(leading[row]), 1)[0]
    return np.where(np.isnan(shares[:, 0]), -1, chosen)


def _for_sample(method: Method, y: Floats) -> Method:
    """Each classification tree takes its priors from its own sample."""
    if not isinstance(method, ClassMethod):
        return method
    factor = Factor(y[:, 0].astype(np.intp), pd.Index(method.classes), method.ordered)
    return ClassMethod.of(factor, _NO_WEIGHTS, "The response")
