"""``statmine fa``: from a questionnaire's file to its table of loadings."""

from argparse import Namespace
from typing import Any

import pandas as pd

from statmine._core.errors import InputError
from statmine.cli._data import chosen, column
from statmine.cli._output import Report

_PARALLEL_ITERATIONS = 100


def factor_analysis(data: pd.DataFrame, options: Namespace) -> Report:
    """Without a number of factors, parallel analysis chooses it, and is shown first."""
    from statmine.factor import fa, fa_parallel

    weights = options.sampling_weights
    data = chosen(data, _expanded(data, options.columns), weights)
    reading: dict[str, Any] = {name: getattr(options, name) for name in ("cor", "use", "n_obs")}
    reading["sampling_weights"] = None if weights is None else data.pop(column(data, weights))
    if data.shape[1] == len(data) + 1 and set(data.iloc[:, 0]) == set(data.columns[1:]):
        data = data.set_index(data.columns[0])  # a matrix, with its rows' names
    if options.diagram and not options.plot:
        raise InputError("`diagram` needs a file to draw in: give `plot`.")
    size, texts = options.nfactors, []
    if size is None:
        parallel = fa_parallel(data, n_iter=_PARALLEL_ITERATIONS, seed=options.seed, **reading)
        if not (size := parallel.nfact):
            raise InputError("Parallel analysis finds no factor. To fit some, give `nfactors`.")
        # Its notes on the data come again below the factors.
        texts.append(str(parallel).removesuffix("\n".join(parallel.notes)).rstrip())
    if options.n_iter != 1:
        reading |= {"n_iter": options.n_iter, "seed": options.seed}
    fit = fa(data, size, fm=options.fm, rotate=options.rotate, **reading)
    shown = {"sort": options.sort, "cut": options.cut}
    return Report(
        "\n\n".join([*texts, str(fit.summary(**shown))]),
        fit.confint if options.n_iter > 1 else fit.table(sort=options.sort, cut=0).to_frame,
        lambda: fit.diagram(cut=options.cut) if options.diagram else fit.plot(**shown),
    )


def _expanded(data: pd.DataFrame, wanted: list[str] | None) -> list[str] | None:
    """``A1:A5`` stands for those two columns and all between them, unless one has that name."""
    if wanted is None:
        return None
    names, found = [str(name) for name in data.columns], []
    for name in wanted:
        if name in names or name.count(":") != 1:
            found.append(name)
            continue
        first, last = (names.index(str(column(data, end))) for end in name.split(":"))
        if first > last:
            raise InputError(f"In {name!r}, the first column comes after the last. Swap them.")
        found += names[first : last + 1]
    return found
