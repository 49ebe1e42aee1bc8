"""The least-squares solver: the triangle of a QR decomposition, built from blocks of rows.

The responses ride along as the last columns, so the triangle holds all that a fit, or a fit to
some of its columns, needs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
from scipy.linalg import lapack

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError
from statmine._core.memory import check_fits
from statmine._core.threads import map_threads, spans

# As in R's lm, a column is aliased if less than this share of its length is new.
ALIASED = 1e-7
_BLOCK_CELLS = 250_000
_MOST_TASKS = 16
_WIDE = 500  # from here, BLAS's own threads do better than ours, and need no copies of the triangle
_FEW_CELLS = 2**14
# Cross products take a sixth of the time of reflections, and square the condition number. Up to
# this one they keep ten digits.
_WELL_CONDITIONED = 1e3
_WORKING_COPIES = 8
_MOST_PRODUCTS = 1e13  # several minutes for each pass over the rows
_REMEDY = "Leave out identifiers, merge rare levels, or use fewer interactions."


def check_room(width: int, cause: str, n_rows: int = 0) -> None:
    """Refuse a design whose working space, or whose `n_rows` in full, would not fit in memory."""
    needed = 8 * width * (2 * n_rows or _WORKING_COPIES * width)
    check_fits(needed, f"{cause.format(width)}, which", _REMEDY)


def block_spans(n_rows: int, width: int) -> list[tuple[int, int]]:
    """Blocks that stay in the processor's cache. There is one even if there are no rows."""
    return spans(n_rows, max(_BLOCK_CELLS // (width + 1), 2 * width)) or [(0, 0)]


def sum_blocks(
    function: Callable[[int, int], Any], n_rows: int, width: int, add: Callable[..., Any] = np.add
) -> Any:
    """`function` of each block's start and stop, joined by `add`, on all cores."""
    blocks = block_spans(n_rows, width)

    def run(part: list[tuple[int, int]]) -> Any:
        with np.errstate(all="ignore"):
            return reduce(add, (function(*block) for block in part))

    if n_rows * width <= _FEW_CELLS or width >= _WIDE:
        return run(blocks)
    parts = [blocks[a:b] for a, b in spans(len(blocks), -(-len(blocks) // _MOST_TASKS))]
    with serial_blas():
        return reduce(add, map_threads(run, parts))


def padded_block(width: int, n_rows: int) -> Floats:
    """Room for a block of `triangle_of`. With zeros up to a multiple of 4, BLAS is 25% faster."""
    block = np.empty((width + -width % 4, n_rows))
    block[width:] = 0
    return block


def triangle_of(block: Callable[[int, int], Floats], n_rows: int, width: int) -> Floats:
    """The square R of a matrix whose rows from start to stop, transposed, `block` gives."""
    if n_rows * width**2 > _MOST_PRODUCTS:
        raise InputError(
            f"A design of {n_rows:,} rows and about {width:,} columns is too large: rows times "
            f"columns squared may be at most {_MOST_PRODUCTS:.0e}. {_REMEDY}"
        )

    def products(start: int, stop: int) -> Floats:
        columns = block(start, stop)
        return (columns @ columns.T)[:width, :width]

    if n_rows * width > _FEW_CELLS and n_rows > width:
        triangle = _safe_root(sum_blocks(products, n_rows, width))
        if triangle is not None:
            return triangle
    triangle = sum_blocks(
        lambda start, stop: upper(block(start, stop)[:width].T),
        n_rows,
        width,
        lambda above, below: upper(np.vstack([above, below])),
    )
    return np.vstack([triangle, np.zeros((width - len(triangle), width))])


def upper(matrix: Floats) -> Floats:
    """The R of a matrix's QR decomposition."""
    if not (size := min(matrix.shape)):
        return matrix[:size]
    return np.triu(lapack.dgeqrt(min(size, 32), matrix)[0][:size])


def _safe_root(products: Floats) -> Floats | None:
    lengths = np.sqrt(products.diagonal())
    if not (lengths.min() > 1e-130 and lengths.max() < 1e130):
        return None
    root, failed = lapack.dpotrf(products / lengths / lengths[:, None])
    # With columns of length 1, the inverse's longest row measures the condition.
    if failed or not lengths_of(lapack.dtrtri(root)[0], axis=1).max() < _WELL_CONDITIONED / 3:
        return None
    return root * lengths


def lengths_of(matrix: Floats, axis: int = 0) -> Floats:
    """Euclidean lengths, even of values whose squares would overflow."""
    return np.hypot.reduce(matrix, axis=axis, initial=0.0)


def back_solve(triangle: Floats, right: Floats, *, transposed: bool = False) -> Floats:
    if not triangle.size or not right.size:
        return np.zeros(right.shape)
    solution, singular = lapack.dtrtrs(triangle, right, trans=transposed)
    return np.full(right.shape, np.nan) if singular else solution


@dataclass(frozen=True, eq=False)
class Solution:
    """Least squares of one or several responses, with aliased columns left out as in R."""

    used: Integers  # the columns that are not combinations of earlier ones
    rows: Floats  # (rank, n_columns): every column, in the orthonormal basis of the used ones
    effects: Floats  # (rank, n_responses): the responses in that basis
    leftover: Floats  # its cross products are those of the residuals

    @classmethod
    def of(cls, triangle: Floats, n_columns: int, tolerance: float = ALIASED) -> Self:
        """From `triangle_of` the columns, followed by the responses."""
        least = tolerance * lengths_of(triangle[:, :n_columns])
        used: Integers = np.arange(n_columns)
        if not (np.abs(triangle.diagonal()[:n_columns]) > least).all():
            triangle, used = _without_aliased(triangle.copy(), least)
        top, bottom = triangle[: len(used)], triangle[len(used) :]
        return cls(used, top[:, :n_columns], top[:, n_columns:], bottom[:, n_columns:])

    def restricted(self, columns: Integers, tolerance: float = ALIASED) -> "Solution":
        """The solution for some of the columns, in the order given."""
        size, n_responses = len(columns), self.effects.shape[1]
        stacked = np.zeros((self.rank + len(self.leftover) + size, size + n_responses))
        stacked[: self.rank, :size] = self.rows[:, columns]
        stacked[: self.rank + len(self.leftover), size:] = np.vstack([self.effects, self.leftover])
        return Solution.of(upper(stacked), size, tolerance)

    @property
    def rank(self) -> int:
        return len(self.used)

    @property
    def triangle(self) -> Floats:
        return self.rows[:, self.used]

    def coefficients(self) -> Floats:
        """(rank, n_responses)"""
        return back_solve(self.triangle, self.effects)

    def inverse(self) -> Floats:
        """The used columns times this are orthonormal, and its cross products are (X'X)⁻¹."""
        return back_solve(self.triangle, np.eye(self.rank))

    def spread(self, values: Floats, fill: float = np.nan) -> Floats:
        """A value for each used column, with `fill` put in for the aliased ones."""
        full = np.full((self.rows.shape[1], *values.shape[1:]), fill)
        full[self.used] = values
        return full

    def null_space(self) -> Floats:
        """A column for each aliased one: the combination of columns that is zero in every row."""
        aliased = np.setdiff1d(np.arange(self.rows.shape[1]), self.used)
        combinations = self.spread(-back_solve(self.triangle, self.rows[:, aliased]), 0.0)
        combinations[aliased, np.arange(len(aliased))] = 1
        return combinations


def _without_aliased(triangle: Floats, least: Floats) -> tuple[Floats, Integers]:
    """Skip each column with no more than `least` left, and make the others triangular again."""
    used: list[int] = []
    for j, limit in enumerate(least):
        rest = triangle[len(used) : j + 1, j:]
        mirror = rest[:, 0].copy()
        if (length := lengths_of(mirror)) <= limit:
            continue
        if len(mirror) > 1:
            mirror /= length
            mirror[0] += np.copysign(1, mirror[0])
            rest -= np.outer(mirror / abs(mirror[0]), mirror @ rest)
            rest[1:, 0] = 0
        used.append(j)
    return triangle, np.array(used, np.intp)


def solve(
    block: Callable[[int, int], Floats], width: int, y: Floats, weights: Floats | None = None
) -> tuple[Solution, Floats, Floats]:
    """The solution for `y` of (n_rows, n_responses), its coefficients, and the fitted values.

    `block` gives the rows of the design, transposed. Aliased columns have coefficients of 0.
    """
    n_rows, roots = len(y), None if weights is None else np.sqrt(weights)

    def augmented(start: int, stop: int) -> Floats:
        columns = np.concatenate([block(start, stop), y[start:stop].T])
        return columns if roots is None else np.multiply(columns, roots[start:stop], out=columns)

    triangle = triangle_of(augmented, n_rows, width + y.shape[1])
    if not np.isfinite(triangle).all():
        raise InputError("The model's columns are too large to compute with. Rescale them.")
    solution = Solution.of(triangle, width)
    coefficients = solution.coefficients()
    if n_rows * width <= _FEW_CELLS:
        coefficients = _refined(solution, augmented(0, n_rows), coefficients)
    coefficients, fitted = solution.spread(coefficients, 0.0), np.empty(y.shape)

    def predict(start: int, stop: int) -> int:
        fitted[start:stop] = block(start, stop).T @ coefficients
        return 0

    sum_blocks(predict, n_rows, width)
    return solution, coefficients, fitted


def _refined(solution: Solution, augmented: Floats, coefficients: Floats) -> Floats:
    """One correction from residuals in extended precision, which gains up to three digits."""
    X, y = augmented[solution.used].astype(np.longdouble), augmented[solution.rows.shape[1] :].T
    with np.errstate(all="ignore"):
        slopes = (X @ (y - X.T @ coefficients)).astype(np.float64)
    triangle = solution.triangle
    correction = back_solve(triangle, back_solve(triangle, slopes, transposed=True))
    return coefficients + correction if np.isfinite(correction).all() else coefficients
