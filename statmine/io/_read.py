"""Choose a reader by the file's extension, and name the file in whatever goes wrong."""

import bz2
import codecs
import gzip
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from statmine._core.errors import InputError, listing
from statmine._core.files import FilePath
from statmine._core.labels import without_codes
from statmine._core.options import (
    as_list,
    check_choice,
    check_flags,
    check_integer,
    check_optional_flags,
)
from statmine.io._damage import damaged_on, first_line
from statmine.io._delimited import read_delimited
from statmine.io._excel import read_excel
from statmine.io._labelled import FORMATS, read_labelled
from statmine.io._options import Options
from statmine.io._r_files import read_r_file, read_r_table

MOST_GIGABYTES = 10
_TOO_LARGE = f"it is over {MOST_GIGABYTES} GB. Read it in parts, as Dask does."
_COMPRESSED: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def _read_parquet(path: Path, _: Options) -> pd.DataFrame:
    with damaged_on(pa.ArrowInvalid, OSError, kind="Parquet file"):
        return pd.read_parquet(path)


# Each format's reader, and the options that apply to it besides `na_values`.
_CELLS = {"decimal", "header", "skip", "drop_rows", "dayfirst", "keep_default_na", "text"}
_TEXT = (read_delimited, {"sep", "encoding", *_CELLS})
_READERS: dict[str, tuple[Callable[[Path, Options], pd.DataFrame], set[str]]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], (read_excel, {"sheet", *_CELLS})),
    **dict.fromkeys([".parquet", ".pq"], (_read_parquet, set())),
    **dict.fromkeys(FORMATS, (read_labelled, {"encoding", "labels"})),
    ".por": (read_labelled, {"labels"}),
    **dict.fromkeys([".rds", ".rdata", ".rda"], (read_r_table, {"sheet", "labels", "encoding"})),
}


def read_table(
    path: FilePath,
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    drop_rows: int | Iterable[int] | None = None,
    sheet: str | int | None = None,
    dayfirst: bool | None = None,
    na_values: str | float | Iterable[Any] = (),
    keep_default_na: bool = True,
    text: str | Iterable[str] = (),
    labels: bool = True,
) -> pd.DataFrame:
    """The table in a text, Excel, Parquet, SPSS, Stata, SAS, .rds or .RData file.

    A value that the file types keeps that type. The rest is read from the file's content, and where
    that leaves two readings the error names the option that settles it. An option that does not
    apply to the file's format is refused.

    Parameters
    ----------
    path
        The extension gives the format. It may be followed by .gz, .bz2 or .xz, or be .zip.
    sep, decimal
        The character between fields, and "." or ",".
    encoding
        Of text that is neither UTF-8 nor has a byte-order mark, such as "cp1252".
    header
        Whether the first row holds the names.
    skip
        The number of rows above the header.
    drop_rows
        Rows below the header that are not data, counted from 0, or from -1 at the end. By default
        these are a row of units and a row of totals; ``[]`` keeps every row.
    sheet
        A sheet's name or its position from 0, or the name of an object in an .RData file.
    dayfirst
        Whether 01/02/2024 is in February.
    na_values
        More words, codes or labels that mean missing.
    keep_default_na
        False keeps ``NA`` and ``N/A`` as text in columns of text.
    text
        Columns that stay as they are written.
    labels
        False gives the codes of labelled columns.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "land.csv")
    ...     _ = path.write_text("code;share\\nNA;0,5\\nZA;-9\\n")
    ...     read_table(path, na_values=-9, keep_default_na=False)
      code  share
    0   NA    0.5
    1   ZA    NaN
    """
    check_optional_flags(header=header, dayfirst=dayfirst)
    check_flags(keep_default_na=keep_default_na, labels=labels)
    if sep is not None and not (
        isinstance(sep, str) and len(sep.encode()) == 1 and sep not in '"\r\n\0'
    ):
        raise InputError(
            f"`sep` is {sep!r}; it must be one ASCII character, and no quote or line end."
        )
    try:
        codecs.lookup("utf-8" if encoding is None else encoding)
    except (LookupError, TypeError):
        raise InputError(
            f"`encoding` is {encoding!r}; it must be a name such as 'cp1252'."
        ) from None
    dropped = (check_integer(row, "drop_rows") for row in as_list(drop_rows))
    options = Options(
        sep=sep,
        decimal=check_choice(decimal, "decimal", (None, ".", ",")),
        encoding=encoding,
        header=None if header is None else bool(header),
        skip=None if skip is None else check_integer(skip, "skip", 0),
        drop_rows=None if drop_rows is None else tuple(dropped),
        sheet=sheet
        if sheet is None or isinstance(sheet, str)
        else check_integer(sheet, "sheet", 0),
        dayfirst=None if dayfirst is None else bool(dayfirst),
        na_values=_words(na_values),
        keep_default_na=bool(keep_default_na),
        text=_words(text),
        labels=bool(labels),
    )
    with _reading(path) as packed, _unpacked(packed) as file:
        reader, applicable = _READERS.get(file.suffix.lower(), _TEXT)
        given = [name for name, value in vars(options).items() if value != getattr(Options, name)]
        if idle := [f"`{name}`" for name in given if name not in {"na_values", *applicable}]:
            kind = "text" if reader is read_delimited else file.suffix
            raise InputError(
                f"{listing(idle, quote=False)} cannot apply to {kind} files. Leave that out."
            )
        frame = reader(file, options)
    for j in range(frame.shape[1]) if options.na_values else ():
        frame.isetitem(j, without_codes(frame.iloc[:, j], options.na_values))
    return frame


def read_rds(path: FilePath) -> object:
    """The object in an .rds file, or a dictionary of those in an .RData file. R is not needed.

    Values arrive as they do from r_compat, and a fitted rpart model as a `statmine.tree.Tree`.
    Functions and environments become a word that says what they were: nothing in the file is run.

    Parameters
    ----------
    path
        The file, compressed or not.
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
            raise InputError(_TOO_LARGE)
        yield file
    except InputError as error:
        raise InputError(f"{lead} {error}") from None
    except PermissionError as error:
        raise InputError(f"{lead} permission is denied.") from error
    except OSError as error:
        raise InputError(f"{lead} {error.strerror or first_line(error)}.") from error
    except (MemoryError, Warning):
        raise
    except Exception as error:  # the fault could be the file's, a library's or ours
        raise InputError(
            f"{lead} the reader failed on it ({type(error).__name__}: {first_line(error)}). "
            "Try saving it again, or in another format."
        ) from error


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    """A temporary copy of the one file inside, whose name gives its format; or `path` itself."""
    suffix = path.suffix.lower()
    if suffix not in (".zip", *_COMPRESSED):
        yield path
        return
    faults = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
    with TemporaryDirectory() as folder:
        with damaged_on(*faults, kind=f"{suffix} file"), ExitStack() as files:
            if suffix == ".zip":
                name, source = _only_member(files.enter_context(zipfile.ZipFile(path)))
            else:
                name, source = path.stem, _COMPRESSED[suffix](path)
            copy = Path(folder, "table" + Path(name).suffix)
            source, target = files.enter_context(source), files.enter_context(copy.open("wb"))
            while target.write(source.read(2**24)):
                if target.tell() > MOST_GIGABYTES * 1e9:
                    raise InputError(_TOO_LARGE)
        yield copy


def _only_member(archive: zipfile.ZipFile) -> tuple[str, IO[bytes]]:
    members = [x for x in archive.infolist() if not x.is_dir() and Path(x.filename).name[0] != "."]
    if len(members) != 1:
        found = listing([member.filename for member in members]) or "nothing"
        raise InputError(f"it holds {found}, and not one table. Unpack it first.")
    if members[0].file_size > MOST_GIGABYTES * 1e9:
        raise InputError(_TOO_LARGE)
    if members[0].flag_bits & 1:
        raise InputError("it has a password. Unpack it first.")
    return members[0].filename, archive.open(members[0])
