"""What a multivariate normal distribution expects of each row's missing cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.errors import InputError, listing
from statmine._core.threads import spans

_BATCH = 2**20  # cells of the rows' conditional covariances that are held at once
_SINGULAR = 1e-11


@dataclass(frozen=True)
class Batch:
    """Rows with equally many gaps, so that their small systems are solved as one stack."""

    rows: Integers  # (n_rows, 1)
    patterns: Integers  # (n_patterns, n_gaps): the missing columns
    pattern_of: Integers  # (n_rows,)


@dataclass(frozen=True)
class Expectation:
    filled: Floats
    unexplained: Floats  # the sum of the rows' conditional covariances
    loglik: float


def batches(missing: Flags) -> list[Batch]:
    found, counts = [], missing.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for start, stop in spans(len(alike), _BATCH // count**2):
            rows = alike[start:stop]
            gaps = np.flatnonzero(missing[rows]).reshape(len(rows), count) % missing.shape[1]
            keys = gaps.view(f"V{gaps.itemsize * count}").ravel()
            _, first, pattern_of = np.unique(keys, return_index=True, return_inverse=True)
            found.append(Batch(rows[:, None], gaps[first], pattern_of))
    return found


def expect(
    values: Floats, gaps: list[Batch], mean: Floats, cov: Floats, names: pd.Index
) -> Expectation:
    """Given the observed cells, the gaps m have covariance inv(K[m, m]), where K = inv(cov)."""
    precision, log_det = _invert(cov, names)
    centred, width = np.nan_to_num(values - mean, copy=False), len(mean)
    pull = centred @ precision
    unexplained = np.zeros(width * width)
    deviance = len(values) * (log_det + width * np.log(2 * np.pi)) + np.vdot(pull, centred)
    for batch in gaps:
        cells = batch.patterns[:, :, None] * width + batch.patterns[:, None, :]
        blocks, repeats = precision.take(cells), np.bincount(batch.pattern_of)
        covariances, columns = np.linalg.inv(blocks), batch.patterns[batch.pattern_of]
        pulls = pull[batch.rows, columns]
        guesses = -np.einsum("rij,rj->ri", covariances[batch.pattern_of], pulls)
        centred[batch.rows, columns] = guesses
        weighted = covariances * repeats[:, None, None]
        unexplained += np.bincount(cells.ravel(), weighted.ravel(), width * width)
        deviance += repeats @ np.linalg.slogdet(blocks)[1] + np.vdot(guesses, pulls)
        deviance -= guesses.size * np.log(2 * np.pi)
    return Expectation(centred + mean, unexplained.reshape(width, width), -float(deviance) / 2)


def _invert(cov: Floats, names: pd.Index) -> tuple[Floats, float]:
    """The inverse and log determinant of the covariance of standardised columns."""
    spreads, axes = np.linalg.eigh(cov)
    if spreads[0] < _SINGULAR * max(spreads[-1], 1):
        involved = np.abs(axes[:, 0]) > 1e-3
        raise InputError(
            f"The rows that have {listing(names[involved])} fit an exact linear relation, so the "
            "covariance is singular. Leave one of these columns out, or use `impute_nipals`."
        )
    return (axes / spreads) @ axes.T, float(np.log(spreads).sum())
