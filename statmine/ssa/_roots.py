"""The roots of a recurrence, read as periods and growth rates."""

from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from statmine._core.columns import Floats
from statmine._core.result import Result, frozen
from statmine.ssa import _plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
        """The roots in the complex plane, with the unit circle."""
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
