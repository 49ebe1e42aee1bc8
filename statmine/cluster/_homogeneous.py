"""Samples like the data, but without clusters."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.progress import progress
from statmine._core.repeat import repeat, task_seeds
from statmine.rng import RRandom

NULLS = ("scaledPCA", "original", "normal")


def score_with_nulls(
    score: Callable[[pd.DataFrame, Any], Any],
    frame: pd.DataFrame,
    null: str,
    count: int,
    random: RRandom,
    shares_stream: bool = False,
) -> tuple[Floats, Floats]:
    """``score(table, seed)`` of the data, and of each of `count` samples.

    If `score` `shares_stream`, it draws between the samples, as in R, so they run in turn.
    """
    if shares_stream:
        observed, scores = score(frame, random), []
        with progress(count, "Null samples") as advance:
            for sample in _samples(frame, null, count, random):
                scores.append(score(sample, random))
                advance(1)
        return np.array(observed), np.array(scores)
    # The seeds come from a copy, so that the samples are those that R draws from this stream.
    first, *seeds = task_seeds(copy.deepcopy(random), count + 1)
    observed = score(frame, first)
    tasks = zip(_samples(frame, null, count, random), seeds, strict=True)
    return np.array(observed), np.array(repeat(score, tasks, count, "Null samples"))


def _samples(frame: pd.DataFrame, null: str, count: int, random: RRandom) -> Iterator[pd.DataFrame]:
    """Uniform on the box around the columns or the principal components, or else normal."""
    mean = frame.to_numpy().mean(axis=0)
    centred = frame.to_numpy() - mean
    axes = np.eye(len(mean)) if null == "original" else np.linalg.svd(centred, False).Vh
    scores = centred @ axes.T
    draw: Callable[[int], Floats] = random.runif
    location, scale = scores.min(axis=0), np.ptp(scores, axis=0)
    if null == "normal":
        draw, location, scale = random.rnorm, 0, scores.std(axis=0, ddof=1)
    varies = scale > 0  # as in R, a constant column uses up no draws
    for _ in range(count):
        standard = np.zeros(scores.shape)
        standard[:, varies] = draw(len(frame) * int(varies.sum())).reshape(-1, len(frame)).T
        yield pd.DataFrame((location + scale * standard) @ axes + mean, frame.index, frame.columns)
