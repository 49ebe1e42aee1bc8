"""Principal components and common factors."""

import pandas as pd

from statmine._core.columns import Column, Table
from statmine._core.errors import InputError, warn
from statmine._core.options import check_choice, check_flags, check_integer, check_number
from statmine.correlation import Hetcor
from statmine.factor._bootstrap import Replicates, bootstrap
from statmine.factor._extract import SPELLINGS, Method
from statmine.factor._input import Correlations, read_correlations
from statmine.factor._result import FactorAnalysis, weights_for
from statmine.factor._rotate import ROTATIONS
from statmine.factor._scores import SCORINGS
from statmine.factor._serial import serial
from statmine.factor._solution import Solution, common_factors, principal_components
from statmine.rng import Seed

_MODEL_WEIGHTS = (
    "The correlations are too nearly singular to give scores, so `weights` come from the model's."
)
WORSE_OPTIMUM = "R's one start leads to a worse optimum, so its loadings and names may differ."
_TRANSFORMED = ("oblimin", "quartimin", "simplimax", "bentlerQ", "geominQ")  # psych's TC, for RC


@serial
def fa(
    data: Table | Hetcor,
    nfactors: int = 1,
    *,
    fm: str = "minres",
    rotate: str = "oblimin",
    scores: str = "regression",
    cor: str | None = None,
    correct: float | None = None,
    covar: bool = False,
    use: str = "pairwise",
    sampling_weights: Column | str = None,
    n_obs: float | None = None,
    n_iter: int = 1,
    seed: Seed = None,
    min_err: float = 0.001,
    max_iter: int = 50,
    smc: bool = True,
) -> FactorAnalysis:
    """Exploratory factor analysis: R's ``psych::fa``.

    Factors have psych's names, order and signs. From raw data, `p_value` allows for gaps, ordinal
    items and weights. A uniqueness at its lower limit (a Heywood case) warns.

    Parameters
    ----------
    data
        A table, a `hetcor` result, or a matrix of correlations or covariances, of which one
        triangle is enough.
    nfactors
        How many factors to extract.
    fm
        "minres" (also "uls" or "ols"), "ml" (also "mle"), "pa" (principal axes), "wls" or "gls".
    rotate
        Oblique: "oblimin", "quartimin", "promax", "Promax", "geominQ", "bentlerQ", "simplimax",
        "biquartimin" or "cluster". Orthogonal: "varimax", "Varimax", "quartimax", "equamax",
        "varimin", "geominT", "bentlerT" or "bifactor". Or "none".
    scores
        "regression" (also "Thurstone"), "tenBerge", "Bartlett" or "Anderson".
    cor
        By default, numbers get Pearson correlations and ordered categoricals polychoric ones, as
        in `hetcor`. Otherwise as in psych: "cor" (Pearson), "cov", "poly", "tet", or "mixed", which
        takes columns with up to 8 values for ordinal.
    correct
        The count for empty cells. With `cor`, the default is psych's: 0.5 for "tet" and for items
        with unlike ranges, and otherwise 0.
    covar
        Factor the covariances, and give loadings in the variables' units.
    use
        "pairwise" gives each correlation the rows that it has; "complete" drops incomplete rows.
    sampling_weights
        A survey's weights, on any scale: a column or its name.
    n_obs
        The number of rows behind a matrix, for its test of fit and intervals.
    n_iter
        Above 1, the number of bootstrap replicates for ``confint()``. A matrix is resampled as
        that of normal rows.
    seed
        For the bootstrap, whose draws are not R's.
    min_err, max_iter, smc
        For principal axes: the change in the total communality at which to stop, the most steps,
        and whether to start from the squared multiple correlations or from 1.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> fit = fa(load("bfi").iloc[:, :25], 5, cor="cor")
    >>> fit.loadings.abs().idxmax().to_dict()
    {'MR2': 'N1', 'MR1': 'E2', 'MR3': 'C2', 'MR5': 'A3', 'MR4': 'O3'}
    """
    check_flags(smc=smc)
    check_choice(rotate, "rotate", ROTATIONS)
    check_choice(scores, "scores", SCORINGS)
    name, stem = SPELLINGS[check_choice(fm, "fm", SPELLINGS)]
    min_err, max_iter = check_number(min_err, "min_err", 0), check_integer(max_iter, "max_iter", 1)
    method = Method(name, min_err, max_iter, bool(smc))
    if name != "pa" and method != Method(name):
        raise InputError('`min_err`, `max_iter` and `smc` apply to fm="pa" alone. Leave them out.')
    if (n_iter := check_integer(n_iter, "n_iter", 1)) == 1 and seed is not None:
        raise InputError("`seed` is for the bootstrap. Set `n_iter`, or leave it out.")
    cor = _kind(cor, covar)
    correlations = read_correlations(
        data, cor=cor, correct=correct, use=use, sampling_weights=sampling_weights, n_obs=n_obs
    )
    covar, replicates = cor == "cov", None
    solution = common_factors(correlations, nfactors, method, rotate, covar=covar)
    if n_iter > 1:
        replicates = bootstrap(
            correlations, method, solution.searched, solution.rotated, n_iter, seed, covar=covar
        )
    names = solution.names(stem)
    return _labelled(correlations, solution, names, name, rotate, scores, replicates)


@serial
def principal(
    data: Table | Hetcor,
    nfactors: int = 1,
    *,
    rotate: str = "varimax",
    cor: str | None = None,
    correct: float | None = None,
    covar: bool = False,
    use: str = "pairwise",
    sampling_weights: Column | str = None,
) -> FactorAnalysis:
    """Rotated principal components: R's ``psych::principal``.

    Parameters
    ----------
    data, nfactors, rotate, cor, correct, covar, use, sampling_weights
        As in `fa`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> principal(load("iris").iloc[:, :4], 2).communalities.round(3).tolist()
    [0.923, 0.991, 0.984, 0.935]
    """
    check_choice(rotate, "rotate", ROTATIONS)
    cor = _kind(cor, covar)
    correlations = read_correlations(
        data, cor=cor, correct=correct, use=use, sampling_weights=sampling_weights
    )
    solution = principal_components(correlations, nfactors, rotate, covar=cor == "cov")
    is_rotated = solution.rotated.recipe.criterion is not None
    stem = ("TC" if rotate in _TRANSFORMED else "RC") if is_rotated else "PC"
    return _labelled(
        correlations, solution, solution.names(stem), "principal", rotate, "components"
    )


@serial
def factanal(
    data: Table | Hetcor,
    factors: int,
    *,
    rotation: str = "varimax",
    scores: str = "regression",
    n_obs: float | None = None,
) -> FactorAnalysis:
    """Maximum-likelihood factor analysis by the conventions of R's ``factanal``.

    The factors are those of ``fa(fm="ml")``. Here promax sharpens loadings that are not normalised,
    factors are ordered by their squared loadings, and in a Heywood case `uniquenesses` and `chisq`
    are those at the limit of 0.005.

    Parameters
    ----------
    data
        A table, a `hetcor` result, or a matrix of correlations or covariances (R's ``covmat``).
    factors
        How many to extract.
    rotation
        "varimax", "promax", "none", or another of `fa`'s.
    scores
        "regression" (Thomson's) or "Bartlett".
    n_obs
        The number of rows behind a matrix, for the test of fit.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> round(factanal(load("mtcars"), 2).chisq, 2)
    68.57
    """
    check_choice(rotation, "rotation", ROTATIONS)
    check_choice(scores, "scores", ("regression", "Bartlett"))
    correlations = read_correlations(data, n_obs=n_obs)
    solution = common_factors(correlations, factors, Method("ml"), rotation, as_factanal=True)
    names = pd.Index([f"Factor{number + 1}" for number in range(solution.loadings.shape[1])])
    return _labelled(correlations, solution, names, "ml", rotation, scores, is_factanal=True)


def _kind(cor: str | None, covar: bool) -> str | None:
    check_flags(covar=covar)
    if covar and cor not in (None, "cor", "cov"):
        raise InputError(f"`covar` cannot apply with cor={cor!r}, whose variables have no units.")
    return "cov" if covar else cor


def _labelled(
    correlations: Correlations,
    solution: Solution,
    names: pd.Index,
    method: str,
    rotation: str,
    scoring: str,
    replicates: Replicates | None = None,
    *,
    is_factanal: bool = False,
) -> FactorAnalysis:
    variables, problems = correlations.variables, list(solution.problems)
    observed = correlations.of_scored_values()
    weights, from_data = weights_for(solution, scoring, observed, is_factanal)
    if replicates is not None and replicates.n_failed:
        problems.append(f"{replicates.n_failed:,} resample(s) had no solution, and are left out.")
    if problems:
        warn(" ".join(problems))
    remarks = [_MODEL_WEIGHTS] * (not from_data) + [WORSE_OPTIMUM] * solution.beats_first
    return FactorAnalysis(
        loadings=pd.DataFrame(solution.rotated.pattern, variables, names),
        phi=pd.DataFrame(solution.rotated.phi, names, names),
        weights=pd.DataFrame(weights, variables, names),
        method=method,
        rotation=rotation if len(names) > 1 else "none",
        n_obs=correlations.n_obs,
        convergence=solution.convergence,
        notes=(*correlations.notes, *problems, *remarks),
        _input=correlations,
        _solution=solution,
        _scoring=scoring,
        _replicates=replicates,
        _is_factanal=is_factanal,
    )
