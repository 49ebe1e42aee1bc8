"""Principal components and imputation for incomplete data."""

from statmine.missing._em import NormalFit, normal_em
from statmine.missing._impute import impute_em, impute_nipals, impute_regression
from statmine.missing._nipals import nipals
from statmine.missing._nipals_result import Nipals

__all__ = [
    "Nipals",
    "NormalFit",
    "impute_em",
    "impute_nipals",
    "impute_regression",
    "nipals",
    "normal_em",
]
