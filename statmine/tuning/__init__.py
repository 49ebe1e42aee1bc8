"""Split data and tune models by resampling, with the draws of R's caret and caTools."""

from statmine.tuning._result import Tuned
from statmine.tuning._splits import (
    create_data_partition,
    create_folds,
    create_multi_folds,
    create_resample,
    sample_split,
)
from statmine.tuning._train import train

__all__ = [
    "Tuned",
    "create_data_partition",
    "create_folds",
    "create_multi_folds",
    "create_resample",
    "sample_split",
    "train",
]
