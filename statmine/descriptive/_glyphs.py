"""One small drawing for each row of a table: stars and Chernoff faces."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
    as_matrix,
    as_series,
    check_same_rows,
    is_numeric,
)
from statmine._core.errors import InputError
from statmine._core.result import axes_or_new, literal
from statmine.descriptive._input import scored_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_GLYPHS = 400
_CELL = np.array([2.4, -2.8])  # a glyph has a radius of 1, and a label below it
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


def stars(
    data: Table, ax: "Axes | None" = None, *, labels: Column | None = None, scale: bool = True
) -> "Axes":
    """R's ``stars``: a ray for each numeric column, anticlockwise from the right, and a key.

    With `scale`, each column runs from 0 at its minimum to 1 at its maximum; without, the values
    must lie there already. A missing value has no ray.

    >>> from statmine.datasets import load
    >>> ax = stars(load("mtcars").iloc[:8, :7])
    """
    from matplotlib.collections import LineCollection, PolyCollection

    values, names, titles = _read(data, labels, scale)
    angles = 2 * math.pi * np.arange(len(names)) / len(names)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    ax, centres = _lay_out(ax, titles)
    # The key stands to the right of the first row, with room for its names.
    key = np.array([centres[:, 0].max() + 2 * _CELL[0], 0.0])
    centres, values = (
        np.vstack([centres, key]),
        np.vstack([np.nan_to_num(values), np.ones(len(names))]),
    )
    tips = centres[:, None] + values[:, :, None] * rays
    spokes = np.stack([np.broadcast_to(centres[:, None], tips.shape), tips], axis=2).reshape(
        -1, 2, 2
    )
    ax.add_collection(
        PolyCollection(list(tips), facecolors="lightgray", edgecolors="black", lw=0.8)
    )
    ax.add_collection(LineCollection(list(spokes), colors="black", linewidths=0.4))
    for name, ray in zip(names, rays, strict=True):
        side = "center" if abs(ray[0]) < 0.1 else "left" if ray[0] > 0 else "right"
        x, y = key + 1.2 * ray
        ax.text(x, y, literal(name), ha=side, va="center", fontsize="x-small")
    ax.set_xlim(right=key[0] + _CELL[0])
    return ax


def faces(
    data: Table, ax: "Axes | None" = None, *, labels: Column | None = None, scale: bool = True
) -> "Axes":
    """Chernoff faces, with a key to the feature that each of up to 15 numeric columns sets.

    `scale` is as in `stars`. A feature with no column, or a missing value, is drawn at its middle.

    >>> from statmine.datasets import load
    >>> ax = faces(load("mtcars").head(6))
    """
    from matplotlib.collections import PolyCollection

    values, names, titles = _read(data, labels, scale)
    if len(names) > len(FEATURES):
        raise InputError(
            f"`data` has {len(names)} numeric columns; a face can show {len(FEATURES)}."
        )
    settings = np.full((len(values), len(FEATURES)), 0.5)
    settings[:, : len(names)] = np.nan_to_num(values, nan=0.5)
    ax, centres = _lay_out(ax, titles)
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


def _read(data: Table, labels: Column | None, scale: bool) -> tuple[Floats, pd.Index, Any]:
    """The numeric columns from 0 to 1, their names, and a title for each row."""
    frame = scored_frame(data, "`data`")
    titles = frame.index if labels is None else as_series(labels, "`labels`")
    if labels is not None:
        check_same_rows(labels, "`labels`", frame, "`data`")
    frame = frame.loc[:, [is_numeric(column) for _, column in frame.items()]]
    if frame.empty or len(frame) > _MOST_GLYPHS:
        raise InputError(f"`data` needs a numeric column, and from 1 to {_MOST_GLYPHS} rows.")
    values = as_matrix(frame, allow_missing=True)
    if scale:
        low, high = np.fmin.reduce(values) / 2, np.fmax.reduce(values) / 2
        values = (values / 2 - low) / np.where(high > low, high - low, np.nan)
    elif ((values < 0) | (values > 1)).any():
        raise InputError("`data` has values outside 0 to 1. Rescale it, or use `scale=True`.")
    return values, frame.columns, titles


def _lay_out(ax: "Axes | None", titles: Any) -> tuple["Axes", Floats]:
    """Bare axes with the titles on a grid, and the centre of each glyph."""
    across = math.ceil(math.sqrt(len(titles)))
    down = math.ceil(len(titles) / across)
    centres = np.column_stack(np.divmod(np.arange(len(titles)), across)[::-1]) * _CELL
    ax = axes_or_new(ax, (min(1.2 * across + 2.5, 16), min(1.35 * down + 0.5, 16)))
    for (x, y), title in zip(centres, titles, strict=True):
        ax.text(x, y - 1.1, literal(title), ha="center", va="top", fontsize="x-small")
    right, bottom = centres[:, 0].max(), centres[:, 1].min()
    ax.set(xlim=(-1.3, right + 1.3), ylim=(bottom - 1.6, 1.5), aspect="equal")
    ax.set_axis_off()
    return ax, centres
