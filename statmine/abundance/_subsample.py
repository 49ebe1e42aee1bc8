"""An index of diversity at a smaller sample size, as the median over random subsamples."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Flags, Floats, Integers
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_integer
from statmine._core.progress import progress
from statmine._core.repeat import task_seeds
from statmine._core.threads import map_threads, spans
from statmine.abundance._curve import Curve, check_sizes, size_axis, tidy
from statmine.abundance._indices import INDICES, index_values
from statmine.abundance._samples import Counts, Samples, as_samples
from statmine.abundance._tally import tally_rows
from statmine.abundance._thinning import draw_subsamples, thinning
from statmine.rng import Seed, as_random

_MOST_INDIVIDUALS = 999_999_999  # NumPy's limit for hypergeometric draws
_CELLS_PER_TASK = 1 << 17
_QUANTILES = [0.5, 0.025, 0.975]


def rarefied_diversity(
    counts: Counts,
    sample: int | Column,
    *,
    index: str = "shannon",
    rep: int = 10_000,
    seed: Seed = None,
) -> float | pd.Series | pd.DataFrame:
    """The median of `index` over `rep` subsamples: PAM's ``diversity.index(n =, rep =)``.

    Each has `sample` individuals, drawn without replacement. Use the size of the smallest sample
    to compare samples of different sizes. The result has the shape that `rarefy` gives.

    Parameters
    ----------
    counts
        One sample, or a sites × species table.
    sample
        One or several numbers of individuals.
    index
        One of the indices of `diversity`.
    rep, seed
        The number of subsamples, and their seed. They are not R's draws.

    Examples
    --------
    >>> counts = [1] * 17 + [2] * 8 + [3, 4, 4, 5, 21, 52]
    >>> round(rarefied_diversity(counts, 98, index="simpson_unbiased", seed=1), 2)
    0.79
    """
    samples, sizes = as_samples(counts), check_sizes(sample)
    median = _quantiles(samples, sizes, index, rep, seed)[0]
    return samples.labelled(median, index, size_axis(sample, sizes))


def diversity_curve(
    counts: Counts, sample: Column, *, index: str = "shannon", rep: int = 10_000, seed: Seed = None
) -> Curve:
    """`rarefied_diversity` at each size of `sample`, with the central 95% of the subsamples.

    A curve that is still rising at the full size means that much diversity is unseen.

    Parameters
    ----------
    counts, sample, index, rep, seed
        As for `rarefied_diversity`.

    Examples
    --------
    >>> counts = [1] * 17 + [2] * 8 + [3, 4, 4, 5, 21, 52]
    >>> diversity_curve(counts, [10, 60, 120], seed=1).table.estimate.round(1).tolist()
    [1.5, 2.2, 2.3]
    """
    samples, sizes = as_samples(counts), np.unique(check_sizes(sample))
    median, low, high = _quantiles(samples, sizes, index, rep, seed)
    grid = np.broadcast_to(sizes, median.shape)
    return Curve(
        index.capitalize(), tidy(samples, grid, estimate=median, conf_low=low, conf_high=high)
    )


def _quantiles(samples: Samples, sizes: Floats, index: str, rep: int, seed: Seed) -> Floats:
    """The median and the ends of the central 95%, each as sites × sizes."""
    if check_choice(index, "index", INDICES).endswith("_unbiased") and sizes.min() < 2:
        raise InputError(f"`sample` must be at least 2 for the index {index!r}.")
    rep, tally = check_integer(rep, "rep", 1), samples.tally
    occupied = tally.individuals > 0
    if (short := occupied & (tally.individuals < sizes.max())).any():
        raise InputError(
            f"`sample` exceeds the individuals in {samples.names(short)}. "
            f"Use at most {tally.individuals[occupied].min():,.0f}."
        )
    check_drawable(tally.individuals, samples.names)
    random = np.random.default_rng(task_seeds(as_random(seed), 1))  # this kind can spawn others
    quantiles = np.full((3, tally.n_sites, len(sizes)), np.nan)
    with progress(tally.species.sum() * len(sizes) * rep, "Subsamples") as advance:
        for site in np.flatnonzero(occupied).tolist():
            counts, frequencies = tally.site(site)
            species = np.repeat(counts.astype(int), frequencies.astype(int))
            for column, size in enumerate(sizes):
                values = _draw_indices(species, int(size), index, rep, random, advance)
                # The mean of the two nearest values, since interpolation cannot cope with infinity.
                ends = [np.quantile(values, _QUANTILES, method=m) for m in ("lower", "higher")]
                quantiles[:, site, column] = np.mean(ends, axis=0)
    return quantiles


def check_drawable(individuals: Floats, names: Callable[[Flags], str]) -> None:
    if (large := individuals > _MOST_INDIVIDUALS).any():
        raise InputError(f"There are too many individuals in {names(large)}: 1e9 or more.")


def _draw_indices(
    species: Integers,
    size: int,
    index: str,
    rep: int,
    random: np.random.Generator,
    advance: Callable[[float], None],
) -> Floats:
    fewer = min(size, int(species.sum()) - size)  # the individuals drawn, or those left
    # Thinning ends by drawing about √size individuals, so it is slower where species are fewer.
    laws = thinning(species, fewer) if len(species) ** 2 > fewer else None

    def draw(task: tuple[tuple[int, int], np.random.Generator]) -> Floats:
        (start, stop), own = task
        rows = np.empty((stop - start, len(species)))
        if laws is None:
            rows[:] = own.multivariate_hypergeometric(species, fewer, len(rows))
        else:
            draw_subsamples(laws, fewer, rows, own)
        advance(rows.size)
        return index_values(tally_rows(rows if fewer == size else species - rows), index)

    batches = spans(rep, _CELLS_PER_TASK // len(species))
    return np.concatenate(map_threads(draw, zip(batches, random.spawn(len(batches)), strict=True)))
