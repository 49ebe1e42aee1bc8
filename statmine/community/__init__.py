"""Differences between communities: vegan's dissimilarities, permutation tests and ordinations."""

from statmine.community._adonis import adonis2
from statmine.community._betadisper import Dispersion, betadisper
from statmine.community._envfit import EnvironmentFit, envfit
from statmine.community._matrix_tests import PermutationTest, anosim, mantel
from statmine.community._nmds import Nmds, meta_mds
from statmine.community._ordination import ordiellipse, ordihull
from statmine.community._outlines import Outlines
from statmine.community._partition import PermutationAnova
from statmine.community._pcoa import PrincipalCoordinates, pcoa
from statmine.community._rda import Redundancy, rda
from statmine.community._standardize import decostand, wisconsin
from statmine.community._vegdist import vegdist

__all__ = [
    "Dispersion",
    "EnvironmentFit",
    "Nmds",
    "Outlines",
    "PermutationAnova",
    "PermutationTest",
    "PrincipalCoordinates",
    "Redundancy",
    "adonis2",
    "anosim",
    "betadisper",
    "decostand",
    "envfit",
    "mantel",
    "meta_mds",
    "ordiellipse",
    "ordihull",
    "pcoa",
    "rda",
    "vegdist",
    "wisconsin",
]
