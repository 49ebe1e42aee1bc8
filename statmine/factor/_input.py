"""Data, a hetcor result or a correlation or covariance matrix, as the matrix to analyse."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Flags,
    Floats,
    Table,
    as_weights,
    check_size,
    kind_of,
)
from statmine._core.errors import InputError, listing
from statmine._core.memory import check_fits
from statmine._core.options import check_choice, check_names, check_number, check_use
from statmine._core.shapes import as_variables
from statmine.correlation import Hetcor, hetcor
from statmine.factor._pearson import covariances, pair_counts, pearson
from statmine.factor._scaling import Scaling, refuse_unordered
from statmine.factor._square import correlations_in

KINDS = ("cor", "cov", "poly", "tet", "mixed")
_MOST_MIXED_LEVELS = 8  # psych takes a column with more for continuous
_MOST_POLY_LEVELS = 20
_WORKING_MATRICES = 10


@dataclass(frozen=True)
class Rows:
    """Raw data. `options` are `hetcor`'s, with the ordinal columns by position."""

    standard: Floats
    index: pd.Index  # of every row that was given
    kept: Flags  # which of those are in `standard`
    scaling: Scaling
    weights: Floats | None  # sampling weights, with a mean of 1
    options: dict[str, Any]

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.standard).any())

    @property
    def effective_size(self) -> float:
        """Kish's number of equally weighted rows that would be as precise."""
        return len(self.standard) / (1 if self.weights is None else float(np.mean(self.weights**2)))


@dataclass(frozen=True)
class Correlations:
    matrix: Floats
    variables: pd.Index
    n_obs: float | None
    source: str  # "given", "Pearson", "polychoric" or "mixed"
    notes: tuple[str, ...] = ()
    rows: Rows | None = None
    deviations: Floats | None = None  # of the variables, where they have any
    counts: Floats | None = None  # the rows behind each pair
    wording: Mapping[Hashable, str] = field(default_factory=dict)
    is_plain: bool = True  # not known to be polychoric, weighted or from different rows

    def of_scored_values(self) -> Floats:
        """Scores are sums of the levels' values, not of the latent values behind them."""
        if self.rows is None or self.source == "Pearson":
            return self.matrix
        return pearson(self.rows.standard, self.rows.weights)

    def labelled(self, matrix: Floats) -> pd.DataFrame:
        return pd.DataFrame(matrix, self.variables, self.variables)


def read_correlations(
    given: Table | Hetcor,
    *,
    cor: str | None = None,
    correct: float | None = None,
    use: str = "pairwise",
    sampling_weights: Column | str = None,
    n_obs: float | None = None,
    all_ordinal: bool = False,
) -> Correlations:
    """Like psych, use each pair's complete rows, and take a symmetric table for covariances."""
    n_obs = None if n_obs is None else check_number(n_obs, "n_obs", 2)
    correct = None if correct is None else check_number(correct, "correct", 0)
    listwise = check_use(use) == "complete"
    if cor is not None:
        check_choice(cor, "cor", KINDS)
    needs_rows = {
        "cor": cor not in {None, "cor", "cov"},
        "correct": correct is not None,
        "use": listwise,
        "sampling_weights": sampling_weights is not None,
    }
    if isinstance(given, Hetcor):
        _refuse_without_rows(needs_rows | {"cor": cor is not None}, "a `hetcor` result")
        found = _from_hetcor(given)
        return replace(found, n_obs=n_obs or found.n_obs)
    data, wording = as_variables(given), wording_of(given)
    check_size(data, columns=2)
    size = data.shape[1]
    check_fits(
        8 * _WORKING_MATRICES * size**2, f"The correlations of {size:,} columns", "Use fewer."
    )
    if (given_matrix := correlations_in(data)) is not None:
        _refuse_without_rows(needs_rows, "a matrix of correlations or covariances")
        matrix, deviations = given_matrix
        return Correlations(
            matrix, data.columns, n_obs, "given", deviations=deviations, wording=wording
        )
    if n_obs not in {None, len(data)}:
        raise InputError(
            f"`n_obs` is {n_obs:.10g}, but `data` is no symmetric matrix, and as raw data it has "
            f"{len(data):,} rows. Mend the matrix, or leave out `n_obs`."
        )
    data, kept, weights, notes = _usable(data, sampling_weights, listwise)
    found = _from_rows(data, kept, weights, cor, correct, all_ordinal)
    return replace(found, notes=(*notes, *found.notes), wording=wording)


def wording_of(given: Any) -> dict[Hashable, str]:
    """The variables' labels, as `read_table` keeps them."""
    labels = given.attrs.get("labels") if isinstance(given, pd.DataFrame) else None
    if not isinstance(labels, Mapping):
        return {}
    return {name: " ".join(str(labels[name]).split()) for name in given if name in labels}


def gaps_note(values: Floats) -> tuple[str, ...]:
    if not (incomplete := int(np.isnan(values).any(axis=1).sum())):
        return ()
    return (
        f"{incomplete:,} of {len(values):,} rows have missing values; "
        "each pair uses the rows that it has.",
    )


def _refuse_without_rows(needs_rows: dict[str, bool], held: str) -> None:
    for option, is_given in needs_rows.items():
        if is_given:
            raise InputError(f"`{option}` applies to raw data, but `data` is {held}. Leave it out.")


def _usable(
    data: pd.DataFrame, given: Column | str, listwise: bool
) -> tuple[pd.DataFrame, Flags, Floats | None, list[str]]:
    """The variables, the rows that count, their weights, and what to say of them."""
    weights, notes = None, []
    if isinstance(given, str):
        check_names(given, "sampling_weights", data.columns)
        data, given = data.drop(columns=given), data[given]
    if given is not None:
        try:
            weights = as_weights(given, data)
        except InputError as error:
            raise InputError(str(error).replace("`weights`", "`sampling_weights`")) from None
    kept = np.ones(len(data), bool) if weights is None else weights > 0
    if not kept.all():
        notes.append(f"{(~kept).sum():,} row(s) with a weight of 0 are left out.")
    if listwise and (incomplete := kept & data.isna().any(axis=1).to_numpy()).any():
        notes.append(f"{incomplete.sum():,} row(s) with missing values are left out.")
        kept &= ~incomplete
        if not kept.any():
            raise InputError('No row of `data` is complete. Set use="pairwise".')
    if weights is not None:
        weights = weights[kept] / weights.max()
        weights /= weights.mean()
        effective = len(weights) / np.mean(weights**2)
        notes.append(f"{len(weights):,} rows with sampling weights, worth about {effective:,.0f}.")
    check_size(data, columns=2)
    return data, kept, weights, notes


def _from_rows(
    given: pd.DataFrame,
    kept: Flags,
    weights: Floats | None,
    cor: str | None,
    correct: float | None,
    all_ordinal: bool,
) -> Correlations:
    data = given if kept.all() else given[kept]
    if cor in {"cor", "cov"}:
        refuse_unordered(data)
    scaling, numbers = Scaling.of(data, weights)
    standard = scaling.standardise(numbers)
    ordinal = _ordinal(data, numbers, cor) | all_ordinal
    options: dict[str, Any] = {}
    if ordinal.any():
        options = _conventions(numbers[:, ordinal], cor, correct)
        fit = hetcor(
            data,
            ordinal=data.columns[ordinal] if cor or all_ordinal else (),
            use="pairwise",
            repair="smooth" if cor else "nearest",
            std_err=False,
            sampling_weights=weights,
            **options,
        )
        found = replace(_from_hetcor(fit), notes=tuple(fit.notes))
        options["ordinal"] = np.flatnonzero(ordinal).tolist()
    elif correct is not None:
        raise InputError('`correct` applies to ordinal columns. Set cor="poly", or leave it out.')
    else:
        found = _from_numbers(standard, weights, data.columns, scaling, as_cov=cor == "cov")
    rows = Rows(standard, given.index, kept, scaling, weights, options)
    return replace(
        found,
        n_obs=len(data),
        rows=rows,
        notes=(*gaps_note(standard), *found.notes),
        counts=pair_counts(standard) if rows.has_gaps else None,
        is_plain=not (ordinal.any() or rows.has_gaps or weights is not None),
    )


def _ordinal(data: pd.DataFrame, numbers: Floats, cor: str | None) -> Flags:
    by_type = np.array([kind_of(column) != "numeric" for _, column in data.items()])
    if cor in {None, "cor", "cov"}:
        return by_type & (cor is None)
    distinct = _distinct(numbers)
    if cor == "mixed":
        return by_type | (distinct <= _MOST_MIXED_LEVELS)
    too_many = distinct > 2 if cor == "tet" else (distinct > _MOST_POLY_LEVELS) & ~by_type
    if too_many.any():
        most, instead = (2, "poly") if cor == "tet" else (_MOST_POLY_LEVELS, "mixed")
        raise InputError(
            f'cor="{cor}" takes items with up to {most} values, but there are more in '
            f'{listing(data.columns[too_many])}. Set cor="{instead}", or leave them out.'
        )
    return np.ones(len(by_type), bool)


def _distinct(numbers: Floats) -> Any:
    return (np.diff(np.sort(numbers, axis=0), axis=0) > 0).sum(axis=0) + 1


def _conventions(items: Floats, cor: str | None, correct: float | None) -> dict[str, Any]:
    """Without `cor`, polycor's. With it psych's, which depend on whether the items are alike."""
    if cor is None:
        return {"correct": correct or 0.0}
    is_binary = _distinct(items) == 2
    compared = items[:, ~is_binary] if cor == "mixed" else items
    alike = len(set((np.nanmax(compared, axis=0) - np.nanmin(compared, axis=0)).tolist())) <= 1
    corrects = not alike or (cor != "poly" and is_binary.all())
    return {
        "correct": 0.5 * corrects if correct is None else correct,
        "thresholds": "column" if alike or cor == "tet" else "pair",
        "polyserial": "closed-form",
    }


def _from_hetcor(result: Hetcor) -> Correlations:
    raw, ordinal, counts = result.raw, result.ordinal, result.n_obs.to_numpy()
    for (x, y), why in result.problems.items():
        if np.isnan(raw.loc[x, y]):
            raise InputError(f"{x!r} and {y!r} have no correlation: {why}. Leave one out.")
    source = "polychoric" if ordinal.all() else "mixed" if ordinal.any() else "Pearson"
    notes = tuple(result._notes())
    is_weighted = any("sampling weights" in note for note in notes)
    return Correlations(
        result.correlations.to_numpy(),
        result.variables,
        counts.max().item(),
        source,
        notes,
        counts=counts,
        is_plain=not (ordinal.any() or np.ptp(counts) or is_weighted),
    )


def _from_numbers(
    standard: Floats, weights: Floats | None, names: pd.Index, scaling: Scaling, *, as_cov: bool
) -> Correlations:
    matrix, deviations = pearson(standard, weights), scaling.deviations * scaling.units
    if np.isnan(matrix).any():
        x, y = names[np.argwhere(np.isnan(matrix))[0]]
        raise InputError(f"{x!r} and {y!r} do not vary in the rows that they share. Leave one out.")
    if as_cov:  # with gaps, these are not quite the correlations times the deviations
        matrix, spread = standardised(covariances(standard, weights))
        deviations = deviations * spread
    return Correlations(matrix, names, len(standard), "Pearson", deviations=deviations)


def standardised(matrix: Floats) -> tuple[Floats, Floats]:
    """The correlations and standard deviations of one covariance matrix, or of a stack."""
    deviations = np.sqrt(np.diagonal(matrix, axis1=-2, axis2=-1))
    return matrix / deviations[..., None] / deviations[..., None, :], deviations
