"""R's linear models, tests, tables and principal components."""

from statmine.stats._adjust import p_adjust
from statmine.stats._anova import anova, vif
from statmine.stats._aov import AnovaModel, TukeyComparisons, aov, tukey_hsd
from statmine.stats._chisq import chisq_test, mcnemar_test
from statmine.stats._cmdscale import Scaling, cmdscale
from statmine.stats._components import Importance, PrincipalComponents, Princomp
from statmine.stats._distributions import ks_test, shapiro_test
from statmine.stats._fisher import fisher_test
from statmine.stats._glm import GeneralizedLinearModel, glm, glm_nb
from statmine.stats._htest import HTest
from statmine.stats._lm import LinearModel, lm, model_matrix
from statmine.stats._means import oneway_test, t_test
from statmine.stats._pairwise import PairwiseTests, pairwise_t_test, pairwise_wilcox_test
from statmine.stats._polr import OrdinalModel, polr
from statmine.stats._prcomp import prcomp, princomp
from statmine.stats._proportions import binom_test, prop_test
from statmine.stats._qq import NormalQQ, qqnorm
from statmine.stats._rank_tests import friedman_test, kruskal_test
from statmine.stats._regression import ModelSummary
from statmine.stats._step import add1, drop1, step, update
from statmine.stats._table import CrossTable, table
from statmine.stats._variances import bartlett_test, var_test
from statmine.stats._wilcoxon import wilcox_test

__all__ = [
    "AnovaModel",
    "CrossTable",
    "GeneralizedLinearModel",
    "HTest",
    "Importance",
    "LinearModel",
    "ModelSummary",
    "NormalQQ",
    "OrdinalModel",
    "PairwiseTests",
    "PrincipalComponents",
    "Princomp",
    "Scaling",
    "TukeyComparisons",
    "add1",
    "anova",
    "aov",
    "bartlett_test",
    "binom_test",
    "chisq_test",
    "cmdscale",
    "drop1",
    "fisher_test",
    "friedman_test",
    "glm",
    "glm_nb",
    "kruskal_test",
    "ks_test",
    "lm",
    "mcnemar_test",
    "model_matrix",
    "oneway_test",
    "p_adjust",
    "pairwise_t_test",
    "pairwise_wilcox_test",
    "polr",
    "prcomp",
    "princomp",
    "prop_test",
    "qqnorm",
    "shapiro_test",
    "step",
    "t_test",
    "table",
    "tukey_hsd",
    "update",
    "var_test",
    "vif",
    "wilcox_test",
]
