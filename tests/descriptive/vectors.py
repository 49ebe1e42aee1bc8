"""Seeded vectors of every awkward shape, and the tolerance that R's answers are held to."""

import numpy as np

from r_compat import Tolerance

CLOSE = Tolerance(rtol=1e-12, why="rounding only")
NEAR_ZERO_TOO = Tolerance(rtol=1e-12, atol=1e-12, why="rounding only, in a value of order 1")
BATCHES = range(10)


def vectors(batch):
    """Arithmetic alone scales them, so that they are the same doubles on every platform."""
    random = np.random.default_rng(batch)
    shapes = [
        lambda n: random.integers(0, 5, n),
        lambda n: random.integers(-1000, 1000, n) / 100,
        lambda n: random.random(n) * float(f"1e{random.integers(-12, 13)}"),
        lambda n: np.full(n, random.integers(-3000, 3000) / 8),
        lambda n: 1 / (random.random(n) + 0.001),
        lambda n: np.where(random.random(n) < 0.85, 1, random.integers(0, 50, n)),
        lambda n: 100 + random.integers(0, 90, n) / 10,
        lambda n: -random.random(n) * random.random(n),
        lambda n: random.integers(0, 11, n) * 0.1,
    ]
    sizes = [1 + batch % 2, 3 + batch % 2, *random.integers(5, 13, 2), *random.integers(13, 120, 2)]
    return [shape(n).astype(float) for n in sizes for shape in shapes]


def in_r(r, body, xs):
    """`body`, which is R code in `x`, for each vector."""
    code = f"""vectors <- unname(split(values, rep(seq_along(n), n)))
        lapply(vectors, function(x) suppressWarnings({{{body}}}))"""
    return r(code, values=np.concatenate(xs), n=np.array([len(x) for x in xs]))
