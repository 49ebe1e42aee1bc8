"""Samples that several test modules use."""

import numpy as np

# T-cell receptors, from Sepúlveda, Paulino and Carneiro (2010), Boletim SPE, spring, 63-69.
ARTICLE = np.repeat([1, 2, 3, 4, 5, 21, 52], [17, 8, 1, 2, 1, 1, 1])
MODELS = ["homog", "geom", "gamma", "lognorm", "yule"]


def simulate(model, species, random):
    """Counts, zeros included, of a community that follows `model`."""
    rates = {
        "homog": lambda: np.full(species, 1.5),
        "geom": lambda: random.exponential(2, species),
        "gamma": lambda: random.gamma(1.5, 2, species),
        "lognorm": lambda: random.lognormal(0.5, 1.2, species),
        "yule": lambda: random.exponential(np.expm1(random.exponential(1 / 1.5, species))),
    }
    return random.poisson(rates[model]())
