"""What a fit says of the parts of a composition that is among its predictors."""

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError, listing
from statmine._core.options import check_choice
from statmine._model.design import Design
from statmine._model.log_ratios import LogRatios, is_log_ratio
from statmine._model.syntax import deparse


def part_weights(design: Design, null_space: Floats, term: str | None) -> tuple[pd.Index, Floats]:
    """The parts, and the matrix that turns the design's coefficients into those of their logs."""
    found = _slopes(design)
    if not found:
        raise InputError("The formula has no composition, such as ilr(cbind(a, b, c)).")
    if term is None and len(found) > 1:
        raise InputError(f"The fit has several gradients. Give `term`: {listing(list(found))}.")
    ratios, columns = found[
        next(iter(found)) if term is None else check_choice(term, "term", found)
    ]
    weights = np.zeros((len(ratios.parts), sum(design.sizes())))
    weights[:, columns] = ratios.weights()
    # The columns of clr() sum to 0, which leaves the gradient determined. Other aliasing may not.
    if (np.abs(weights @ null_space[-weights.shape[1] :]) > 1e-6).any():
        raise InputError(
            f"{deparse(ratios.call)} is aliased with other terms, or its parts are in a fixed "
            "ratio, so its gradient is undetermined. Remove a term or a part."
        )
    return pd.Index(list(ratios.parts)), weights


def _slopes(design: Design) -> dict[str, tuple[LogRatios, Integers]]:
    """The columns of each composition: alone, and times each other column of an interaction."""
    found: dict[str, tuple[LogRatios, Integers]] = {}
    start = 0
    for term, size in zip(design.terms, design.sizes(), strict=True):
        suffixes = [design.variables[item].names(every) for item, every in term]
        columns = np.arange(start, start + size).reshape([*map(len, suffixes)], order="F")
        start += size
        axes = [axis for axis, (item, _) in enumerate(term) if is_log_ratio(item)]
        if len(axes) != 1:
            continue
        ratios, stems = LogRatios.of(term[axes[0]].variable), [deparse(item) for item, _ in term]
        suffixes[axes[0]] = ("",)
        for cell in np.ndindex(*map(len, suffixes)):
            name = ":".join(s + x[at] for s, x, at in zip(stems, suffixes, cell, strict=True))
            place = [slice(None) if axis in axes else at for axis, at in enumerate(cell)]
            found[name] = ratios, columns[tuple(place)]
    return found
