"""Principal components of compositions."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Table
from statmine._core.errors import InputError
from statmine._core.printing import format_numbers, frame_text, named_text
from statmine._core.result import frozen
from statmine._model.simplex import centred, from_logs, helmert_coordinates, helmert_logs
from statmine.compositions._parts import log_parts
from statmine.stats import PrincipalComponents, prcomp

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Princomp(PrincipalComponents):
    """`loadings` are unit vectors of centred log-ratios, and `center` is a composition."""

    def predict(self, newdata: Table | None = None) -> pd.DataFrame:
        """The scores of other compositions."""
        if newdata is None:
            return super().predict()
        logs = log_parts(newdata, "`newdata`").aligned(self.center.index, "the fit")
        scores = centred(logs.values - np.log(self.center.to_numpy())) @ self.loadings.to_numpy()
        return pd.DataFrame(scores, logs.index, self.sdev.index)

    def plot(self, ax: "Axes | None" = None, *, choices: tuple[int, int] = (0, 1)) -> "Axes":
        """The covariance biplot: the gap between two tips shows the spread of that log-ratio."""
        return self.biplot(ax, choices=choices, labels=False)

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
    size = min(logs.values.shape) - 1
    fit = prcomp(coordinates, rank=size)
    loadings = helmert_logs(fit.rotation.to_numpy().T)
    signs = np.where(loadings[:, :1] < 0, -1, 1)
    names = pd.Index([f"Comp.{number}" for number in range(1, size + 1)])
    return Princomp(
        sdev=pd.Series(fit.sdev.to_numpy()[:size], names),
        loadings=pd.DataFrame((signs * loadings).T, logs.columns, names),
        scores=pd.DataFrame(fit.x.to_numpy() * signs.T, logs.index, names),
        center=pd.Series(from_logs(logs.values.mean(axis=0)), logs.columns),
    )
