"""Public data sets, typed as R types them, with their credits."""

from statmine.datasets._load import catalogue, load

__all__ = ["catalogue", "load"]
