"""Rank correlations in which each pair of columns has the rows that both were observed in."""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel
from statmine._core.threads import map_with_progress, spans

_CELLS = 1 << 20  # that one task reads


def rank_correlations(x: Floats, y: Floats, method: str) -> Floats:
    """Kendall's tau-b or Spearman's rho; only the upper triangle if `y` is `x`."""
    left = _levels(x)
    right = left if y is x else _levels(y)
    correlate = _kendall if method == "kendall" else _spearman
    values = np.full((len(left), len(right)), np.nan)
    tasks = [
        (i, max(start, i * (y is x)), stop)
        for i in range(len(left))
        for start, stop in spans(len(right), _CELLS // len(x))
        if y is not x or stop > i
    ]

    def run(task: tuple[int, int, int]) -> None:
        i, start, stop = task
        rows = np.argsort(left[i])[np.count_nonzero(left[i] < 0) :]
        correlate(rows, left[i][rows], right[start:stop], values[i, start:stop])

    map_with_progress(run, tasks, "Correlations")
    return values.clip(-1, 1)


def _levels(columns: Floats) -> Integers:
    """A row for each column: the place of each value among the distinct ones, or -1 if missing."""
    levels = np.full(columns.shape[::-1], -1, np.int64)
    for column, target in zip(columns.T, levels, strict=True):
        present = ~np.isnan(column)
        target[present] = np.unique(column[present], return_inverse=True)[1]
    return levels


@kernel
def _kendall(rows: Integers, x: Integers, columns: Integers, out: Floats) -> None:
    """`rows` puts `x` in order. A Fenwick tree counts the levels of y in the rows of smaller x."""
    size = columns.shape[1]
    for j in range(len(columns)):
        y, tree, equal = columns[j], np.zeros(size + 1, np.int32), np.zeros(size, np.int32)
        score = untied_x = untied_y = counted = start = 0
        for t in range(len(rows)):
            level = y[rows[t]]
            if level >= 0:
                lower, node = 0, level
                while node:
                    lower += tree[node]
                    node &= node - 1
                score += lower - (counted - lower - equal[level])
                untied_x += counted
            if t + 1 == len(rows) or x[t + 1] != x[t]:  # a run of tied x is counted when it ends
                for tied in range(start, t + 1):
                    level = y[rows[tied]]
                    if level >= 0:
                        untied_y += counted - equal[level]
                        counted += 1
                        equal[level] += 1
                        node = level + 1
                        while node <= size:
                            tree[node] += 1
                            node += node & -node
                start = t + 1
        out[j] = score / np.sqrt(float(untied_x) * untied_y)


@kernel
def _spearman(rows: Integers, x: Integers, columns: Integers, out: Floats) -> None:
    for j in range(len(columns)):
        y, ranks = columns[j], np.zeros((2, columns.shape[1]))
        n = 0
        for t in range(len(rows)):
            if y[rows[t]] >= 0:
                ranks[0, x[t]] += 1
                ranks[1, y[rows[t]]] += 1
                n += 1
        for side in range(2):  # from each level's count to its mean rank, centred
            below = -n / 2
            for level in range(ranks.shape[1]):
                count = ranks[side, level]
                ranks[side, level] = below + count / 2
                below += count
        xx = yy = xy = 0.0
        for t in range(len(rows)):
            if y[rows[t]] >= 0:
                a, b = ranks[0, x[t]], ranks[1, y[rows[t]]]
                xx, yy, xy = xx + a * a, yy + b * b, xy + a * b
        out[j] = xy / np.sqrt(xx * yy)
