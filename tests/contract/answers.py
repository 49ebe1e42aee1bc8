"""Any answer as numbers and words, so that two answers can be compared."""

import warnings
from numbers import Real

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import NullFormatter, ScalarFormatter
from numpy.testing import assert_allclose

from statmine import EstimateWarning, InputError
from statmine._core.result import Result

_ROW_LABELS = {"site", "basket"}


def outcome(call, table):
    """The answer or the InputError. Any other exception, or a stray warning, is raised."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EstimateWarning)
        try:
            return call.run(table)
        except InputError as error:
            return error


def table_of(answer):
    if isinstance(answer, Result):
        return answer.to_frame()
    if isinstance(answer, Axes):
        return pd.DataFrame(np.ma.vstack([np.empty((0, 2)), *_marks(answer)]).filled(np.nan))
    return pd.DataFrame(answer if np.ndim(answer) else [answer])


def _marks(ax):
    yield from (line.get_xydata() for line in ax.lines)
    yield from (
        patch.get_patch_transform().transform(patch.get_path().vertices) for patch in ax.patches
    )
    for collection in ax.collections:
        yield collection.get_offsets()
        yield from (path.vertices for path in collection.get_paths())
    for inset in ax.child_axes:
        yield from _marks(inset)


def assert_text_is_literal(figure):
    """matplotlib would read `inputs.MARKUP` as a formula, and fail when it draws."""
    for axis in figure.findobj(Axis):
        if not isinstance(axis.get_major_formatter(), ScalarFormatter | NullFormatter):
            axis.get_ticklabels()  # fills them in
    texts = [text.get_text() for text in figure.findobj(Text) if text.get_parse_math()]
    assert [text for text in texts if "<script>$" in text] == []


def _numbers_and_words(table):
    """The numbers, with NaN in the place of each word, and the words. A category is both."""
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in table.dtypes):
        return table.to_numpy(float), []
    cells = np.where(table.isna(), np.nan, table.to_numpy(object))
    is_number = np.vectorize(lambda cell: isinstance(cell, Real | np.bool_), [bool])(cells)
    numbers = np.where(is_number, cells, np.nan).astype(float)
    for at in np.flatnonzero(table.dtypes == "category"):
        numbers[:, at] = table.iloc[:, at].cat.codes.replace(-1, np.nan)
    return numbers, cells[~is_number].tolist()


def assert_same(answer, expected, *, labels=True):
    """`labels=False` is for input whose rows or columns have other labels."""
    if isinstance(expected, InputError):
        assert isinstance(answer, InputError), f"The plain input was refused: {expected}"
        return
    if isinstance(answer, InputError):
        raise answer
    answer, expected = table_of(answer), table_of(expected)
    assert answer.shape == expected.shape
    numbers, words = _numbers_and_words(answer)
    expected_numbers, expected_words = _numbers_and_words(expected)
    if labels:
        assert words == expected_words
    else:
        is_label = np.isnan(expected_numbers).all(axis=0) | expected.columns.isin(_ROW_LABELS)
        numbers, expected_numbers = numbers[:, ~is_label], expected_numbers[:, ~is_label]
    assert_allclose(numbers, expected_numbers, rtol=1e-9, atol=1e-12)
