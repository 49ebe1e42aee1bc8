"""Data, a hetcor result or a correlation or covariance matrix, as the matrix to analyse."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table, check_size
from statmine._core.errors import InputError
from statmine._core.options import check_number
from statmine._core.shapes import as_variables
from statmine.correlation import Hetcor, hetcor
from statmine.descriptive import cor
from statmine.factor._scaling import Scaling
from statmine.factor._square import correlations_in


@dataclass(frozen=True)
class Correlations:
    matrix: Floats
    variables: pd.Index
    n_obs: float | None
    source: str  # "given", "Pearson", "polychoric" or "mixed"
    notes: tuple[str, ...] = ()
    scaling: Scaling | None = None
    standard: pd.DataFrame | None = None  # the data as standard scores
    deviations: Floats | None = None  # of a matrix that was given

    def of_scored_values(self) -> Floats:
        """Scores are sums of the levels' positions, not of the latent values behind them."""
        if self.standard is None or self.source == "Pearson":
            return self.matrix
        return pearson(self.standard)


def read_correlations(
    given: Table | Hetcor, *, all_ordinal: bool = False, n_obs: float | None = None
) -> Correlations:
    """Like psych, use each pair's complete rows, and take a symmetric table for covariances."""
    n_obs = None if n_obs is None else check_number(n_obs, "n_obs", 2)
    if isinstance(given, Hetcor):
        found = _from_hetcor(given)
        return replace(found, n_obs=n_obs or found.n_obs)
    data = as_variables(given)
    check_size(data, columns=2)
    if (given_matrix := correlations_in(data)) is not None:
        matrix, deviations = given_matrix
        return Correlations(matrix, data.columns, n_obs, "given", deviations=deviations)
    if n_obs not in {None, len(data)}:
        raise InputError(
            f"`n_obs` is {n_obs:.10g}, but `data` is no symmetric matrix, and as raw data it has "
            f"{len(data):,} rows. Mend the matrix, or leave out `n_obs`."
        )
    scaling = Scaling.of(data)
    standard = pd.DataFrame(scaling.apply(data), data.index, data.columns, copy=False)
    if all_ordinal or any(levels is not None for levels in scaling.levels.values()):
        ordinal = "all" if all_ordinal else ()
        found = _from_hetcor(hetcor(data, ordinal=ordinal, use="pairwise", std_err=False))
    else:
        found = _from_numbers(standard)
    return replace(found, n_obs=len(data), scaling=scaling, standard=standard)


def pearson(standard: pd.DataFrame) -> Floats:
    """Unlike `hetcor`, this needs no compiled code and leaves a singular matrix as it is."""
    return cor(standard, use="pairwise").to_numpy()


def _from_hetcor(result: Hetcor) -> Correlations:
    raw, ordinal = result.raw, result.ordinal
    for (x, y), why in result.problems.items():
        if np.isnan(raw.loc[x, y]):
            raise InputError(f"{x!r} and {y!r} have no correlation: {why}. Leave one out.")
    source = "polychoric" if ordinal.all() else "mixed" if ordinal.any() else "Pearson"
    n_obs, notes = result.n_obs.to_numpy().max().item(), tuple(result._notes())
    return Correlations(result.correlations.to_numpy(), result.variables, n_obs, source, notes)


def _from_numbers(standard: pd.DataFrame) -> Correlations:
    matrix = pearson(standard)
    if np.isnan(matrix).any():
        x, y = standard.columns[np.argwhere(np.isnan(matrix))[0]]
        raise InputError(f"{x!r} and {y!r} do not vary in the rows that they share. Leave one out.")
    notes = []
    if incomplete := int(np.isnan(standard.to_numpy()).any(axis=1).sum()):
        notes.append(
            f"{incomplete:,} of {len(standard):,} rows have missing values; "
            "each pair uses the rows that it has."
        )
    return Correlations(matrix, standard.columns, len(standard), "Pearson", tuple(notes))
