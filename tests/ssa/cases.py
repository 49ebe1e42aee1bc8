"""Rssa's stored answers, which count components from 1, and series that the tests share."""

import json
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parents[1] / "data" / "rssa"


def rssa_case(name):
    case = json.loads((FOLDER / f"{name}.json").read_text())
    return case["input"], case["expected"]


def from_zero(group):
    return [number - 1 for number in group]


def assert_close(actual, expected, tolerance=1e-8):
    """Every value is within `tolerance` times the largest expected one."""
    expected = np.asarray(expected)
    assert np.shape(actual) == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def assert_same_roots(actual, expected):
    assert len(actual) == len(expected)
    distances = np.abs(np.subtract.outer(actual, expected))
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 1e-8


def wave(length, period, phase=0.0):
    return np.sin(2 * np.pi * np.arange(length) / period + phase)


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def noisy_series(length, seed=0):
    signal = 10 * np.arange(length) / length + 3 * wave(length, 12) + 2 * wave(length, 7.3)
    return signal + noise(length, seed)
