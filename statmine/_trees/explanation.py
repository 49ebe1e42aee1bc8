"""What an ensemble's trees say about its predictors, and about its own size."""

from collections.abc import Iterator
from itertools import product
from math import prod

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.progress import progress
from statmine._core.threads import map_threads
from statmine._trees.engine.run import interruptibly
from statmine._trees.ensemble import Ensemble, Trees, add_answers


def permutation_importance(fit: Ensemble, x: Floats, entropy: int) -> tuple[Floats, Floats]:
    """The mean rise in a tree's out-of-bag error from shuffling each variable, and its error."""
    stop = np.zeros(1, bool)

    def shuffle(task: tuple[Trees, int]) -> Floats:
        """The sum of the rises and of their squares, and the number of trees."""
        (group, first), sums = task, np.zeros((3, len(x)))
        generator = np.random.default_rng([entropy, first])
        for tree, rows in _out_of_bag_rows(fit, group, first):
            own, y = np.ascontiguousarray(x[:, rows]), fit.sample.y[rows]
            pairs = np.full(len(rows), tree), np.arange(len(rows))
            base = fit.losses(y, group.values[group.leaves(own, *pairs)]).mean()
            for variable in np.unique(group.split_variables(tree)):
                if stop[0]:
                    raise InterruptedError  # nobody is waiting for the answer any more
                column = own[variable].copy()
                generator.shuffle(own[variable])
                rise = fit.losses(y, group.values[group.leaves(own, *pairs)]).mean() - base
                own[variable] = column
                sums[:2, variable] += rise, rise * rise
            sums[2] += 1
        advance(len(group))
        return sums

    with progress(len(fit.in_bag), "Shuffling") as advance:
        sums = interruptibly(lambda: map_threads(shuffle, fit.numbered()), stop)
    total, squares, trees = np.sum(sums, axis=0)
    mean = total / trees
    return mean, np.sqrt(np.maximum(squares / trees - mean * mean, 0) / trees)


def errors_by_size(fit: Ensemble, x: Floats) -> Floats:
    """The out-of-bag error of the first tree, of the first two, and so on."""
    y, votes = fit.sample.y, bool(fit.classes)
    totals, counts, losses = np.zeros(fit.out_of_bag.shape), np.zeros(len(y)), np.zeros(len(y))
    errors = np.full(len(fit.in_bag), np.nan)
    with progress(len(errors), "Adding trees") as advance:
        for group, first in fit.numbered():
            for tree, rows in _out_of_bag_rows(fit, group, first):
                answers = group.values[group.leaves(x, np.full(len(rows), tree), rows)]
                add_answers(totals, rows, answers, votes)
                counts[rows] += 1
                own = totals[rows]
                best = own.argmax(axis=1)[:, None] + 1.0 if votes else own / counts[rows, None]
                losses[rows] = fit.losses(y[rows], best)
                errors[first + tree :] = losses.sum() / np.count_nonzero(counts)
            advance(len(group))
    return errors


def partial_dependence(fit: Ensemble, x: Floats, grids: dict[int, Floats], logit: bool) -> Floats:
    """The mean answer when some variables are set, in all rows, to each combination of values."""
    x, means = x.copy(), []
    with progress(prod(map(len, grids.values())), "Partial dependence") as advance:
        for values in product(*grids.values()):
            x[list(grids)] = np.array(values)[:, None]
            answers = fit.combined(x)
            if logit:
                answers = np.log(np.maximum(answers, np.finfo(float).eps))
                answers -= answers.mean(axis=1, keepdims=True)
            means.append(answers.mean(axis=0))
            advance(1)
    return np.array(means)


def _out_of_bag_rows(fit: Ensemble, group: Trees, first: int) -> Iterator[tuple[int, Integers]]:
    """Each tree of a group that left any rows out, with those rows."""
    for tree, left_out in enumerate(fit.left_out(first, first + len(group))):
        if left_out.any():
            yield tree, np.flatnonzero(left_out)
