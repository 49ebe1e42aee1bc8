"""Bagged trees, as R's ipred grows them."""

from typing import cast

import numpy as np
import pandas as pd

from statmine._core.columns import Table, is_partitioned
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_integer
from statmine._core.result import frozen
from statmine._model.frame import model_frame
from statmine._trees.bagging import BaggedTree, drawn_winners, fit_bagging
from statmine._trees.control import Control
from statmine._trees.ensemble import winners
from statmine._trees.fit import Fit
from statmine._trees.training import usable_rows
from statmine.rng import Seed, as_random
from statmine.tree._ensemble import TreeEnsemble, learn_response
from statmine.tree._rpart import _without_gaps
from statmine.tree._tree import Tree


@frozen
class Bagging(TreeEnsemble):
    """The trees from `bagging`."""

    _KIND = "set of bagged trees"

    @property
    def trees(self) -> list[Tree]:
        """Each tree, whose training rows are those that it drew."""
        return [Tree(fit) for fit in self._fits()]

    @property
    def err(self) -> float:
        """ipred's out-of-bag error, which for numbers is the root of `oob_error`."""
        return self.oob_error if self._fit.classes else float(np.sqrt(self.oob_error))

    def predict(
        self,
        newdata: Table | None = None,
        type: str | None = None,
        *,
        aggregation: str | None = None,
        seed: Seed = None,
    ) -> pd.Series | pd.DataFrame:
        """Predictions for `newdata`, or out-of-bag ones for the training rows.

        Parameters
        ----------
        newdata
            A table with the predictors. A Dask DataFrame gives a lazy result.
        type
            For classes, "class", the default, or "prob". For numbers, "vector".
        aggregation
            For classes, "majority", the default, counts the trees' votes, and "average" takes the
            mean of their probabilities. Numbers are always averaged.
        seed
            Settles tied classes by R's draws. Without it the first class wins, except among
            out-of-bag votes, where the draws were made with the fit.
        """
        fit, choices = self._fit, ("majority", "average") if self._fit.classes else ("average",)
        self._check_type(type)
        aggregation = check_choice(
            choices[0] if aggregation is None else aggregation, "aggregation", choices
        )
        if aggregation == choices[0] and seed is None:
            return super().predict(newdata, type)
        if seed is not None and (not fit.classes or type == "prob"):
            raise InputError("`seed` only settles ties between predicted classes. Leave it out.")
        if is_partitioned(newdata):
            return self._lazily(newdata, type=type, aggregation=aggregation, seed=seed)
        x, index = (self._kept_x(), fit.sample.index) if newdata is None else self._read(newdata)
        tables = [
            own.method.predict(own.structure.values, "prob").to_numpy()
            for own in self._fits()
            if aggregation == "average"
        ]
        shares = fit.combined(x, out_of_bag=newdata is None, tables=tables)
        codes = winners(shares) if seed is None else drawn_winners(shares, as_random(seed))
        return self._labelled(shares, codes, type, index)

    def _fits(self) -> list[Fit]:
        return [cast(BaggedTree, group).fit for group in self._fit.groups]

    def _heading(self) -> list[str]:
        kind, ns = "classification" if self._fit.classes else "regression", self._fit.settings["ns"]
        rows = "a bootstrap sample" if ns == self.n_obs else f"{ns:,} rows"
        return [
            f"Bagged {kind} trees: {self.formula}",
            f"Trees: {self.ntree:,}, each on {rows}" if self.ntree > 1 else "One tree, on all rows",
        ]


def bagging(
    formula: str,
    data: Table,
    *,
    nbagg: int = 25,
    ns: int | None = None,
    method: str | None = None,
    na_action: str = "omit",
    cp: float | None = None,
    minsplit: int | None = None,
    minbucket: int | None = None,
    maxcompete: int = 0,
    maxsurrogate: int = 5,
    usesurrogate: int = 2,
    surrogatestyle: int = 0,
    maxdepth: int = 30,
    xval: int = 0,
    seed: Seed = None,
) -> Bagging:
    """Grow an `rpart` tree on each of some bootstrap samples, as ``ipred::bagging``.

    Parameters
    ----------
    formula, data
        As in `rpart`. The response is classes or numbers.
    nbagg
        The number of trees. As in ipred, a single tree is grown on all rows.
    ns
        If below the number of rows, each tree draws this many without replacement.
    method
        "class" or "anova". By default "class" for text or a categorical.
    na_action
        "omit" leaves out rows with any missing value, as ipred does. "rpart" keeps those that
        `rpart` would, and "fail" refuses them. New rows always follow surrogate splits.
    cp, minsplit, minbucket
        As in `rpart`, except that classification trees are grown in full: `cp` 0 and `minsplit` 2.
    maxcompete, maxsurrogate, usesurrogate, surrogatestyle, maxdepth
        As in `rpart`. Competitors change no prediction, so by default none is recorded.
    xval
        The folds in which each tree is cross-validated. That prunes nothing, but it draws random
        numbers, and ``control = rpart.control()`` in R asks for ten.
    seed
        ``seed=n`` gives the samples, and so the votes, of R's ``set.seed(n)``.

    References
    ----------
    Breiman (1996), Bagging predictors, Machine Learning 24, 123-140.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> round(bagging("Ozone ~ .", load("airquality"), nbagg=10, seed=1).err, 4)
    20.8793
    """
    nbagg, xval = check_integer(nbagg, "nbagg", 1), check_integer(xval, "xval", 0)
    frame, _ = usable_rows(model_frame(formula, data), data, None)
    frame = _without_gaps(frame, check_choice(na_action, "na_action", ("omit", "rpart", "fail")))
    if not len(frame.index):
        raise InputError("Every row has a missing value. Keep such rows with `na_action='rpart'`.")
    learned, y = learn_response(frame, method)
    ns = len(y) if ns is None else check_integer(ns, "ns", 1, len(y))
    if nbagg == 1 and ns < len(y):
        raise InputError("`ns` has no use with one tree, which is grown on all rows. Leave it out.")
    in_full = learned.name == "class"
    control = Control.checked(
        cp=(0.0 if in_full else 0.01) if cp is None else cp,
        minsplit=2 if in_full and minsplit is None and minbucket is None else minsplit,
        minbucket=minbucket,
        maxcompete=maxcompete,
        maxsurrogate=maxsurrogate,
        usesurrogate=usesurrogate,
        surrogatestyle=surrogatestyle,
        maxdepth=maxdepth,
    )
    random = as_random(seed)
    return Bagging(
        fit_bagging(
            formula, frame, learned, y, control, nbagg=nbagg, ns=ns, xval=xval, random=random
        )
    )
