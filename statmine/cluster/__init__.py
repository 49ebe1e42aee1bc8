"""Dissimilarities, clustering of rows and of variables, and validation of any clustering."""

from statmine._distances.dissimilarity import Dissimilarity
from statmine.cluster._agreement import Agreement, agreement
from statmine.cluster._cmeans import FuzzyClustering, cmeans
from statmine.cluster._daisy import daisy
from statmine.cluster._dist import dist
from statmine.cluster._evolve import EvolvedClustering, evolve_clusters
from statmine.cluster._gap import Gap, clus_gap
from statmine.cluster._hclust import Hclust, cophenetic, cutree, hclust
from statmine.cluster._kmeans import Kmeans, kmeans
from statmine.cluster._knee import l_method
from statmine.cluster._null import NullThresholds, null_thresholds
from statmine.cluster._pam import Pam, pam
from statmine.cluster._spanning import SpanningTreeClustering, spanning_tree_clusters
from statmine.cluster._stability import Stability, stability
from statmine.cluster._validate import Validation, validate
from statmine.cluster._variable_tree import VariableTree, compare_dendrograms
from statmine.cluster._variables import affinity, cluster_variables

__all__ = [
    "Agreement",
    "Dissimilarity",
    "EvolvedClustering",
    "FuzzyClustering",
    "Gap",
    "Hclust",
    "Kmeans",
    "NullThresholds",
    "Pam",
    "SpanningTreeClustering",
    "Stability",
    "Validation",
    "VariableTree",
    "affinity",
    "agreement",
    "clus_gap",
    "cluster_variables",
    "cmeans",
    "compare_dendrograms",
    "cophenetic",
    "cutree",
    "daisy",
    "dist",
    "evolve_clusters",
    "hclust",
    "kmeans",
    "l_method",
    "null_thresholds",
    "pam",
    "spanning_tree_clusters",
    "stability",
    "validate",
]
