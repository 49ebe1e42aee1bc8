"""`apriori`: from baskets to itemsets or rules."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Integers
from statmine._core.errors import InputError, warn
from statmine._core.options import check_choice, check_integer, check_number
from statmine.rules._lattice import Lattice
from statmine.rules._mine import frequent_itemsets, too_many
from statmine.rules._result import Itemsets, Rules, named_items
from statmine.rules._transactions import transactions

_DEFAULT_MAXLEN = 10
_SLACK = 1 - 1e-13  # so that 7 baskets in 100 reach a threshold of 0.07, however it was rounded
_KINDS = {
    "rules": "rules",
    "frequent": "frequent",
    "closed": "closed",
    "maximal": "maximal",
    "generator": "generator",
    "frequent itemsets": "frequent",
    "closed frequent itemsets": "closed",
    "maximally frequent itemsets": "maximal",
    "generator frequent itemsets": "generator",
}


def apriori(
    baskets: Any,
    *,
    support: float = 0.1,
    confidence: float = 0.8,
    minlen: int = 1,
    maxlen: int | None = None,
    target: str = "rules",
    lhs: Any = None,
    rhs: Any = None,
    exclude: Any = (),
    format: str = "wide",
    cols: Sequence[Hashable] | None = None,
    limit: int = 10_000_000,
) -> Rules | Itemsets:
    """Every rule, or itemset, with at least this `support` and `confidence`, as in R's arules.

    Parameters
    ----------
    baskets, format, cols
        As for `transactions`.
    support, confidence
        The least that a rule may have.
    minlen, maxlen
        The fewest and the most items. A rule has one on its right, and with `minlen=1` its left may
        be empty. Without `maxlen`, the search stops at 10, and warns if longer sets are frequent.
    target
        "rules"; or the "frequent", "closed", "maximal" or "generator" `Itemsets`.
    lhs, rhs
        The items allowed on a side. A side that is not given takes all the others.
    exclude
        Items to ignore.
    limit
        More itemsets or rules than this raise an error: the answer is never cut short.

    Examples
    --------
    >>> apriori([["tea", "milk"], ["tea", "milk"], ["tea"], ["rum"]], support=0.5)
    set of 1 rules
      lhs    rhs   support confidence coverage lift  count
    0 {milk} {tea} 0.5     1          0.5      1.333 2
    """
    kind = _KINDS[check_choice(target, "target", _KINDS)]
    support = check_number(support, "support", 0, 1)
    confidence = check_number(confidence, "confidence", 0, 1)
    longest = _DEFAULT_MAXLEN if maxlen is None else check_integer(maxlen, "maxlen", 1)
    lengths = range(check_integer(minlen, "minlen", 1, longest), longest + 1)
    limit = check_integer(limit, "limit", 1, 2**31 - 1)
    if kind != "rules" and not (lhs is None and rhs is None):
        raise InputError("Itemsets have no `lhs` or `rhs`. To leave items out, use `exclude`.")
    data = transactions(baskets, format=format, cols=cols)
    left, right = _sides(data.items, lhs, rhs)
    allowed = (left | right) & ~named_items(exclude, data.items, "exclude")

    least = max(math.ceil(support * len(data) * _SLACK), 1)
    looks_further = maxlen is None or kind in {"closed", "maximal"}
    lattice = frequent_itemsets(data.matrix, allowed, least, longest + looks_further, limit)
    sizes = lattice.lengths(np.arange(len(lattice.counts)))
    if maxlen is None and sizes[-1] > longest:
        warn(f"Sets of more than {longest} items are frequent too. Set `maxlen` to choose.")
    if kind == "rules":
        rows = _rules(lattice, lengths, confidence, left, right, limit)
        return Rules(len(data), data.items, lattice, rows)
    chosen = lattice.of_kind(kind) & (sizes >= lengths.start) & (sizes <= longest)
    return Itemsets(len(data), data.items, lattice, np.flatnonzero(chosen)[:, None])


def _sides(items: pd.Index, lhs: Any, rhs: Any) -> tuple[Flags, Flags]:
    left = named_items(() if lhs is None else lhs, items, "lhs")
    right = named_items(() if rhs is None else rhs, items, "rhs")
    return ~right if lhs is None else left, ~left if rhs is None else right


def _rules(
    lattice: Lattice, lengths: range, confidence: float, left: Flags, right: Flags, limit: int
) -> Integers:
    """A row for each rule: its whole itemset, its left side, and the item on its right."""
    found, total = [np.empty((0, 3), np.int32)], 0
    barred, wanted = ~left[lattice.columns], right[lattice.columns]
    for sets, items, subsets in lattice.levels():
        if items.shape[1] not in lengths:
            continue
        holds = lattice.counts[sets, None] >= confidence * _SLACK * lattice.counts[subsets]
        if barred.any() or not wanted.all():
            misplaced = barred[items]
            holds &= wanted[items] & (misplaced.sum(axis=1, keepdims=True) == misplaced)
        total += int(holds.sum())
        if total > limit:
            raise too_many("rules", limit, "`support` or `confidence`,")
        whole = np.repeat(np.arange(sets.start, sets.stop, dtype=np.int32), holds.sum(axis=1))
        found.append(np.column_stack([whole, subsets[holds], items[holds]]))
    return np.concatenate(found)
