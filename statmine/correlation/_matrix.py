"""Fit every pair of a set of samples, on all cores."""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, product

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.threads import map_threads, spans
from statmine.correlation._estimate import FIRST_CONSTANT, SECOND_CONSTANT, Summary
from statmine.correlation._pearson import fit_pearson
from statmine.correlation._polychoric import table_in, two_step_slab, with_margins
from statmine.correlation._polychoric_ml import fit_table
from statmine.correlation._polyserial import fit_polyserial
from statmine.correlation._sample import Continuous, Ordinal, Sample
from statmine.correlation._tables import Tables, Tabulator

Fitted = tuple[Integers, Integers, Floats]  # each pair's first and second variable, and summary
Job = Callable[[], Fitted]

# Long enough to pay for waking a thread, and short enough to keep all of them busy to the end.
_SECONDS_PER_JOB = 5e-4
_SECONDS_PER_CELL = 2e-7
_ROWS_PER_JOB = 10_000


def fit_pairs(
    samples: Sequence[Sample],
    *,
    ml: bool,
    polyserial: str,
    correct: float,
    test: bool,
    by_column: bool = False,
) -> Floats:
    """Each field of `Summary` as a matrix. In the status, "first" is the row's variable."""
    ordinal = {i: sample for i, sample in enumerate(samples) if isinstance(sample, Ordinal)}
    numeric = {i: sample for i, sample in enumerate(samples) if isinstance(sample, Continuous)}

    def mixed(i: int, j: int) -> Summary:
        return fit_polyserial(numeric[i], ordinal[j], "ml" if ml else polyserial, test).summary

    def pearson(i: int, j: int) -> Summary:
        return fit_pearson(numeric[i], numeric[j], test)

    margins = [sample.margin for sample in ordinal.values()] if by_column else []
    per_job = _ROWS_PER_JOB // len(samples[0].values)
    jobs = [
        *_pair_jobs(mixed, list(product(numeric, ordinal)), per_job),
        *(
            _polychoric_jobs(
                Tabulator(list(ordinal.values())), np.array(list(ordinal)), ml, correct, margins
            )
            if len(ordinal) > 1
            else []
        ),
        *_pair_jobs(pearson, list(combinations(numeric, 2)), per_job),
    ]
    return _assembled(jobs, len(samples))


def fit_counted(
    tables: Tables, *, ml: bool, correct: float, margins: Sequence[Floats] = ()
) -> Floats:
    """As `fit_pairs`, for ordinal variables whose tables have been counted elsewhere."""
    size = len(tables.offsets) - 1
    return _assembled(_polychoric_jobs(tables, np.arange(size), ml, correct, margins), size)


def _assembled(jobs: list[Job], size: int) -> Floats:
    first, second, summaries = map(
        np.concatenate, zip(*map_threads(operator.call, jobs), strict=True)
    )
    fields = np.full((len(Summary._fields), size, size), np.nan)
    fields[:, first, second] = fields[:, second, first] = summaries.T
    for status, mirrored in ((FIRST_CONSTANT, SECOND_CONSTANT), (SECOND_CONSTANT, FIRST_CONSTANT)):
        found = summaries[:, 0] == status
        fields[0, second[found], first[found]] = mirrored
    return fields


def _pair_jobs(
    fit: Callable[[int, int], Summary], pairs: list[tuple[int, int]], per_job: int
) -> list[Job]:
    def job(start: int, stop: int) -> Fitted:
        first, second = np.transpose(pairs[start:stop])
        return first, second, np.array([fit(*pair) for pair in pairs[start:stop]])

    return [partial(job, *span) for span in spans(len(pairs), per_job)]


def _polychoric_jobs(
    tabulator: Tables, places: Integers, ml: bool, correct: float, margins: Sequence[Floats]
) -> list[Job]:
    """With `margins`, the thresholds are theirs, and not those of each pair's table."""
    offsets = tabulator.offsets
    rows, columns = np.tril_indices(len(places), -1)

    def job(first: int, stop: int) -> Fitted:
        pairs = slice(first * (first - 1) // 2, stop * (stop - 1) // 2)
        slab = tabulator.slab(first, stop)
        tables = map(partial(table_in, slab, offsets, first), rows[pairs], columns[pairs])
        if margins:
            each = zip(tables, rows[pairs], columns[pairs], strict=True)
            summaries = np.array(
                [with_margins(t, correct, margins[i], margins[j]) for t, i, j in each]
            )
        elif ml:
            summaries = np.array([fit_table(t, ml=True, correct=correct).summary for t in tables])
        else:
            summaries = two_step_slab(slab, offsets, first, stop, correct)
        return places[rows[pairs]], places[columns[pairs]], summaries

    cells = (offsets[-1] / len(places)) ** 2
    seconds = cells * _SECONDS_PER_CELL + tabulator.seconds_per_table(cells)
    tables_per_job = 1 if ml else _SECONDS_PER_JOB / seconds
    return [partial(job, *span) for span in _slab_spans(len(places), tables_per_job)]


def _slab_spans(n_variables: int, tables_per_job: float) -> Iterator[tuple[int, int]]:
    """Runs of variables, from the last, which has the most tables."""
    stop, tables = n_variables, 0
    for first in range(n_variables - 1, 0, -1):
        tables += first
        if tables >= tables_per_job or first == 1:
            yield first, stop
            stop, tables = first, 0
