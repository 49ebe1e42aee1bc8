"""`cfa`: check, fit, and say what went wrong."""

from collections.abc import Hashable, Iterable

import numpy as np

from statmine._core.blas import serial_blas
from statmine._core.columns import Column, Table
from statmine._core.errors import InputError, warn
from statmine._core.memory import check_fits
from statmine._core.options import check_flags
from statmine._core.result import Convergence
from statmine.factor._cfa import _input
from statmine.factor._cfa._discrepancy import Point
from statmine.factor._cfa._model import Model, independence, variables_of, with_defaults
from statmine.factor._cfa._result import Cfa
from statmine.factor._cfa._search import check_identified, confounded, fit_model, improper
from statmine.factor._cfa._syntax import parse


def cfa(
    model: str,
    data: Table,
    *,
    ordered: bool | str | Iterable[Hashable] = False,
    std_lv: bool = False,
    orthogonal: bool = False,
    estimator: str | None = None,
    missing: str | None = None,
    sampling_weights: Column | str = None,
    n_obs: int | None = None,
) -> Cfa:
    """Confirmatory factor analysis for one group: R's ``lavaan::cfa``.

    A model that is not identified is refused. A Heywood case and a search that does not converge
    are warned of, and kept in `notes`.

    Parameters
    ----------
    model
        In lavaan's syntax. ``f =~ a + b + c`` defines a factor, by items or by other factors, and
        ``a ~~ b`` frees a covariance. ``0.5*a`` fixes a value, ``NA*a`` frees it, ``start(1)*a``
        starts the search, and terms with one label, as in ``k*a + k*b``, are equal.
    data
        A row for each person; or, with `n_obs`, a covariance matrix with divisor n - 1.
    ordered
        The items that are ordinal, or True for all. Ordered categoricals always are.
    std_lv
        Give factors a (residual) variance of 1, and not a first loading of 1.
    orthogonal
        Fix the factors' covariances at 0.
    estimator
        For numbers, "ML" (the default), or "MLM" or "MLR" for robust standard errors and tests.
        With ordered items, "WLSMV" (the default) or "ULSMV".
    missing
        "listwise" drops incomplete rows. "ml" uses every value of numeric items, and "pairwise"
        of ordered ones. The default is "listwise", unless that would drop most rows and leave
        fewer than 15 for each item: then every value is used, with a warning.
    sampling_weights
        A survey's weights, on any scale: a column or its name. "ML" then becomes "MLR".
    n_obs
        The number of people behind a covariance matrix.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> fit = cfa("worry =~ N1 + N2 + N3 + N4 + N5; N1 ~~ N2", load("bfi"), ordered=True)
    >>> fit.loadings.worry.round(2).tolist()
    [0.7, 0.68, 0.86, 0.66, 0.59]
    """
    check_flags(std_lv=std_lv, orthogonal=orthogonal)
    terms, frame = parse(model), _input.with_text_names(data)
    items, factors = variables_of(terms)
    table = _input.item_columns(frame, items, factors)
    ordinal = _input.ordinal_items(table, ordered, frame.columns)
    is_weighted = sampling_weights is not None
    every_value = "pairwise" if ordinal else "ml"
    is_rescued = missing is None and str(estimator).upper() != "MLM" and _input.is_too_gappy(table)
    missing = every_value if is_rescued else "listwise" if missing is None else missing
    estimator, missing = _input.choose_estimator(estimator, missing, bool(ordinal), is_weighted)
    terms = with_defaults(terms, ordinal, std_lv=std_lv, orthogonal=orthogonal)
    specified = Model(terms, items, factors, ordinal)
    subject = f"The derivatives of {len(items):,} items' covariances"
    check_fits(12 * len(items) ** 2 * specified.n_free, subject, "Use fewer items.")

    if n_obs is not None:
        if (estimator, missing) != ("ML", "listwise"):
            raise InputError(
                "A covariance matrix allows only ML. `ordered`, `missing`, `sampling_weights` and "
                "the robust estimators need the rows."
            )
        sample = _input.from_matrix(frame, items, n_obs)
    elif _input.is_covariance_matrix(frame):
        raise InputError("`data` is a symmetric matrix. If it holds covariances, give `n_obs`.")
    else:
        weights = _input.row_weights(sampling_weights, frame) if is_weighted else None
        sample = _input.from_rows(table, ordinal, weights, estimator, missing)

    with serial_blas():
        check_identified(specified, sample.data)
        point, convergence = fit_model(specified, sample.data)
        covariance, test = sample.data.covariance(point), sample.data.test(point)
    notes = _problems(point, convergence, bool(np.isnan(covariance).any()))
    if convergence.converged and test.df and np.isnan(test.scaling) and not notes:
        notes.append("The robust test is undefined: its scaling factor is not positive.")
    notes += _gap_notes(sample, every_value, is_rescued)
    if notes:
        warn("\n".join(notes))
    wording = frame.attrs.get("labels", {})
    return Cfa(
        convergence=convergence,
        notes=tuple(notes),
        _point=point,
        _sample=sample,
        _covariance=covariance,
        _test=test,
        _independence=independence(items, ordinal),
        _wording={item: wording[item] for item in items if item in wording},
    )


def _gap_notes(sample: _input.Sample, every_value: str, is_rescued: bool) -> list[str]:
    if is_rescued:
        return [
            f'Too few rows are complete for a valid test, so missing="{every_value}" is used. For '
            'lavaan\'s default, set missing="listwise".'
        ]
    if sample.missing == "listwise" and sample.n_dropped > sample.data.n_obs:
        return [
            f"Only {sample.data.n_obs:,} of {sample.data.n_obs + sample.n_dropped:,} rows are "
            f'used. To use incomplete rows too, set missing="{every_value}".'
        ]
    return []


def _problems(point: Point, convergence: Convergence, is_singular: bool) -> list[str]:
    notes = improper(point.implied)
    if not convergence.converged:
        notes.insert(
            0,
            f"The search did not converge in {convergence.iterations} steps from any start, so "
            "these are not estimates. Look for a factor whose items hardly correlate.",
        )
    elif is_singular:
        names = confounded(point.model, point.information("complete")) or "some parameters"
        notes.append(
            f"The model is not identified by these data: they do not settle {names}. There are "
            "no standard errors."
        )
    return notes
