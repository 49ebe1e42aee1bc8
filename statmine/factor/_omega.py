"""McDonald's omega, from the Schmid-Leiman transformation of correlated factors."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_flags
from statmine._core.result import Convergence, frozen
from statmine.correlation import Hetcor
from statmine.factor._adequacy import squared_multiple_correlations
from statmine.factor._alpha import cronbach
from statmine.factor._extract import LEAST_UNIQUENESS, SPELLINGS, Method, extract
from statmine.factor._fit import WORSE_OPTIMUM
from statmine.factor._input import read_correlations
from statmine.factor._items import Keys, marked, reversed_items
from statmine.factor._path_diagram import path_diagram
from statmine.factor._report import Report, Sections
from statmine.factor._rotate import ROTATIONS
from statmine.factor._serial import serial
from statmine.factor._solution import after_varimax, common_factors
from statmine.factor._table import LoadingsTable, loadings_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OBLIQUE = [name for name, x in ROTATIONS.items() if x.correlates and name != "biquartimin"]


@frozen
class Omega(Report):
    """The shares of the total score's variance that factors explain.

    `omega_h` is the general factor's, and `omega_tot` that of all. `omega_lim` is their ratio, and
    `ecv` the general factor's share of the items' common variance. `loadings` are those of the
    general factor g and of the groups, for the items as `keys` reverse them. `omega_group` has
    these shares for the whole scale and for the items of each group.
    """

    omega_h: float
    omega_tot: float
    omega_lim: float
    alpha: float
    g6: float
    ecv: float
    loadings: pd.DataFrame
    omega_group: pd.DataFrame
    keys: pd.Series
    n_obs: float | None
    convergence: Convergence
    notes: tuple[str, ...]
    _wording: Mapping[Hashable, str]

    def to_frame(self) -> pd.DataFrame:
        """The loadings, communality `h2`, uniqueness `u2`, and g's share `p2` of the first."""
        loadings = self.loadings
        common = (loadings**2).sum(axis=1)
        return loadings.assign(h2=common, u2=1 - common, p2=loadings["g"] ** 2 / common)

    def table(self, *, sort: bool = False, cut: float = 0.2) -> LoadingsTable:
        """The loadings as in `FactorAnalysis.table`, with a minus after each reversed item."""
        check_flags(sort=sort)
        table, names = self.to_frame(), marked(self.keys.index, self.keys.to_numpy() < 0)
        wording = dict(zip(names, (self._wording.get(x, "") for x in table.index), strict=True))
        table = table.set_axis(names)
        beside = {name: table.pop(name) for name in ("h2", "u2", "p2")}
        return loadings_table(table, beside, wording, sort=sort, cut=cut, general=1)

    def plot(self, ax: "Axes | None" = None, *, sort: bool = False, cut: float = 0.2) -> "Axes":
        """A heat map of the loadings."""
        check_flags(sort=sort)
        return self.table(sort=sort, cut=cut).plot(ax)

    def diagram(self, ax: "Axes | None" = None, *, cut: float = 0.2) -> "Axes":
        """A path diagram, with the general factor on one side and the groups on the other."""
        groups = self.loadings
        general = groups.pop("g") if groups.shape[1] > 1 else None
        return path_diagram(groups, general=general, cut=cut, labels=self._wording, ax=ax)

    def _sections(self) -> Sections:
        size = "" if self.n_obs is None else f", n = {self.n_obs:.10g}"
        title = f"Omega total = {self.omega_tot:.2f}"
        if self.loadings.shape[1] == 1:
            title = f"{title}, alpha = {self.alpha:.2f}, G6 = {self.g6:.2f}{size}"
            return [title, self.table(cut=0), *self.notes]
        return [
            f"{title}, hierarchical = {self.omega_h:.2f}, asymptotic = {self.omega_lim:.2f}",
            f"Alpha = {self.alpha:.2f}, G6 = {self.g6:.2f}, "
            f"explained common variance of g = {self.ecv:.2f}{size}",
            "Schmid-Leiman loadings greater than 0.2",
            self.table(),
            "Omega of the whole scale and of each group's items",
            self.omega_group,
            *self.notes,
        ]


@serial
def omega(
    data: Table | Hetcor,
    nfactors: int = 3,
    *,
    fm: str = "minres",
    rotate: str = "oblimin",
    keys: Keys | None = None,
    flip: bool = True,
    option: str = "equal",
    cor: str | None = None,
    correct: float | None = None,
    use: str = "pairwise",
    sampling_weights: Column | str = None,
    n_obs: float | None = None,
) -> Omega:
    """McDonald's omega total and hierarchical, of the standardised items: R's ``psych::omega``.

    One factor of the factors' correlations is the general one (Schmid and Leiman, 1957). With
    polychoric correlations, the omegas are those of the latent responses, not of their sum score.

    Parameters
    ----------
    data, fm, cor, correct, use, sampling_weights, n_obs
        As in `fa`. psych's ``poly=TRUE`` is ``cor="poly"``.
    nfactors
        The number of groups. With 1, `omega_tot` is the usual omega of a single scale.
    rotate
        One of `fa`'s oblique rotations.
    keys
        The items to reverse, as in `alpha`.
    flip
        Without `keys`, reverse the items that load negatively on the general factor.
    option
        Two groups cannot identify a general factor. It is taken to load "equal" on both, or to be
        the "first" or the "second".

    Examples
    --------
    >>> from statmine.datasets import load
    >>> found = omega(load("bfi").iloc[:, :15], cor="cor")
    >>> round(found.omega_h, 2), round(found.omega_tot, 2)
    (0.54, 0.85)
    """
    check_flags(flip=flip)
    check_choice(rotate, "rotate", _OBLIQUE)
    method = Method(SPELLINGS[check_choice(fm, "fm", SPELLINGS)][0])
    if check_choice(option, "option", ("equal", "first", "second")) != "equal" and nfactors != 2:
        raise InputError("`option` applies to two factors alone. Leave it out.")
    if cor == "cov":
        raise InputError('Omega is for standardised items, so `cor` cannot be "cov".')
    correlations = read_correlations(
        data, cor=cor, correct=correct, use=use, sampling_weights=sampling_weights, n_obs=n_obs
    )
    items = correlations.variables
    signs = np.where(reversed_items(keys, items), -1, 1)
    matrix = correlations.matrix * signs * signs[:, None]
    solution = common_factors(replace(correlations, matrix=matrix), nfactors, method, "none")
    solution = after_varimax(solution, rotate)
    in_turn = np.argsort(solution.rotated.numbers)  # psych numbers the groups as varimax sorts them
    pattern, phi = solution.rotated.pattern[:, in_turn], solution.rotated.phi[in_turn][:, in_turn]
    higher = _second_order(phi, method, option)
    general = pattern @ higher
    loadings = np.column_stack([general, pattern * np.sqrt(np.maximum(1 - higher**2, 0))])
    loadings = loadings[:, :1] if len(phi) == 1 else loadings
    loadings[:, 0] *= -1 if general.sum() < 0 else 1

    problems, remarks = list(solution.problems), [WORSE_OPTIMUM] * solution.beats_first
    if flip and keys is None and (negative := loadings[:, 0] < 0).any():
        signs = np.where(negative, -1, 1)
        matrix, loadings = matrix * signs * signs[:, None], loadings * signs[:, None]
        remarks.append(f"Reversed, to load positively on g: {listing(items[negative], most=50)}.")
    if len(phi) == 2:
        remarks.append(f"Two groups cannot identify g, which rests on option={option!r}.")
    elif len(phi) > 2 and (higher**2 >= 1 - 2 * LEAST_UNIQUENESS).any():
        problems.append("Heywood case: the general factor is one of the groups.")
    if problems:
        warn(" ".join(problems))
    names = ["g", *(f"F{number}*" for number in range(1, loadings.shape[1]))]
    total, common = matrix.sum(), (loadings**2).sum()
    shared, by_general = total - len(items) + common, loadings[:, 0].sum() ** 2
    return Omega(
        omega_h=float(by_general / total),
        omega_tot=float(shared / total),
        omega_lim=float(by_general / shared),
        alpha=float(cronbach(matrix)),
        g6=float(1 - (1 - squared_multiple_correlations(matrix)).sum() / total),
        ecv=float((loadings[:, 0] ** 2).sum() / common),
        loadings=pd.DataFrame(loadings, items, names),
        omega_group=pd.DataFrame(
            _by_group(matrix, loadings, shared / total), names, ["total", "general", "group"]
        ),
        keys=pd.Series(signs, items),
        n_obs=correlations.n_obs,
        convergence=solution.convergence,
        notes=(*correlations.notes, *problems, *remarks),
        _wording=correlations.wording,
    )


def _second_order(phi: Floats, method: Method, option: str) -> Floats:
    """Each factor's loading on the general one."""
    if len(phi) == 1:
        return np.ones(1)
    if len(phi) > 2:
        return extract(phi, 1, method).loadings.ravel()
    r = phi[0, 1]
    equal = np.sqrt(abs(r)) * np.array([1, np.sign(r)])
    return np.array({"equal": equal, "first": [1, r], "second": [r, 1]}[option], float)


def _by_group(matrix: Floats, loadings: Floats, omega_tot: float) -> Floats:
    """An item belongs to the group on which it loads most."""
    general, groups = loadings[:, 0], loadings[:, 1:]
    rows, of_groups = np.full((loadings.shape[1], 3), np.nan), 0.0
    for group in range(groups.shape[1]):
        if (members := np.abs(groups).argmax(axis=1) == group).any():
            parts = np.array([general[members].sum(), groups[members, group].sum()]) ** 2
            rows[group + 1] = np.append(parts.sum(), parts) / matrix[np.ix_(members, members)].sum()
            of_groups += parts[1]
    rows[0] = omega_tot, general.sum() ** 2 / matrix.sum(), of_groups / matrix.sum()
    return rows
