"""Whether the data are worth factoring."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtr

from statmine._core.columns import Column, Floats, Table, check_size
from statmine._core.errors import InputError, listing, warn
from statmine._core.plotting import axes_or_new
from statmine._core.printing import format_number, named_text
from statmine._core.result import frozen
from statmine._core.shapes import as_variables
from statmine.correlation import Hetcor
from statmine.factor._indices import bartlett_size, upper_tail
from statmine.factor._input import Correlations, read_correlations
from statmine.factor._report import Report, Sections
from statmine.factor._scaling import Scaling, refuse_unordered
from statmine.factor._serial import serial

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from statmine.stats import HTest

_SINGULAR = 1e-10


@frozen
class SamplingAdequacy(Report):
    """Kaiser's measure for the whole matrix, `msa`, and for each variable, `msai`."""

    msa: float
    msai: pd.Series
    n_obs: float | None
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return self.msai.to_frame("msa")

    def _sections(self) -> Sections:
        title = ["Kaiser-Meyer-Olkin factor adequacy", f"Overall MSA = {self.msa:.2f}"]
        return [*title, self.to_frame().T, *self.notes]

    def _text(self) -> str:
        each = named_text([f"{value:.2f}" for value in self.msai], self.msai.index)
        return "\n".join(x if isinstance(x, str) else each for x in self._sections())


@serial
def kmo(
    data: Table | Hetcor,
    *,
    cor: str | None = None,
    use: str = "pairwise",
    sampling_weights: Column | str = None,
) -> SamplingAdequacy:
    """How small the partial correlations are beside the plain ones: R's ``psych::KMO``.

    Kaiser (1974) calls a measure under 0.5 unacceptable. A singular matrix is refused.

    Parameters
    ----------
    data, cor, use, sampling_weights
        As in `fa`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> round(kmo(load("bfi").iloc[:, :25], cor="cor").msa, 2)
    0.85
    """
    correlations = read_correlations(data, cor=cor, use=use, sampling_weights=sampling_weights)
    _refuse_singular(correlations.matrix, correlations.variables, "partial correlations")
    inverse, off = np.linalg.inv(correlations.matrix), 1 - np.eye(len(correlations.matrix))
    plain = (off * correlations.matrix**2).sum(axis=0)
    partial = (off * inverse**2 / np.outer(np.diag(inverse), np.diag(inverse))).sum(axis=0)
    with np.errstate(invalid="ignore"):
        overall, each = plain.sum() / (plain + partial).sum(), plain / (plain + partial)
    msai = pd.Series(each, correlations.variables)
    return SamplingAdequacy(float(overall), msai, correlations.n_obs, correlations.notes)


@serial
def smc(
    data: Table | Hetcor,
    *,
    cor: str | None = None,
    use: str = "pairwise",
    sampling_weights: Column | str = None,
) -> pd.Series:
    """Each variable's squared multiple correlation with the others: R's ``psych::smc``.

    It is 1 for a variable that the others determine.

    Parameters
    ----------
    data, cor, use, sampling_weights
        As in `fa`. With ``cor="cov"``, the result is in the variables' squared units.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> smc(load("iris").iloc[:, :4]).round(2).tolist()
    [0.86, 0.52, 0.97, 0.94]
    """
    correlations = read_correlations(data, cor=cor, use=use, sampling_weights=sampling_weights)
    if np.linalg.eigvalsh(correlations.matrix)[0] < -_SINGULAR:
        warn("The correlations have a negative eigenvalue, so these are near 1 and mean little.")
    shares = squared_multiple_correlations(correlations.matrix)
    if cor == "cov" and correlations.deviations is not None:
        shares = shares * correlations.deviations**2
    return pd.Series(shares, correlations.variables, name="smc")


def squared_multiple_correlations(matrix: Floats) -> Floats:
    """Of one matrix or a stack. A pseudo-inverse would miss that a variable is determined."""
    values, vectors = np.linalg.eigh(matrix)
    return 1 - 1 / (vectors**2 / np.maximum(values, 1e-16)[..., None, :]).sum(axis=-1)


@serial
def cortest_bartlett(
    data: Table | Hetcor, n: float | None = None, *, cor: str | None = None, use: str = "pairwise"
) -> "HTest":
    """Bartlett's test that no two variables correlate: R's ``psych::cortest.bartlett``.

    It assumes Pearson correlations of complete rows, and is too quick to reject for others. So
    ordered categoricals count as numbers unless `cor` says otherwise, and a warning comes when
    gaps or polychoric correlations could account for a p-value under 0.05.

    Parameters
    ----------
    data, cor, use
        As in `fa`.
    n
        The number of rows behind a matrix. It is required, where R would assume 100.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> round(cortest_bartlett(load("mtcars")).statistic, 2)
    408.01
    """
    from statmine.stats import HTest

    kind = "cor" if cor is None and not isinstance(data, Hetcor) else cor
    correlations = read_correlations(data, cor=kind, use=use, n_obs=n)
    size, n_obs = len(correlations.matrix), correlations.n_obs
    if n_obs is None:
        raise InputError("Bartlett's test of a matrix needs its number of rows, `n`.")
    _refuse_singular(correlations.matrix, correlations.variables, "determinant to test")
    chisq = -float(np.linalg.slogdet(correlations.matrix)[1]) * bartlett_size(n_obs, size)
    if math.isnan(chisq):
        raise InputError(f"{n_obs:.10g} rows are too few to test {size} variables.")
    df = size * (size - 1) // 2
    if upper_tail(chisq, df) < 0.05 < upper_tail(chisq / _inflation(correlations), df):
        warn(
            "Bartlett's test rejects too readily with gaps or polychoric correlations, and they "
            'could account for this result. Try cor="cor" with use="complete".'
        )
    return HTest(
        "Bartlett's test of sphericity",
        f"{correlations.source} correlations",
        upper_tail(chisq, df),
        n_obs=round(n_obs),
        n_missing=0 if correlations.rows is None else int((~correlations.rows.kept).sum()),
        statistics={"X-squared": chisq},
        parameters={"df": df},
    )


def _inflation(correlations: Correlations) -> float:
    """Roughly how much more than 1 / n a null correlation varies, at worst."""
    counts, n_obs = correlations.counts, correlations.n_obs or 1
    by_gaps = 1 if counts is None else float(np.mean(n_obs / np.maximum(counts, 1)))
    # A tetrachoric correlation of items that one in ten passes has 8.6 times the variance.
    return by_gaps * (9 if correlations.source in {"polychoric", "mixed"} else 1)


def _refuse_singular(matrix: Floats, names: pd.Index, lacking: str) -> None:
    values, vectors = np.linalg.eigh(matrix)
    # A repair leaves the least eigenvalue at 1e-8 of the greatest.
    if values[0] < 2e-8 * values[-1]:
        involved = names[np.argsort(-np.abs(vectors[:, 0]))[: (vectors[:, 0] ** 2 > 1e-3).sum()]]
        raise InputError(
            f"The correlations are not positive definite, so they have no {lacking}. "
            f"The fault lies among {listing(involved)}: leave out a total or a duplicate."
        )


@frozen
class Mardia(Report):
    """`b1p` and `b2p` are Mardia's measures, and `skew` and `kurtosis` their test statistics.

    `distances` holds each complete row's Mahalanobis distance from the mean.
    """

    b1p: float
    b2p: float
    skew: float
    small_skew: float
    kurtosis: float
    p_skew: float
    p_small: float
    p_kurt: float
    df: int
    distances: pd.Series
    n_obs: int
    n_missing: int
    n_var: int

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "term": ["skew", "skew, small sample", "kurtosis"],
                "estimate": [self.b1p, self.b1p, self.b2p],
                "statistic": [self.skew, self.small_skew, self.kurtosis],
                "df": [self.df, self.df, np.nan],
                "p_value": [self.p_skew, self.p_small, self.p_kurt],
            }
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The squared distances against the χ² quantiles that normal rows would follow."""
        ax = axes_or_new(ax)
        expected = chdtri(self.n_var, (np.arange(self.n_obs, 0, -1) - 0.5) / self.n_obs)
        ax.plot(expected, np.sort(self.distances.to_numpy() ** 2), ".", markersize=4)
        ax.axline((0, 0), slope=1, color="0.5", linewidth=1)
        ax.set(xlabel="χ² quantile", ylabel="Squared Mahalanobis distance")
        return ax

    def _sections(self) -> Sections:
        table = self.to_frame().set_index("term").rename_axis(None)
        table["df"] = [str(self.df), str(self.df), ""]
        table["p_value"] = [format_number(value, 2) for value in table.p_value]
        size = f"n = {self.n_obs:,}; {self.n_missing:,} row(s) with missing values are left out."
        return ["Mardia tests of multivariate skew and kurtosis", table, size]


def mardia(data: Table) -> Mardia:
    """Mardia's (1970) tests of multivariate normality, on the complete rows: ``psych::mardia``.

    Parameters
    ----------
    data
        A table of numbers. An ordered categorical counts by its levels.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> round(mardia(load("iris").iloc[:50, :4]).p_skew, 3)
    0.236
    """
    frame = as_variables(data)
    refuse_unordered(frame)
    complete = frame.dropna()
    n, size = complete.shape
    check_size(complete, rows=size + 2, label="`data`, less its incomplete rows,")
    scaling, numbers = Scaling.of(complete)
    standard = scaling.standardise(numbers)
    matrix = standard.T @ standard / (n - 1)
    _refuse_singular(matrix, frame.columns, "Mahalanobis distances")
    white = standard @ np.linalg.inv(np.linalg.cholesky(matrix)).T
    squares = (white**2).sum(axis=1)
    # The sum of the cubed products of all pairs of rows is that of the squared third moments.
    b1p = sum(float((((white.T * column) @ white) ** 2).sum()) for column in white.T) / n**2
    b2p, df = float(np.mean(squares**2)), size * (size + 1) * (size + 2) // 6
    skew = n * b1p / 6
    small = (size + 1) * (n + 1) * (n + 3) * b1p / (6 * ((n + 1) * (size + 1) - 6))
    kurtosis = (b2p - size * (size + 2)) * math.sqrt(n / (8 * size * (size + 2)))
    tails = upper_tail(skew, df), upper_tail(small, df), 2 * float(ndtr(-abs(kurtosis)))
    distances = pd.Series(np.sqrt(squares), complete.index)
    return Mardia(b1p, b2p, skew, small, kurtosis, *tails, df, distances, n, len(frame) - n, size)
