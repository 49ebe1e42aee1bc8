"""The variation among sites, and how much of it some directions explain under permutation."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError
from statmine._core.options import check_choice
from statmine._core.threads import spans
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.permuted import permuted_products, within_groups
from statmine._distances.triangle import check_memory
from statmine.community._permutations import Permutations, inverses
from statmine.stats import cmdscale

_ALIASED = 1e-7  # R's tolerance for a column that earlier ones explain
_MOST_MULTIPLIED = 32  # for more directions, one pass over the pairs is faster than products
_LARGE = 1000**3  # multiplications
_STRIP = 128  # columns of the triangle in one product


@dataclass(frozen=True)
class Inertia:
    """Centred values with a row for each site, or if `is_gram`, the sites' inner products.

    They are residuals from the orthonormal `conditions`. As in vegan, a permutation moves the
    directions that are tested, which are then made orthogonal to the conditions again.
    """

    matrix: Floats
    is_gram: bool
    conditions: Floats

    @classmethod
    def of_values(cls, values: Floats, conditions: Floats) -> Self:
        is_wide = values.shape[1] > len(values)
        whole = cls(values @ values.T if is_wide else values, is_wide, conditions)
        return whole.without(conditions)

    @property
    def total(self) -> float:
        return float(np.trace(self.matrix) if self.is_gram else np.square(self.matrix).sum())

    def without(self, basis: Floats) -> Self:
        """The residuals from some orthonormal directions."""
        if not basis.size:
            return self
        rest = self.matrix - basis @ (basis.T @ self.matrix)
        if self.is_gram:
            rest -= (rest @ basis) @ basis.T
        return replace(self, matrix=rest)

    def explained(self, parts: list[Floats], permutations: Permutations) -> Floats:
        """The sum of squares that each part of an orthonormal basis adds to those before it.

        There is a column for each part, and a row for the observed order and each permutation.
        """
        sums, widths = np.zeros((len(permutations) + 1, len(parts))), [x.shape[1] for x in parts]
        by_pairs = np.greater(widths, _MOST_MULTIPLIED) & self.is_gram & (not self.conditions.size)
        for at in np.flatnonzero(by_pairs):
            sums[:, at] = self._over_pairs(parts[at], permutations)
        owners = np.repeat(np.arange(len(parts)), widths)
        basis, owners = np.hstack(parts)[:, ~by_pairs[owners]], owners[~by_pairs[owners]]
        members = 1.0 * (owners[:, None] == np.arange(len(parts)))

        def squares(orders: Integers) -> Floats:
            moved = self._moved(basis, orders).reshape(-1, len(basis))
            return self._squares(moved).reshape(len(owners), -1).T @ members

        if basis.size:
            sums += permutations.map(squares, self._cost(basis), basis.size)
        return sums

    def _cost(self, basis: Floats) -> int:
        # A product needs some rows to reach its speed, however large the matrix is.
        return min(self.matrix.size, 2**19) * basis.shape[1]

    def _moved(self, basis: Floats, orders: Integers) -> Floats:
        """(direction, permutation, site). Moving these the other way spares moving the matrix."""
        moved = basis.T.take(inverses(orders), axis=1)
        if self.conditions.size:
            moved -= (moved @ self.conditions) @ self.conditions.T
            for at, direction in enumerate(moved):
                overlaps = np.einsum("kpi,pi->kp", moved[:at], direction)
                direction -= np.einsum("kp,kpi->pi", overlaps, moved[:at])
                lengths = np.linalg.norm(direction, axis=1, keepdims=True)
                direction /= np.where(lengths > _ALIASED / 10, lengths, np.inf)
        return moved

    def _over_pairs(self, basis: Floats, permutations: Permutations) -> Floats:
        from scipy.spatial.distance import squareform

        hat = basis @ basis.T
        pairs, own, diagonal = squareform(hat, checks=False), np.diag(hat), np.diag(self.matrix)
        return permutations.map(
            lambda o: 2 * permuted_products(self.matrix, pairs, o) + diagonal[o] @ own, 4 * hat.size
        )

    def _squares(self, rows: Floats) -> Floats:
        if not self.is_gram:
            return np.square(rows @ self.matrix).sum(axis=1)
        sums = np.zeros(len(rows))
        for start, stop, strip in self._strips:
            sums += np.einsum("ij,ij->i", rows[:, :stop] @ strip, rows[:, start:stop])
        return sums

    @cached_property
    def _strips(self) -> list[tuple[int, int, Floats]]:
        """The upper triangle, doubled off the diagonal blocks: half the work of the whole."""
        return [
            (a, b, np.vstack([2 * self.matrix[:a, a:b], self.matrix[a:b, a:b]]))
            for a, b in spans(len(self.matrix), _STRIP)
        ]

    def between(self, codes: Integers, permutations: Permutations) -> Floats:
        """`explained` for one factor, from the pairs within its groups."""
        sizes = np.bincount(codes)
        sums = partial(within_groups, self.matrix, codes, 1 / sizes)
        return permutations.map(sums, min(2 * int(sizes @ sizes), 2**21), 16 * len(codes))

    def by_axis(self, basis: Floats, permutations: Permutations) -> Floats:
        """The sums of squares of the axes within the `basis`, from the least, in each row."""

        def eigenvalues(orders: Integers) -> Any:
            moved = self._moved(basis, orders).transpose(1, 0, 2)
            half = (moved.reshape(-1, len(basis)) @ self.matrix).reshape(*moved.shape[:2], -1)
            return np.linalg.eigvalsh(half @ (moved if self.is_gram else half).transpose(0, 2, 1))

        return permutations.map(eigenvalues, self._cost(basis), basis.size)


def threads_for(matrix: Floats) -> AbstractContextManager[None]:
    """BLAS's threads speed up a large decomposition, but only wait on each other in a small one."""
    return serial_blas() if matrix.size * min(matrix.shape) < _LARGE else nullcontext()


@serial_blas()
def orthonormal(columns: Floats, earlier: Floats | None = None) -> tuple[Floats, Integers]:
    """What each column adds to a constant, the `earlier` basis and the columns before it.

    Also gives the positions of the columns that add anything.
    """
    n_sites, known = len(columns), 0 if earlier is None else earlier.shape[1]
    basis = np.empty((known + min(columns.shape), n_sites))
    kept: list[int] = []
    if earlier is not None:
        basis[:known] = earlier.T
    for at, column in enumerate(columns.T):
        if not np.ptp(column):
            continue
        rest = column - column.mean()
        rest /= np.abs(rest).max()
        length, done = np.linalg.norm(rest), basis[: known + len(kept)]
        for _ in range(2):  # the second pass removes what rounding left
            rest -= (done @ rest) @ done + rest.mean()
        if (left := np.linalg.norm(rest)) > _ALIASED * length:
            basis[len(done)] = rest / left
            kept.append(at)
    return basis[known : known + len(kept)].T, np.array(kept, np.intp)


def gower_matrix(pairs: Dissimilarity, sqrt_dist: bool, add: bool | str) -> tuple[Floats, float]:
    """The inner products that the dissimilarities imply, and the constant that was added."""
    check_choice(add, "add", (False, True, "lingoes", "cailliez"))
    check_memory(4 * len(pairs) ** 2, len(pairs))
    if not 1e-100 < pairs.condensed.max() < 1e100:
        raise InputError("The dissimilarities are too large or small to square. Rescale them.")
    pairs = pairs**0.5 if sqrt_dist else pairs
    square, constant = pairs.square(), 0.0
    if add == "cailliez":
        square += (constant := cmdscale(pairs, 1, add=True).ac)
        np.fill_diagonal(square, 0)
    products = np.square(square, out=square)
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    products *= -0.5
    if add and add != "cailliez":
        constant = max(-float(np.linalg.eigvalsh(products)[0]), 0.0)
        products -= constant / len(pairs)
        products[np.diag_indices(len(pairs))] += constant
    return products, constant
