"""The roots of a recurrence, read as periods and growth rates."""

from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from statmine._core.columns import Flags, Floats
from statmine._core.errors import InputError, warn
from statmine._core.result import Result, frozen
from statmine.ssa import _plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SCATTER = 0.25  # of a pair's angles, beside their median


@frozen
class Roots(Result):
    """Complex roots by decreasing modulus. Each stands for the sequence ``root ** time``.

    `periods` are in steps: a conjugate pair has a positive and a negative one, and a positive real
    root an infinite one. `frequencies` are their reciprocals, and `rates` the logs of the `moduli`.
    """

    roots: NDArray[np.complex128]
    periods: Floats
    frequencies: Floats
    moduli: Floats
    rates: Floats

    @classmethod
    def of(cls, roots: NDArray[np.inexact], *, normalize: bool = False) -> Self:
        values = roots.astype(complex)
        values = values[np.lexsort((-values.imag, -np.abs(values)))]
        if normalize:
            values = np.exp(1j * np.angle(values))
        frequencies, moduli = np.angle(values) / (2 * np.pi) + 0.0, np.abs(values)
        with np.errstate(divide="ignore"):
            return cls(values, 1 / frequencies, frequencies, moduli, np.log(moduli))

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "period": self.periods,
                "frequency": self.frequencies,
                "rate": self.rates,
                "modulus": self.moduli,
                "real": self.roots.real,
                "imaginary": self.roots.imag,
            }
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The roots in the complex plane, with the unit circle.

        Parameters
        ----------
        ax
            The axes to draw on; by default, a new figure's.
        """
        return _plot.roots(self.roots, ax)

    def _text(self) -> str:
        lines = ["   period     rate   |    Mod     Arg  |     Re        Im"]
        for root, period, rate in zip(self.roots, self.periods, self.rates, strict=True):
            lines.append(
                f"{period:9.3f}  {rate:9.6f} | {abs(root):8.5f} {np.angle(root):6.2f} | "
                f"{root.real:8.5f}  {root.imag:8.5f}"
            )
        return "\n".join(lines).replace("inf", "Inf")

    def _display(self) -> list[str | pd.DataFrame]:
        return [self.to_frame()]


def shift_roots(basis: Floats, present: Flags, solve_method: str) -> NDArray[np.inexact]:
    """ESPRIT on (vector, block, lag), using the neighbouring lags that are both `present`."""
    pairs, rank = present[:, :-1] & present[:, 1:], len(basis)
    both = np.vstack([basis[:, :, :-1][:, pairs], basis[:, :, 1:][:, pairs]])
    gram = both @ both.T
    if np.linalg.eigvalsh(gram[:rank, :rank])[0] < np.sqrt(np.finfo(float).eps):
        raise InputError(
            f"These {rank} components define no recurrence, and so have no roots. "
            "Use fewer components, or change `window`."
        )
    if solve_method == "ls":
        return np.linalg.eigvals(np.linalg.solve(gram[:rank, :rank], gram[:rank, rank:]))
    least = np.linalg.eigh(gram)[1][:, :rank]
    return np.linalg.eigvals(-least[:rank] @ np.linalg.pinv(least[rank:]))


def pair_root(pair: Floats, present: Flags) -> NDArray[np.inexact]:
    """The median angle by which the polygon of two vectors, (2, block, lag), turns at a corner."""
    sides = np.diff(pair[0] + 1j * pair[1]) * (present[:, 1:] & present[:, :-1])
    turns = (sides[:, 1:] * sides[:, :-1].conj()).ravel()
    sizes = np.abs(turns)
    if not len(cosines := turns.real[sizes > 0] / sizes[sizes > 0]):
        raise InputError("The pair's polygon has no corners. Use a `window` of at least 3.")
    angle, angles = np.arccos(np.median(cosines)), np.arccos(cosines)
    if 1.4826 * np.median(np.abs(angles - angle)) > _MOST_SCATTER * angle:
        warn("The pair draws no regular polygon, so its period is unreliable. See `plot_paired`.")
    return np.exp([1j * angle])
