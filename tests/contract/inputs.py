"""One small table, the other ways to hold it, and the ways to spoil it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

ROWS = 36


def _samples():
    """Every number is positive, and exact in float32."""
    random = np.random.default_rng(11)
    latent = random.normal(size=(ROWS, 1)) + 0.8 * random.normal(size=(ROWS, 5))
    numbers = pd.DataFrame(np.round(64 * (latent[:, :4] + 6)) / 64, columns=list("abcd"))
    grades = pd.DataFrame(np.digitize(latent[:, :4], [-0.5, 0.6]) + 1, columns=list("abcd"))
    counts = pd.DataFrame(random.geometric(0.2, (ROWS, 4)), columns=list("abcd"))
    classes = (latent[:, 4] > 0).astype(int)
    mixed = {
        "a": numbers.a,
        "b": np.array(["low", "Mid", "top"])[grades.b - 1],
        "c": pd.Categorical.from_codes(grades.c - 1, ["small", "medium", "large"], ordered=True),
        "d": grades.d > 1,
        "e": np.where(classes, "Yes", "no"),
    }
    return {
        "numbers": numbers,
        "grades": grades,
        "counts": counts,
        "sites": pd.DataFrame(counts.to_numpy().T[:2]).add_prefix("s"),
        "classes": numbers.assign(d=(latent[:, 0] + latent[:, 4] / 2 > 0).astype(int)),
        "votes": (grades > 1).astype(int),
        "mixed": pd.DataFrame(mixed),
        "survey": pd.DataFrame(mixed).drop(columns="b"),
        "few": numbers.iloc[:4, :2],
        "gaps": with_gaps(numbers),
        "pairs": pd.DataFrame({"a": [1, 2, 30, 8, 1, 15, 4], "b": [9, 1, 20, 1, 2, 40, 14]}),
        "trials": pd.DataFrame({"a": [15, 25, 12], "b": [35, 25, 30]}),
        "tally": pd.DataFrame({"a": [1, 2, 3, 7], "b": [9, 4, 2, 1]}),
        "signs": pd.DataFrame({"a": [1, -1, -1], "b": [0, 1, -1]}),
    }


def with_gaps(table):
    """A missing value in each column but the last, which holds the classes."""
    rows, columns = np.indices(table.shape)
    return table.mask((rows == 2 * columns + 1) & (columns < table.shape[1] - 1))


SAMPLES = _samples()


def _read_only(table):
    values = np.ascontiguousarray(table.to_numpy(float))
    values.flags.writeable = False
    return values


def _strided(table):
    return table.to_numpy(float)[::-1].repeat(2, axis=1)[::-1, ::2]


def masked(table):
    """A number hides under each mask."""
    values = table.to_numpy(float)
    return np.ma.array(np.nan_to_num(values, nan=1), mask=np.isnan(values))


def is_matrix(table):
    return all(dtype.kind in "if" for dtype in table.dtypes)


def _float32(table):
    return table.astype(dict.fromkeys(table.select_dtypes("number"), "float32"))


def _arrow_backed(table):
    return pa.table(table).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)


def _polars(table):
    levels = {
        name: pl.Enum(list(c.cat.categories)) for name, c in table.select_dtypes("category").items()
    }
    return pl.from_pandas(table).cast(levels)


# A user's text that HTML or matplotlib would take for markup.
MARKUP = "<script>$\\x_{$"


def _relabelled(index, *first_names):
    def relabel(table):
        names = [*first_names, *table.columns[len(first_names) :]][: table.shape[1]]
        return table.set_axis(index[: len(table)]).set_axis(names, axis="columns")

    return relabel


def marked_up(table):
    """Markup after each column name, row label and category."""
    table = table.add_suffix(MARKUP).add_suffix(MARKUP, axis="index")
    for name, values in table.items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            table[name] = values.cat.rename_categories(lambda level: level + MARKUP)
        elif values.dtype.kind == "O":
            table[name] = values + MARKUP
    return table


OTHER_TYPES = {
    "nullable": lambda table: table.convert_dtypes(),
    "arrow-backed": _arrow_backed,
    "float32": _float32,
    "objects": lambda table: table.astype(
        dict.fromkeys(table.select_dtypes(exclude="category"), object)
    ),
    "polars": _polars,
}
ARRAYS = {
    "writable": lambda table: np.array(table.to_numpy(float), order="C"),
    "read-only": _read_only,
    "column-major": lambda table: np.array(table.to_numpy(float), order="F"),
    "strided": _strided,
    "big-endian": lambda table: table.to_numpy(">f8"),
}
OTHER_LABELS = {
    "duplicate index": _relabelled(np.arange(ROWS) // 3, "index", "n", "estimate", "größe (cm)"),
    "reversed numbers": _relabelled(np.arange(ROWS)[::-1], 3, 2, 1, 0),
    "reversed dates": _relabelled(pd.date_range("2020", periods=ROWS)[::-1]),
    "tuples": _relabelled(pd.MultiIndex.from_arrays(np.divmod(range(ROWS), 4)), 1, ("b", 2), " "),
    "markup": marked_up,
}
duplicate_names = _relabelled(range(ROWS), "a", "a")


def _spoiled(value, rows):
    """`value` in some rows of the first column."""

    def spoil(table):
        first = table.iloc[:, 0].astype(float)
        first.iloc[rows] = value
        return table.assign(**{first.name: first})

    return spoil


DEGENERATE = {
    "no rows": lambda table: table[:0],
    "no columns": lambda table: table.iloc[:, :0],
    "one row": lambda table: table[:1],
    "constant": lambda table: table.iloc[[0] * len(table)].reset_index(drop=True),
    "constant column": _spoiled(2, slice(None)),
    "zeros": lambda table: pd.DataFrame(0.0, table.index, table.columns),
    "all missing": lambda table: table.mask(np.ones(table.shape, bool)),
    "missing column": _spoiled(np.nan, slice(None)),
    "huge": _spoiled(1e200, [1]),
    "infinite": _spoiled(np.inf, [1]),
    "both infinities": _spoiled([np.inf, -np.inf], [0, 1]),
}


def column(table, position):
    """One column, in the table's own library; an empty list if it has no columns."""
    if not table.shape[1]:
        return []
    return table.iloc[:, position] if isinstance(table, pd.DataFrame) else table[:, position]


def predictors(table):
    return table.iloc[:, :-1] if isinstance(table, pd.DataFrame) else table[:, :-1]


def formula(template, table):
    """A formula in which {0}, {1}, ... stand for the table's columns, and {y} for its last."""
    names = list(getattr(table, "columns", range(table.shape[1]))) or list("abcd")
    quoted = ["`" + str(name).replace("\\", "\\\\") + "`" for name in names]
    return template.format(*quoted, y=quoted[-1])


def last_columns(table):
    return table.iloc[:, 1:] if isinstance(table, pd.DataFrame) else table[:, 1:]
