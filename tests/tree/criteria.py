"""rpart's criteria from their definitions, for the brute-force tree.

`groups` is a matrix with a row of 0s and 1s for each group, and a column for each observation.
`impurity` is what a split lowers, `lean` orders two children (None if the lowest value goes left),
and `rank` orders a factor's levels (None if every subset must be tried).
"""

from itertools import pairwise

import numpy as np
from scipy.special import entr, kl_div, xlogy


class Criterion:
    relative = False

    def for_rows(self, rows):
        return self

    def rank(self, groups):
        return self.lean(groups)


class Anova(Criterion):
    relative = True

    def __init__(self, y, w):
        self.y, self.w = y, w

    def lean(self, groups):
        return groups @ (self.w * self.y) / (groups @ self.w)

    def impurity(self, groups):
        return (groups * (self.y - self.lean(groups)[:, None]) ** 2) @ self.w

    def node(self, rows, choose):
        return self.lean(rows[None])[0], self.impurity(rows[None])[0]

    def error(self, row, node):
        return (self.y[row] - node.value) ** 2


class Classes(Criterion):
    def __init__(self, y, w, prior=None, loss=None, split="gini"):
        self.y, self.information = y, split == "information"
        self.table = np.eye(y.max() + 1)[y] * w[:, None]
        shares = self.table.sum(axis=0) / w.sum()
        prior = shares if prior is None else prior
        self.loss = 1 - np.eye(len(shares)) if loss is None else loss
        self.scale = prior / shares
        self.altered = self.loss.sum(axis=1) * self.scale / (prior @ self.loss.sum(axis=1))

    def _mix(self, groups):
        masses = groups @ self.table * self.altered
        return masses.sum(axis=1), masses / masses.sum(axis=1, keepdims=True)

    def lean(self, groups):
        return self._mix(groups)[1] @ np.arange(len(self.scale))

    def rank(self, groups):
        return self._mix(groups)[1][:, 0].round(12) if len(self.scale) == 2 else None

    def impurity(self, groups):
        mass, p = self._mix(groups)
        return mass * (entr(p) if self.information else p * (1 - p)).sum(axis=1)

    def node(self, rows, choose):
        costs = ((rows @ self.table)[:, None] * self.loss * self.scale[:, None]).sum(axis=0)
        cheapest = choose(-costs)
        return cheapest + 1, costs[cheapest]

    def error(self, row, node):
        return self.scale[self.y[row]] * self.loss[self.y[row], node.value - 1]


class Poisson(Criterion):
    def __init__(self, time, y, w, shrink=1.0, xval_error="deviance", overall=None):
        self.time, self.y, self.w, self.overall = time, y, w, overall
        self.shrink, self.xval_error = shrink, xval_error

    def for_rows(self, rows):
        overall = self.lean(rows[None])[0]
        return Poisson(self.time, self.y, self.w, self.shrink, self.xval_error, overall)

    def lean(self, groups):
        return groups @ (self.w * self.y) / (groups @ (self.w * self.time))

    def rank(self, groups):
        return -self.lean(groups)

    def impurity(self, groups):
        return -2 * xlogy(groups @ (self.w * self.y), self.lean(groups))

    def node(self, rows, choose):
        w, prior = rows * self.w, self.shrink**-2
        rate = (w @ self.y + prior) / (w @ self.time + prior / self.overall)
        return rate, 2 * w @ kl_div(self.y, rate * self.time)

    def error(self, row, node):
        observed, expected = self.y[row], node.value * self.time[row]
        if self.xval_error == "sqrt":
            return (observed**0.5 - expected**0.5) ** 2
        return 2 * kl_div(observed, expected)


def cumulative_hazard(stop, events, start=0.0):
    knots = [0, *np.unique(stop[events > 0])[:-1], stop.max()]
    total = np.zeros(len(stop))
    for low, high in pairwise(knots):
        spent = np.clip(stop, low, high) - np.clip(start, low, high)
        total += spent * events[(low < stop) & (stop <= high)].sum() / spent.sum()
    return total


def criterion_of(case, w):
    options, y = case.options, case.data["y"]
    own = {
        k: options[k] for k in ("prior", "loss", "split", "shrink", "xval_error") if k in options
    }
    if case.method == "anova":
        return Anova(y.to_numpy(), w)
    if case.method == "class":
        return Classes(y.cat.codes.to_numpy(), w, **own)
    time, y = case.data["time"].to_numpy(), y.to_numpy()
    return Poisson(cumulative_hazard(time, y) if case.method == "exp" else time, y, w, **own)
