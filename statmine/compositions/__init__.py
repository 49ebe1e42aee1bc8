"""Compositional data: rows of positive parts of which only the ratios matter."""

from statmine.compositions._aitchison_forest import AitchisonForest, aitchison_forest
from statmine.compositions._aitchison_tree import AitchisonTree, aitchison_tree
from statmine.compositions._bases import balance_basis, ilr_basis, pivot_basis, principal_balances
from statmine.compositions._censored import Censored, censored
from statmine.compositions._conversions import (
    clr2ilr,
    clrvar2ilr,
    clrvar2variation,
    ilr2clr,
    ilrvar2clr,
    variation2clrvar,
)
from statmine.compositions._dendrogram import balance_dendrogram
from statmine.compositions._draws import rdirichlet, rnorm
from statmine.compositions._geometry import clo, dist, inner, norm, perturb, power
from statmine.compositions._group_tests import location_test, spread_test
from statmine.compositions._moments import mean, msd, mvar, var, variation
from statmine.compositions._outliers import Outliers, mahalanobis, outliers
from statmine.compositions._overlays import ellipses, lines, straight
from statmine.compositions._patterns import ZeroPatterns, zero_patterns
from statmine.compositions._princomp import Princomp, princomp
from statmine.compositions._ratios import alr_denominators, balance, pwlr
from statmine.compositions._regions import Regions
from statmine.compositions._regression import LinearModel, lm
from statmine.compositions._subcompositions import amalgamate, subcomposition
from statmine.compositions._ternary import ternary, ternary_matrix
from statmine.compositions._transforms import (
    alr,
    alr_inv,
    clr,
    clr_inv,
    ilr,
    ilr_inv,
    pivot_coordinates,
)
from statmine.compositions._zeros import replace_zeros

__all__ = [
    "AitchisonForest",
    "AitchisonTree",
    "Censored",
    "LinearModel",
    "Outliers",
    "Princomp",
    "Regions",
    "ZeroPatterns",
    "aitchison_forest",
    "aitchison_tree",
    "alr",
    "alr_denominators",
    "alr_inv",
    "amalgamate",
    "balance",
    "balance_basis",
    "balance_dendrogram",
    "censored",
    "clo",
    "clr",
    "clr2ilr",
    "clr_inv",
    "clrvar2ilr",
    "clrvar2variation",
    "dist",
    "ellipses",
    "ilr",
    "ilr2clr",
    "ilr_basis",
    "ilr_inv",
    "ilrvar2clr",
    "inner",
    "lines",
    "lm",
    "location_test",
    "mahalanobis",
    "mean",
    "msd",
    "mvar",
    "norm",
    "outliers",
    "perturb",
    "pivot_basis",
    "pivot_coordinates",
    "power",
    "principal_balances",
    "princomp",
    "pwlr",
    "rdirichlet",
    "replace_zeros",
    "rnorm",
    "spread_test",
    "straight",
    "subcomposition",
    "ternary",
    "ternary_matrix",
    "var",
    "variation",
    "variation2clrvar",
    "zero_patterns",
]
