"""Exploratory factor analysis and ordinal alpha, as in R's psych."""

from statmine.factor._alpha import OrdinalAlpha, ordinal_alpha
from statmine.factor._fit import fa, factanal, principal
from statmine.factor._result import FactorAnalysis

__all__ = ["FactorAnalysis", "OrdinalAlpha", "fa", "factanal", "ordinal_alpha", "principal"]
