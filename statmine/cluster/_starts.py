"""Starting centres for k-means and c-means."""

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table, as_frame, as_matrix
from statmine._core.errors import InputError
from statmine._core.observed import check_squarable
from statmine.cluster._input import check_distinct
from statmine.rng import RRandom


def draw_centres(frame: pd.DataFrame, k: int, random: RRandom, count: int = 1) -> list[Floats]:
    """`count` sets of distinct rows. As in R, a single set is first drawn from all the rows."""
    check_distinct(frame, k)
    values = frame.to_numpy()
    if count == 1 and len(np.unique(centres := values[random.sample(len(values), k)], axis=0)) == k:
        return [centres]
    if not frame.iloc[:, 0].is_unique:
        values = frame.drop_duplicates().to_numpy()
    return [values[random.sample(len(values), k)] for _ in range(count)]


def read_centres(centers: Table, frame: pd.DataFrame, least: int) -> Floats:
    given = as_frame(centers, "`centers`")
    if given.shape[1] != frame.shape[1] or len(given) < least:
        raise InputError(
            f"`centers` has shape {given.shape}; it needs a row for each of {least} or more "
            f"clusters, and the {frame.shape[1]:,} columns of `data`."
        )
    if set(given.columns) == set(frame.columns):
        given = given[frame.columns]
    centres = as_matrix(given)
    check_squarable(centres, given.columns)
    if len(np.unique(centres, axis=0)) < len(centres):
        raise InputError("`centers` has equal rows, which would never part. Give distinct ones.")
    check_distinct(frame, len(centres))
    return centres
