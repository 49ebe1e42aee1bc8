"""What the user says about a file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """The arguments of `read_table`; None leaves the choice to the reader."""

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    drop_rows: tuple[int, ...] | None = None
    sheet: str | int | None = None
    dayfirst: bool | None = None
    na_values: tuple[str, ...] = ()
    keep_default_na: bool = True
    text: tuple[str, ...] = ()
    labels: bool = True
