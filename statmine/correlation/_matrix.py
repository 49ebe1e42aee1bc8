"""Fit every pair of a set of samples, on all cores."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.memory import check_fits
from statmine._core.threads import map_threads, map_with_progress, spans
from statmine._distances.triangle import pair_at, pairs_before
from statmine.correlation._estimate import FIRST_CONSTANT, SECOND_CONSTANT, Summary
from statmine.correlation._pearson import fit_pearson, pearson_chisq
from statmine.correlation._polychoric import two_step
from statmine.correlation._polychoric_ml import with_thresholds
from statmine.correlation._polyserial import fit_polyserial
from statmine.correlation._sample import Continuous, Ordinal, Sample
from statmine.correlation._tables import Tables, Tabulator

_FIELDS = Summary._fields.index("df") + 1  # a matrix keeps no record of each search
_SPARE_MATRICES = 3  # for the repair

# The most that one task takes on.
_CELLS_OF_TABLES = 1 << 16
_ROWS_COUNTED = 1 << 25
_ROWS_SEARCHED = 1 << 17
_PAIRS_ONE_BY_ONE = 64
_COLUMNS_MULTIPLIED = 512

Batch = Callable[[], Sequence[Integers]]  # lists its pairs when asked, since all would be many


def fit_pairs(
    samples: Sequence[Sample],
    *,
    ml: bool,
    polyserial: str,
    correct: float,
    test: bool,
    by_column: bool = False,
) -> Floats:
    """Each field of `Summary` up to `df` as a matrix, without the tests of Pearson's pairs.

    In the status, "first" is the row's variable.
    """
    ordinal = {i: sample for i, sample in enumerate(samples) if isinstance(sample, Ordinal)}
    numeric = {i: sample for i, sample in enumerate(samples) if isinstance(sample, Continuous)}
    fields = _empty_fields(len(samples))
    _fit_pearson_pairs(fields, numeric)
    _fit_mixed_pairs(fields, numeric, ordinal, "ml" if ml else polyserial, test)
    if len(ordinal) > 1:
        tables = Tabulator(list(ordinal.values()))
        totals = tables.totals if by_column else None
        _fit_ordinal_pairs(fields, np.array(list(ordinal)), tables, totals, ml, correct, test)
    return fields


def fit_counted(tables: Tables, totals: Floats | None, *, ml: bool, correct: float) -> Floats:
    """As `fit_pairs`, for ordinal variables whose tables have been counted elsewhere."""
    fields = _empty_fields(size := len(tables.offsets) - 1)
    _fit_ordinal_pairs(fields, np.arange(size), tables, totals, ml, correct, test=True)
    return fields


def with_pearson_tests(chisq: Floats, rho: Floats, places: Integers, binned: Tabulator) -> Floats:
    """A copy of `chisq`, completed for the numeric variables at `places`."""
    chisq = chisq.copy()

    def test(first: Integers, second: Integers) -> None:
        i, j = places[first], places[second]
        chisq[i, j] = chisq[j, i] = pearson_chisq(binned, first, second, rho[i, j])

    _run(test, list(_table_batches(binned, _CELLS_OF_TABLES)), "Tests of normality")
    return chisq


def _empty_fields(size: int) -> Floats:
    subject = f"The correlations of {size:,} columns"
    check_fits(8 * size**2 * (_FIELDS + _SPARE_MATRICES), subject, "Give fewer columns.")
    return np.full((_FIELDS, size, size), np.nan)


def _store(fields: Floats, i: Integers, j: Integers, found: Sequence[Floats] | Floats) -> None:
    status = found[0]
    swapped = np.where(status >= FIRST_CONSTANT, FIRST_CONSTANT + SECOND_CONSTANT - status, status)
    fields[0, j, i], fields[0, i, j] = swapped, status
    for field, values in zip(fields[1:], found[1:], strict=False):
        field[j, i] = field[i, j] = values


def _fit_pearson_pairs(fields: Floats, numeric: dict[int, Continuous]) -> None:
    places = np.array(list(numeric))
    blocks = [
        (places[start:stop], [numeric[i] for i in places[start:stop]])
        for start, stop in spans(len(places) if len(places) > 1 else 0, _COLUMNS_MULTIPLIED)
    ]

    def fit(both: tuple[tuple[Integers, list[Continuous]], ...]) -> None:
        (i, first), (j, second) = both
        _store(fields, i[:, None], j, fit_pearson(first, second))

    map_threads(fit, combinations_with_replacement(blocks, 2))


def _fit_mixed_pairs(
    fields: Floats,
    numeric: dict[int, Continuous],
    ordinal: dict[int, Ordinal],
    method: str,
    test: bool,
) -> None:
    if not numeric or not ordinal:
        return

    def fit(first: Integers, second: Integers) -> None:
        variables = [(numeric[i], ordinal[j]) for i, j in zip(first, second, strict=True)]
        found = [estimate.summary for estimate in fit_polyserial(variables, method, test)]
        _store(fields, first, second, np.transpose(found))

    size = min(_ROWS_SEARCHED // len(next(iter(numeric.values())).values), _PAIRS_ONE_BY_ONE)
    batches = _batches(np.array(list(numeric)), np.array(list(ordinal)), size)
    _run(fit, list(batches), "Polyserial correlations")


def _fit_ordinal_pairs(
    fields: Floats,
    places: Integers,
    source: Tables,
    totals: Floats | None,
    ml: bool,
    correct: float,
    test: bool,
) -> None:
    """With the `totals` of all categories, the thresholds are theirs, and not each table's."""
    sizes, margins = np.diff(source.offsets), None
    if totals is not None:
        margins = np.zeros((len(sizes), sizes.max()))
        margins[np.arange(sizes.max()) < sizes[:, None]] = totals

    def fit(first: Integers, second: Integers) -> None:
        tables, whole = source.tables(first, second), None
        if margins is not None:
            whole = margins[first, : tables.shape[1]], margins[second, : tables.shape[2]]
        found = two_step(tables, correct, test=test, margins=whole)
        if ml:
            for table, summary in zip(tables, found.T, strict=True):
                start = Summary(*summary.tolist())
                summary[:] = with_thresholds(table, start, ml=True, correct=correct).summary
        _store(fields, places[first], places[second], found)

    most = _PAIRS_ONE_BY_ONE if ml else _CELLS_OF_TABLES
    _run(fit, list(_table_batches(source, most)), "Polychoric correlations")


def _run(fit: Callable[[Integers, Integers], None], batches: list[Batch], title: str) -> None:
    map_with_progress(lambda batch: fit(*batch()), batches, title)


def _table_batches(source: Tables, most: int) -> Iterator[Batch]:
    """Of tables of one shape, unless all fit in one batch."""
    sizes = np.diff(source.offsets)
    groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
    if pairs_before(len(sizes), len(sizes)) * sizes.max() ** 2 <= _CELLS_OF_TABLES:
        groups = [np.arange(len(sizes))]
    for first, second in combinations_with_replacement(groups, 2):
        cells = int(sizes[first].max() * sizes[second].max())
        yield from _batches(
            first, second, min(_CELLS_OF_TABLES // cells, _ROWS_COUNTED // source.n_rows, most)
        )


def _batches(first: Integers, second: Integers, size: int) -> Iterator[Batch]:
    """Each of `first` with each of `second`; or if these are one array, with each later one."""

    def pairs(start: int, stop: int) -> tuple[Integers, Integers]:
        at = np.arange(start, stop)
        i, j = pair_at(at, len(first)) if first is second else np.divmod(at, len(second))
        return first[i], second[j]

    count = pairs_before(len(first), len(first)) if first is second else len(first) * len(second)
    return (partial(pairs, *span) for span in spans(count, size))
