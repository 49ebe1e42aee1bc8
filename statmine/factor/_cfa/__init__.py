"""Confirmatory factor analysis in lavaan's syntax.

`_syntax` and `_model` turn text into parameters. `_normal`, `_gaps` and `_least_squares` are the
discrepancies that `_search` minimises, each with its own standard errors and test.
"""

from statmine.factor._cfa._compare import lav_test_lrt
from statmine.factor._cfa._fit import cfa
from statmine.factor._cfa._result import Cfa

__all__ = ["Cfa", "cfa", "lav_test_lrt"]
