"""Any clusterer behind one call: a name, a function or a scikit-learn estimator."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from statmine._core import openmp
from statmine._core.columns import Floats, Integers, Table
from statmine._core.errors import InputError
from statmine._core.options import check_choice
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.reading import Space, as_dissimilarity, read_numbers, read_space
from statmine.cluster._cmeans import cmeans
from statmine.cluster._dendrogram import cut_into
from statmine.cluster._hclust import hclust
from statmine.cluster._kmeans import kmeans
from statmine.cluster._labels import read_labels
from statmine.cluster._linkage import METHODS
from statmine.cluster._pam import medoid_labels, pam


def _space(data: pd.DataFrame | Dissimilarity) -> Space:
    return data if isinstance(data, Dissimilarity) else read_space(data, diss=False)


def _pam(data: Table, k: int, weights: Floats | None = None) -> Integers:
    return medoid_labels(_space(data).square(), k, weights)


def _kmeans(data: Table, k: int, seed: int, weights: Floats | None = None) -> Integers:
    return openmp.kmeans(read_numbers(data, diss=False).to_numpy(), k, seed, weights).labels_


def _hierarchy(method: str, data: Table, k: int) -> Integers:
    return cut_into(hclust(as_dissimilarity(_space(data)), method).linkage, k)


_NAMED: dict[str, Callable[..., Any]] = {
    "pam": _pam,
    "kmeans": _kmeans,
    "cmeans": partial(cmeans, iter_max=10_000),
    **{method: partial(_hierarchy, method) for method in METHODS},
}


def is_clusterer(given: Any) -> bool:
    return isinstance(given, str) or callable(given) or hasattr(type(given), "fit_predict")


class Clusterer:
    """Passes on the number of clusters, a seed and weights, by the names that the method knows."""

    def __init__(self, given: Any, has_k: bool) -> None:
        if not is_clusterer(given) or isinstance(given, type) or given is hclust:
            raise InputError(
                '`clusterer` must be "pam", "kmeans", "cmeans", a method of `hclust` such as '
                '"ward.D2", a function of (data, k), or a scikit-learn estimator such as KMeans().'
            )
        if isinstance(given, str):
            given = _NAMED[check_choice(given, "clusterer", _NAMED)]
        function = getattr(given, "func", given)  # of a `partial`
        self.shares_stream = function is kmeans
        if not has_k and (given in _NAMED.values() or given in (cmeans, kmeans, pam)):
            raise InputError("This clusterer needs `k`, the number of clusters.")
        self.method, self.is_estimator = given, hasattr(given, "fit_predict")
        self.arguments = set(
            inspect.signature(given.fit if self.is_estimator else given).parameters
        )

    @property
    def takes_weights(self) -> bool:
        return ("sample_weight" if self.is_estimator else "weights") in self.arguments

    def __call__(
        self,
        data: pd.DataFrame | Dissimilarity,
        k: int | None,
        seed: Any,
        weights: Floats | None = None,
    ) -> Integers:
        """Each row's cluster, numbered from 0. `seed` is a number, unless this `shares_stream`."""
        fit = self._estimate if self.is_estimator else self._call
        codes = _numbered(fit(data, k, seed, weights))
        if len(codes) != len(data):
            raise InputError(f"The clusterer gave {len(codes):,} labels for {len(data):,} rows.")
        return codes

    def _call(self, data: Any, k: int | None, seed: int, weights: Floats | None) -> Any:
        options: dict[str, Any] = {"seed": seed} if "seed" in self.arguments else {}
        if "diss" in self.arguments and isinstance(data, pd.DataFrame):
            options["diss"] = False
        if weights is not None:
            options["weights"] = weights
        return self.method(data, **options) if k is None else self.method(data, k, **options)

    def _estimate(self, data: Any, k: int | None, seed: int, weights: Floats | None) -> Any:
        model = seeded(self.method, seed)
        settings = model.get_params()
        if k is not None:
            model.set_params(**{_count_parameter(settings): k})
        if isinstance(data, Dissimilarity):
            if "precomputed" not in [v for name, v in settings.items() if name.endswith("metric")]:
                raise InputError('For dissimilarities, the estimator needs metric="precomputed".')
            values = data.square()
        else:
            values = data.to_numpy()
        options = {} if weights is None else {"sample_weight": weights}
        with openmp.serial_openmp():
            return model.fit_predict(values, **options)


def _numbered(found: Any) -> Integers:
    """Most clusterers give a plain vector of whole numbers, which needs no reading as a column."""
    if type(found) is np.ndarray and found.ndim == 1 and found.dtype.kind == "i":
        return np.unique(found, return_inverse=True)[1]
    return read_labels(found, "The clusterer's result")[0]


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with this seed wherever the user set none."""
    from sklearn.base import clone

    model = clone(estimator)
    settings = model.get_params()
    unset = [name for name in settings if name.endswith("random_state") and settings[name] is None]
    return model.set_params(**dict.fromkeys(unset, seed))


def _count_parameter(settings: dict[str, Any]) -> str:
    """In a pipeline, the last step that has such a parameter is the one that clusters."""
    for ending in ("n_clusters", "n_components"):
        if names := [name for name in settings if name.endswith(ending)]:
            return names[-1]
    raise InputError("This estimator chooses its own number of clusters. Leave `k` out.")
