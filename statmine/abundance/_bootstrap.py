"""New surveys of a population that has the species missed too (Chao and others, 2014)."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.memory import check_fits
from statmine._core.progress import progress
from statmine._core.repeat import task_seeds
from statmine._core.threads import map_threads, spans
from statmine.abundance._survey import Survey
from statmine.abundance._tally import tally_runs
from statmine.rng import Seed, as_random

# Replicates go together until they have about this many distinct counts, or this many species.
_COUNTS_PER_TASK, _SPECIES_PER_TASK = 2500, 1_000_000


def bootstrap_errors(
    surveys: Sequence[Survey],
    statistics: Callable[[int, Survey], Floats],
    *,
    incidence: bool,
    replicates: int,
    seed: Seed,
) -> list[Floats]:
    """Each site's standard errors of ``statistics(position, survey)``, which gives a row for each
    site of the survey. A replicate in which a figure is not finite is left out of its error.
    """
    tasks = []
    for position, survey in enumerate(surveys):
        species = int(survey.species.item())
        check_fits(64 * species, f"Bootstrap samples of {species:,} species", "Pass `nboot=0`.")
        batch = min(_COUNTS_PER_TASK // len(survey.tally.counts), _SPECIES_PER_TASK // species)
        tasks += [(position, stop - start) for start, stop in spans(replicates, batch)]

    def run(task: tuple[tuple[int, int], np.random.Generator]) -> Floats:
        (position, count), random = task
        with np.errstate(divide="ignore", invalid="ignore"):  # a replicate may find nothing
            values = statistics(position, resurveyed(surveys[position], count, incidence, random))
        advance(count)
        return values

    streams = np.random.default_rng(task_seeds(as_random(seed), 1)).spawn(len(tasks))
    with progress(replicates * len(surveys), "Bootstrap") as advance:
        parts = map_threads(run, zip(tasks, streams, strict=True))
    by_site: list[list[Floats]] = [[] for _ in surveys]
    for (position, _), part in zip(tasks, parts, strict=True):
        by_site[position].append(part)
    return [_spread(np.vstack(site)) for site in by_site]


def _spread(values: Floats) -> Floats:
    finite = np.isfinite(values)
    count, values = finite.sum(axis=0), np.where(finite, values, 0.0)
    squares = (finite * (values - values.sum(axis=0) / np.maximum(count, 1)) ** 2).sum(axis=0)
    return np.where(count > 1, np.sqrt(squares / np.maximum(count - 1, 1)), np.nan)


def resurveyed(survey: Survey, count: int, incidence: bool, random: np.random.Generator) -> Survey:
    """`count` surveys of the same size, from the population that one site's survey suggests."""
    units, unseen = int(survey.units.item()), math.ceil(survey.unseen.item())
    chances, unseen_total = _detection_chances(survey)
    if incidence:
        seen = random.binomial(units, chances, (count, len(chances)))
        found = random.binomial(units * unseen, unseen_total / max(unseen, 1), count)
    else:
        # The last class takes whatever rounding leaves, so it is one that exists.
        draws = random.multinomial(units, np.append(unseen_total, chances), count)
        seen, found = draws[:, 1:], draws[:, 0]

    def unseen_counts(detections: int) -> Integers:
        # The species missed may be millions, so only their few detections are drawn.
        cells = random.choice(units * unseen if incidence else unseen, detections, not incidence)
        return np.unique(cells // units if incidence else cells, return_counts=True)[1]

    rows = [
        np.append(row, unseen_counts(n)) if n else row for row, n in zip(seen, found, strict=True)
    ]
    tally = tally_runs(np.concatenate(rows), np.cumsum([0, *map(len, rows)]))
    return Survey(tally, np.full((count, 1), float(units)))


def _detection_chances(survey: Survey) -> tuple[Floats, float]:
    """The chance that a unit holds each species seen, and the sum of those of the species missed.

    What goes to the missed is taken mostly from the rare, whose shares a sample overstates.
    """
    units = survey.units.item()
    shares = np.repeat(survey.tally.counts, survey.tally.frequencies.astype(int)) / units
    unseen_total = (survey.deficit * survey.detections).item() / units
    if not unseen_total:
        return shares, 0.0
    excess = shares * (1 - shares) ** units
    return np.maximum(shares - unseen_total * excess / excess.sum(), 0.0), unseen_total
