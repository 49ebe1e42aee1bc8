"""What is known of the sites: their dissimilarities, groups and design, checked to align."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Factor,
    Flags,
    Floats,
    Integers,
    Table,
    as_factor,
    as_frame,
    as_series,
    kind_of,
    refuse_missing_rows,
)
from statmine._core.errors import InputError, listing
from statmine._core.options import check_names
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.reading import read_distances
from statmine._model.design import Design
from statmine._model.formula import Term
from statmine._model.frame import ModelFrame, model_frame
from statmine._model.syntax import Call, Expression, deparse, parse

NA_REMEDY = "Fill those values, or pass `na_rm=True` to leave the sites out."


def read_pairs(d: Dissimilarity | Table, label: str = "`d`") -> Dissimilarity:
    """Dissimilarities that are complete, and not all 0."""
    shape: tuple[int, ...] = getattr(d, "shape", ())
    if hasattr(d, "tocsc") or (len(shape) == 2 and 1 != shape[1] != shape[0]):
        raise InputError(
            f"{label} must hold dissimilarities, but has shape {shape}. For a table of sites by "
            "species, pass `vegdist(x)`."
        )
    pairs = read_distances(d, label)
    if not pairs.condensed.any():
        raise InputError(f"Every dissimilarity in {label} is 0. The sites must differ.")
    return pairs


def check_aligned(given: Any, n_rows: int, label: str, sites: pd.Index) -> None:
    """Rows pair with sites by position, as in R, so refuse labels that say otherwise."""
    if n_rows != len(sites):
        raise InputError(f"{label} has {n_rows:,} rows, but there are {len(sites):,} sites.")
    if not isinstance(given, pd.Series | pd.DataFrame | Dissimilarity) or sites.equals(given.index):
        return
    ours, theirs = (index.to_flat_index().map(str) for index in (sites, given.index))
    known, moved = theirs.isin(ours), theirs != ours
    is_numbering = any(index.equals(pd.RangeIndex(n_rows)) for index in (sites, given.index))
    if moved.any() and (known.all() or (known.any() and not is_numbering)):
        at = moved.argmax()
        raise InputError(
            f"{label} does not align with the sites: it has {listing([theirs[at]])} where they "
            f"have {listing([ours[at]])}. Put it in their order with `.loc[sites]`, or drop its "
            "labels to pair them by position."
        )


def read_groups(
    group: Column, label: str, sites: pd.Index, *, allow_missing: bool = False
) -> Factor:
    column = as_series(group, label)
    check_aligned(group, len(column), label, sites)
    factor = as_factor(column, label).without_unused()
    if not allow_missing:
        refuse_missing_rows(factor.codes < 0, sites, label)
    return replace(factor, codes=factor.codes.astype(np.intp))


def read_strata(strata: Column | str, data: Table) -> Column:
    """A column as it is, or the one of `data` that it names."""
    if not isinstance(strata, str):
        return strata
    table = as_frame(data)
    return table[check_names(strata, "strata", table.columns)[0]].array


def check_comparable(groups: Factor, label: str) -> None:
    if len(groups.levels) < 2:
        raise InputError(f"{label} has only one group. A comparison needs two or more.")
    if groups.counts().max() < 2:
        raise InputError(
            f"Each site is a group of its own in {label}, which leaves no residual degrees of "
            "freedom. Some group needs two sites."
        )


def group_sums(rows: Floats, groups: Factor) -> Floats:
    """Each row's sum for each group."""
    starts = np.cumsum(groups.counts()) - groups.counts()
    return np.add.reduceat(rows[:, np.argsort(groups.codes, kind="stable")], starts, axis=1)


def left_out_note(n_missing: int) -> list[str]:
    return [f"({n_missing:,} site(s) left out for missing values)"] if n_missing else []


@dataclass(frozen=True)
class Terms:
    """A formula's columns at the sites that are `kept`, without the intercept."""

    formula: str
    columns: Floats
    column_names: list[str]
    assign: Integers  # each column's position in `names`
    names: list[str]
    variables: tuple[Term, ...]
    factors: dict[str, Factor]
    conditions: Floats
    condition_names: list[str]
    kept: Flags


def read_terms(formula: str, data: Table, sites: pd.Index, na_rm: bool) -> Terms:
    table = as_frame(data)
    check_aligned(data, len(table), "`data`", sites)
    texts = _split_conditions(formula)
    frames = [model_frame(text, table, one_sided=True, for_design=True) for text in texts]
    if any(frame.offset is not None or not frame.formula.intercept for frame in frames):
        raise InputError("`formula` can have no offset, and must keep its intercept.")
    frames = [replace(frame, removed={}) for frame in frames]
    gaps = frames[0].incomplete() | frames[1].incomplete()
    if gaps.any() and not na_rm:
        columns = frames[0].predictors | frames[1].predictors
        gappy = [name for name, column in columns.items() if pd.isna(column).to_numpy().any()]
        refuse_missing_rows(gaps, sites, f"`data`'s {listing(gappy)}", NA_REMEDY)
    if np.count_nonzero(~gaps) < 2:
        raise InputError("Fewer than 2 sites have every variable of `formula`.")
    frame, conditions = (frame.subset(~gaps) for frame in frames)
    (design, matrix), (held, held_matrix) = _encoded(frame), _encoded(conditions)
    factors = {
        name: as_factor(column, name).without_unused()
        for name, column in frame.predictors.items()
        if isinstance(column, pd.Series) and kind_of(column) in {"text", "factor", "ordered"}
    }
    return Terms(
        formula.strip(),
        matrix,
        design.names()[1:],
        design.assign()[1:] - 1,
        design.term_names()[1:],
        frame.formula.terms,
        factors,
        held_matrix,
        held.names()[1:],
        ~gaps,
    )


def _encoded(frame: ModelFrame) -> tuple[Design, Floats]:
    design = Design.of(frame)
    return design, design.encode(frame.predictors, len(frame.index)).to_array()[:, 1:]


def _split_conditions(formula: str) -> tuple[str, str]:
    """The formula without its ``Condition()`` terms, and a formula of what they hold."""
    conditions: list[str] = []

    def without(expression: Expression) -> Expression:
        match expression:
            case Call("Condition", (inner,)):
                conditions.append(f"({deparse(inner)})")
                return parse("1")
            case Call("~" | "+" | "(" as operator, parts):
                return Call(operator, tuple(map(without, parts)))
            case Call("-", (left, right)):
                return Call("-", (without(left), right))
        return expression

    if not isinstance(formula, str) or "Condition" not in formula:
        return formula, "~ 1"
    return deparse(without(parse(formula))), "~ " + (" + ".join(conditions) or "1")
