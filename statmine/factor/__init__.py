"""Factor analysis and reliability, as in R's psych and lavaan."""

from statmine.factor._adequacy import Mardia, SamplingAdequacy, cortest_bartlett, kmo, mardia, smc
from statmine.factor._alpha import Alpha, alpha
from statmine.factor._cfa import Cfa, cfa, lav_test_lrt
from statmine.factor._congruence import factor_congruence
from statmine.factor._fit import fa, factanal, principal
from statmine.factor._omega import Omega, omega
from statmine.factor._ordinal_alpha import OrdinalAlpha, ordinal_alpha
from statmine.factor._parallel import ParallelAnalysis, Scree, fa_parallel, scree
from statmine.factor._result import FactorAnalysis
from statmine.factor._scales import ScaleScores, score_items
from statmine.factor._table import LoadingsTable
from statmine.factor._vss import SimpleStructure, vss

__all__ = [
    "Alpha",
    "Cfa",
    "FactorAnalysis",
    "LoadingsTable",
    "Mardia",
    "Omega",
    "OrdinalAlpha",
    "ParallelAnalysis",
    "SamplingAdequacy",
    "ScaleScores",
    "Scree",
    "SimpleStructure",
    "alpha",
    "cfa",
    "cortest_bartlett",
    "fa",
    "fa_parallel",
    "factanal",
    "factor_congruence",
    "kmo",
    "lav_test_lrt",
    "mardia",
    "omega",
    "ordinal_alpha",
    "principal",
    "score_items",
    "scree",
    "smc",
    "vss",
]
