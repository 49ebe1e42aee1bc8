"""Chosen log-ratios: single balances, all pairs, and the best denominator for `alr`."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from statmine._core.columns import Table
from statmine._core.errors import InputError, listing
from statmine._core.memory import check_fits
from statmine._model.log_ratios import written_balances
from statmine._model.simplex import balance_vectors, centred, from_logs
from statmine._model.syntax import parse
from statmine.compositions._parts import Parts, PerRow, log_parts, read_parts, refuse_no_spread


def balance(
    x: Table, numerator: str | Sequence[Hashable], denominator: Sequence[Hashable] | None = None
) -> Parts | PerRow:
    """The scaled log-ratio of the geometric means of two groups of parts.

    For groups of r and s parts the scale is √(rs / (r + s)). Other parts may be 0 or missing.

    Parameters
    ----------
    x
        The compositions.
    numerator, denominator
        The two groups, by name or position. Or, as in R, text such as "(a/b)/c" alone, which gives
        a column for each /.

    Examples
    --------
    >>> x = {"a": 1, "b": 4, "c": 8}
    >>> round(balance(x, ["a", "b"], "c"), 4)
    -1.1319
    >>> balance(x, "(a/b)/c").round(4).to_dict()
    {'ab/c': -1.1319, 'a/b': -0.9803}
    """
    parts, names = read_parts(x, "`x`", 0), None
    if denominator is not None:
        above = parts.positions(numerator, "numerator")
        below = parts.positions(denominator, "denominator")
        if both := sorted(set(above) & set(below)):
            raise InputError(
                f"{listing(parts.columns[both])} cannot be on both sides of a balance."
            )
        signs = np.zeros((1, len(parts.columns)))
        signs[0, above], signs[0, below] = 1, -1
    elif isinstance(numerator, str):
        names, signs = written_balances(parse(numerator), [*map(str, parts.columns)])
    else:
        raise InputError("Give `denominator` too, or write the balances as text: '(a/b)/c'.")
    used = signs.any(axis=0)
    values = centred(parts.take(used).logs().values) @ balance_vectors(signs[:, used]).T
    return parts.per_row(values[:, 0]) if names is None else parts.like(values, names)


def pwlr(x: Table) -> Parts:
    """The log-ratio of every two parts. As in R, "b.a" is log(b / a), for b after a.

    Parameters
    ----------
    x
        The compositions.

    Examples
    --------
    >>> pwlr({"a": 1, "b": 2, "c": 8}).round(3).to_dict()
    {'b.a': 0.693, 'c.a': 2.079, 'c.b': 1.386}
    """
    logs = log_parts(x)
    n_rows, n_parts = logs.values.shape
    n_pairs = n_parts * (n_parts - 1) // 2
    check_fits((16 * n_rows + 100) * n_pairs, f"{n_pairs:,} log-ratios", "Select fewer parts.")
    (below, above), names = np.triu_indices(n_parts, 1), logs.columns.tolist()
    ratios = logs.values[:, above]
    ratios -= logs.values[:, below]
    return logs.like(ratios, [f"{names[j]}.{names[i]}" for i, j in zip(below, above, strict=True)])


def alr_denominators(x: Table) -> pd.DataFrame:
    """How well each part, as the denominator of `alr`, keeps the geometry. The best comes first.

    `procrustes` is the Procrustes correlation of those log-ratios with the centred ones, which is 1
    if the rows keep their shape (Greenacre, Martínez-Álvaro and Blasco, 2021). `log_variance` is
    the variance of the log of the part's share: if it is small, a ratio reads as its numerator.

    Parameters
    ----------
    x
        The compositions.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> alr_denominators(load("juraset").loc[:, "Cd":]).head(2).round(3)
          procrustes  log_variance
    part
    Zn         0.967         0.019
    Ni         0.956         0.131
    """
    logs = log_parts(x, least_rows=2)
    ratios = centred(logs.values)
    refuse_no_spread(logs)
    _, lengths, axes = np.linalg.svd(ratios - ratios.mean(axis=0), full_matrices=False)
    squares, n_parts = (lengths / lengths[0]) ** 2, len(logs.columns)
    # The correlation needs the sum of the singular values of Z'A, for the clr Z and each alr A.
    # Their squares are the eigenvalues of diag(squares²) + ww', and so the sum exceeds that of
    # `squares` by ∫ log(1 + w'(squares² + t²)⁻¹w) dt / π: one product serves all of the parts.
    step = 0.25
    t = np.exp(np.arange(-36, 40, step))
    pulls = n_parts * (axes.T * squares) ** 2 @ (1 / (squares[:, None] ** 2 + t**2))
    agreements = squares.sum() + np.log1p(pulls) @ t * step / np.pi
    sizes = np.sqrt(squares.sum() * (squares.sum() + n_parts * squares @ axes**2))
    log_totals = logs.values.max(axis=1) - np.log(from_logs(logs.values).max(axis=1))
    columns = {
        "procrustes": np.minimum(agreements / sizes, 1),
        "log_variance": (logs.values - log_totals[:, None]).var(axis=0, ddof=1),
    }
    table = pd.DataFrame(columns, logs.columns.rename("part"))
    return table.sort_values("procrustes", ascending=False, kind="stable")
