"""Six ways to find outliers, which all give an `Outliers` result."""

from statmine.outliers._distances import cluster_radius, neighbour_distance, som_distance
from statmine.outliers._fences import fences
from statmine.outliers._grubbs import grubbs
from statmine.outliers._influence import regression_influence
from statmine.outliers._result import Outliers

__all__ = [
    "Outliers",
    "cluster_radius",
    "fences",
    "grubbs",
    "neighbour_distance",
    "regression_influence",
    "som_distance",
]
