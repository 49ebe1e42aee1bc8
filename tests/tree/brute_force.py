"""rpart's rules, followed slowly and literally, sharing no code with statmine.

Every choice between scores within 1e-10 of each other is recorded, and can be made otherwise. So
`reproduces` proves that an answer follows from the rules, given some way of settling exact ties.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

TIED = 1e-10
DEFAULTS = {"cp": 0.01, "maxcompete": 4, "maxsurrogate": 5, "usesurrogate": 2}
DEFAULTS |= {"surrogatestyle": 0, "maxdepth": 30}


@dataclass
class Split:
    variable: int
    improve: float
    cut: float
    sign: int  # -1 if values below the cut go left
    levels: dict | None
    count: int = 0
    adj: float = 0.0

    def side(self, x, *, predicting=False):
        """-1 for left, 1 for right and 0 for neither."""
        if np.isnan(x):
            return 0
        if self.levels is not None:
            return self.levels.get(x, 0)
        return self.sign if x < self.cut or (predicting and x == self.cut) else -self.sign


@dataclass
class Node:
    number: int
    rows: np.ndarray
    value: object
    risk: float
    complexity: float
    primaries: list = field(default_factory=list)
    surrogates: list = field(default_factory=list)
    majority: int = 0
    children: dict = field(default_factory=dict)

    def walk(self, threshold=-np.inf):
        yield self
        for child in self.children.values() if self.complexity > threshold else ():
            yield from child.walk(threshold)

    def branch(self):
        """The risk and the splits behind this node's complexity."""
        return self.summary if self.children else (self.risk, 0)


class BruteForce:
    def __init__(self, predictors, criterion, weights, options):
        self.names, self.dtypes = list(predictors), list(predictors.dtypes)
        self.criterion, self.w = criterion, weights
        self.x, self.cost = _encoded(predictors), options.get("cost", np.ones(predictors.shape[1]))
        self.options = DEFAULTS | options
        self.minsplit = options.get("minsplit", 3 * options.get("minbucket", 20 / 3))
        self.minbucket = options.get("minbucket", round(self.minsplit / 3))
        self.ties, self.settled, self.cache = {}, {}, {}

    def choose(self, key, scores, scale=0.0):
        """The first of the best scores, unless this tie is to be settled otherwise."""
        scores = np.asarray(scores)
        tied = np.flatnonzero(scores >= scores.max() - TIED * max(abs(scores.max()), scale))
        if len(tied) > 1:
            self.ties[key] = len(tied)
        return tied[self.settled.get(key, 0) % len(tied)]

    def _top(self, key, splits, count):
        ranked = []
        while splits and len(ranked) < count:
            ranked.append(splits.pop(self.choose((*key, len(ranked)), [s.improve for s in splits])))
        return ranked

    def _is_unordered(self, j):
        dtype = self.dtypes[j]
        return isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered

    def _primary(self, key, criterion, node, j):
        x = self.x[j]
        scored = node.rows & (self.w > 0) & ~np.isnan(x)
        values = np.unique(x[scored])
        if len(values) < 2:
            return None
        members = (x == values[:, None]) & scored
        keys = criterion.rank(members) if self._is_unordered(j) else values
        if keys is None:
            steps = np.arange(1, 2 ** (len(values) - 1))
            subsets = (steps ^ steps >> 1)[:, None] >> np.arange(len(values)) & 1
        else:
            subsets = np.tri(len(values))[:-1, np.argsort(np.argsort(keys, kind="stable"))]
        lows = subsets @ members
        highs = scored - lows
        allowed = np.minimum(lows.sum(axis=1), highs.sum(axis=1)) >= self.minbucket
        gains = (
            criterion.impurity(scored[None]) - criterion.impurity(lows) - criterion.impurity(highs)
        )
        gains = np.where(allowed, gains, 0)
        if gains.max() <= 1e-9:
            return None
        best = self.choose((*key, j, "cut"), gains)
        sign = -1 if subsets[best, 0] else 1
        if criterion.lean:
            leans = criterion.lean(np.array([highs[best], lows[best]]))
            sign = [1, -1][self.choose((*key, j, "side"), -leans, 1.0)]
        improve = gains[best] / (node.risk if criterion.relative else 1) / self.cost[j]
        levels = dict(zip(values, np.where(subsets[best], sign, -sign), strict=True))
        cut = np.nan if self._is_unordered(j) else values[best : best + 2].mean()
        return Split(j, improve, cut, sign, levels if np.isnan(cut) else None, scored.sum())

    def _surrogate(self, key, node, sides, j):
        x = self.x[j]
        both = (sides != 0) & ~np.isnan(x) & (self.w > 0)
        left, right = self.w * (both & (sides < 0)), self.w * (both & (sides > 0))
        if self._is_unordered(j):
            usual = -1 if left.sum() > right.sum() else 1
            levels = {v: np.sign((right - left)[x == v].sum()) or usual for v in np.unique(x[both])}
            agrees = both & (sides == [levels.get(value, 0) for value in x])
            if min(agrees.sum(), (both & ~agrees).sum()) < 2:
                return None
            split = Split(j, self.w @ agrees, np.nan, 0, levels)
        else:
            values = np.unique(x[node.rows & ~np.isnan(x)])
            cuts = (values[1:] + values[:-1]) / 2
            below = x < cuts[:, None]
            same = below @ left + ~below @ right
            counts = (below & both).sum(axis=1)
            allowed = np.minimum(counts, both.sum() - counts) >= 2
            agreement = np.maximum(same, self.w @ both - same) * allowed
            if agreement.max(initial=0) <= max(left.sum(), right.sum()) * (1 + TIED):
                return None
            best = self.choose((*key, j, "surrogate cut"), agreement)
            split = Split(
                j, agreement[best], cuts[best], -1 if same[best] == agreement[best] else 1, None
            )
        counted = both if self.options["surrogatestyle"] else sides != 0
        total = self.w @ counted
        majority = max(self.w @ (counted & (sides == side)) for side in (-1, 1)) / total
        split.improve /= total
        split.adj = (split.improve - majority) / (1 - majority) if majority < 1 - TIED else 0
        return split if split.adj > TIED else None

    def _divide(self, key, node):
        primary, options = node.primaries[0], self.options
        x = self.x[primary.variable]
        sides = np.array([primary.side(value) for value in x]) * node.rows
        if options["maxsurrogate"]:
            others = [j for j in range(len(self.x)) if j != primary.variable]
            found = filter(None, (self._surrogate(key, node, sides, j) for j in others))
            node.surrogates = self._top((*key, "surrogate"), list(found), options["maxsurrogate"])
            node.majority = int(np.sign(self.w @ sides))
        for row in np.flatnonzero(node.rows & np.isnan(x)):
            sides[row], used = self._side(node, self.x[:, row], node.majority)
            if used:
                used.count += 1
        return sides

    def _side(self, node, x, majority, predicting=False):
        use = self.options["usesurrogate"]
        for split in node.primaries[:1] + node.surrogates * (use > 0):
            ordered = isinstance(self.dtypes[split.variable], pd.CategoricalDtype)
            if side := split.side(x[split.variable], predicting=predicting and ordered):
                return side, split
        return majority * (use == 2), None

    def _grow(self, fold, criterion, rows, alpha, number=1, ceiling=np.inf):
        key = (fold, number)
        node = Node(number, rows, *criterion.node(rows, partial(self.choose, key)), alpha)
        limit = min(node.risk, ceiling)
        deep = number >= 2 ** self.options["maxdepth"]
        if rows.sum() < self.minsplit or deep or limit <= alpha:
            return node
        found = filter(None, (self._primary(key, criterion, node, j) for j in range(len(self.x))))
        node.primaries = self._top(
            key, list(found), 1 + self.options["maxcompete"] * (fold is None)
        )
        if not node.primaries:
            return node
        sides = self._divide(key, node)
        left = self._grow(fold, criterion, sides < 0, alpha, 2 * number, limit - alpha)
        gain = max((node.risk - left.branch()[0]) / (left.branch()[1] + 1), node.risk - left.risk)
        right = self._grow(
            fold, criterion, sides > 0, alpha, 2 * number + 1, min(ceiling, gain) - alpha
        )
        children = sorted([right, left], key=lambda child: child.complexity)
        branches = [child.branch() for child in children]
        for place in range(3):
            risk, splits = (one + other for one, other in zip(*branches, strict=True))
            node.complexity, node.summary = (node.risk - risk) / (splits + 1), (risk, splits + 1)
            if place == 2 or children[place].complexity >= node.complexity:
                break
            branches[place] = children[place].risk, 0
        if node.complexity > alpha:
            node.children = {-1: left, 1: right}
        for below in node.walk():
            below.complexity = min(below.complexity, node.complexity)
        return node

    def tree(self, fold, rows, alpha):
        settled = tuple(item for item in self.settled.items() if item[0][0] == fold)
        if (fold, settled) not in self.cache:
            self.cache[fold, settled] = self._grow(fold, self.criterion.for_rows(rows), rows, alpha)
        return self.cache[fold, settled]

    def _descend(self, node, x, threshold=None):
        while node.children and (threshold is None or node.complexity > threshold):
            if threshold is None:
                sizes = [child.rows.sum() for child in node.children.values()]
                side = self._side(node, x, np.sign(sizes[1] - sizes[0]), predicting=True)[0]
            else:
                side = self._side(node, x, node.majority or 1)[0]
            if not side:
                break
            node = node.children[side]
        return node

    def _cross_validate(self, steps, alpha):
        folds, w = self.options["xval"], self.w
        scaled = np.array([alpha, 10 * steps[0], *np.sqrt(steps[1:] * steps[:-1])])
        errors, previous = np.zeros((len(steps), len(w))), w.sum()
        for fold in np.unique(folds):
            weight = w[folds != fold].sum()
            scaled, previous = scaled * (weight / previous), weight
            root = self.tree(fold, folds != fold, scaled[0])
            for row in np.flatnonzero((folds == fold) & (w > 0)):
                nodes = [self._descend(root, self.x[:, row], at) for at in scaled[1:]]
                errors[:, row] = [self.criterion.error(row, node) for node in nodes]
        return np.append(errors @ w, np.sqrt(errors**2 @ w - (errors @ w) ** 2 / w.sum()))

    def _choice_text(self, node, split):
        name, dtype = self.names[split.variable], self.dtypes[split.variable]
        codes = range(1, len(getattr(dtype, "categories", ())) + 1)
        letters = "".join("-RL"[int(split.side(code, predicting=True))] for code in codes)
        return f"{node.number} {name} {split.count} {len(letters) or split.sign} {letters}"

    def tables(self, new):
        """What `in_r.tables` gives, without the nodes' values."""
        everything = np.ones(len(self.w), bool)
        risk = self.criterion.for_rows(everything).node(everything, np.argmax)[1]
        alpha = self.options["cp"] * risk
        root = self.tree(None, everything, alpha)
        nodes = list(root.walk())
        inner = [node for node in nodes if node.children]
        pairs = [(node, split) for node in inner for split in node.primaries + node.surrogates]
        steps = np.unique([alpha if inner else root.complexity, *(n.complexity for n in inner)])[
            ::-1
        ]
        kept = [[node for node in inner if node.complexity > step] for step in steps]
        gains = [
            sum(n.risk - sum(c.risk for c in n.children.values()) for n in some) for some in kept
        ]
        importance, where = np.zeros(len(self.x)), np.zeros(len(self.w), int)
        for node in inner:
            gain = node.primaries[0].improve * (node.risk if self.criterion.relative else 1)
            for split in node.primaries[:1] + node.surrogates:
                importance[split.variable] += gain * (split.adj or 1)
        for node in nodes:
            where[node.rows] = node.number
        columns = [(self.w @ node.rows, node.risk, node.complexity / risk) for node in nodes]
        numeric = [not isinstance(dtype, pd.CategoricalDtype) for dtype in self.dtypes]
        return {
            "nodes": "; ".join(
                f"{n.number} {self.names[n.primaries[0].variable]} {n.rows.sum()} "
                f"{len(n.primaries) - 1} {len(n.surrogates)}"
                if n.children
                else f"{n.number} <leaf> {n.rows.sum()} 0 0"
                for n in nodes
            ),
            "frame": np.ravel(columns, "F"),
            "choices": "; ".join(self._choice_text(*pair) for pair in pairs),
            "splits": np.array(
                [split.improve for _, split in pairs]
                + [split.cut for _, split in pairs if numeric[split.variable]]
                + [split.adj for _, split in pairs]
            ),
            "cptable": np.concatenate(
                [steps / risk, list(map(len, kept)), 1 - np.array(gains) / risk]
            ),
            "xval": self._cross_validate(steps, alpha if inner else np.inf) / risk,
            "importance": importance[importance > 0],
            "where": " ".join(map(str, where)),
            "predicted": np.array([self._descend(root, x).value for x in _encoded(new).T]),
        }

    def reproduces(self, target, new):
        """Whether some way of settling ties gives `target`. Settles one tie at a time."""

        def distance(settled):
            self.settled = settled
            tables = self.tables(new)
            return sum(_distance(tables[key], target[key]) for key in tables if key in target)

        settled, nearest = {}, distance({})
        while nearest > 0:
            others = [settled | {key: i} for key, count in self.ties.items() for i in range(count)]
            # The trees of the folds depend on the full tree, so its ties come first.
            for other in others:
                if (nearer := distance(other)) < nearest - TIED:
                    settled, nearest = other, nearer
                    break
            else:
                return False
        return True


def _encoded(table):
    columns = [
        (column.cat.codes + 1).where(column.notna()) if column.dtype == "category" else column
        for _, column in table.items()
    ]
    return np.array([column.to_numpy(float, na_value=np.nan) for column in columns])


def _distance(ours, theirs):
    """0 for the same text, or for numbers within 1e-8."""
    if isinstance(ours, str):
        return 100 * len(set(enumerate(ours.split(";"))) ^ set(enumerate(theirs.split(";"))))
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    if len(ours) != len(theirs):
        return 10
    gaps = abs(ours - theirs)
    return np.minimum(gaps, 1) @ ~(gaps <= 1e-10 + 1e-8 * abs(theirs))
