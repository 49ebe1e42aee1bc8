"""Choose a reader by the file's extension, and name the file in whatever goes wrong."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from statmine._core.errors import InputError
from statmine._core.files import FilePath
from statmine._core.options import as_list, check_choice, check_integer, check_optional_flags
from statmine.io._delimited import read_delimited
from statmine.io._excel import read_excel
from statmine.io._labelled import READSTAT_FUNCTIONS, read_labelled
from statmine.io._options import Options
from statmine.io._r_files import read_r_file, read_r_table

MOST_GIGABYTES = 10
_READERS: dict[str, Callable[[Path, Options], pd.DataFrame]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_excel),
    **dict.fromkeys([".parquet", ".pq"], lambda path, _: pd.read_parquet(path)),
    **dict.fromkeys(READSTAT_FUNCTIONS, read_labelled),
    **dict.fromkeys([".rds", ".rdata", ".rda"], read_r_table),
}


def read_table(
    path: FilePath,
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
    dayfirst: bool | None = None,
    na_values: str | Iterable[Any] = (),
    text: str | Iterable[str] = (),
) -> pd.DataFrame:
    """The table in a text, Excel, Parquet, SPSS, Stata, SAS, .rds or .RData file.

    The separator, decimal mark, encoding, header and date order are read from the file. Where it
    leaves one of them open, the error says which option settles it. `skip` is the number of rows
    above the header, `sheet` picks an Excel sheet or an object of an .RData file, `na_values` are
    more spellings of a missing value, and the columns in `text` stay as they are written.
    """
    check_optional_flags(header=header, dayfirst=dayfirst)
    if sep is not None and not (isinstance(sep, str) and len(sep.encode()) == 1):
        raise InputError(f"`sep` is {sep!r}; it must be one ASCII character.")
    options = Options(
        sep=sep,
        decimal=check_choice(decimal, "decimal", (None, ".", ",")),
        encoding=encoding,
        header=header,
        skip=None if skip is None else check_integer(skip, "skip", 0),
        sheet=sheet,
        dayfirst=dayfirst,
        na_values=_words(na_values),
        text=_words(text),
    )
    with _reading(path) as file:
        return _READERS.get(file.suffix.lower(), read_delimited)(file, options)


def read_rds(path: FilePath) -> Any:
    """The object in an .rds file, or a dictionary of those in an .RData file. R is not needed.

    Values arrive as they do from r_compat, and a fitted rpart model as a `statmine.tree.Tree`.
    Functions and environments become a word that says what they were: nothing in the file is run.
    """
    with _reading(path) as file:
        return read_r_file(file)


def _words(given: Any) -> tuple[str, ...]:
    return tuple(map(str, as_list(given)))


@contextmanager
def _reading(path: FilePath) -> Iterator[Path]:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"`path` must be the name of a file, not a {type(path).__name__}.")
    file, lead = Path(path).expanduser(), f"Cannot read {os.fspath(path)!r}:"
    try:
        if not file.is_file():
            raise InputError("it is a folder." if file.is_dir() else "there is no such file.")
        if not (size := file.stat().st_size):
            raise InputError("it is empty.")
        if size > MOST_GIGABYTES * 1e9:
            raise InputError(f"it is over {MOST_GIGABYTES} GB. Read it in parts, as Dask does.")
        yield file
    except InputError as error:
        raise InputError(f"{lead} {error}") from None
    except PermissionError as error:
        raise InputError(f"{lead} permission is denied.") from error
    except (MemoryError, Warning):
        raise
    except Exception as error:  # each format's library has errors of its own for a bad file
        detail = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"{lead} it is damaged, cut short, or no readable {file.suffix} file ({detail})."
        ) from error
