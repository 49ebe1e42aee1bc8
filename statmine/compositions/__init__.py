"""Compositional data: rows of positive parts of which only the ratios matter."""

from statmine.compositions._aitchison_tree import AitchisonTree, aitchison_tree
from statmine.compositions._geometry import clo, dist, inner, norm, perturb, power
from statmine.compositions._moments import mean, msd, mvar, var, variation
from statmine.compositions._princomp import Princomp, princomp
from statmine.compositions._regression import LinearModel, lm
from statmine.compositions._ternary import ternary
from statmine.compositions._transforms import (
    alr,
    alr_inv,
    balance_basis,
    clr,
    clr_inv,
    ilr,
    ilr_basis,
    ilr_inv,
)
from statmine.compositions._zeros import replace_zeros

__all__ = [
    "AitchisonTree",
    "LinearModel",
    "Princomp",
    "aitchison_tree",
    "alr",
    "alr_inv",
    "balance_basis",
    "clo",
    "clr",
    "clr_inv",
    "dist",
    "ilr",
    "ilr_basis",
    "ilr_inv",
    "inner",
    "lm",
    "mean",
    "msd",
    "mvar",
    "norm",
    "perturb",
    "power",
    "princomp",
    "replace_zeros",
    "ternary",
    "var",
    "variation",
]
