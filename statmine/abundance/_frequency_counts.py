"""One sample as a frequency-of-frequencies table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    as_series,
    check_same_rows,
)
from statmine._core.errors import InputError
from statmine.abundance._samples import FrequencyCounts, as_counts


def frequency_counts(abundances: Column, frequencies: Column | None = None) -> FrequencyCounts:
    """A frequency-of-frequencies table, which any function here takes in place of counts.

    Give two columns, or one dict or Series that maps each abundance to its number of species, as
    ``counts.value_counts()`` does. An abundance of 0 is ignored.

    Parameters
    ----------
    abundances
        Numbers of individuals, or the dict or Series.
    frequencies
        The number of species that have each of them.

    Examples
    --------
    >>> frequency_counts({1: 17, 2: 8, 3: 1, 4: 2, 5: 1, 21: 1, 52: 1})
    Species by abundance
     1  2  3  4  5 21 52
    17  8  1  2  1  1  1
    """
    if frequencies is None:
        if not isinstance(abundances, Mapping | pd.Series):
            raise InputError(
                "Give `frequencies` too, or a dict or Series from abundance to number of species."
            )
        frequencies = as_series(abundances, "`frequencies`")
        abundances = frequencies.index
    counts, species = as_counts(abundances, "`abundances`"), as_counts(frequencies, "`frequencies`")
    check_same_rows(frequencies, "`frequencies`", abundances, "`abundances`")
    seen = (counts > 0) & (species > 0)
    distinct, inverse = np.unique(counts[seen], return_inverse=True)
    return FrequencyCounts(distinct, np.bincount(inverse, species[seen]).astype(np.float64))
