"""Read tables as people save them, and read and write R's own files without R."""

from statmine.io._read import read_rds, read_table
from statmine.io._write import write_rds

__all__ = ["read_rds", "read_table", "write_rds"]
