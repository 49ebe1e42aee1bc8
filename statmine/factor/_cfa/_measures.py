"""Fit indices, by lavaan's names."""

import numpy as np
from scipy.special import chndtr, chndtrinc

from statmine.factor._cfa._discrepancy import ChiSquare, Point
from statmine.factor._cfa._normal import Likelihood

Measures = dict[str, float]

_CLOSE, _NOT_CLOSE, _RMSEA_LEVEL = 0.05, 0.08, 0.9


def fit_measures(point: Point, test: ChiSquare, baseline: Point, n_parameters: int) -> Measures:
    data, null = point.data, point.data.test(baseline)
    is_likelihood = isinstance(data, Likelihood)
    is_scaled = not (isinstance(data, Likelihood) and data.estimator == "ML")
    measures = {"npar": n_parameters, "fmin": test.standard / (2 * data.n_obs)}
    for prefix, each in (("", test), ("baseline_", null)):
        # The law of a least-squares statistic is not χ² until it is scaled.
        p_value = each.p_value(each.standard) if is_likelihood else np.nan
        found = {"chisq": each.standard, "df": each.df, "pvalue": p_value}
        if is_scaled:
            scaled = {"chisq": each.scaled, "df": each.df, "pvalue": each.p_value(each.scaled)}
            found |= _named(scaled, "scaled") | {"chisq_scaling_factor": each.scaling}
        measures |= {prefix + name: value for name, value in found.items()}

    with np.errstate(all="ignore"):
        measures |= _incremental(test.standard, test.df, null.standard, null.df)
        measures |= _rmsea(test.standard, test.df, data.divisor)
        if is_scaled:
            measures |= _named(_incremental(test.scaled, test.df, null.scaled, null.df), "scaled")
            if is_likelihood:
                approximation = _rmsea(test.standard, test.df * test.scaling, data.divisor)
            else:
                approximation = _rmsea(test.scaled, test.df, data.divisor)
            measures |= _named(approximation, "scaled")
            tests = data.likelihood_test(point), data.likelihood_test(baseline)
            measures |= _robust(*tests, data.n_obs)
    if isinstance(data, Likelihood):
        measures |= _criteria(data, test.standard, n_parameters)
    else:
        measures["wrmr"] = np.sqrt(test.standard / (test.df + n_parameters))
    measures["mfi"] = np.exp((test.df - test.standard) / (2 * data.divisor))
    return measures | _residual_sizes(point) | {"ntotal": data.n_obs}


def _named(measures: Measures, suffix: str) -> Measures:
    return {f"{name}_{suffix}": value for name, value in measures.items()}


def _incremental(chisq: float, df: float, null: float, null_df: float) -> Measures:
    chisq, null = np.float64(chisq), np.float64(null)
    excess, null_excess = chisq - df, null - null_df
    worst = np.max([excess, null_excess, 0])
    tli = 1 - excess * null_df / (null_excess * df) if df else 1.0
    return {
        "cfi": 1 - np.maximum(excess, 0) / worst if worst else 1.0,
        "tli": tli,
        "nnfi": tli,
        "rfi": 1 - chisq * null_df / (null * df) if df else 1.0,
        "nfi": 1 - chisq / null,
        "pnfi": (1 - chisq / null) * df / null_df,
        "ifi": (null - chisq) / (null - df),
        "rni": 1 - excess / null_excess,
    }


def _rmsea(chisq: float, df: float, size: float) -> Measures:
    """With its interval, and the tests that it is at most 0.05 and at least 0.08."""
    names = "rmsea", "rmsea_ci_lower", "rmsea_ci_upper", "rmsea_pvalue", "rmsea_notclose_pvalue"
    if not df > 0:
        return dict(zip(names, [0.0, 0.0, 0.0, np.nan, np.nan], strict=True))
    tails = (1 + _RMSEA_LEVEL) / 2, (1 - _RMSEA_LEVEL) / 2
    limits = [0.0 if chndtr(chisq, df, 0) < x else chndtrinc(chisq, df, x) for x in tails]
    figures = np.sqrt(np.maximum([chisq - df, *limits], 0) / (df * size))
    close, not_close = chndtr(chisq, df, np.array([_CLOSE, _NOT_CLOSE]) ** 2 * df * size)
    return dict(zip(names, [*figures, 1 - close, not_close], strict=True))


def _robust(test: ChiSquare | None, null: ChiSquare | None, n_obs: int) -> Measures:
    """Estimates of the indices' population values (Brosseau-Liard and Savalei, 2012 and 2014)."""
    test, null = test or ChiSquare(np.nan, 1), null or ChiSquare(np.nan, 1)
    scaling = test.scaling if test.df else 1.0
    found = _incremental(test.standard, test.df * scaling, null.standard, null.df * null.scaling)
    if test.df:
        found["tli"] = found["nnfi"] = 1 - (1 - found["rni"]) * null.df / test.df
    kept = {name: found[name] for name in ("cfi", "tli", "nnfi", "rni")}
    return _named(kept | _rmsea(test.scaled, test.df, n_obs / scaling), "robust")


def _criteria(data: Likelihood, chisq: float, n_parameters: int) -> Measures:
    deviance, n = chisq - 2 * data.saturated_loglik, data.n_obs
    return {
        "logl": -deviance / 2,
        "unrestricted_logl": data.saturated_loglik,
        "aic": deviance + 2 * n_parameters,
        "bic": deviance + np.log(n) * n_parameters,
        "bic2": deviance + np.log((n + 2) / 24) * n_parameters,
        "ecvi": (chisq + 2 * n_parameters) / n,
    }


def _residual_sizes(point: Point) -> Measures:
    data, upper = point.data, np.triu_indices(point.model.n_items)
    residuals, deviations = data.observed - point.implied.sigma, np.sqrt(data.observed.diagonal())
    raw, standard = residuals[upper], (residuals / np.outer(deviations, deviations))[upper]
    if len(data.means):
        raw = np.append(raw, data.means - point.means)
        standard = np.append(standard, (data.means - point.means) / deviations)
    sizes = {"srmr": np.sqrt(np.mean(standard**2))}
    if isinstance(data, Likelihood):
        sizes["rmr"] = np.sqrt(np.mean(raw**2))
    return sizes
