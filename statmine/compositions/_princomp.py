"""Principal components of compositions."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Table
from statmine._core.options import check_choice, check_flags
from statmine._core.printing import format_numbers, frame_text, named_text
from statmine._core.result import frozen
from statmine._model.simplex import centred, from_logs, helmert_coordinates, helmert_logs
from statmine.compositions._moments import scatter_of
from statmine.compositions._parts import log_parts, refuse_no_spread
from statmine.stats import PrincipalComponents, prcomp

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Princomp(PrincipalComponents):
    """`loadings` are unit vectors of centred log-ratios, and `center` is a composition."""

    robust: bool = False

    def predict(self, newdata: Table | None = None) -> pd.DataFrame:
        """The scores of other compositions."""
        if newdata is None:
            return super().predict()
        logs = log_parts(newdata, "`newdata`").aligned(self.center.index, "the fit")
        scores = centred(logs.values - np.log(self.center.to_numpy())) @ self.loadings.to_numpy()
        return pd.DataFrame(scores, logs.index, self.sdev.index)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        choices: tuple[int, int] = (0, 1),
        scaling: str = "covariance",
        groups: Column = None,
        arrows: int = 20,
    ) -> "Axes":
        """The biplot.

        Parameters
        ----------
        scaling
            "covariance", in which the gap between two tips shows the spread of that log-ratio; or
            "form", in which the gap between two points shows their Aitchison distance.
        ax, choices, groups, arrows
            As in `biplot`.
        """
        scale = int(check_choice(scaling, "scaling", ("covariance", "form")) == "covariance")
        options: dict[str, Any] = {"choices": choices, "groups": groups, "arrows": arrows}
        return self.biplot(ax, scale=scale, labels=False, **options)

    def _notes(self) -> list[str]:
        return ["From the robust centre and covariance"] * self.robust

    def _text(self) -> str:
        center = named_text(format_numbers(self.center), self.center.index)
        return (
            f"Principal components of {len(self.center)} parts and {self.n_obs} observations"
            + "".join(f"\n{note}" for note in self._notes())
            + f"\n\nStandard deviations:\n{named_text(format_numbers(self.sdev), self.sdev.index)}"
            f"\n\nMean (compositional):\n{center}"
            f"\n\nLoadings (clr):\n{frame_text(self.loadings.round(4))}"
        )


def princomp(x: Table, *, robust: bool = False) -> Princomp:
    """Principal components of the centred log-ratios: R's ``princomp(acomp(x))``.

    There are min(n, D) - 1 components. Variances have divisor n - 1, and the first part's
    loadings are positive.

    Parameters
    ----------
    x
        The compositions.
    robust
        Whether the centre and the covariance are robust, as in `mean`. Every row gets scores.

    Examples
    --------
    >>> princomp([[1, 2, 4], [2, 2, 1], [3, 1, 6], [5, 3, 2]]).sdev.round(7).tolist()
    [0.8602111, 0.5375993]
    """
    check_flags(robust=robust)
    logs = log_parts(x, least_rows=2)
    refuse_no_spread(logs)
    coordinates, size = helmert_coordinates(logs.values), min(logs.values.shape) - 1
    if robust:
        scatter = scatter_of(logs.values, robust)
        variances, axes = np.linalg.eigh(scatter.covariance)
        mean, sdev, axes = scatter.mean, np.sqrt(variances[::-1]), axes[:, ::-1]
        scores = (coordinates - mean) @ axes
    else:
        fit = prcomp(coordinates, rank=size)
        mean, sdev, axes, scores = map(np.asarray, (fit.center, fit.sdev, fit.rotation, fit.x))
    loadings = helmert_logs(axes.T)
    signs = np.where(loadings[:, :1] < 0, -1, 1)
    names = pd.Index([f"Comp.{number}" for number in range(1, size + 1)])
    return Princomp(
        sdev=pd.Series(sdev[:size], names),
        loadings=pd.DataFrame((signs * loadings).T, logs.columns, names),
        scores=pd.DataFrame(scores * signs.T, logs.index, names),
        center=pd.Series(from_logs(helmert_logs(mean)), logs.columns),
        robust=bool(robust),
    )
