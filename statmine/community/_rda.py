"""Redundancy analysis."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Flags, Floats, Table
from statmine._core.errors import InputError, warn
from statmine._core.options import check_choice, check_flags
from statmine._core.result import frozen
from statmine.community import _draw
from statmine.community._inertia import Inertia, orthonormal, threads_for
from statmine.community._ordination import Ordination, centroids
from statmine.community._partition import (
    HEADINGS,
    Model,
    PermutationAnova,
    anova_table,
    partition,
    pseudo_f,
    table_text,
)
from statmine.community._pcoa import axis_signs, eigenvalues_text
from statmine.community._permutations import Count, Permutations, draw_permutations
from statmine.community._sites import left_out_note, read_terms
from statmine.community._table import read_community
from statmine.rng import Seed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The powers of an axis's standard deviation by which sites and species are multiplied.
_POWERS = {"sites": (1, 0), "species": (0, 1), "symmetric": (0.5, 0.5), "none": (0, 0)}
_NUMBERED = ("none", "sites", "species", "symmetric")
_ZERO = 1e-12  # an eigenvalue's share of the total


@frozen
class Redundancy(Ordination):
    """`inertia` splits the total variance, and `eig` has that of each axis.

    The constrained axes are "RDA1" and so on, and those of the residuals "PC1" and so on.
    """

    inertia: pd.DataFrame
    eig: pd.Series
    _unscaled: dict[str, pd.DataFrame]
    _centred: Floats
    _model: Model
    _sites: pd.Index

    @property
    def n_obs(self) -> int:
        return len(self._centred)

    @property
    def proportion(self) -> pd.Series:
        """Each eigenvalue's share of their sum, which leaves out what conditions explain."""
        return self.eig / self.eig.sum()

    def rsquare_adj(self) -> pd.Series:
        """The constraints' share of the variance, plain and adjusted: vegan's ``RsquareAdj``.

        With conditions, the adjusted share is what the constraints add to that of the conditions.
        """
        if not self._model.basis.size:
            raise InputError("This ordination has no constraints. Give `rda` a formula.")
        shares, df = self.inertia["proportion"], self._model.df_residual
        rest, share = shares["Unconstrained"], shares["Constrained"]
        before = (rest + share) / (df + self._model.basis.shape[1])
        adjusted = (self.n_obs - 1) * (before - rest / df) if df else np.nan
        return pd.Series({"r_squared": share, "adj_r_squared": adjusted})

    def anova(
        self,
        *,
        by: str | None = None,
        permutations: Count = 999,
        strata: Column = None,
        seed: Seed = None,
    ) -> PermutationAnova:
        """Permutation tests of the constraints, given any conditions.

        Parameters
        ----------
        by
            As in `adonis2`, or "axis" to test each constrained axis after those before it.
        permutations, strata, seed
            As in `adonis2`.
        """
        headings = HEADINGS | {"axis": ["Forward tests for axes"]}
        check_choice(by, "by", headings)
        model = self._model
        model.check_testable()
        orders = draw_permutations(permutations, strata, seed, self._sites, model.terms.kept)
        with threads_for(self._centred):
            inertia = Inertia.of_values(self._centred, model.conditions)
        table, permuted = (
            self._by_axis(inertia, orders)
            if by == "axis"
            else partition(inertia, model, by, orders)
        )
        title = f"Permutation test for rda: {model.terms.formula}"
        heading = (title, *headings[by], *orders.description.splitlines())
        table = table.rename(columns={"sum_sq": "variance"})
        return PermutationAnova(table, permuted, self.n_obs, heading, tuple(self._notes()))

    def _by_axis(self, inertia: Inertia, orders: Permutations) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each axis is the first of a model of the later axes, for what the earlier ones leave."""
        model, names = self._model, self._constrained_axes()
        axes, statistics, one = self._unscaled["lc"][names].to_numpy(), [], np.ones(1, int)
        for at in range(len(names)):
            basis, left = axes[:, at:] if at else model.directions, inertia.without(axes[:, :at])
            sums = left.by_axis(basis, orders)
            df_left = model.df_residual + model.basis.shape[1] - basis.shape[1]
            residual = left.total - sums.sum(axis=1)
            statistics.append(pseudo_f(sums[:, -1:], one, residual, df_left, left.total))
        df = [*[1] * len(names), model.df_residual]
        variances = [*self.eig[names], self.inertia["inertia"]["Unconstrained"]]
        table, permuted = anova_table(names, df, variances, np.hstack(statistics))
        # An axis counts only if all before it do.
        return table.assign(p_value=table["p_value"].cummax()), permuted

    def _constrained_axes(self) -> list[str]:
        return [axis for axis in self.eig.index if axis.startswith("RDA")]

    def _scores(self, scaling: int | str | None) -> dict[str, pd.DataFrame]:
        name = "species" if scaling is None else scaling
        check_choice(name, "scaling", [*_POWERS, *range(len(_NUMBERED))])
        name = name if isinstance(name, str) else _NUMBERED[name]
        total = self.inertia["inertia"]["Total"]
        constant = 1 if name == "none" else ((self.n_obs - 1) * total) ** 0.25
        sites, species = ((self.eig.to_numpy() / total) ** (power / 2) for power in _POWERS[name])
        factors = {"species": species * constant, "bp": sites, "reg": sites}
        return {kind: x * factors.get(kind, sites * constant) for kind, x in self._unscaled.items()}

    def _axis_title(self, axis: str) -> str:
        return f"{axis} ({self.eig[axis] / self.inertia['inertia']['Total']:.1%})"

    def _given_sites(self) -> tuple[pd.Index, Flags]:
        return self._sites, self._model.terms.kept

    def _draw_extras(self, ax: "Axes", layers: dict[str, pd.DataFrame]) -> None:
        terms = self._model.terms
        if "cn" in layers:
            _draw.names(ax, layers["cn"], _draw.VARIABLES)
        if "bp" in layers:
            is_factor = np.isin(terms.names, list(terms.factors))[terms.assign[self._model.columns]]
            _draw.arrows(ax, layers["bp"][~is_factor])

    def _notes(self) -> list[str]:
        return left_out_note(len(self._sites) - self.n_obs)

    def _title(self) -> str:
        formula = self._model.terms.formula
        method = "Principal components" if formula == "~ 1" else f"Redundancy analysis {formula}"
        return f"{method}, of {self.n_obs:,} sites"

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._title(), self.inertia]

    def _text(self) -> str:
        lines = [self._title(), "", table_text(self.inertia.rename(columns=str.title))]
        constrained = self.eig.index.isin(self._constrained_axes())
        for kind, eig in ("", self.eig[constrained]), ("un", self.eig[~constrained]):
            if len(eig):
                lines += ["", eigenvalues_text(eig, f"Eigenvalues for {kind}constrained axes")]
        return "\n".join([*lines, *self._notes()])


def rda(
    x: Table,
    formula: str | None = None,
    data: Table = None,
    *,
    scale: bool = False,
    na_rm: bool = False,
) -> Redundancy:
    """Redundancy analysis: the principal components of what a linear model explains of `x`.

    Counts usually go through ``decostand(x, "hellinger")`` first. Each axis's sign is arbitrary.

    Parameters
    ----------
    x
        Sites by species.
    formula
        The right side alone, such as "~ a + b + Condition(c)", where c is partialled out first.
        Without it, the result is a principal component analysis.
    data
        The variables, with a row for each site, in the order of `x`.
    scale
        Give every species unit variance.
    na_rm
        Leave out the sites at which a variable is missing.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> rda(load("dune"), "~ Management + A1", load("dune.env")).rsquare_adj().round(3).tolist()
    [0.399, 0.239]
    """
    check_flags(scale=scale, na_rm=na_rm)
    table = read_community(x)
    if (formula is None) != (data is None):
        raise InputError("Give both `formula` and `data`, or neither. '~ .' takes every column.")
    if formula is None:
        formula, data = "~ 1", pd.DataFrame(index=table.sites)
    terms = read_terms(formula, data, table.sites, na_rm)
    model, values = Model.of(terms), table.dense()[terms.kept]
    varies = np.ptp(values, axis=0) > 0
    if not varies.any():
        raise InputError("No species of `x` varies between the sites.")
    centred = (values - values.mean(axis=0)) * varies / np.sqrt(len(values) - 1)
    if scale:
        centred /= np.where(varies, np.linalg.norm(centred, axis=0), 1)
    if not model.df_residual:
        warn(f"{formula!r} leaves no residual degrees of freedom, so it constrains nothing.")
    with threads_for(centred):
        return _fit(centred, model, table.sites, table.species)


def _axes(values: Floats, total: float) -> tuple[Floats, Floats, Floats]:
    """The singular vectors and values that are more than rounding error."""
    # LAPACK is several times faster on a tall matrix than on a wide one.
    is_wide = values.shape[1] > len(values)
    u, d, vt = np.linalg.svd(values.T if is_wide else values, full_matrices=False)
    rank = np.count_nonzero(d**2 > _ZERO * total)
    u, v = (vt.T, u) if is_wide else (u, vt.T)
    return u[:, :rank], d[:rank], v[:, :rank]


def _fit(centred: Floats, model: Model, given: pd.Index, species: pd.Index) -> Redundancy:
    total, terms = float(np.square(centred).sum()), model.terms
    reduced = centred - model.conditions @ (model.conditions.T @ centred)
    effects = model.basis.T @ reduced
    turn, d, v = _axes(effects, total)
    rest_u, rest_d, rest_v = _axes(reduced - model.basis @ effects, total)
    if not len(d) + len(rest_d):
        raise InputError("The conditions explain all of `x`, and leave nothing to ordinate.")
    axes = [f"{stem}{at + 1}" for stem, x in (("RDA", d), ("PC", rest_d)) for at in range(len(x))]
    signs, sites = axis_signs(np.hstack([v, rest_v])), given[terms.kept]

    def labelled(constrained: Any, rest: Floats, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(np.hstack([constrained, rest]) * signs, index, axes)

    scores = {"sites": labelled(reduced @ v / d, rest_u, sites)}
    scores["species"] = labelled(v, rest_v, species)
    if len(d):
        fitted, used = model.basis @ turn, orthonormal(terms.conditions)[1]
        columns = np.hstack([terms.conditions[:, used], terms.columns[:, model.columns]])
        columns -= columns.mean(axis=0)
        columns /= np.linalg.norm(columns, axis=0)
        labels = [terms.condition_names[at] for at in used]
        names = pd.Index(labels + [terms.column_names[at] for at in model.columns])
        none = np.zeros((len(names), len(rest_d)))
        scores["lc"] = labelled(fitted, rest_u, sites)
        scores["bp"] = labelled(columns.T @ fitted, none, names).iloc[len(used) :]
        scores["reg"] = labelled(np.linalg.lstsq(columns, fitted)[0], none, names)
        if terms.factors:
            scores["cn"] = centroids(scores["sites"], terms.factors)
    rows: dict[str, Any] = {"Total": (total, np.nan)}
    if model.conditions.size:
        rows["Conditional"] = (
            np.square(model.conditions.T @ centred).sum(),
            model.conditions.shape[1],
        )
    if model.basis.size:
        rows["Constrained"] = d @ d, len(d)
    rows["Unconstrained"] = rest_d @ rest_d, len(rest_d)
    inertia = pd.DataFrame(list(rows.values()), list(rows), ["inertia", "rank"])
    inertia.insert(1, "proportion", inertia["inertia"] / total)
    eig = pd.Series(np.r_[d, rest_d] ** 2, axes, name="eig")
    return Redundancy(inertia, eig, scores, centred, model, given)
