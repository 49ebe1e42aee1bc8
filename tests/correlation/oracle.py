"""The likelihoods, written from their definitions with SciPy, and general-purpose solvers."""

import numpy as np
from scipy import optimize
from scipy.special import log_ndtr, ndtr, ndtri, xlogy

NODES, WEIGHTS = np.polynomial.legendre.leggauss(160)


def margin_cuts(margin):
    return ndtri(np.cumsum(margin)[:-1] / np.sum(margin))


def cell_probabilities(rho, row_cuts, col_cuts):
    rows, columns = np.r_[-9, row_cuts, 9], np.r_[-np.inf, col_cuts, np.inf]
    half = np.diff(rows)[:, None] / 2
    x = rows[:-1, None] + half * (NODES + 1)
    ends = (columns - rho * x[..., None]) / np.sqrt(1 - rho**2)
    given_x = np.exp(log_interval(ends[..., :-1], ends[..., 1:]))
    return np.einsum("in,inj->ij", half * WEIGHTS * np.exp(-(x**2) / 2), given_x) / np.sqrt(
        2 * np.pi
    )


def log_interval(low, high):
    low, high = np.where(low > 0, -high, low), np.where(low > 0, -low, high)
    return log_ndtr(high) + np.log(-np.expm1(log_ndtr(low) - log_ndtr(high)))


def table_loglik(table, rho, cuts):
    split = len(table) - 1
    return xlogy(table, cell_probabilities(rho, cuts[:split], cuts[split:])).sum()


def serial_loglik(x, y, rho, cuts):
    scores = (x - x.mean()) / x.std(ddof=1)
    edges, spread = np.r_[-np.inf, cuts, np.inf], np.sqrt(1 - rho**2)
    low, high = (edges[y] - rho * scores) / spread, (edges[y + 1] - rho * scores) / spread
    return log_interval(low, high).sum()


def serial_chisq(x, y, rho, cuts, bins=4):
    quantiles = ndtri(np.arange(1, bins) / bins)
    table = np.zeros((len(cuts) + 1, bins))
    np.add.at(table, (y, np.searchsorted(quantiles, (x - x.mean()) / x.std(ddof=1))), 1)
    return deviance(table, table_loglik(table, rho, np.r_[cuts, quantiles]))


def deviance(table, loglik):
    return 2 * (xlogy(table, table / table.sum()).sum() - loglik)


def solve(loglik, cuts, ml):
    """rho and the cuts that maximise ``loglik(rho, cuts)``, from scratch."""
    grid = np.tanh(np.linspace(-3.5, 3.5, 29))
    best = np.argmax([loglik(rho, cuts) for rho in grid[1:-1]])
    rho = optimize.minimize_scalar(
        lambda rho: -loglik(rho, cuts),
        bounds=(grid[best], grid[best + 2]),
        method="bounded",
        options={"xatol": 1e-10},
    ).x
    if not ml:
        return rho, cuts
    scale = abs(loglik(rho, cuts))
    point = optimize.minimize(
        lambda point: -loglik(np.tanh(point[0]), point[1:]) / scale,
        np.r_[np.arctanh(rho), cuts],
        jac="3-point",
        options={"gtol": 1e-10},
    ).x
    return np.tanh(point[0]), point[1:]


def std_errors(loglik, rho, cuts, ml):
    """From a numerical Hessian."""
    from statsmodels.tools.numdiff import approx_hess3

    point = np.r_[rho, cuts] if ml else np.r_[rho]
    steps = np.r_[1 - rho**2, np.ones(len(point) - 1)] * 2e-4
    hessian = approx_hess3(point, lambda p: loglik(p[0], p[1:] if ml else cuts), steps)
    return np.sqrt(np.diag(np.linalg.inv(-hessian)))


def latent_pair(rng, n, rho):
    x = rng.normal(size=n)
    return x, rho * x + np.sqrt(1 - rho**2) * rng.normal(size=n)


def categorise(rng, latent, size):
    """Codes from 0 with none unused, in categories of uneven size."""
    shares = rng.dirichlet(np.full(size, 4.0))
    return np.unique(np.searchsorted(np.cumsum(shares)[:-1], ndtr(latent)), return_inverse=True)[1]


def count_pairs(table):
    """The numbers of concordant and of discordant pairs of observations."""
    i, j = np.indices(table.shape).reshape(2, -1)
    direction = np.subtract.outer(i, i) * np.subtract.outer(j, j)
    pairs = np.outer(table, table) / 2
    return pairs[direction > 0].sum(), pairs[direction < 0].sum()
