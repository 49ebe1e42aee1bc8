"""Scores of several scales, from their keys."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table, check_size
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_flags
from statmine._core.result import frozen
from statmine._core.shapes import as_variables
from statmine.factor._adequacy import squared_multiple_correlations
from statmine.factor._input import standardised
from statmine.factor._items import Keys, item_numbers, positions_note, row_scores, signed_names
from statmine.factor._pearson import covariances
from statmine.factor._report import Report, Sections
from statmine.factor._serial import serial


@frozen
class ScaleScores(Report):
    """`scores` and `missing`, the unanswered items, have a column for each scale.

    `cor` holds the scales' correlations. `corrected` has those below its diagonal, alpha on it, and
    above it the correlations corrected for attenuation. `item_cor` correlates items with scales,
    and `item_corrected` allows for their overlap and for the scale's reliability.
    """

    scores: pd.DataFrame
    missing: pd.DataFrame
    alpha: pd.Series
    average_r: pd.Series
    g6: pd.Series
    n_items: pd.Series
    cor: pd.DataFrame
    corrected: pd.DataFrame
    item_cor: pd.DataFrame
    item_corrected: pd.DataFrame
    n_obs: int
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """A row per scale."""
        table = {name: getattr(self, name) for name in ("n_items", "alpha", "average_r", "g6")}
        return pd.DataFrame(table | {"mean": self.scores.mean(), "sd": self.scores.std()})

    def _sections(self) -> Sections:
        sections: Sections = [f"Scale scores, n = {self.n_obs:,}", self.to_frame()]
        if len(self.alpha) > 1:
            title = "Correlations below the diagonal, alpha on it, and corrected correlations above"
            sections += [title, self.corrected]
        return [*sections, *self.notes]


@serial
def score_items(
    keys: Mapping[Hashable, Keys] | pd.DataFrame,
    items: Table,
    *,
    totals: bool = False,
    impute: str = "median",
    min: float | None = None,
    max: float | None = None,
) -> ScaleScores:
    """Score scales, and give their reliabilities and correlations: R's ``psych::scoreItems``.

    Parameters
    ----------
    keys
        Each scale's items, with a minus before those to reverse; or a table of 1, -1 and 0, with
        a row for each item and a column for each scale.
    items
        The answers. Columns that no key names are not read. Categoricals count as in `alpha`.
    totals
        Sum the items, and do not average them.
    impute
        Fill a gap with the item's "median" or "mean", or with "none" score the answered items.
        A row that answered none of a scale's items scores NaN, where psych would invent a score.
    min, max
        The ends of the response scale, about which items are reversed. By default they are a
        categorical's first and last levels, or the least and greatest of the numeric answers.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> keys = {"agree": ["-A1", "A2", "A3", "A4", "A5"], "open": ["O1", "-O2", "O3", "O4", "-O5"]}
    >>> score_items(keys, load("bfi")).scores.iloc[0].tolist()
    [4.0, 3.0]
    """
    check_flags(totals=totals)
    check_choice(impute, "impute", ("median", "mean", "none"))
    frame = as_variables(items, "`items`")
    check_size(frame, rows=3, label="`items`")
    table = _key_table(keys, frame.columns)
    signs, names, scales = table.to_numpy(float), table.index, table.columns
    values, mirrors = item_numbers(frame[names], min, max)
    if (flat := np.nanmax(values, axis=0) == np.nanmin(values, axis=0)).any():
        raise InputError(f"{listing(names[flat])} is constant. Leave it out of `keys`.")
    absent, n_items = np.isnan(values), np.abs(signs).sum(axis=0)
    missing, notes = (absent @ np.abs(signs)).astype(int), list(positions_note(frame[names]))
    if absent.any():
        fate = "are left out of their scores" if impute == "none" else f"are the item's {impute}"
        notes.append(
            f"{absent.sum():,} missing answers in {absent.any(axis=1).sum():,} rows {fate}."
        )
        if impute != "none":
            centres = (np.nanmedian if impute == "median" else np.nanmean)(values, axis=0)
            values = np.where(absent, centres, values)
        elif totals:
            warn("A total counts an unanswered item as 0. Use means, or set `impute`.")
    scores = np.column_stack(
        [
            row_scores(np.where(key < 0, mirrors - values, values)[:, key != 0], totals=totals)
            for key in signs.T
        ]
    )
    scores[missing == n_items] = np.nan
    covariance = covariances(values - np.nanmean(values, axis=0))
    with np.errstate(divide="ignore", invalid="ignore"):
        by_scale, by_pair, by_item = _reliabilities(covariance, signs)
    return ScaleScores(
        scores=pd.DataFrame(scores, frame.index, scales),
        missing=pd.DataFrame(missing, frame.index, scales),
        n_items=pd.Series(n_items.astype(int), scales),
        n_obs=len(frame),
        notes=tuple(notes),
        **{name: pd.Series(x, scales) for name, x in by_scale.items()},
        **{name: pd.DataFrame(x, scales, scales) for name, x in by_pair.items()},
        **{name: pd.DataFrame(x, names, scales) for name, x in by_item.items()},
    )


def _key_table(keys: Mapping[Hashable, Keys] | pd.DataFrame, items: pd.Index) -> pd.DataFrame:
    """A sign for each item that is used, in each scale."""
    if isinstance(keys, pd.DataFrame):
        if not keys.isin([-1, 0, 1]).all(axis=None):
            raise InputError("A table of `keys` must hold 1, -1 and 0 alone.")
        signed_names(keys.index, items)
        table = keys[keys.any(axis="columns")]
    elif isinstance(keys, Mapping) and keys:
        columns = {}
        for scale, key in keys.items():
            names, minus = signed_names(key, items)
            if len(set(names)) < len(names):
                raise InputError(f"`keys` lists an item twice in {scale!r}.")
            columns[scale] = pd.Series(np.where(minus, -1, 1), names)
        table = pd.concat(columns, axis="columns").fillna(0)
    else:
        raise InputError('`keys` must name the scales, as in {"agree": ["-A1", "A2", "A3"]}.')
    if (empty := ~table.any().to_numpy()).any() or table.empty:
        raise InputError(f"`keys` gives no items for {listing(table.columns[empty]) or 'a scale'}.")
    return table


def _reliabilities(covariance: Floats, signs: Floats) -> list[dict[str, Floats]]:
    """The figures of each scale, of each pair of scales, and of each item with each scale."""
    size, variances = np.abs(signs).sum(axis=0), np.diag(covariance)
    between = signs.T @ covariance @ signs
    totals, cor = np.diag(between), standardised(between)[0]
    alpha = np.where(size > 1, size / (size - 1) * (1 - variances @ signs**2 / totals), np.nan)
    matrix = standardised(covariance)[0]
    is_known = np.isfinite(matrix).all()  # some pairs of items may never have been asked together
    errors = variances * (1 - squared_multiple_correlations(matrix) if is_known else np.nan)
    common = totals - errors @ signs**2
    corrected = np.where(np.tri(len(cor), dtype=bool), cor, cor / np.sqrt(np.outer(alpha, alpha)))
    np.fill_diagonal(corrected, alpha)
    with_scales = covariance @ signs
    return [
        {"alpha": alpha, "average_r": alpha / (size - alpha * (size - 1)), "g6": common / totals},
        {"cor": cor, "corrected": corrected},
        {
            "item_cor": with_scales / np.sqrt(np.outer(variances, totals)),
            "item_corrected": (with_scales - errors[:, None] * signs)
            / np.sqrt(np.outer(variances, common)),
        },
    ]
