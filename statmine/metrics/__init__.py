"""Judge predictions: confusion matrices, ROC and other curves, costs, and rare values."""

from statmine.metrics._bootstrap import Bootstrap632, bootstrap_632
from statmine.metrics._confusion import ConfusionMatrix, confusion_matrix, post_resample
from statmine.metrics._cost_curve import CostCurve, cost_curve, probability_cost
from statmine.metrics._cost_interval import CostInterval, cost_difference, expected_cost
from statmine.metrics._performance import Performance, Prediction, performance, prediction
from statmine.metrics._regression import PrecisionRecall, linlin, precision_recall
from statmine.metrics._relevance import Relevance, relevance
from statmine.metrics._roc import Roc, roc, roc_test

__all__ = [
    "Bootstrap632",
    "ConfusionMatrix",
    "CostCurve",
    "CostInterval",
    "Performance",
    "PrecisionRecall",
    "Prediction",
    "Relevance",
    "Roc",
    "bootstrap_632",
    "confusion_matrix",
    "cost_curve",
    "cost_difference",
    "expected_cost",
    "linlin",
    "performance",
    "post_resample",
    "precision_recall",
    "prediction",
    "probability_cost",
    "relevance",
    "roc",
    "roc_test",
]
