"""Principal components of incomplete data."""

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Flags, Floats, Table
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_flags, check_integer, check_number
from statmine._core.progress import progress
from statmine.missing._components import Controls, components
from statmine.missing._input import Incomplete
from statmine.missing._nipals_result import Nipals

_BARELY_SEEN = 0.1


def nipals(
    data: Table,
    ncomp: int | None = None,
    *,
    center: bool = True,
    scale: bool = True,
    maxiter: int = 500,
    tol: float = 1e-6,
    startcol: int | None = None,
    gramschmidt: bool = True,
) -> Nipals:
    """Principal components from the observed cells alone: R's ``nipals::nipals``.

    Wold and Lyttkens (1969), Nonlinear iterative partial least squares estimation procedures.

    Parameters
    ----------
    data
        A table of numbers. No row is dropped and nothing is imputed first.
    ncomp
        The number of components; by default all that the data hold.
    center, scale
        Whether to subtract each column's mean, and to divide by its standard deviation.
    maxiter, tol
        A component has converged when the squared change in its scores is below `tol`. One that has
        not after `maxiter` steps warns.
    startcol
        The position of the column that each component starts from; by default that of the largest
        absolute sum.
    gramschmidt
        Whether to keep the components orthogonal.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> nipals(load("airquality").iloc[:, :4], 2).eig.round(3).tolist()
    [18.559, 12.356]
    """
    check_flags(center=center, scale=scale, gramschmidt=gramschmidt)
    table = Incomplete.read(data)
    n_columns, most = table.values.shape[1], min(table.values.shape)
    wanted = most if ncomp is None else check_integer(ncomp, "ncomp", 1, most)
    how = Controls(
        check_integer(maxiter, "maxiter", 2),
        check_number(tol, "tol", 0, strict=True),
        None if startcol is None else check_integer(startcol, "startcol", 0, n_columns - 1),
        gramschmidt,
    )
    means = table.means() if center else np.zeros(n_columns)
    units = np.ones(n_columns)
    if scale:
        units = table.deviations("Leave such columns out, or pass `scale=False`.")
    elif table.constant().all():
        raise InputError("No column of `data` varies, so it has no components.")

    found = []
    with serial_blas(), progress(wanted, "NIPALS") as advance:
        for component in components((table.values - means) / units, table.missing, wanted, how):
            found.append(component)
            advance(1)

    names, frame = pd.Index([f"PC{h + 1}" for h in range(len(found))]), table.frame
    loadings = np.transpose([c.loadings for c in found])
    fit = Nipals(
        eig=pd.Series([c.size for c in found], names),
        scores=pd.DataFrame(np.transpose([c.scores for c in found]), frame.index, names),
        loadings=pd.DataFrame(loadings, frame.columns, names),
        r2=pd.Series([c.explained for c in found], names),
        center=pd.Series(means, frame.columns),
        scale=pd.Series(units, frame.columns),
        convergence=tuple(c.convergence for c in found),
        n_missing=int(table.missing.sum()),
        undetermined=pd.Series(_undetermined(table.missing, loadings), frame.index),
    )
    _warn_of_problems(fit, ncomp)
    return fit


def _undetermined(missing: Flags, loadings: Floats) -> Flags:
    """Incomplete rows with no value to spare, or whose values barely load on some component."""
    observed = (~missing).astype(float)
    counts = observed.sum(axis=1)
    seen = (observed @ loadings**2).min(axis=1) * len(loadings) / counts  # 1 on average
    return missing.any(axis=1) & ((counts <= loadings.shape[1]) | (seen < _BARELY_SEEN))


def _warn_of_problems(fit: Nipals, ncomp: int | None) -> None:
    notes = []
    if len(stuck := fit.eig.index[~fit.converged]):
        notes.append(
            f"{listing(stuck, quote=False)} did not converge in {fit.iter.max():,} iterations. "
            "Raise `maxiter`, or lower `ncomp`."
        )
    if ncomp is not None and fit.ncomp < ncomp:
        notes.append(f"The data hold only {fit.ncomp} of the {ncomp} components asked for.")
    if notes:
        warn(" ".join(notes))
