"""A decomposed series, and all that follows from it."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.errors import InputError, warn
from statmine._core.options import (
    check_choice,
    check_flags,
    check_number,
    check_optional_flags,
)
from statmine._core.printing import format_numbers, matrix_text
from statmine._core.result import Convergence, frozen
from statmine.ssa import _continue, _grouping, _subspace_fill
from statmine.ssa._components import Decomposed
from statmine.ssa._forecast import Forecast, Level
from statmine.ssa._gapfill import GapFill
from statmine.ssa._grouping import Components, Groups
from statmine.ssa._oblique import Separation, oblique_products
from statmine.ssa._recipe import Refit
from statmine.ssa._recurrence import Continuation
from statmine.ssa._roots import Roots, pair_root, shift_roots
from statmine.ssa._signal import orthonormal

if TYPE_CHECKING:
    from statmine.rng import Seed

_LONGEST_POLYNOMIAL = 2000
_MOST_PRINTED = 10


@frozen
class SSA(Decomposed):
    """The components of a series, numbered from 0 by decreasing singular value.

    `sigma` holds the singular values, and `contributions` their squares as shares of the whole
    trajectory matrix's sum of squares. Wherever a method takes `components`, that is a number, a
    slice or several numbers: ``range(13)`` is Rssa's ``list(1:13)``. The `n_special` components of
    projectors come before the others. After `iossa`, `groups` and `convergence` give its outcome.
    """

    _asked: int
    groups: dict[Hashable, list[int]] | None = None
    convergence: Convergence | None = None

    def lrr(self, components: Components, *, reverse: bool = False) -> pd.Series:
        """The linear recurrence that `components` obey, by lag: 1 multiplies the latest value.

        Parameters
        ----------
        components
            One group of components.
        reverse
            Whether to predict a value from those after it.
        """
        check_flags(reverse=reverse)
        return _continue.by_lag(self._signal(components).basis()[:, :: -1 if reverse else 1])

    def verticality(self, components: Components) -> float:
        """The sum of squares of the vectors' last entries. At 1 there is no recurrence.

        Parameters
        ----------
        components
            One group of components.
        """
        return float(np.sum(self._signal(components).basis()[:, -1] ** 2))

    def roots(self, components: Components) -> Roots:
        """All ``window - 1`` roots of the recurrence; `esprit` gives the signal's alone.

        Parameters
        ----------
        components
            One group of components.
        """
        if self.window > _LONGEST_POLYNOMIAL:
            raise InputError(
                f"All roots are found only for windows up to {_LONGEST_POLYNOMIAL:,}, and this one "
                f"is {self.window:,}. Use `esprit` for the signal's roots."
            )
        return Roots.of(np.roots(np.append(1, -self.lrr(components))))

    def esprit(
        self,
        components: Components,
        *,
        solve_method: str = "ls",
        normalize_roots: bool | None = None,
        subspace: str = "column",
    ) -> Roots:
        """The periods and growth rates in `components`, from the eigenvalues of their shift matrix.

        Parameters
        ----------
        components
            One group of components.
        solve_method
            Least squares ("ls") or total least squares ("tls").
        normalize_roots
            Whether to put the roots on the unit circle; by default, for Toeplitz SSA.
        subspace
            "column" uses the left vectors, and "row" the right ones.

        Examples
        --------
        >>> from statmine.datasets import load
        >>> from statmine.ssa import ssa
        >>> ssa(load("co2"), 120).esprit(range(6)).periods.round(3)
        array([ 11.995, -11.995,   6.   ,  -6.   ,     inf,     inf])
        """
        check_optional_flags(normalize_roots=normalize_roots)
        check_choice(solve_method, "solve_method", ("ls", "tls"))
        normalize = self.kind == "toeplitz" if normalize_roots is None else normalize_roots
        vectors, present = self._signal(components).lagged(subspace)
        basis = orthonormal(vectors.reshape(len(vectors), -1)).reshape(-1, *present.shape)
        return Roots.of(shift_roots(basis, present, solve_method), normalize=normalize)

    def pair_period(self, components: Components, *, subspace: str = "column") -> Roots:
        """A cycle's period from the polygon that its two vectors draw: Rssa's "pairs" method.

        Parameters
        ----------
        components
            The two components of the cycle.
        subspace
            As in `esprit`.

        Examples
        --------
        >>> from statmine.datasets import load
        >>> from statmine.ssa import ssa
        >>> ssa(load("co2"), 120).pair_period([1, 2]).periods.round(3)
        array([11.994])
        """
        vectors, present = self._signal(components).lagged(subspace)
        if len(vectors) != 2:
            raise InputError(f"`components` must be a pair, not {len(vectors)}. Use `esprit`.")
        return Roots.of(pair_root(vectors, present))

    def forecast(
        self,
        steps: int,
        components: Components,
        *,
        method: str = "recurrent",
        level: Level = None,
        interval: str = "backtest",
        replicates: int | None = None,
        seed: "Seed" = None,
        base: str = "reconstructed",
        direction: str | None = None,
        reverse: bool = False,
    ) -> Forecast:
        """Continue the signal in `components`, as Rssa's rforecast, vforecast and bforecast do.

        Parameters
        ----------
        steps
            How far to go beyond each channel's last value.
        components
            One group of components.
        method
            "recurrent" applies `lrr` to the `base` series; "vector" continues whole windows.
        level
            Adds bounds with this coverage, such as 0.95, or with each of several.
        interval
            "backtest" bounds future values by the errors that the same forecast made from origins
            in the last half of the series. Rssa's bootstrap bounds are "prediction", for future
            values, and "confidence", for the signal; they trust the residuals to be the only error.
        replicates, seed
            The bootstrap's refits, 100 by default, and its draws. Giving `replicates` runs it for
            `bootstrap_mean`, whatever the `interval`.
        base
            "reconstructed" or "original".
        direction
            For several channels, "row" (the default) uses the right vectors, and "column" the left.
        reverse
            Whether to go back from the first value instead.

        Examples
        --------
        >>> from statmine.datasets import load
        >>> from statmine.ssa import ssa
        >>> ssa(load("AirPassengers"), 36).forecast(2, range(13)).mean.round(4)
        time
        1961-01    460.6431
        1961-02    416.8169
        Freq: M, Name: AirPassengers, dtype: float64
        """
        check_flags(reverse=reverse)
        series, chosen = self._series, self._positions(components)
        continuation = Continuation.checked(steps, method, direction, base, len(series.values))
        refit = Refit(self._recipe, chosen, continuation)
        return _continue.forecast(
            series, self._parts, refit, level, interval, replicates, seed, reverse
        )

    def gapfill(
        self,
        components: Components,
        *,
        method: str = "sequential",
        base: str = "original",
        alpha: float | None = None,
    ) -> GapFill:
        """Fill the gaps from the subspace of `components`, as Rssa's ``gapfill`` does.

        The result's `estimates` are Rssa's answer, which also replaces observed values near gaps.

        Parameters
        ----------
        components
            One group of components.
        method
            "sequential" forecasts across each gap from both sides. "simultaneous" fits each window
            to the subspace by the values that it has, which suits scattered gaps.
        base
            The series that is filled: "original" or "reconstructed".
        alpha
            The weight of the forecast from the right; by default it rises from 0 to 1.

        Examples
        --------
        >>> from statmine.datasets import load
        >>> from statmine.ssa import ssa
        >>> co2 = load("co2")
        >>> co2.iloc[99:200] = None
        >>> ssa(co2, 72).gapfill(range(6)).to_frame().head(2).round(2)
                 estimate
        time
        1967-04    323.98
        1967-05    324.62
        """
        check_choice(method, "method", ("sequential", "simultaneous"))
        check_choice(base, "base", ("original", "reconstructed"))
        if alpha is not None and method != "sequential":
            raise InputError("`alpha` applies only to `method='sequential'`.")
        alpha = None if alpha is None else check_number(alpha, "alpha", 0, 1)
        series, signal = self._series, self._signal(components)
        values = series.values if base == "original" else signal.reconstruct()
        estimates = _subspace_fill.estimate(values, signal.basis(), method, alpha)
        filled = np.where(np.isnan(values), estimates, values)
        if left := int((~np.isfinite(filled)).sum()):
            warn(f"{left:,} values could not be filled. Try the other `method` or `components`.")
        whole, gaps, own = map(series.labelled, (filled, signal.matrix.gaps, estimates))
        return GapFill(whole, gaps, self.window, len(signal.vectors), None, own, method)

    def iossa(
        self,
        groups: Groups,
        *,
        kappa: float | None = 2.0,
        kappa_balance: float = 0.5,
        tol: float = 1e-5,
        maxiter: int = 100,
    ) -> "SSA":
        """Separate groups that are mixed because they are not orthogonal, as Rssa's ``iossa`` does.

        The new fit shares the groups' sum out anew. Its `groups` say which components hold each.

        Parameters
        ----------
        groups
            A list or a dict of two or more groups, as a first guess.
        kappa
            Keeps each group's singular values this many times above the next one's; None does not.
        kappa_balance
            The columns' share of that correction, beside the rows'.
        tol, maxiter
            Stop when no group's root mean square change reaches `tol`, or warn after `maxiter`.

        Examples
        --------
        >>> import numpy as np
        >>> from statmine.ssa import ssa
        >>> slow, quick = (np.sin(2 * np.pi * f * np.arange(150)) for f in (0.06, 0.065))
        >>> fit = ssa(4 * slow + quick, 70).iossa({"slow": [0, 1], "quick": [2, 3]}, maxiter=500)
        >>> bool(abs(fit.reconstruct(fit.groups)["quick"] - quick).max() < 0.001)
        True
        """
        named = _grouping.named_groups(groups) or {}
        separation = Separation.checked(
            [self._positions(group) for group in named.values()], kappa, kappa_balance, tol, maxiter
        )
        if separation.members[0] < self._parts.n_drifts:
            raise InputError("The components of a `row_projector` cannot be mixed with others.")
        parts, record = separation(self._series.values, self._parts)
        if not record.converged:
            warn(
                f"The groups still moved by {record.gradient_norm:.2g} after {maxiter:,} "
                "iterations. Raise `maxiter` or `tol`."
            )
        recipe = replace(self._recipe, separations=(*self._recipe.separations, separation))
        found = {name: new.tolist() for name, new in zip(named, separation.new_groups, strict=True)}
        return replace(self, _recipe=recipe, _parts=parts, groups=found, convergence=record)

    def owcor(self, components: Components | Groups | None = None) -> pd.DataFrame:
        """The w-correlations in the inner product that `iossa` found; near 0 means separated.

        Parameters
        ----------
        components
            Components that `iossa` separated, or groups of them; by default, its `groups`.
        """
        if not self._recipe.separations:
            raise InputError("`owcor` needs the result of `iossa`. Use `wcor`.")
        groups = self._grouped(self.groups if components is None else components)
        members = self._recipe.separations[-1].members
        if not all(np.isin(self._positions(group), members).all() for group in groups.values()):
            raise InputError(f"`iossa` separated only the components {members.tolist()}.")
        series = [self._signal(group).reconstruct() for group in groups.values()]
        cosines = _grouping.cosines_of(oblique_products(self._signal(members), series))
        return pd.DataFrame(cosines, pd.Index(list(groups)), pd.Index(list(groups)))

    def _notes(self) -> list[str]:
        matrix, notes = self._signal(0).matrix, []
        if matrix.has_gaps:
            unused = int((~matrix.gaps & (matrix.weights == 0)).sum())
            notes.append(
                f"{matrix.gaps.sum():,} missing values; left out {(~matrix.complete).sum():,} of "
                f"{matrix.complete.size:,} windows, and {unused:,} values that only those hold"
            )
        if self.n_special:
            notes.append(f"The first {self.n_special} components are the projections")
        if self.n_components - self.n_special < self._asked:
            notes.append("Any further components are rounding error")
        if (record := self.convergence) is not None:
            state = "converged" if record.converged else "NOT converged"
            notes.append(
                f"Oblique groups {self.groups}: {state} after {record.iterations} iterations"
            )
        return notes

    def _text(self) -> str:
        channels = len(self._series.values)
        title = "Multichannel" if channels > 1 else self.kind.capitalize()
        size = f"{channels} series of {self.n_obs:,}" if channels > 1 else f"{self.n_obs:,}"
        table = self.to_frame().head(_MOST_PRINTED)
        shares = [[f"{share:.3%}" for share in table[name]] for name in table.columns[1:]]
        lines = [
            f"{title} SSA of {size} values: window {self.window:,}, {self.n_components} components",
            "",
            matrix_text([format_numbers(table["sigma"]), *shares], table.index, table.columns),
        ]
        if self.n_components > len(table):
            lines.append(f"... and {self.n_components - len(table)} more")
        return "\n".join(lines + self._notes())
