"""Descriptive statistics and charts that agree with R."""

from statmine.descriptive._bandwidth import bandwidth
from statmine.descriptive._boxplot import BoxplotStats, boxplot, boxplot_stats
from statmine.descriptive._cor_test import cor_test
from statmine.descriptive._correlation import cor, cov, var
from statmine.descriptive._cut import cut
from statmine.descriptive._density import Density, density
from statmine.descriptive._describe import describe
from statmine.descriptive._faces import faces
from statmine.descriptive._frequency import FrequencyTable, LevelTable, frequency_table
from statmine.descriptive._histogram import Histogram, hist
from statmine.descriptive._pairs import pairs
from statmine.descriptive._pareto import pareto
from statmine.descriptive._pretty import pretty
from statmine.descriptive._rounding import round, signif
from statmine.descriptive._scale import scale
from statmine.descriptive._stars import stars
from statmine.descriptive._statistics import (
    coefficient_of_variation,
    fivenum,
    iqr,
    kurtosis,
    mad,
    mean,
    median,
    midrange,
    modes,
    quantile,
    sd,
    skewness,
    weighted_mean,
)
from statmine.descriptive._summary import Summary, TableSummary, summary

__all__ = [
    "BoxplotStats",
    "Density",
    "FrequencyTable",
    "Histogram",
    "LevelTable",
    "Summary",
    "TableSummary",
    "bandwidth",
    "boxplot",
    "boxplot_stats",
    "coefficient_of_variation",
    "cor",
    "cor_test",
    "cov",
    "cut",
    "density",
    "describe",
    "faces",
    "fivenum",
    "frequency_table",
    "hist",
    "iqr",
    "kurtosis",
    "mad",
    "mean",
    "median",
    "midrange",
    "modes",
    "pairs",
    "pareto",
    "pretty",
    "quantile",
    "round",
    "scale",
    "sd",
    "signif",
    "skewness",
    "stars",
    "summary",
    "var",
    "weighted_mean",
]
