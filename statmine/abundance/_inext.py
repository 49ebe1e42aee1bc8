"""Interpolation and extrapolation of Hill numbers, by sample size and by coverage."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, as_floats, as_series
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_integer, check_number
from statmine._core.progress import progress
from statmine.abundance._assemblages import Assemblages, as_assemblages
from statmine.abundance._bootstrap import bootstrap_errors
from statmine.abundance._inext_result import Inext
from statmine.abundance._richness import rare_frequencies
from statmine.abundance._samples import Counts
from statmine.abundance._survey import Survey
from statmine.rng import Seed

_KNOTS = 40
_ORDERS = [0, 1, 2]


def inext(
    x: Counts,
    *,
    q: float | Column = 0,
    datatype: str = "abundance",
    size: float | Column | None = None,
    endpoint: int | None = None,
    knots: int = _KNOTS,
    conf: float = 0.95,
    nboot: int = 50,
    species: str | None = None,
    seed: Seed = None,
) -> Inext:
    """Rarefy and extrapolate Hill numbers, with bootstrap bands: ``iNEXT::iNEXT``.

    The estimators are those of Chao and others (2014). Estimates are exact; only the bands are
    random, and a seed repeats them but does not give R's draws.

    Parameters
    ----------
    x
        One sample, a sites × species table, or a dictionary with a sample for each site.
    q
        The orders, among 0 (richness), 1 (Shannon diversity) and 2 (Simpson diversity).
    datatype
        "abundance" for counts of individuals. "incidence_freq" for the number of sampling units
        followed by the number that held each species. "incidence_raw" for a table of sampling
        units × species, or a dictionary of them, in which any amount above 0 is a presence.
    size
        The sample sizes. As in R, a site's own size and its neighbours join them unless it is last.
    endpoint, knots
        Without `size`, curves have about `knots` points up to `endpoint`, by default twice the
        site's own size.
    conf, nboot
        The level of the bands, and the number of bootstrap samples; 0 gives no bands.
    species
        "rows" for a table laid out as iNEXT's are. "columns" confirms that a tall one is not.
    seed
        For the bootstrap.

    Examples
    --------
    >>> counts = [1] * 17 + [2] * 8 + [3, 4, 4, 5, 21, 52]
    >>> curves = inext(counts, q=[0, 1], size=[50, 200], nboot=0)
    >>> curves.to_frame().query("size in [50, 122, 200]").estimate.round(2).tolist()
    [17.69, 31.0, 39.13, 8.14, 10.19, 11.22]
    """
    orders, data = _check_orders(q), as_assemblages(x, datatype, species)
    z, nboot = _check_bands(conf, nboot)
    sizes_of = _size_rule(size, endpoint, knots)
    sizes = [sizes_of(survey.units.item())[None, :] for survey in data.surveys]
    coverages = [survey.coverage(m) for survey, m in zip(data.surveys, sizes, strict=True)]

    def by_size(position: int, survey: Survey) -> Floats:
        grid = np.repeat(sizes[position], len(survey.units), axis=0)
        return np.hstack([survey.coverage(grid), *(survey.hill(order, grid) for order in orders)])

    def statistics(position: int, survey: Survey) -> Floats:
        grid = survey.size_for(coverages[position])
        by_coverage = [survey.hill(order, grid) for order in orders]
        return np.hstack([*map(survey.asymptote, _ORDERS), by_size(position, survey), *by_coverage])

    widths = [len(_ORDERS) + m.size * (1 + 2 * len(orders)) for m in sizes]
    errors = _errors(data, statistics, widths, nboot, seed)
    points = []
    with progress(len(sizes), "Curves") as advance:
        for position, survey in enumerate(data.surveys):
            # Each has a row for the coverage, then one for each order.
            values = by_size(position, survey).reshape(1 + len(orders), -1)
            margins = z * errors[position][len(_ORDERS) :].reshape(1 + 2 * len(orders), -1)
            own, at_coverage = np.split(margins[1:], 2)
            columns = _points(survey, orders, sizes[position], values[0], values[1:])
            columns |= {"own": own, "at_coverage": at_coverage, "of_coverage": margins[0]}
            points.append(columns)
            advance(1)
    size_based, coverage_based = _curve_tables(_stack(data.sites, points))
    asymptotic = _asymptotic(data, np.array([error[: len(_ORDERS)] for error in errors]), z)
    return Inext(
        size_based,
        coverage_based,
        asymptotic,
        _data_info(data),
        datatype,
        conf,
        nboot,
        data.left_out,
    )


def estimate_d(
    x: Counts,
    *,
    q: float | Column = (0, 1, 2),
    datatype: str = "abundance",
    base: str = "size",
    level: float | Column | None = None,
    conf: float = 0.95,
    nboot: int = 50,
    species: str | None = None,
    seed: Seed = None,
) -> pd.DataFrame:
    """Every site's Hill numbers at a common sample size or coverage: ``iNEXT::estimateD``.

    Parameters
    ----------
    x, q, datatype, conf, nboot, species, seed
        As for `inext`.
    base
        Whether `level` is a "size" or a "coverage".
    level
        One or several sizes or coverages. By default, the largest that every site reaches at
        twice its own size.

    Examples
    --------
    >>> sites = {"a": [9, 4, 2, 2, 1, 1], "b": [30, 8, 5, 2, 2, 1, 1, 1]}
    >>> table = estimate_d(sites, q=0, base="coverage", level=0.9, nboot=0)
    >>> table[["site", "size", "estimate"]].round(2)
      site   size  estimate
    0    a  18.50      5.95
    1    b  26.88      6.18
    """
    orders, data = _check_orders(q), as_assemblages(x, datatype, species)
    by_coverage = check_choice(base, "base", ("size", "coverage")) == "coverage"
    z, nboot = _check_bands(conf, nboot)
    levels = np.unique(_check_levels(level, by_coverage, data.together))[None, :]

    def sizes_for(survey: Survey) -> Floats:
        return survey.size_for(levels) if by_coverage else levels.repeat(len(survey.units), axis=0)

    def statistics(position: int, survey: Survey) -> Floats:
        grid = sizes_for(survey)
        return np.hstack([survey.hill(order, grid) for order in orders])

    widths = [len(orders) * levels.size] * len(data.surveys)
    errors = _errors(data, statistics, widths, nboot, seed)
    points, far = [], []
    for position, survey in enumerate(data.surveys):
        grid = sizes_for(survey)
        values = statistics(position, survey).reshape(len(orders), -1)
        columns = _points(survey, orders, grid, survey.coverage(grid), values)
        points.append(columns | _interval(values, z * errors[position].reshape(values.shape)))
        far.append(grid.max() > 2 * survey.units.item() * (1 + 1e-9))
    if 0 in orders and any(far):
        warn(
            f"`level` takes site {listing(data.sites[np.array(far)])} beyond twice its own size, "
            "where the estimate of richness (q = 0) may be far too low."
        )
    return _stack(data.sites, points)[_COLUMNS]


_COLUMNS = ["site", "q", "size", "estimate", "conf_low", "conf_high", "coverage", "method"]


def _check_orders(q: float | Column) -> list[int]:
    orders = _numbers(q, "`q`")
    if not np.isin(orders, _ORDERS).all():
        raise InputError(
            f"`q` is {q!r}; its orders must be 0, 1 or 2. `hill_numbers` takes others."
        )
    return np.unique(orders).astype(int).tolist()


def _check_bands(conf: float, nboot: int) -> tuple[float, int]:
    """The normal quantile for `conf`, and the number of replicates."""
    z = NormalDist().inv_cdf((1 + check_number(conf, "conf", 0, 1, strict=True)) / 2)
    if check_integer(nboot, "nboot", 0) == 1:
        raise InputError("`nboot` is 1; it must be at least 2, or 0 for no intervals.")
    return z, int(nboot)


def _numbers(given: float | Column, label: str) -> Floats:
    values = as_floats(as_series(given if np.ndim(given) else [given], label), label)
    if not len(values):
        raise InputError(f"{label} is empty. Give at least one number.")
    return values


def _check_sizes(given: float | Column, label: str) -> Floats:
    sizes = _numbers(given, label)
    if sizes.min() < 1:
        hint = ' For a coverage, pass `base="coverage"`.' * (label == "`level`")
        raise InputError(f"{label} has {sizes.min():g}, but a sample size is at least 1.{hint}")
    return sizes


def _check_levels(level: float | Column | None, by_coverage: bool, sites: Survey) -> Floats:
    if level is None:
        return (sites.coverage(2 * sites.units) if by_coverage else 2 * sites.units).min(axis=0)
    if not by_coverage:
        return _check_sizes(level, "`level`")
    levels = _numbers(level, "`level`")
    if levels.min() <= 0 or levels.max() > 1:
        raise InputError(f"`level` is {level!r}, but a coverage is above 0 and at most 1.")
    return levels


def _size_rule(
    size: float | Column | None, endpoint: int | None, knots: int
) -> Callable[[float], Floats]:
    """The sizes on the curve of a site with so many units."""
    if size is not None:
        if endpoint is not None or knots != _KNOTS:
            raise InputError("Give either `size`, or `endpoint` and `knots`, which choose sizes.")
        given = np.unique(_check_sizes(size, "`size`"))
        return lambda n: given if n == given[-1] else np.union1d(given, [n - 1, n, n + 1])
    knots = check_integer(knots, "knots", 2)
    last = None if endpoint is None else check_integer(endpoint, "endpoint", 1)

    def spaced(n: float) -> Floats:
        end = last or 2 * n
        if end <= n:
            return np.unique(np.floor(np.linspace(1, end, knots)))
        parts = np.linspace(1, n - 1, knots // 2 - 1), [n], np.linspace(n + 1, end, knots // 2)
        return np.unique(np.floor(np.concatenate(parts)))

    return spaced


def _errors(
    data: Assemblages,
    statistics: Callable[[int, Survey], Floats],
    widths: list[int],
    nboot: int,
    seed: Seed,
) -> list[Floats]:
    if not nboot:
        return [np.full(width, np.nan) for width in widths]
    return bootstrap_errors(
        data.surveys, statistics, incidence=data.incidence, replicates=nboot, seed=seed
    )


def _points(
    survey: Survey, orders: list[int], sizes: Floats, coverage: Floats, estimates: Floats
) -> dict[str, np.ndarray]:
    """One site's columns, each of which broadcasts to orders × sizes."""
    side = np.sign(np.round(sizes - survey.units, 6)).astype(int)
    method = np.array(["observed", "extrapolation", "rarefaction"])[side]
    q = np.array(orders)[:, None]
    return {"q": q, "size": sizes, "estimate": estimates, "coverage": coverage, "method": method}


def _stack(sites: pd.Index, points: list[dict[str, np.ndarray]]) -> pd.DataFrame:
    grids = [np.broadcast_arrays(*columns.values()) for columns in points]
    table = {"site": sites.repeat([grid[0].size for grid in grids])}
    for name, parts in zip(points[0], zip(*grids, strict=True), strict=True):
        table[name] = np.concatenate(parts, axis=None)
    return pd.DataFrame(table)


def _interval(estimate: Floats, margin: Floats, least: Floats | float = 0.0) -> dict[str, Floats]:
    return {"conf_low": np.maximum(estimate - margin, least), "conf_high": estimate + margin}


def _curve_tables(points: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The same points, with bands at a fixed size and at a fixed coverage."""
    estimate, coverage = points["estimate"].to_numpy(), points["coverage"].to_numpy()
    size_based = points.assign(**_interval(estimate, points["own"].to_numpy()))[_COLUMNS]
    margin = points["of_coverage"].to_numpy()
    size_based = size_based.assign(
        coverage_low=np.maximum(coverage - margin, 0),
        coverage_high=np.minimum(coverage + margin, 1),
    )
    coverage_based = points.assign(**_interval(estimate, points["at_coverage"].to_numpy()))
    # A curve that has reached full coverage goes no further along that axis.
    moving = (coverage < 1) | (points["method"] == "observed").to_numpy()
    return size_based, coverage_based.loc[moving, _COLUMNS].reset_index(drop=True)


def _asymptotic(data: Assemblages, errors: Floats, z: float) -> pd.DataFrame:
    sites = data.together
    observed = np.hstack([sites.hill(order, sites.units) for order in _ORDERS])
    estimate = np.hstack([sites.asymptote(order) for order in _ORDERS])
    errors = np.where(np.isfinite(estimate), errors, np.nan)
    chao = "Chao2, classic" if data.incidence else "Chao1, classic"
    columns = {
        "q": np.array(_ORDERS),
        "estimator": np.array([chao, "Chao-Shannon", "Chao-Simpson"]),
        "observed": observed,
        "estimate": estimate,
        "std_error": errors,
        # There are at least as many species as were seen, but other orders may be overstated.
        **_interval(estimate, z * errors, observed * [1, 0, 0]),
    }
    flat = {name: np.broadcast_to(part, observed.shape).ravel() for name, part in columns.items()}
    return pd.DataFrame({"site": data.sites.repeat(len(_ORDERS)), **flat})


def _data_info(data: Assemblages) -> pd.DataFrame:
    sites = data.together
    sizes = {"size": sites.units} | ({"incidences": sites.detections} if data.incidence else {})
    columns = {name: part[:, 0].astype(int) for name, part in sizes.items()}
    columns |= {"species": sites.tally.species.astype(int), "coverage": 1 - sites.deficit[:, 0]}
    rare = rare_frequencies(sites.tally).astype(int).T
    columns |= {f"f{count}": species for count, species in enumerate(rare, 1)}
    return pd.DataFrame(columns, data.sites.rename("site"))
