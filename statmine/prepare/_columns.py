"""A table's columns as the rows of numbers that the kernels take."""

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, kind_of
from statmine._model.predictors import Predictor
from statmine._model.syntax import Name


def learn_columns(table: pd.DataFrame) -> tuple[list[Predictor], Floats]:
    """Each column's coding, and a row of numbers for each column. Logicals are factors."""
    predictors, values = [], np.empty(table.shape[::-1])
    for position, (name, column) in enumerate(table.items()):
        if kind_of(column) == "logical":
            codes = column.astype("Int8").fillna(-1).to_numpy(np.int8)
            column = pd.Series(pd.Categorical.from_codes(codes, [False, True]))
        predictor, values[position] = Predictor.learn(Name(str(name)), column, 1.0)
        predictors.append(predictor)
    return predictors, values


def sorted_rows(values: Floats) -> np.ndarray:
    """The rows as the kernels want them."""
    return np.argsort(values).astype(np.int32)
