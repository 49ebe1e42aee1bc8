"""1R, naive Bayes and a cost-sensitive multiway tree, as scikit-learn classifiers."""

from statmine.classify._bayes import NaiveBayes
from statmine.classify._cost_tree import CostSensitiveTree
from statmine.classify._multiway import MultiwayTree
from statmine.classify._one_rule import OneR

__all__ = ["CostSensitiveTree", "MultiwayTree", "NaiveBayes", "OneR"]
