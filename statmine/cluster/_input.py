"""How many clusters the rows allow."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Table,
    rows_of,
)
from statmine._core.errors import InputError
from statmine._core.options import check_integer
from statmine._distances.dissimilarity import Dissimilarity


def read_counts(k: int | Iterable[int], n_rows: int) -> list[int]:
    """One or more numbers of clusters to compare."""
    counts = list(k) if isinstance(k, Iterable) else [k]
    if not counts:
        raise InputError("`k` is empty. Give one number of clusters, or several.")
    if 1 in counts:
        raise InputError("`k` includes 1, but one cluster has nothing to be compared with.")
    return sorted({check_integer(count, "k", 2, n_rows - 1) for count in counts})


def too_many_clusters(k: int, n_distinct: int) -> InputError:
    return InputError(
        f"{k:,} clusters were asked for, but there are no more than {n_distinct:,} distinct "
        "row(s). Ask for fewer."
    )


def check_distinct(frame: pd.DataFrame, k: int) -> None:
    # The first rows nearly always settle it.
    if len(np.unique(frame.to_numpy()[: 4 * k], axis=0)) >= k:
        return
    if (n_distinct := len(frame.drop_duplicates())) < k:
        raise too_many_clusters(k, n_distinct)


def labelled_rows(data: Table | Dissimilarity, index: pd.Index) -> Any:
    """As `rows_of`, with the labels that dissimilarities keep."""
    return (
        pd.DataFrame(index=index) if isinstance(data, Dissimilarity) else rows_of(data, len(index))
    )
