"""Chernoff faces."""

import math
from typing import TYPE_CHECKING

import numpy as np

from statmine._core.columns import (
    Column,
    Floats,
    Table,
)
from statmine._core.errors import InputError
from statmine._core.options import check_flags
from statmine._core.plotting import literal
from statmine.descriptive._glyphs import lay_out, read_glyphs

if TYPE_CHECKING:
    from matplotlib.axes import Axes


FEATURES = (
    "face height",
    "face width",
    "jaw width",
    "mouth opening",
    "mouth width",
    "smile",
    "eye height",
    "eye width",
    "hair height",
    "hair width",
    "eyebrow slant",
    "nose length",
    "nose width",
    "ear width",
    "ear height",
)
_TURN = np.linspace(0, 2 * math.pi, 61)


def faces(
    data: Table, ax: "Axes | None" = None, *, labels: Column | None = None, scale: bool = True
) -> "Axes":
    """Chernoff faces, with a key to the feature that each of up to 15 numeric columns sets.

    Parameters
    ----------
    data
        A table. A feature with no column, or a missing value, is drawn at its middle.
    ax, labels, scale
        As in `stars`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> ax = faces(load("mtcars").head(6))
    """
    from matplotlib.collections import PolyCollection

    check_flags(scale=scale)
    values, names, titles = read_glyphs(data, labels, scale)
    if len(names) > len(FEATURES):
        raise InputError(
            f"`data` has {len(names)} numeric columns; a face can show {len(FEATURES)}."
        )
    settings = np.full((len(values), len(FEATURES)), 0.5)
    settings[:, : len(names)] = np.nan_to_num(values, nan=0.5)
    ax, centres = lay_out(ax, titles)
    parts = [
        (outline + centre, colour)
        for row, centre in zip(settings, centres, strict=True)
        for outline, colour in _face(dict(zip(FEATURES, row, strict=True)))
    ]
    outlines, colours = zip(*parts, strict=True)
    ax.add_collection(PolyCollection(outlines, facecolors=colours, edgecolors="black", lw=0.7))
    key = "\n".join(
        f"{feature}: {literal(name)}" for feature, name in zip(FEATURES, names, strict=False)
    )
    ax.text(1.01, 1, key, va="top", fontsize="x-small", transform=ax.transAxes)
    return ax


def _face(setting: dict[str, float]) -> list[tuple[Floats, str]]:
    """Outlines and their colours, from the back to the front."""

    def size(feature: str, least: float, most: float) -> float:
        return least + (most - least) * setting[feature]

    head = _oval(0, 0, 1, 1)
    head[:, 0] *= 1 + size("jaw width", -0.35, 0.35) * head[:, 1].clip(max=0) ** 2
    hair = _oval(0, 0.45, size("hair width", 0.85, 1.2), size("hair height", 0.6, 0.85))
    nose_width, nose_end = size("nose width", 0.05, 0.22), size("nose length", 0.0, -0.28)
    nose = np.array([[0, 0.2], [-nose_width, nose_end], [nose_width, nose_end]])
    mouth = _oval(0, -0.55, size("mouth width", 0.15, 0.5), size("mouth opening", 0.01, 0.13))
    mouth[:, 1] += size("smile", -0.22, 0.22) * (np.cos(_TURN) ** 2 - 0.5)
    ear = _oval(1.02, 0, size("ear width", 0.08, 0.24), size("ear height", 0.12, 0.34))
    eye = _oval(0.38, 0.28, size("eye width", 0.1, 0.28), size("eye height", 0.05, 0.18))
    slant = size("eyebrow slant", -0.1, 0.1)
    brow = np.array([[0.2, 0.58 - slant], [0.56, 0.58 + slant]])

    def both(outline: Floats, colour: str) -> list[tuple[Floats, str]]:
        return [(outline, colour), (outline * [-1, 1], colour)]

    parts = [(hair, "0.35"), *both(ear, "0.92"), (head, "0.92"), (nose, "0.8"), (mouth, "0.5")]
    parts += (
        both(eye, "white") + both(_oval(0.38, 0.28, 0.045, 0.045), "black") + both(brow, "black")
    )
    stretch = size("face width", 0.55, 0.9), size("face height", 0.6, 1.0)
    return [(outline * stretch, colour) for outline, colour in parts]


def _oval(x: float, y: float, width: float, height: float) -> Floats:
    return np.column_stack([x + width * np.cos(_TURN), y + height * np.sin(_TURN)])
