"""Tell an estimate of the diversity from a figure that only the model's tail supports."""

import numpy as np

from statmine._core.columns import Floats
from statmine.abundance._survey import Survey
from statmine.abundance._tally import Tally

# The rare species of a sample vouch for about as many species as Chao1. An estimate far above that
# counts species too rare to leave any trace, and moves by orders of magnitude with the model.
MOST_TIMES_CHAO = 30


def survey_of(counts: Floats, frequencies: Floats) -> Survey:
    return Survey.of_individuals(Tally(counts, frequencies, np.array([0, len(counts)])))


def chao1(counts: Floats, frequencies: Floats) -> float:
    """The classic Chao1, a lower bound under any of the models."""
    return survey_of(counts, frequencies).asymptote(0).item()


def reported(diversity: float, counts: Floats, frequencies: Floats) -> float:
    """The estimate, or infinity if the data cannot bound the diversity in practice."""
    return diversity if diversity <= MOST_TIMES_CHAO * chao1(counts, frequencies) else np.inf
