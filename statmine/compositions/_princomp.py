"""Principal components of compositions."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Table
from statmine._core.errors import InputError
from statmine._core.options import check_integer
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import format_numbers, frame_text, named_text
from statmine._core.result import Result, frozen
from statmine.compositions._parts import log_parts
from statmine.compositions._simplex import centred, from_logs, helmert_coordinates, helmert_logs

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Princomp(Result):
    """`loadings` are unit vectors of centred log-ratios, and `center` is a composition."""

    sdev: pd.Series
    loadings: pd.DataFrame
    scores: pd.DataFrame
    center: pd.Series

    def predict(self, newdata: Table) -> pd.DataFrame:
        """The scores of other compositions."""
        logs = log_parts(newdata, "`newdata`").aligned(self.center.index, "the fit")
        scores = centred(logs.values - np.log(self.center.to_numpy())) @ self.loadings.to_numpy()
        return pd.DataFrame(scores, logs.index, self.sdev.index)

    def to_frame(self) -> pd.DataFrame:
        """Each component's standard deviation and share of the total variance."""
        shares = self.sdev**2 / (self.sdev**2).sum()
        return pd.DataFrame(
            {"sdev": self.sdev, "proportion": shares, "cumulative": shares.cumsum()}
        )

    def plot(self, ax: "Axes | None" = None, *, choices: tuple[int, int] = (0, 1)) -> "Axes":
        """The covariance biplot: the gap between two tips shows the spread of that log-ratio."""
        shown = [check_integer(choice, "choices", 0, len(self.sdev) - 1) for choice in choices]
        sdev = self.sdev.to_numpy()[shown]
        points = self.scores.to_numpy()[:, shown] / np.where(sdev > 0, sdev, 1)
        tips = self.loadings.to_numpy()[:, shown] * sdev
        tips *= 0.8 * np.abs(points).max() / np.abs(tips).max()

        ax = axes_or_new(ax, (6, 6))
        ax.scatter(points[:, 0], points[:, 1], s=12, color="0.6")
        for name, (x, y) in zip(self.loadings.index, tips, strict=True):
            ax.annotate("", (x, y), (0, 0), arrowprops={"arrowstyle": "->", "color": "C3"})
            side = {"ha": "left" if x > 0 else "right", "va": "bottom" if y > 0 else "top"}
            ax.annotate(literal(name), (x, y), color="C3", **side)  # type: ignore[arg-type]
        ax.update_datalim(1.2 * tips)
        ax.autoscale_view()
        shares = self.to_frame().proportion.iloc[shown]
        first, second = (f"{name} ({share:.0%})" for name, share in shares.items())
        ax.set(xlabel=first, ylabel=second, aspect="equal", adjustable="datalim")
        return ax

    def _text(self) -> str:
        center = named_text(format_numbers(self.center), self.center.index)
        return (
            f"Principal components of {len(self.center)} parts and {len(self.scores)} observations"
            f"\n\nStandard deviations:\n{named_text(format_numbers(self.sdev), self.sdev.index)}"
            f"\n\nMean (compositional):\n{center}"
            f"\n\nLoadings (clr):\n{frame_text(self.loadings.round(4))}"
        )


def princomp(x: Table) -> Princomp:
    """Principal components of the centred log-ratios: R's ``princomp(acomp(x))``.

    There are min(n, D) - 1 components. Variances have divisor n - 1, and the first part's
    loadings are positive.

    >>> princomp([[1, 2, 4], [2, 2, 1], [3, 1, 6], [5, 3, 2]]).sdev.round(7).tolist()
    [0.8602111, 0.5375993]
    """
    logs = log_parts(x, least_rows=2)
    coordinates = helmert_coordinates(logs.values)
    if np.ptp(coordinates, axis=0).max() <= 4 * np.spacing(np.abs(logs.values).max()):
        raise InputError("Every row of `x` is the same composition, so there are no components.")
    coordinates -= coordinates.mean(axis=0)
    size = min(logs.values.shape) - 1
    _, singular, vectors = np.linalg.svd(np.linalg.qr(coordinates, mode="r"), full_matrices=False)
    loadings = helmert_logs(vectors[:size])
    signs = np.where(loadings[:, :1] < 0, -1, 1)
    names = pd.Index([f"Comp.{number}" for number in range(1, size + 1)])
    return Princomp(
        sdev=pd.Series(singular[:size] / np.sqrt(len(coordinates) - 1), names),
        loadings=pd.DataFrame((signs * loadings).T, logs.columns, names),
        scores=pd.DataFrame(coordinates @ (signs * vectors[:size]).T, logs.index, names),
        center=pd.Series(from_logs(logs.values.mean(axis=0)), logs.columns),
    )
