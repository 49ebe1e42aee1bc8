"""Each command: from a table and the options to a report."""

from argparse import Namespace
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import kind_of
from statmine._core.errors import InputError, listing
from statmine._core.printing import frame_text
from statmine._model.syntax import Name, deparse, names_in, parse
from statmine.cli._data import chosen, column, find
from statmine.cli._fa import factor_analysis
from statmine.cli._output import Report


def _report(result: Any) -> Report:
    return Report(str(result), result.to_frame, result.plot)


def _optional(data: pd.DataFrame, name: str | None) -> Hashable | None:
    return None if name is None else column(data, name)


def _numeric(data: pd.DataFrame) -> pd.DataFrame:
    numeric = data[[name for name, values in data.items() if kind_of(values) == "numeric"]]
    if numeric.empty:
        raise InputError(f"None of the columns is numeric: {listing(data.columns)}.")
    return numeric


def _hetcor(data: pd.DataFrame, options: Namespace) -> Report:
    from statmine.correlation import hetcor

    data = chosen(data, options.columns, options.weights, options.sampling_weights)
    ordinal = "all" if options.ordinal == ["all"] else [column(data, x) for x in options.ordinal]
    settings = {name: getattr(options, name) for name in ("use", "ml", "correct")}
    settings["sampling_weights"] = _optional(data, options.sampling_weights)
    return _report(
        hetcor(data, ordinal=ordinal, weights=_optional(data, options.weights), **settings)
    )


def _tree(data: pd.DataFrame, options: Namespace) -> Report:
    from statmine.tree import rpart

    data = chosen(data, options.columns, options.weights)
    weights = None if options.weights is None else data.pop(column(data, options.weights))
    formula = options.formula or f"{deparse(Name(str(data.columns[0])))} ~ ."
    data = data.rename(columns={find(data, name): name for name in names_in(parse(formula))})
    names = ("method", "cp", "minsplit", "maxdepth", "xval", "seed")
    tree = rpart(formula, data, weights=weights, **{name: getattr(options, name) for name in names})
    tree = tree.prune_1se() if options.prune else tree
    if options.save:
        tree.save(options.save)
    table = frame_text(tree.cptable, most=None)
    return Report(f"{formula}\n\n{tree}\n\n{table}", tree.to_frame, tree.plot)


def _ssa(data: pd.DataFrame, options: Namespace) -> Report:
    from statmine.ssa import auto_forecast, ssa

    time = _optional(data, options.time) or _time_column(data, options.columns)
    if time is not None:
        data = data.set_index(time)
    series = _numeric(data) if options.columns is None else chosen(data, options.columns)
    if options.columns is None and series.shape[1] > 1:
        raise InputError(f"Name the series, or several, in `columns`: {listing(series.columns)}.")
    x = series.squeeze(axis="columns")
    if options.interval != "backtest" and None in (options.components, options.level):
        raise InputError("A bootstrap `interval` needs `components` and `level`.")
    if options.forecast is None and options.level is not None:
        raise InputError("`level` applies only to a `forecast`.")
    if options.forecast is not None and options.components is None:
        if options.window is not None:
            raise InputError(
                "A forecast with one `window` needs `components`. Give both or neither."
            )
        level = 0.95 if options.level is None else options.level
        return _report(auto_forecast(x, options.forecast, period=options.period, level=level))
    if options.period is not None:
        raise InputError("`period` applies only to a `forecast` without `components`.")
    fit = ssa(x, options.window, n_components=options.components)
    if options.components is None:
        return _report(fit)
    leading = range(options.components)
    if options.forecast is not None:
        bounds = {"level": options.level, "interval": options.interval, "seed": options.seed}
        return _report(fit.forecast(options.forecast, leading, **bounds))
    signal = pd.DataFrame(fit.reconstruct(leading)).set_axis(series.columns, axis="columns")
    return Report(
        frame_text(signal, most=None),
        lambda: signal,
        lambda: fit.plot_components({"signal": leading}),
    )


def _time_column(data: pd.DataFrame, series: list[str] | None) -> Hashable | None:
    """The one column of dates or, failing that, of numbers that stand for times."""
    others = data.drop(columns=[column(data, name) for name in series or []])
    times = [name for name, values in others.items() if kind_of(values) == "date"]
    if not times and data.shape[1] > 1:
        times = [name for name, values in others.items() if _counts_time(values)]
    if len(times) > 1:
        raise InputError(f"The time could be {listing(times)}. Name one in `time`.")
    return times[0] if times else None


def _counts_time(values: pd.Series) -> bool:
    if kind_of(values) != "numeric":
        return False
    return str(values.name).lower() in {"date", "time", "year"} or (np.diff(values) == 1).all()


def _abundance(data: pd.DataFrame, options: Namespace) -> Report:
    from statmine.abundance import compare_models, frequency_counts, pam_fit

    if options.frequencies:
        if len(options.frequencies) != 2:
            raise InputError("`frequencies` takes two columns: the abundance, and its species.")
        counts = frequency_counts(*(data[column(data, name)] for name in options.frequencies))
    else:
        counts = _count_table(data, options)
    settings = {"likelihood": options.likelihood, "max_abund": options.max_abund}
    by_site = isinstance(counts, pd.DataFrame)
    if options.model is None and not by_site:
        return _report(compare_models(counts, **settings))
    return _report(pam_fit(counts, options.model or "lognorm", **settings))


def _count_table(data: pd.DataFrame, options: Namespace) -> pd.Series | pd.DataFrame:
    """One sample, or sites by species. A first column of unique words names the rows."""
    labels = [
        name for name, values in data.items() if kind_of(values) == "text" and values.is_unique
    ]
    data = data.set_index(labels[0], drop=False) if labels else data
    counts = _numeric(data) if options.columns is None else chosen(data, options.columns)
    if options.columns is None and counts.shape[1] == 2:
        raise InputError(
            f"{listing(counts.columns)} could be two samples, or abundances and their frequencies. "
            "Give `columns` or `frequencies`."
        )
    if counts.shape[1] == 1:
        return counts.iloc[:, 0]
    return counts.sum(skipna=False) if options.pool else counts


def _describe(data: pd.DataFrame, options: Namespace) -> Report:
    from statmine.descriptive import boxplot, describe

    data = chosen(data, options.columns, options.by)
    table = describe(data, by=_optional(data, options.by))
    return Report(
        frame_text(table, 4, most=None),
        lambda: table,
        lambda: boxplot(_numeric(data)),
    )


COMMANDS: dict[str, Callable[[pd.DataFrame, Namespace], Report]] = {
    "hetcor": _hetcor,
    "fa": factor_analysis,
    "tree": _tree,
    "ssa": _ssa,
    "abundance": _abundance,
    "describe": _describe,
}
