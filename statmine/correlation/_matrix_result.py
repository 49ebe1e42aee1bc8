"""The result of `hetcor`."""

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats
from statmine._core.heat_map import heat_map
from statmine._core.printing import format_number
from statmine._core.result import Result, frozen
from statmine.correlation._estimate import BOUNDARY, INTERIOR
from statmine.correlation._matrix import with_pearson_tests
from statmine.correlation._matrix_text import matrix_sections
from statmine.correlation._normal import category_edges
from statmine.correlation._notes import problem_notes, reason, repair_note
from statmine.correlation._tables import Tabulator
from statmine.correlation._tidy import normality_p_value, tidy_columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TYPES = np.array(["Pearson", "Polyserial", "Polychoric"], object)
_MOST_DECOMPOSED = 1000


@frozen
class Hetcor(Result):
    """A mixed correlation matrix. Each matrix is a DataFrame, labelled by `variables`."""

    variables: pd.Index
    ordinal: Flags
    listwise: bool
    title: str
    n_incomplete: int  # the rows with a missing value
    _pairs: Any  # a Summary whose fields are matrices
    _nearest: Floats | None
    _margins: dict[Hashable, tuple[pd.Index, Floats]]
    _smoothed: bool = False
    _weights_note: str = ""
    _binned: Tabulator | None = None

    @property
    def correlations(self) -> pd.DataFrame:
        """The estimates, after the positive-definite repair if there was one."""
        return self.raw if self._nearest is None else self._labelled(self._nearest)

    @property
    def raw(self) -> pd.DataFrame:
        """The estimates before any repair. Standard errors, intervals and tests are theirs."""
        return self._labelled(self._pairs.rho)

    @property
    def repaired(self) -> bool:
        return self._nearest is not None

    @cached_property
    def least_eigenvalue(self) -> float:
        """Of `raw`; NaN if a pair is. Near or below 0, the matrix is hard to factor."""
        raw = self._pairs.rho
        return np.nan if np.isnan(raw).any() else float(np.linalg.eigvalsh(raw)[0])

    @property
    def std_errors(self) -> pd.DataFrame:
        return self._labelled(self._pairs.std_error)

    @property
    def tests(self) -> pd.DataFrame:
        """The p-values of the tests of bivariate normality."""
        return self._labelled(normality_p_value(self._chisq, self._pairs.df))

    @cached_property
    def _chisq(self) -> Floats:
        """Pearson's pairs are tested when asked for, since that costs far more than they do."""
        chisq, numeric = self._pairs.chisq, np.flatnonzero(~self.ordinal)
        if self._binned is None:
            return chisq
        return with_pearson_tests(chisq, self._pairs.rho, numeric, self._binned)

    @property
    def types(self) -> pd.DataFrame:
        types = _TYPES[self.ordinal.astype(int) + self.ordinal[:, None]]
        np.fill_diagonal(types, "")
        return self._labelled(types)

    @property
    def n_obs(self) -> pd.DataFrame:
        """The number of rows, or the total of their `weights`, behind each estimate."""
        counts = self._pairs.n_obs
        whole = np.array_equal(counts, np.rint(counts)) and counts.max() < 2**63
        return self._labelled(counts.astype(np.int64) if whole else counts)

    @property
    def on_boundary(self) -> pd.DataFrame:
        return self._labelled(self._pairs.status == BOUNDARY)

    @property
    def thresholds(self) -> dict[Hashable, pd.Series]:
        """Each ordinal variable's thresholds, from its margin over all the rows used."""
        return {
            name: pd.Series(category_edges(margin[margin > 0])[1:-1], levels[margin > 0][:-1])
            for name, (levels, margin) in self._margins.items()
            if margin.any()
        }

    @cached_property
    def problems(self) -> dict[tuple[Hashable, Hashable], str]:
        """The reason for each pair that is NaN, on the boundary or not converged."""
        status, names = self._pairs.status, self.variables.tolist()
        return {
            (names[i], names[j]): reason(status[i, j], repr(names[i]), repr(names[j]))
            for i, j in np.argwhere(np.triu(status > INTERIOR))
        }

    @property
    def notes(self) -> list[str]:
        """What `hetcor` warned of: the pairs with problems, and the repair."""
        notes = problem_notes(self.problems)
        if self._nearest is not None:
            names = self.variables.tolist()
            notes.append(repair_note(self._pairs.rho, self._nearest, names, self._smoothed))
        return notes

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """A row per pair: the unrepaired estimate, its interval, and the test of normality."""
        pairs, at = self._pairs, np.triu_indices(len(self.variables), 1)
        problems = self.problems
        x, y = (self.variables[positions].tolist() for positions in at)
        figures = pairs.rho[at], pairs.std_error[at], self._chisq[at], pairs.df[at]
        return pd.DataFrame(
            {"x": x, "y": y, "type": self.types.to_numpy()[at]}
            | tidy_columns(*figures, self.n_obs.to_numpy()[at], level)
            | {"problem": [problems.get(pair, "") for pair in zip(x, y, strict=True)]}
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A heat map of `correlations`, with the values written in if there is room."""
        return heat_map(self.correlations, "Correlation", ax)

    def _labelled(self, matrix: Any) -> pd.DataFrame:
        return pd.DataFrame(matrix.copy(), self.variables, self.variables, matrix.dtype, copy=False)

    def _display(self) -> list[str | pd.DataFrame]:
        kinds = {"Numeric": self.variables[~self.ordinal], "Ordinal": self.variables[self.ordinal]}
        lists = [f"{kind}: {', '.join(map(str, x))}." for kind, x in kinds.items() if len(x)]
        legend = "Numeric pairs are Pearson, mixed pairs Polyserial and ordinal pairs Polychoric."
        table = self.correlations.round(3)
        return [self.title, table, " ".join([*lists, legend]), self._sample_size()]

    def _sample_size(self) -> str:
        low, high = (format_number(end(self._pairs.n_obs), 15) for end in (np.min, np.max))
        return f"n = {low}" if low == high else f"n = {low} to {high}, depending on the pair"

    def _notes(self) -> list[str]:
        fate = "are left out" if self.listwise else "count for the pairs that they have"
        incomplete = f"{self.n_incomplete:,} row(s) with missing values {fate}."
        return [incomplete] * bool(self.n_incomplete) + self._remarks()

    def _remarks(self) -> list[str]:
        remarks = [self._weights_note] if self._weights_note else []
        # Printing should not wait for the decomposition of a huge matrix.
        if len(self.variables) <= _MOST_DECOMPOSED and not np.isnan(self.least_eigenvalue):
            when = " before the repair" * self.repaired
            remarks.append(f"Least eigenvalue{when} = {format_number(self.least_eigenvalue, 4)}")
        return remarks + self.notes

    def _text(self) -> str:
        matrices = self.correlations, self.types, self.std_errors, self.n_obs, self.tests
        sections = [
            self.title,
            *matrix_sections(*matrices, self.listwise),
            "\n".join(self._remarks()),
        ]
        return "\n\n".join(filter(None, sections))
