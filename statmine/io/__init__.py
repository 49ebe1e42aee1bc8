"""Read tables as people save them, and R's own files without R."""

from statmine.io._read import read_rds, read_table

__all__ = ["read_rds", "read_table"]
