"""Classification trees."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Factor,
    Floats,
    Table,
    as_factor,
)
from statmine._core.compiled import read_only
from statmine._core.errors import InputError
from statmine._core.options import check_choice
from statmine._core.printing import format_numbers
from statmine._model.classes import read_loss, read_prior
from statmine._model.encoding import level_name
from statmine._model.frame import ModelFrame
from statmine._trees.engine.classes import Classes
from statmine._trees.engine.gini import Gini
from statmine._trees.engine.layout import Records
from statmine._trees.engine.levels import most_levels_searched
from statmine._trees.methods.anova import single_response
from statmine._trees.methods.base import Method, tint

_MOST_CLASSES = 1000


@dataclass(frozen=True)
class ClassMethod(Method):
    """`totals`, `prior` and `loss` end at the last class that occurs; `classes` has them all."""

    name = "class"
    title = "Classification tree"
    types = ("prob", "class", "vector", "matrix")

    classes: list[Any]
    ordered: bool
    totals: list[float]  # the weight of each class
    prior: list[float]
    loss: list[list[float]]
    split: str

    @classmethod
    def learn(
        cls, frame: ModelFrame, weights: Floats, prior: Column, loss: Table, split: str
    ) -> tuple[Self, Floats]:
        label, column = single_response(frame, cls.name)
        if frame.offset is not None:
            raise InputError("A classification tree has no use for offset(). Remove it.")
        factor = as_factor(column, label)
        method = cls.of(factor, weights, label, prior=prior, loss=loss, split=split)
        return method, factor.codes.astype(float)[:, None]

    @classmethod
    def of(
        cls,
        factor: Factor,
        weights: Floats,
        label: str,
        *,
        prior: Column = None,
        loss: Table = None,
        split: str = "gini",
    ) -> Self:
        count = max(int(factor.codes.max()) + 1, 2)
        if count > _MOST_CLASSES:
            raise InputError(
                f"{label} has {count:,} classes, and the limit is {_MOST_CLASSES:,}. "
                "If it is a measurement, make it numeric and use `method='anova'`."
            )
        totals = np.bincount(factor.codes, weights if len(weights) else None, count).astype(float)
        classes = factor.levels.tolist()
        return cls(
            classes,
            factor.ordered,
            totals.tolist(),
            (totals / totals.sum() if prior is None else _prior(prior, classes, totals)).tolist(),
            (1 - np.eye(count) if loss is None else _loss(loss, classes, count)).tolist(),
            check_choice(split, "split", ("gini", "information")),
        )

    @property
    def legend(self) -> str:
        return "loss, yval, (yprob)"

    @property
    def most_levels(self) -> float:
        return (
            most_levels_searched(int(np.count_nonzero(self.totals)))
            if len(self.totals) > 2
            else np.inf
        )

    @property
    def _shares(self) -> Floats:
        """Each class's share of the weight. An empty class has infinity, to divide by."""
        totals = np.array(self.totals)
        return np.where(totals > 0, totals / totals.sum(), np.inf)

    def criterion(self, y: Floats, weights: Floats) -> Classes:
        loss, prior = np.array(self.loss, float), np.array(self.prior, float)
        expected = loss * prior[:, None]
        # Running sums, to round as rpart does.
        altered = expected.cumsum(axis=1)[:, -1] / (expected.cumsum()[-1] * self._shares)
        return Classes(
            read_only(y[:, 0], np.int16),
            weights,
            loss,
            prior / self._shares,
            altered,
            self.split == "information",
        )

    def forest_criterion(self, y: Floats, weights: Floats) -> Gini:
        return Gini(read_only(y[:, 0], np.int16), weights, len(self.totals))

    def accepts(self, y: Floats, values: Floats) -> bool:
        count = len(self.totals)
        codes = np.arange(min(count, len(self.classes)))
        shapes = y.shape[1:], values.shape[1:], np.shape(self.prior), np.shape(self.loss)
        return bool(
            shapes == ((1,), (count + 1,), (count,), (count, count))
            and 2 <= count <= _MOST_CLASSES
            and np.isin(y, codes).all()
            and np.isin(values[:, 0] - 1, codes).all()
        )

    def _counts(self, values: Floats) -> Floats:
        return self._all_classes(values[:, 1:])

    def _masses(self, values: Floats) -> Floats:
        """The probability of being in the node and of each class."""
        return self._all_classes(values[:, 1:] * self.prior / (self._shares * sum(self.totals)))

    def _probabilities(self, values: Floats) -> Floats:
        masses = self._masses(values)
        with np.errstate(invalid="ignore"):  # a node of classes whose priors are 0
            return masses / masses.sum(axis=1, keepdims=True)

    def _all_classes(self, table: Floats) -> Floats:
        padded = np.zeros((len(table), max(len(self.classes), table.shape[1])))
        padded[:, : table.shape[1]] = table
        return padded[:, : len(self.classes)]

    def _predicted(self, values: Floats) -> Any:
        return values[:, 0].astype(np.intp) - 1

    def _names(self, values: Floats) -> list[str]:
        return [level_name(self.classes[code]) for code in self._predicted(values)]

    def predict(self, values: Floats, type: str) -> pd.Series | pd.DataFrame:
        if type == "prob":
            return pd.DataFrame(self._probabilities(values), columns=self.classes)
        if type == "class":
            codes = self._predicted(values)
            return pd.Series(pd.Categorical.from_codes(codes, self.classes, self.ordered))
        return super().predict(values, type)

    def columns(self, values: Floats) -> dict[str, Any]:
        names = [level_name(level) for level in self.classes]
        counts = zip(names, self._counts(values).T, strict=True)
        probabilities = zip(names, self._probabilities(values).T, strict=True)
        return {
            "yval": values[:, 0],
            **{f"count_{name}": column for name, column in counts},
            **{f"prob_{name}": column for name, column in probabilities},
            "nodeprob": self._masses(values).sum(axis=1),
        }

    def residuals(self, y: Floats, values: Floats, type: str) -> pd.Series:
        actual = y[:, 0].astype(np.intp)
        if type == "usual":
            return pd.Series(np.array(self.loss)[actual, self._predicted(values)])
        fitted = self._probabilities(values)[np.arange(len(actual)), actual]
        with np.errstate(divide="ignore"):
            odds, surprise = (1 - fitted) / fitted, np.log(1 / fitted)
        return pd.Series(np.sqrt(odds if type == "pearson" else 2 * surprise))

    def printed(self, values: Floats, digits: int) -> list[str]:
        probabilities = self._probabilities(values)
        if len(self.classes) < 5:
            cells = format_numbers(probabilities.ravel(), digits)
        else:
            cells = [f"{probability:.2g}" for probability in probabilities.ravel()]
        rows = _joined(cells, len(values))
        return [f"{name} ({row})" for name, row in zip(self._names(values), rows, strict=True)]

    def describe(self, nodes: Records, values: Floats, digits: int) -> list[str]:
        names, chances = self._names(values), self._masses(values).sum(axis=1)
        with np.errstate(invalid="ignore"):
            losses = nodes["risk"] / (nodes["weight"][0] * chances)
        counts = _joined([f"{count:5g}" for count in self._counts(values).flat], len(values))
        shares = _joined([f"{p:5.3f}" for p in self._probabilities(values).flat], len(values))
        width = max(map(len, names))
        return [
            f"  predicted class={name:{width}}  expected loss={loss:.{digits}g}  "
            f"P(node) ={chance:.{digits}g}\n    class counts: {count}\n   probabilities: {share} "
            for name, loss, chance, count, share in zip(
                names, losses, chances, counts, shares, strict=True
            )
        ]

    def captions(self, values: Floats, digits: int) -> list[str]:
        """The class, and as in rpart.plot the probability of the second class, or of each."""
        probabilities = self._probabilities(values)
        if len(self.classes) == 2:
            probabilities = probabilities[:, 1:]
        elif len(self.classes) > 6:
            probabilities = probabilities[np.arange(len(values)), self._predicted(values)]
        rows = _joined([f"{p:.2f}" for p in probabilities.flat], len(values))
        return [f"{name}\n{row}" for name, row in zip(self._names(values), rows, strict=True)]

    def colours(self, values: Floats) -> Floats:
        predicted, even = self._predicted(values), 1 / max(len(self.classes), 2)
        sure = np.nan_to_num(self._probabilities(values)[np.arange(len(values)), predicted])
        return tint(predicted, (sure - even) / (1 - even))


def _joined(cells: list[str], rows: int) -> list[str]:
    return [" ".join(row) for row in np.array(cells, object).reshape(rows, -1)]


def _prior(prior: Column, classes: list[Any], totals: Floats) -> Floats:
    values = np.append(read_prior(prior, classes, at_least=len(totals)), 0.0)[: len(totals)]
    if not (values * totals).any():
        raise InputError("`prior` is 0 for every class that occurs, which leaves nothing to fit.")
    return values


def _loss(loss: Table, classes: list[Any], count: int) -> Floats:
    values = read_loss(loss, classes, at_least=count)
    used = values[:count, :count]
    if (values < 0).any() or values.diagonal().any() or not used.any(axis=1).all():
        raise InputError(
            "`loss` must have zeros on its diagonal, no negative value, "
            "and a positive value in each row."
        )
    return used
