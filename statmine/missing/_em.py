"""The mean and covariance of incomplete normal data, by maximum likelihood."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError, warn
from statmine._core.heat_map import heat_map
from statmine._core.options import check_integer, check_number
from statmine._core.printing import format_number, frame_text
from statmine._core.progress import counted
from statmine._core.result import Convergence, Result, frozen
from statmine.missing._conditional import batches, expect
from statmine.missing._input import Incomplete

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class NormalFit(Result):
    """`cov` has divisor n. `completed` is the data with each gap's conditional mean."""

    mean: pd.Series
    cov: pd.DataFrame
    loglik: float
    completed: pd.DataFrame
    convergence: Convergence

    @property
    def correlations(self) -> pd.DataFrame:
        deviations = np.sqrt(np.diag(self.cov))
        return self.cov / np.outer(deviations, deviations)

    def to_frame(self) -> pd.DataFrame:
        """A row per variable: its mean and standard deviation."""
        return pd.DataFrame({"mean": self.mean, "sd": np.sqrt(np.diag(self.cov))})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A heat map of the correlations."""
        return heat_map(self.correlations, "Correlation", ax)

    def _text(self) -> str:
        ending = "converged" if self.convergence.converged else "not converged"
        return (
            f"Normal EM: log-likelihood {format_number(self.loglik)}, {ending} after "
            f"{self.convergence.iterations:,} iterations\n\n{frame_text(self.to_frame(), 4)}\n\n"
            f"Correlations:\n{frame_text(self.correlations.round(4))}"
        )


def normal_em(data: Table, *, maxiter: int = 1000, tol: float = 1e-8) -> NormalFit:
    """Maximum-likelihood mean and covariance from every observed value.

    The estimates are those of ``lavaan::lavCor(missing = "ml")``.

    Dempster, Laird and Rubin (1977), Maximum likelihood from incomplete data via the EM algorithm.

    Parameters
    ----------
    data
        A table, whose rows are taken as multivariate normal and whose gaps as random.
    maxiter, tol
        EM stops when no mean or covariance of the standardised columns moves by `tol`, and warns if
        `maxiter` comes first.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> normal_em(load("airquality").iloc[:, :4]).mean.round(2).tolist()
    [41.87, 184.85, 9.96, 77.88]
    """
    table = Incomplete.read(data)
    maxiter, tol = check_integer(maxiter, "maxiter", 1), check_number(tol, "tol", 0, strict=True)
    names, (n_rows, n_columns) = table.frame.columns, table.values.shape
    if n_rows <= n_columns:
        raise InputError(
            f"{n_rows:,} rows cannot give the covariance of {n_columns:,} columns. "
            "Use `impute_nipals`."
        )
    centre, units = table.means(), table.deviations()
    standard, gaps = (table.values - centre) / units, batches(table.missing)

    mean, cov, change, iterations = np.zeros(n_columns), np.eye(n_columns), np.inf, 0
    with serial_blas():
        expected = expect(standard, gaps, mean, cov, names)
        for _ in counted(range(maxiter), maxiter, "EM"):
            new_mean, new_cov = moments(expected.filled)
            new_cov += expected.unexplained / n_rows
            change = max(np.abs(new_mean - mean).max(), np.abs(new_cov - cov).max())
            mean, cov, iterations = new_mean, new_cov, iterations + 1
            expected = expect(standard, gaps, mean, cov, names)
            if change < tol:
                break

    convergence = Convergence(bool(change < tol), iterations, float(change))
    _warn_of_problems(table, convergence)
    return NormalFit(
        mean=pd.Series(centre + units * mean, names),
        cov=pd.DataFrame(cov * np.outer(units, units), names, names),
        loglik=expected.loglik - float((~table.missing).sum(axis=0) @ np.log(units)),
        completed=table.filled(centre + units * expected.filled),
        convergence=convergence,
    )


def moments(values: Floats) -> tuple[Floats, Floats]:
    """The mean and the covariance, with divisor n."""
    mean = values.mean(axis=0)
    centred = values - mean
    return mean, centred.T @ centred / len(values)


def _warn_of_problems(table: Incomplete, convergence: Convergence) -> None:
    notes = []
    if not convergence.converged:
        notes.append(f"EM did not converge in {convergence.iterations:,} steps. Raise `maxiter`.")
    observed = (~table.missing).astype(np.float32)
    if len(apart := np.argwhere(observed.T @ observed == 0)):
        x, y = table.frame.columns[apart[0]]
        notes.append(f"No row has both {x!r} and {y!r}, so the data do not fix their covariance.")
    if notes:
        warn(" ".join(notes))
