"""The records and arrays that the engine's kernels share."""

from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import entry_point, inner

Records: TypeAlias = NDArray[Any]
# A list of rows, each packed with a flag: see `entry_of`.
Entries: TypeAlias = NDArray[np.uint32]
Sides: TypeAlias = NDArray[np.uint8]

# numba would compile a kernel once more for each plain constant that it is passed.
ZERO: Any = np.int64(0)
TRUE: Any = np.True_
FALSE: Any = np.False_
# In a kernel, `int` with nothing to compile.
as_int: Any = np.int64
# Where a row goes. `goes_left` and `goes_right` rely on these being separate bits.
STAY, LEFT, RIGHT = 0, 1, 2
# Each predictor has a list of the rows that have it and weigh something, in ascending order
# (row order for an unordered factor). Three more lists follow, counted from the end.
TRAINING, WEIGHTLESS, HELD_OUT = ZERO - 3, ZERO - 2, ZERO - 1
DEEPEST = 30
# A gain below this share of a larger one, or of the risk, is rounding.
NOISE = 1e-10

SPLIT = np.dtype(
    [
        ("variable", np.int64),
        ("count", np.int64),
        ("improve", np.float64),  # for a surrogate, its agreement
        ("adj", np.float64),
        ("cut", np.float64),
        ("margin", np.float64),  # from the cut to the node's nearest row; printing needs it
        ("low_side", np.int64),  # where values below the cut go
        ("levels", np.int64),  # where the sides of a factor's levels start, or -1 for a cut
    ]
)
NODE = np.dtype(
    [
        ("number", np.int64),  # the root is 1, and the children of k are 2k and 2k + 1
        ("n", np.int64),
        ("weight", np.float64),
        ("risk", np.float64),
        ("complexity", np.float64),
        ("first_split", np.int64),  # the primary, then competitors, then surrogates; -1 for a leaf
        ("competitors", np.int64),
        ("surrogates", np.int64),
    ]
)
GROWING_NODE = np.dtype(
    [
        *NODE.descr,
        ("parent", np.int64),
        ("left", np.int64),  # the right child follows it
        ("depth", np.int64),
        ("ceiling", np.float64),  # a bound on the complexity, which saves searching
        ("branch_risk", np.float64),
        ("branch_splits", np.int64),
        # Sums of w * e and w * e * e over held-out rows: all that arrive, and those that stay.
        ("error", np.float64),
        ("error_squared", np.float64),
        ("stay_error", np.float64),
        ("stay_error_squared", np.float64),
    ]
)
COUNTERS = np.dtype(
    [
        ("nodes", np.int64),
        ("splits", np.int64),
        ("level_sides", np.int64),
        ("at", np.int64),  # the node to grow next
        ("rows_placed", np.int64),
        ("largest_improve", np.float64),
    ]
)


class Data(NamedTuple):
    """The predictors, which all folds share."""

    x: Floats  # (variables, rows); a factor has its codes, from 1; NaN is missing
    levels: Integers  # for each variable its number of levels, or 0 if it is cut
    cost: Floats
    weights: Floats  # empty if every row weighs 1


class Limits(NamedTuple):
    """rpart's controls, as they apply to one tree."""

    alpha: float  # the least complexity worth keeping, in units of risk
    minsplit: int
    minbucket: int
    maxdepth: int
    maxcompete: int
    maxsurrogate: int
    usesurrogate: int
    surrogatestyle: int
    relative: bool  # whether `improve` is a share of the node's risk
    reported: bool  # if not, surrogates are found only when a row needs one


class Workspace(NamedTuple):
    """One thread's copy of the lists, and its scratch space."""

    lists: Entries
    spans: Integers  # (2 * depth + 1 for a right child, list, start or stop)
    spare: Entries
    sides: Sides
    where: Integers  # the last node that each row has reached
    candidate: Records
    level_counts: Floats  # (level, 6), for surrogates
    find_surrogates: int  # a kernel's address

    @classmethod
    def empty(cls, entries: int, variables: int, rows: int, levels: int, address: int) -> Self:
        return cls(
            lists=np.empty(entries, np.uint32),
            spans=np.zeros((2 * DEEPEST + 2, variables + 3, 2), np.int64),
            spare=np.empty(rows + 1, np.uint32),
            sides=np.empty(rows, np.uint8),
            where=np.empty(rows, np.int32),
            candidate=np.zeros(1, SPLIT),
            level_counts=np.empty((levels, 6)),
            find_surrogates=address,
        )


class GrowingTree(NamedTuple):
    """A growing tree."""

    nodes: Records
    values: Floats  # (nodes, the criterion's width)
    splits: Records
    level_sides: Sides
    counters: Records

    @classmethod
    def empty(cls, width: int) -> Self:
        nodes, counters = np.zeros(64, GROWING_NODE), np.zeros(1, COUNTERS)
        values = np.zeros((len(nodes), width))
        return cls(nodes, values, np.zeros(256, SPLIT), np.zeros(1024, np.uint8), counters)


@inner
def entry_of(row: int, is_new: bool) -> int:
    """A row, and whether its value is above that of the entry before it in the list.

    With the flag at hand, a search for a cut never has to fetch the values themselves.
    """
    return 2 * row + is_new


def entries_of(rows: Integers) -> Entries:
    """A list of rows that is in no order of values."""
    return 2 * rows.astype(np.uint32)


@inner
def row_of(entry: int) -> int:
    return entry >> 1


@inner
def is_new_value(entry: int) -> int:
    """1 if a cut can fall before this entry, or else 0."""
    return entry & 1


@inner
def goes_left(side: int) -> int:
    """1 or 0, to count with instead of branching."""
    return side & LEFT


@inner
def goes_right(side: int) -> int:
    return side >> 1


@inner
def is_right_child(node: Any) -> int:
    """1 or 0. The root counts as one."""
    return node.number & 1


@inner
def span_of(spans: Integers, which: int) -> slice:
    """Where one of a node's lists lies among all the entries."""
    return slice(spans[which, 0], spans[which, 1])


@inner
def weight_of(weights: Floats, row: int) -> float:
    return weights[row] if len(weights) else 1.0


@inner
def level_of(codes: Floats, row: int) -> Any:
    """Unsigned, which spares numba's check for a negative index."""
    return np.uint32(codes[row] - 1)


@entry_point
def cut_between(low: float, high: float) -> tuple[float, float]:
    """A cut with `low` below it and `high` not, and its margin: how far off the nearer one is.

    It is the midpoint, unless they are adjacent doubles or infinite.
    """
    cut = low / 2 + high / 2
    return (cut, min(cut - low, high - cut)) if low < cut < high else (high, 0.0)
