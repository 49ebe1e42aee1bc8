"""The scree plot, and parallel analysis."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError, warn
from statmine._core.memory import check_fits
from statmine._core.options import check_choice, check_flags, check_integer, check_number
from statmine._core.plotting import axes_or_new
from statmine._core.result import frozen
from statmine.correlation import Hetcor
from statmine.factor._adequacy import squared_multiple_correlations
from statmine.factor._extract import (
    INVERTING,
    SPELLINGS,
    Method,
    extract,
    less_diagonal,
    most_factors,
)
from statmine.factor._input import Correlations, read_correlations, standardised
from statmine.factor._report import Report, Sections
from statmine.factor._resample import from_normal, from_rows, replicate
from statmine.factor._serial import serial
from statmine.factor._solution import check_invertible
from statmine.factor._stack import extract_each, usable
from statmine.rng import Seed, as_random

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = {"pc": ("Components", "C0", "x"), "fa": ("Factors", "C1", "^")}
_MOST_DRAWN = 40


@frozen
class Scree(Report):
    """The eigenvalues of the correlations, and of those with communalities on the diagonal."""

    pc_values: Floats
    fa_values: Floats
    n_obs: float | None
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        numbers = pd.RangeIndex(1, len(self.pc_values) + 1, name="number")
        return pd.DataFrame({"pc_values": self.pc_values, "fa_values": self.fa_values}, numbers)

    def plot(self, ax: "Axes | None" = None, *, fa: str = "both") -> "Axes":
        """The leading eigenvalues of components ("pc"), factors ("fa") or "both"."""
        from matplotlib.ticker import MaxNLocator

        check_choice(fa, "fa", ("both", *_KINDS))
        ax, table = axes_or_new(ax), self.to_frame().head(max(_MOST_DRAWN, 2 * self._wanted()))
        for kind, (name, colour, marker) in _KINDS.items():
            if fa in {kind, "both"}:
                ax.plot(table[f"{kind}_values"], color=colour, marker=marker, label=name)
                if (limits := table.get(f"{kind}_limit")) is not None:
                    ax.plot(limits, "--", color=colour, label=f"{name} of random data")
        ax.axhline(1, color="0.7", linewidth=1, zorder=0)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set(xlabel="Number", ylabel="Eigenvalue")
        ax.legend()
        return ax

    def _wanted(self) -> int:
        return int((self.pc_values > 1).sum())

    def _sections(self) -> Sections:
        title = f"{self._wanted()} eigenvalue(s) of the correlations are above 1."
        return [title, self.to_frame().head(self._wanted() + 3), *self.notes]


@frozen
class ParallelAnalysis(Scree):
    """`nfact` and `ncomp` count the leading eigenvalues that exceed `fa_limit` and `pc_limit`.

    Those are the `quant` quantile of the resampled eigenvalues or, for a matrix, of the simulated
    ones. As in psych, `fa_sim` and `pc_sim` are the simulated means, and `fa_simr` and `pc_simr`
    the resampled ones; each is NaN if it was not drawn.
    """

    nfact: int
    ncomp: int
    pc_limit: Floats
    fa_limit: Floats
    pc_sim: Floats
    fa_sim: Floats
    pc_simr: Floats
    fa_simr: Floats
    quant: float
    _null: str

    def to_frame(self) -> pd.DataFrame:
        names = [f"{kind}_{x}" for kind in _KINDS for x in ("values", "limit", "simr", "sim")]
        return pd.DataFrame({x: getattr(self, x) for x in names}, Scree.to_frame(self).index)

    def _wanted(self) -> int:
        return max(self.nfact, self.ncomp)

    def _sections(self) -> Sections:
        return [
            f"Parallel analysis suggests that the number of factors = {self.nfact} "
            f"and the number of components = {self.ncomp}",
            f"The limits are the {self.quant:g} quantile of {self._null}.",
            self.to_frame().head(self._wanted() + 2).dropna(axis="columns"),
            *self.notes,
        ]


@serial
def scree(
    data: Table | Hetcor,
    *,
    cor: str | None = None,
    use: str = "pairwise",
    sampling_weights: Column | str = None,
) -> Scree:
    """The eigenvalues of components and of a one-factor model, to plot: R's ``psych::scree``.

    Parameters
    ----------
    data, cor, use, sampling_weights
        As in `fa`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> scree(load("mtcars")).pc_values[:3].round(2).tolist()
    [6.61, 2.65, 0.63]
    """
    correlations = _read(data, cor, use=use, sampling_weights=sampling_weights)
    values = _observed(correlations.matrix, 1, Method("minres"))
    return Scree(values[0], values[1], correlations.n_obs, correlations.notes)


@serial
def fa_parallel(
    data: Table | Hetcor,
    *,
    cor: str | None = None,
    n_iter: int = 20,
    seed: Seed = None,
    quant: float = 0.95,
    fm: str = "minres",
    nfactors: int = 1,
    smc: bool = False,
    sim: bool = True,
    correct: float | None = None,
    use: str = "pairwise",
    sampling_weights: Column | str = None,
    n_obs: float | None = None,
) -> ParallelAnalysis:
    """How many eigenvalues exceed those of random data (Horn, 1965): ``psych::fa.parallel``.

    Raw data are compared with their own columns, shuffled, which keep their gaps and margins and
    get the same kind of correlation. psych decides by complete normal data, whose eigenvalues are
    too small for gappy or ordinal items; a matrix can only be compared with those.

    Parameters
    ----------
    data, cor, correct, use, sampling_weights
        As in `fa`.
    n_iter
        The number of random data sets of each kind.
    seed
        Makes the result repeatable. The draws are not R's.
    quant
        The quantile of the random eigenvalues that a real one must exceed.
    fm, nfactors
        The model whose communalities go on the diagonal, for the factors' eigenvalues.
    smc
        Put the squared multiple correlations there instead.
    sim
        Simulate normal data too.
    n_obs
        The number of rows behind a matrix.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> found = fa_parallel(load("mtcars"), seed=1)
    >>> found.nfact, found.ncomp
    (2, 2)
    """
    check_flags(smc=smc, sim=sim)
    n_iter, quant = check_integer(n_iter, "n_iter", 2), check_number(quant, "quant", 0, 1)
    method: Method | None = Method(SPELLINGS[check_choice(fm, "fm", SPELLINGS)][0])
    size = check_integer(nfactors, "nfactors", 1)
    if smc:
        if size != 1 or fm != "minres":
            raise InputError("`smc` takes the place of `fm` and `nfactors`. Leave those out.")
        method = None
    correlations = _read(
        data, cor, correct=correct, use=use, sampling_weights=sampling_weights, n_obs=n_obs
    )
    rows, n_variables, notes = correlations.rows, len(correlations.matrix), correlations.notes
    check_fits(64 * n_iter * n_variables, f"{n_iter:,} sets of eigenvalues", "Lower `n_iter`.")
    if rows is None:
        _check_simulable(correlations, sim)
    observed, random = _observed(correlations.matrix, size, method), as_random(seed)

    def null(draw: Any, n_rows: int) -> Floats:
        """(replicates, components or factors, eigenvalues)"""

        def analyse(stack: Floats) -> Floats:
            definite = method is not None and method.name in INVERTING
            return _eigenvalues(standardised(usable(stack, definite=definite))[0], size, method)

        shape = (n_rows, n_variables)
        found = np.vstack(replicate(draw, analyse, n_iter, random, shape, "parallel analysis"))
        if len(found) < 2:
            raise InputError("Hardly any random data set can be factored; there are too few rows.")
        return found

    simulated = resampled = np.full((1, *observed.shape), np.nan)
    if rows is not None:
        resampled = null(from_rows(rows, shuffle=True), len(rows.standard))
    if sim:
        n_rows = (correlations.n_obs or 0) if rows is None else max(rows.effective_size, 3)
        simulated = null(from_normal(np.eye(n_variables), n_rows), 1)
    deciding = simulated if rows is None else resampled
    if failed := n_iter - len(deciding):
        notes = (*notes, f"{failed:,} random data set(s) had no solution, and are left out.")
        warn(notes[-1])
    limits = np.quantile(deciding, quant, axis=0)
    ncomp, nfact = np.cumprod(observed > limits, axis=1).sum(axis=1).tolist()
    null_name = "simulated normal data sets" if rows is None else "shuffles of each column"
    return ParallelAnalysis(
        observed[0],
        observed[1],
        correlations.n_obs,
        notes,
        nfact=nfact,
        ncomp=ncomp,
        pc_limit=limits[0],
        fa_limit=limits[1],
        pc_sim=simulated[:, 0].mean(axis=0),
        fa_sim=simulated[:, 1].mean(axis=0),
        pc_simr=resampled[:, 0].mean(axis=0),
        fa_simr=resampled[:, 1].mean(axis=0),
        quant=quant,
        _null=f"{len(deciding):,} {null_name} ({correlations.source} correlations)",
    )


def _read(data: Table | Hetcor, cor: str | None, **options: Any) -> Correlations:
    if cor == "cov":
        raise InputError('These are eigenvalues of correlations, so `cor` cannot be "cov".')
    return read_correlations(data, cor=cor, **options)


def _check_simulable(correlations: Correlations, sim: bool) -> None:
    if correlations.n_obs is None:
        raise InputError("Parallel analysis of a matrix needs its number of rows, `n_obs`.")
    if not sim:
        raise InputError("A matrix has no rows to resample, so `sim` must be True.")
    if not correlations.is_plain:
        warn(
            "These correlations vary more than those of complete normal rows, so this may find "
            "too many factors. Pass the raw data."
        )


def _observed(matrix: Floats, size: int, method: Method | None) -> Floats:
    if method is None:
        return _eigenvalues(matrix[None], size, method)[0]
    if size > max(most_factors(len(matrix)), 1):
        raise InputError(
            f"{len(matrix)} variables cannot identify {size} factors. Lower `nfactors`."
        )
    check_invertible(matrix, method)
    loadings = extract(matrix, size, method).loadings
    return _with_reduced(matrix, (loadings**2).sum(axis=-1))


def _eigenvalues(stack: Floats, size: int, method: Method | None) -> Floats:
    if method is None:
        return _with_reduced(stack, squared_multiple_correlations(stack))
    return _with_reduced(stack, (extract_each(stack, size, method) ** 2).sum(axis=-1))


def _with_reduced(matrix: Floats, communalities: Floats) -> Floats:
    both = np.stack([matrix, less_diagonal(matrix, 1 - communalities)], axis=-3)
    return np.linalg.eigvalsh(both)[..., ::-1].astype(float)
