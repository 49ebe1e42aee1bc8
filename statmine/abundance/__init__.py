"""How many species are there? Poisson abundance models, diversity indices and rarefaction."""

from statmine.abundance._bipoilog import dbipoilog, rbipoilog
from statmine.abundance._bivariate import BipoilogFit, bipoilog_fit
from statmine.abundance._chao import chao_richness
from statmine.abundance._compare import FitTable, compare_models, max_abund_sensitivity
from statmine.abundance._curve import Curve
from statmine.abundance._fit import PamFits, pam_fit
from statmine.abundance._frequency_counts import frequency_counts
from statmine.abundance._goodness import PearsonTest
from statmine.abundance._indices import diversity, fisher_alpha, hill_numbers
from statmine.abundance._inext import estimate_d, inext
from statmine.abundance._inext_result import Inext
from statmine.abundance._poilog import dpoilog, ppoilog, rpoilog
from statmine.abundance._ranks import plot_rank_abundance
from statmine.abundance._rarefaction import rarecurve, rarefy
from statmine.abundance._result import PamFit
from statmine.abundance._richness import richness
from statmine.abundance._rrarefy import rrarefy
from statmine.abundance._samples import FrequencyCounts
from statmine.abundance._similarity import similarity
from statmine.abundance._specaccum import Accumulation, specaccum
from statmine.abundance._specpool import specpool
from statmine.abundance._subsample import diversity_curve, rarefied_diversity

__all__ = [
    "Accumulation",
    "BipoilogFit",
    "Curve",
    "FitTable",
    "FrequencyCounts",
    "Inext",
    "PamFit",
    "PamFits",
    "PearsonTest",
    "bipoilog_fit",
    "chao_richness",
    "compare_models",
    "dbipoilog",
    "diversity",
    "diversity_curve",
    "dpoilog",
    "estimate_d",
    "fisher_alpha",
    "frequency_counts",
    "hill_numbers",
    "inext",
    "max_abund_sensitivity",
    "pam_fit",
    "plot_rank_abundance",
    "ppoilog",
    "rarecurve",
    "rarefied_diversity",
    "rarefy",
    "rbipoilog",
    "richness",
    "rpoilog",
    "rrarefy",
    "similarity",
    "specaccum",
    "specpool",
]
