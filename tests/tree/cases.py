"""Seeded random fits, across methods and options."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from statmine.tree import rpart

RESPONSES = {
    "anova": "y",
    "class": "y",
    "poisson": "cbind(time, y)",
    "exp": "Surv(time, y)",
}


@dataclass(frozen=True)
class Case:
    method: str
    data: pd.DataFrame
    new: pd.DataFrame
    options: dict

    @property
    def formula(self):
        return f"{RESPONSES[self.method]} ~ ."

    def fit(self):
        return rpart(self.formula, self.data, method=self.method, **self.options)


def random_predictors(generator, n, count):
    """A table of every kind of predictor, and a signal that depends on it."""
    columns, signal = {}, np.zeros(n)
    shared = generator.normal(size=n)
    for j in range(count):
        hidden = 0.6 * shared + generator.normal(size=n)
        kind = generator.choice(["number", "number", "count", "factor", "ordered", "logical"])
        levels = generator.integers(2, 8)
        codes = np.clip((hidden + 2) * levels / 4, 0, levels - 1).astype(int)
        if kind == "number":
            column = pd.Series(hidden.round(5))
        elif kind == "count":
            column = pd.Series(codes - 1.0)
        elif kind == "logical":
            column = pd.Series(hidden > 0, dtype="boolean")
        else:
            codes = codes if kind == "ordered" else generator.permutation(levels)[codes]
            names = list("abcdefgh")[: levels + generator.integers(2)]
            column = pd.Series(pd.Categorical.from_codes(codes, names, kind == "ordered"))
        # The first has no gaps, so that no row is dropped.
        gaps = generator.random(n) < generator.choice([0, 0.05, 0.3]) * (j > 0)
        columns[f"x{j}"] = column.mask(gaps)
        signal += generator.normal() * np.where(generator.random() < 0.3, abs(hidden), hidden)
    return pd.DataFrame(columns), signal / signal.std()


def _response(generator, method, signal):
    n, options = len(signal), {}
    noisy = signal + generator.normal(size=n)
    if method == "anova":
        return {"y": noisy.round(generator.choice([0, 5, 5]))}, options
    if method == "class":
        count = generator.choice([2, 2, 3, 4])
        codes = generator.permutation(count)[noisy.argsort().argsort() ** 2 * count // n**2]
        options["split"] = str(generator.choice(["gini", "information"]))
        if generator.random() < 0.3:
            options["prior"] = (1 + generator.multinomial(16 - count, np.ones(count) / count)) / 16
        if generator.random() < 0.3:
            options["loss"] = generator.integers(1, 5, (count, count)) * (1 - np.eye(count))
        return {"y": pd.Categorical.from_codes(codes, list("ABCD")[:count])}, options
    if generator.random() < 0.4:
        options["shrink"] = float(generator.choice([0.5, 2]))
        options["xval_error"] = str(generator.choice(["deviance", "sqrt"]))
    if method == "poisson":
        time = generator.uniform(0.5, 2, n).round(4)
        return {"time": time, "y": generator.poisson(time * np.exp(signal / 2))}, options
    time = (generator.exponential(np.exp(-signal)) + 0.01).round(generator.choice([2, 5]))
    return {"time": time, "y": (generator.random(n) < 0.7).astype(int)}, options


def random_controls(generator, n, count):
    choices = {
        "cp": [0.002, 0.005, 0.02, 0.04],
        "minsplit": [10, 15, 30],
        "minbucket": [4, 6, 10],
        "maxcompete": [0, 1, 2],
        "maxsurrogate": [0, 1, 2, 3],
        "usesurrogate": [0, 1],
        "surrogatestyle": [1],
        "maxdepth": [1, 2, 4],
    }
    options = {
        name: generator.choice(values).item()
        for name, values in choices.items()
        if generator.random() < 0.25
    }
    options["xval"] = generator.permutation(np.arange(n) % generator.choice([2, 3, 5]) + 1)
    if generator.random() < 0.2:
        options["cost"] = generator.uniform(1, 2, count).round(3)
    weights = [
        generator.integers(1, 4, n).astype(float),
        generator.integers(0, 5, n).astype(float),
        generator.uniform(0.5, 2, n).round(5),
    ]
    if generator.random() < 0.4:
        options["weights"] = weights[generator.integers(3)]
    return options


def random_case(seed):
    generator = np.random.default_rng(seed)
    method = ["anova", "class", "poisson", "class", "exp"][seed % 5]
    n, count = generator.integers(50, 130), generator.integers(1, 6)
    table, signal = random_predictors(generator, n + 12, count)
    response, options = _response(generator, method, signal[:n])
    new = table[n:].mask(generator.random((12, count)) < 0.2).reset_index(drop=True)
    data = table[:n].assign(**response)
    return Case(method, data, new, options | random_controls(generator, n, count))
