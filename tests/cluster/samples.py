"""Data that several test files use."""

import numpy as np

from statmine.datasets import load

IRIS = load("iris").iloc[:, :4]
SPECIES = load("iris")["Species"]
CARS = load("mtcars")
AIR = load("airquality").iloc[:, :4]


def blobs(seed, k=3, size=40, width=2, spread=12):
    """Normal clusters around points of a circle, and their labels."""
    labels = np.repeat(np.arange(k), size)
    values = np.random.default_rng(seed).normal(size=(k * size, width))
    angles = 2 * np.pi * labels / k
    values[:, :2] += spread * np.column_stack([np.cos(angles), np.sin(angles)])
    return values.round(6), labels


def r_tables(r_session, complete):
    """The numeric columns of up to 300 rows of each sizeable data frame of three R packages."""
    return r_session(
        """tables <- new.env()
        for (package in c("datasets", "MASS", "cluster")) {
          names <- data(package = package)$results[, "Item"]
          data(list = grep(" ", names, invert = TRUE, value = TRUE), package = package,
               envir = tables)
        }
        tables <- lapply(Filter(is.data.frame, as.list(tables, sorted = TRUE)), function(x) {
          x <- data.frame(lapply(Filter(\\(c) is.numeric(c) && is.null(dim(c)), x), as.double))
          kept <- rowMeans(is.na(x)) < if (complete) 1e-9 else 0.5
          head(x[which(kept), , drop = FALSE], 300)
        })
        Filter(function(x) ncol(x) > 2 && nrow(unique(x)) > 20, tables)""",
        complete=complete,
    )
