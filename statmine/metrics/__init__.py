"""Judge predictions when errors differ in cost, or when only the rare values matter."""

from statmine.metrics._bootstrap import Bootstrap632, bootstrap_632
from statmine.metrics._cost_curve import CostCurve, cost_curve, probability_cost
from statmine.metrics._cost_interval import CostInterval, cost_difference, expected_cost
from statmine.metrics._regression import PrecisionRecall, linlin, precision_recall
from statmine.metrics._relevance import Relevance, relevance

__all__ = [
    "Bootstrap632",
    "CostCurve",
    "CostInterval",
    "PrecisionRecall",
    "Relevance",
    "bootstrap_632",
    "cost_curve",
    "cost_difference",
    "expected_cost",
    "linlin",
    "precision_recall",
    "probability_cost",
    "relevance",
]
