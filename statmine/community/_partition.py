"""Permutation tests of a linear model's terms, for `adonis2` and `rda`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError, listing, warn
from statmine._core.printing import format_numbers, matrix_text
from statmine._core.result import Result, frozen
from statmine.community._inertia import Inertia, orthonormal
from statmine.community._permutations import Permutations, p_values
from statmine.community._sites import Terms

HEADINGS = {
    None: [],
    "terms": ["Terms added sequentially (first to last)"],
    "margin": ["Marginal effects of terms"],
    "onedf": ["Sequential test for contrasts"],
}
_R_NAMES = {"df": "Df", "sum_sq": "SumOfSqs", "variance": "Variance", "mean_sq": "Mean Sq"}
_R_NAMES |= {"r2": "R2", "statistic": "F", "p_value": "Pr(>F)"}
_MOST_CONTRASTED = 3  # levels, beyond which summing within groups is faster than products
_ROUNDING = 1e-12  # as a share of the total


@frozen
class PermutationAnova(Result):
    """`table` has a row for each term, with its pseudo-F as `statistic`.

    `permuted` has that statistic under each permutation. `pairwise` is filled only by
    `Dispersion.permutest`.
    """

    table: pd.DataFrame
    permuted: pd.DataFrame
    n_obs: int
    _heading: tuple[str, ...]
    _remarks: tuple[str, ...] = ()
    pairwise: pd.DataFrame | None = None

    def to_frame(self) -> pd.DataFrame:
        return self.table.reset_index()

    def _notes(self) -> list[str]:
        return list(self._remarks)

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self._heading, self.table, *([] if self.pairwise is None else [self.pairwise])]

    def _text(self) -> str:
        lines = [*self._heading, "", table_text(self.table.rename(columns=_R_NAMES))]
        if self.pairwise is not None:
            lines += ["", "Pairwise comparisons:", table_text(self.pairwise)]
        return "\n".join([*lines, *self._remarks])


def table_text(table: pd.DataFrame) -> str:
    """Five digits of each column's largest value, with blanks where nothing applies."""
    columns = []
    for values in table.to_numpy(float).T:
        largest = np.abs(values[np.isfinite(values)]).max(initial=0) or 1
        cells = format_numbers(values.round(max(4 - int(np.floor(np.log10(largest))), 0)), 5, 3)
        columns.append(["" if cell == "NA" else cell for cell in cells])
    lines = matrix_text(columns, table.index, table.columns).splitlines()
    return "\n".join(line.rstrip() for line in lines)


@dataclass(frozen=True)
class Model:
    """Orthonormal bases of the conditions, and of what the terms add to them in turn."""

    terms: Terms
    conditions: Floats
    basis: Floats
    columns: Integers  # of `terms`, for each direction in `basis`

    @classmethod
    def of(cls, terms: Terms) -> Self:
        conditions = orthonormal(terms.conditions)[0]
        return cls(terms, conditions, *orthonormal(terms.columns, conditions))

    @property
    def df_residual(self) -> int:
        return len(self.basis) - 1 - self.conditions.shape[1] - self.basis.shape[1]

    def check_testable(self) -> None:
        if not self.basis.size:
            raise InputError("The formula has no term that varies, so there is nothing to test.")
        if self.df_residual < 1:
            raise InputError(
                f"{self.terms.formula!r} takes all {len(self.basis) - 1:,} degrees of freedom of "
                f"{len(self.basis):,} sites, and leaves no residual degrees of freedom. Use fewer "
                "terms, or groups with more than one site."
            )

    @property
    def directions(self) -> Floats:
        """A basis of the same columns in the same order, before the conditions are taken out."""
        return orthonormal(self.terms.columns[:, self.columns])[0]

    def in_turn(self, by: str | None) -> dict[str, Floats]:
        """The `directions` of each row of a sequential table."""
        terms, basis = self.terms, self.directions
        if by is None:
            return {"Model": basis}
        if by == "onedf":
            return {terms.column_names[c]: basis[:, [k]] for k, c in enumerate(self.columns)}
        assign = terms.assign[self.columns]
        return {name: basis[:, assign == at] for at, name in enumerate(terms.names)}

    def margins(self) -> dict[str, list[Floats]]:
        """For each term that lies in no other, the directions of the others and then its own."""
        terms, found = self.terms, {}
        sets = [set(variables) for variables in terms.variables]
        for at, name in enumerate(terms.names):
            if not any(sets[at] < other for other in sets):
                order = np.argsort(terms.assign == at, kind="stable")
                used = order[orthonormal(terms.columns[:, order], self.conditions)[1]]
                basis, is_own = orthonormal(terms.columns[:, used])[0], terms.assign[used] == at
                found[name] = [basis[:, ~is_own], basis[:, is_own]]
        return found

    def many_groups(self) -> Integers | None:
        """Each site's group, if the model is one factor whose sums are faster taken by group."""
        factors, names = self.terms.factors, self.terms.names
        if len(names) > 1 or names[0] not in factors or self.conditions.size:
            return None
        factor = factors[names[0]]
        return factor.codes.astype(np.intp) if len(factor.levels) > _MOST_CONTRASTED else None


def partition(
    inertia: Inertia, model: Model, by: str | None, permutations: Permutations
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table of terms and residual, and each term's pseudo-F under each permutation."""
    if by == "margin" and len(model.terms.names) > 1:
        margins, first = model.margins(), 0 if model.conditions.size else 1
        parts = {name: own for name, (_, own) in margins.items()}
        found = [inertia.explained(pair[first:], permutations)[:, -1] for pair in margins.values()]
        sums, whole = np.transpose(found), inertia.explained([model.directions], permutations)
    else:
        parts, codes = model.in_turn(by), model.many_groups()
        if codes is not None and inertia.is_gram and by != "onedf":
            sums = whole = inertia.between(codes, permutations)[:, None]
        else:
            sums = whole = inertia.explained(list(parts.values()), permutations)
    if aliased := [name for name, basis in parts.items() if not basis.size]:
        warn(f"The other terms leave nothing for {listing(aliased)} to explain, so it has no test.")
    residual = inertia.total - whole.sum(axis=1)
    df = np.array([basis.shape[1] for basis in parts.values()])
    statistics = pseudo_f(sums, df, residual, model.df_residual, inertia.total)
    return anova_table(list(parts), [*df, model.df_residual], [*sums[0], residual[0]], statistics)


def pseudo_f(
    sums: Floats, df: Integers, residual: Floats, df_residual: int, total: float
) -> Floats:
    """`sums` has a column for each term. A perfect fit gives infinity, and not rounding error."""
    sums, residual = (np.where(np.abs(x) < _ROUNDING * total, 0, x) for x in (sums, residual))
    if residual[0] < 0:
        warn(
            "The residual sum of squares is negative, because the dissimilarities are far from "
            "Euclidean, so the test has no meaning. Pass `sqrt_dist=True` or `add=True`."
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        return (sums / df) / (residual[:, None] / df_residual)


def anova_table(
    names: list[str], df: list[int], sums: list[float], statistics: Floats
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`df` and `sums` end with the residual's, and `statistics` starts with the observed."""
    is_fixed = np.isclose(statistics, statistics[0], 1e-9, 0).all(axis=0) & (len(statistics) > 9)
    if is_fixed.any():
        warn(
            f"No permutation changes {listing(np.array(names)[is_fixed].tolist())}, so a p-value "
            "of 1 says nothing. What is constant within `strata` cannot be tested within them."
        )
    columns = {"df": df, "sum_sq": sums, "statistic": [*statistics[0], np.nan]}
    columns["p_value"] = [*p_values(statistics), np.nan]
    table = pd.DataFrame(columns, pd.Index([*names, "Residual"], name="term"))
    return table, pd.DataFrame(statistics[1:], columns=names)
