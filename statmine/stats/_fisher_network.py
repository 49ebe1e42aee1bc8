"""Fisher's test of an r × c table, on the network of Mehta and Patel (1983).

The columns are filled in turn. A node is the sorted row totals that remain. A path stands for all
the equally likely ways to reach a node: it has the log chance of one, and the mass of them all.
Bounds on the chance of the rest of the table settle most paths early: every table that continues
one counts, or none does.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel
from statmine._core.errors import InputError

AS_LIKELY = 1e-7  # R's allowance for rounding, when two tables have the same chance
_MOST_STEPS, _MOST_PATHS, _LARGEST_TOTAL = 150_000_000, 2_000_000, 10_000_000
_STEPS_TO_LOOK_UP = 10  # a dictionary's cost, in steps of filling one cell
_SAME_CHANCE = 1e-10


class _Paths(NamedTuple):
    """Node k has the paths from `starts[k]` to `starts[k + 1]`, the least likely first."""

    nodes: Integers
    starts: Integers
    logs: Floats
    masses: Floats


def exact_p_value(cells: Integers) -> float:
    """The chance of a table no more likely than this one, which has no empty row or column."""
    from scipy.special import gammaln

    size = f"{len(cells)} × {cells.shape[1]} table of {cells.sum():,} counts"
    refusal = InputError(
        f"This {size} is past the limit of the exact test. Pass `simulate_p_value=True`, or use "
        "`chisq_test`."
    )
    rows, columns = sorted((np.sort(cells.sum(axis=axis)) for axis in (1, 0)), key=len)
    if rows.sum() > _LARGEST_TOTAL or np.log2(rows + 1).sum() > 62:
        raise refusal
    factorials = gammaln(np.arange(rows.sum() + 2) + 1.0)  # logs, here and below
    total = factorials[rows.sum()]
    observed = factorials[rows].sum() + factorials[columns].sum() - total - factorials[cells].sum()
    limit = observed + max(AS_LIKELY, 32 * np.spacing(total))
    radices = np.cumprod(np.append(1, rows[:-1] + 1))
    paths = _Paths(rows[None], np.array([0, 1]), np.zeros(1), np.ones(1))
    p_value, steps = 0.0, _MOST_STEPS
    for at in range(len(columns) - 1):
        settled, steps, keys, logs, masses = _fill_column(
            paths, columns[at:], radices, factorials, limit, steps
        )
        if steps < 0:
            raise refusal
        p_value += settled
        if not len(keys):
            break
        order = np.lexsort([logs, keys])
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))
        nodes = keys[order[starts[:-1]], None] // radices % (rows + 1)
        paths = _Paths(nodes, starts, logs[order], masses[order])
    return min(p_value, 1.0)


@kernel
def _fill_column(
    paths: _Paths,
    columns: Integers,
    radices: Integers,
    factorials: Floats,
    limit: float,
    steps: int,
) -> tuple[float, int, Integers, Floats, Floats]:
    """The mass that the first of `columns` settles, the steps left, and the paths that go on."""
    size, settled, later = len(radices), 0.0, columns[1:]
    bounds, onward = {-1: (0.0, 0.0)}, {(-1, 0): (0.0, 0.0)}  # the entries only fix the types
    onward.clear()
    # For each row: its cell, the count and the row totals from there on, and, of the cells before
    # it, their log chance and the number of their orders among rows of equal totals.
    cell, left, room = (
        np.zeros(size, np.int64),
        np.zeros(size, np.int64),
        np.zeros(size + 1, np.int64),
    )
    before, orders = np.zeros(size), np.ones(size)
    child, scratch = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for k in range(len(paths.nodes)):
        node, start, stop = paths.nodes[k], paths.starts[k], paths.starts[k + 1]
        logs, up_to = paths.logs[start:stop], np.zeros(stop - start + 1)
        for path in range(stop - start):
            up_to[path + 1] = up_to[path] + paths.masses[start + path]
        for i in range(size - 1, -1, -1):
            room[i] = room[i + 1] + node[i]
        i, left[0], before[0] = 0, columns[0], -_choose(factorials, room[0], columns[0])
        cell[0] = min(node[0], left[0]) + 1
        while i >= 0 and steps >= 0:
            steps -= 1
            cell[i] -= 1
            rest = left[i] - cell[i]
            if cell[i] < 0 or rest > room[i + 1]:
                i -= 1
                continue
            filled = before[i] + _choose(factorials, node[i], cell[i])
            edge = filled + _choose(factorials, room[i + 1], rest)
            is_full, is_tied = i == size - 2, node[i + 1] == node[i]
            if is_full and is_tied and rest > cell[i]:
                i -= 1
                continue
            ways = orders[i] * _orders(node, cell, i)
            if is_full:
                cell[i + 1] = rest
                ways *= _orders(node, cell, i + 1)
            if (is_full or not is_tied) and logs[-1] + edge <= limit:
                settled += up_to[-1] * ways * math.exp(edge)
            elif not is_full:
                i += 1
                left[i], before[i], orders[i] = rest, filled, ways
                # Among rows of equal totals the cells only fall; `ways` counts the other orders.
                cell[i] = min(cell[i - 1] if is_tied else node[i], rest) + 1
            elif len(later) == 1:
                settled += up_to[_count_to(logs, limit - edge)] * ways * math.exp(edge)
            else:
                key, weight = _child(node, cell, radices, child), ways * math.exp(edge)
                if key not in bounds:
                    bounds[key] = _bounds(child, later, factorials, scratch)
                    steps -= size * len(later) * _STEPS_TO_LOOK_UP
                low, high = bounds[key]
                first, last = (
                    _count_to(logs, limit - edge - high),
                    _count_to(logs, limit - edge - low),
                )
                settled += up_to[first] * weight
                for path in range(first, last):
                    place = key, int((logs[path] + edge) / _SAME_CHANCE - 0.5)
                    log, mass = onward.get(place, (logs[path] + edge, 0.0))
                    onward[place] = log, mass + paths.masses[start + path] * weight
                steps -= (1 + last - first) * _STEPS_TO_LOOK_UP
                if max(len(onward), len(bounds)) > _MOST_PATHS:
                    steps = -1
    keys, logs, masses = (
        np.empty(len(onward), np.int64),
        np.empty(len(onward)),
        np.empty(len(onward)),
    )
    for at, (place, (log, mass)) in enumerate(onward.items()):
        keys[at], logs[at], masses[at] = place[0], log, mass
    return settled, steps, keys, logs, masses


@kernel(inline="always")
def _choose(factorials: Floats, n: Any, k: Any) -> float:
    return factorials[n] - factorials[k] - factorials[n - k]


@kernel(inline="always")
def _orders(node: Integers, cell: Integers, i: int) -> float:
    """The factor by which cell `i` multiplies the distinct orders of its run of equal rows."""
    run = alike = 1
    while run <= i and node[i - run] == node[i]:
        alike += cell[i - run] == cell[i]
        run += 1
    return run / alike


@kernel
def _count_to(ordered: Floats, most: float) -> int:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] <= most else (low, middle)
    return low


@kernel
def _child(node: Integers, cell: Integers, radices: Integers, child: Integers) -> int:
    """Sorts the totals that remain into `child`, and returns them as one number."""
    for i in range(len(node)):
        total, at = node[i] - cell[i], i
        while at and child[at - 1] > total:
            child[at] = child[at - 1]
            at -= 1
        child[at] = total
    key = 0
    for i in range(len(node)):
        key += child[i] * radices[i]
    return key


@kernel
def _bounds(
    rows: Integers, columns: Integers, factorials: Floats, cell: Integers
) -> tuple[float, float]:
    """Below and above the log chance of every table with these sorted margins."""
    total = rows.sum()
    scale = -factorials[total]
    for margin in (rows, columns):
        for count in margin:
            scale += factorials[count]
    # Lagrange's bound: each column at the mode of its multinomial law, with log(row) as the price
    # of missing a row's total.
    least = 0.0
    for column in columns:
        for i in range(len(rows)):
            cell[i] = rows[i] * column // total
        for _ in range(column - cell.sum()):
            best = 0
            for i in range(1, len(rows)):
                if rows[i] * (cell[best] + 1) > rows[best] * (cell[i] + 1):
                    best = i
            cell[best] += 1
        for i in range(len(rows)):
            if rows[i]:
                least += factorials[cell[i]] + math.log(rows[i]) * (
                    rows[i] * column / total - cell[i]
                )
    most = min(_heaped(rows, columns, factorials), _heaped(columns, rows, factorials))
    return scale - most - _SAME_CHANCE, min(scale - least + _SAME_CHANCE, 0.0)


@kernel
def _heaped(rows: Integers, columns: Integers, factorials: Floats) -> float:
    """The sum of the cells' log factorials, if each column could fill the largest rows first."""
    most = 0.0
    for column in columns:
        for i in range(len(rows) - 1, -1, -1):
            most += factorials[min(rows[i], column)]
            column -= min(rows[i], column)
    return most
