"""Against the definitions written out in plain R, with whole matrices and `svd`."""

import numpy as np
import pytest

from r_compat import Tolerance, assert_matches
from statmine.ssa import gapfill, ssa
from tests.ssa.cases import noisy_series

SOLVED = Tolerance(rtol=1e-8, atol=1e-8, why="an iterative solver, and vectors of close values")

DEFINITIONS = """
embed_one <- function(x, L) sapply(seq_len(length(x) - L + 1), function(j) x[j:(j + L - 1)])
average <- function(m) as.vector(tapply(m, row(m) + col(m), mean))
lag_basis <- function(x, L) {
  n <- length(x)
  covariances <- sapply(0:(L - 1), function(k) mean(x[1:(n - k)] * x[(1 + k):n]))
  eigen(toeplitz(covariances), symmetric = TRUE)$vectors
}
analyse <- function(x, L, rank, kind, steps = 8) {
  x <- as.matrix(x)
  blocks <- lapply(seq_len(ncol(x)), function(j) embed_one(x[, j], L))
  X <- do.call(cbind, blocks)
  U <- (if (kind == "toeplitz") lag_basis(x, L) else svd(X)$u)[, 1:rank]
  sigma <- sqrt(colSums(crossprod(X, U)^2))
  U <- U[, order(-sigma)]
  part <- function(u) sapply(blocks, function(b) average(u %*% crossprod(u, b)))
  signal <- part(U)
  single <- sapply(1:rank, function(i) part(U[, i, drop = FALSE]))
  weights <- as.vector(table(row(blocks[[1]]) + col(blocks[[1]])))
  lrr <- as.vector(U[-L, ] %*% U[L, ]) / (1 - sum(U[L, ]^2))
  shift <- qr.solve(U[-L, ], U[-1, ])
  recurrent <- apply(signal, 2, function(y) {
    for (i in 1:steps) y <- c(y, sum(lrr * tail(y, L - 1)))
    tail(y, steps)
  })
  vector <- sapply(blocks, function(b) {
    z <- crossprod(U, b)
    for (i in 1:(steps + L - 1)) z <- cbind(z, shift %*% z[, ncol(z)])
    average(U %*% z)[nrow(x) + 1:steps]
  })
  sigma <- sort(sigma, decreasing = TRUE)
  list(sigma = sigma, contributions = sigma^2 / sum(X^2), signal = signal, lrr = rev(lrr),
       wcor = cov2cor(crossprod(single, single * weights)), recurrent = recurrent, vector = vector,
       moduli = Mod(eigen(shift)$values))
}
"""


@pytest.mark.parametrize(
    ("length", "channels", "window", "rank", "kind"),
    [
        (40, 1, 12, 5, "basic"),
        (61, 1, 45, 4, "basic"),
        (701, 1, 351, 10, "basic"),
        (600, 1, 420, 8, "basic"),
        (90, 3, 30, 7, "basic"),
        (400, 2, 250, 8, "basic"),
        (120, 1, 40, 6, "toeplitz"),
        (700, 1, 300, 8, "toeplitz"),
    ],
)
def test_analysis(r, length, channels, window, rank, kind):
    x = np.column_stack([noisy_series(length, seed) for seed in range(channels)]).round(3)
    expected = r(DEFINITIONS + "analyse(x, L, rank, kind)", x=x, L=window, rank=rank, kind=kind)
    fit, signal = ssa(x, window, n_components=rank, kind=kind), range(rank)
    actual = {
        "sigma": fit.sigma,
        "contributions": fit.contributions,
        "signal": fit.reconstruct(signal),
        "lrr": fit.lrr(signal).to_numpy(),
        "wcor": fit.wcor(),
        "moduli": fit.esprit(signal, normalize_roots=False).moduli,
    }
    for method in ("recurrent", "vector"):
        actual[method] = fit.forecast(8, signal, method=method, direction="column").mean.to_numpy()
    assert_matches(actual, expected, SOLVED)


def test_gapfill_of_several_channels(r):
    x = np.column_stack([noisy_series(80, seed) + 20 * seed for seed in range(2)]).round(3)
    x[[0, 30, 31, 32], 0] = x[[31, 79], 1] = np.nan
    code = """
    gaps <- is.na(x)
    x[gaps] <- colMeans(x, na.rm = TRUE)[col(x)[gaps]]
    repeat {
      before <- x
      x[gaps] <- analyse(x, 24, 6, "basic")$signal[gaps]
      if (max(abs(x - before)) < 1e-6) break
    }
    x
    """
    assert_matches(gapfill(x, 24, n_components=6).filled, r(DEFINITIONS + code, x=x), SOLVED)
