"""Data that several test files use."""

import numpy as np

from statmine.datasets import load

IRIS = load("iris").iloc[:, :4]
SPECIES = load("iris")["Species"]
CARS = load("mtcars")
AIR = load("airquality").iloc[:, :4]


def blobs(seed, k=3, size=40, width=2, spread=12):
    """Normal clusters around points of a circle, and their labels."""
    labels = np.repeat(np.arange(k), size)
    values = np.random.default_rng(seed).normal(size=(k * size, width))
    angles = 2 * np.pi * labels / k
    values[:, :2] += spread * np.column_stack([np.cos(angles), np.sin(angles)])
    return values.round(6), labels
