"""How a series was decomposed, so that a part of it or a replicate can be decomposed alike."""

from dataclasses import dataclass

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine.ssa._decompose import decompose
from statmine.ssa._oblique import Separation
from statmine.ssa._recurrence import Continuation, NoRecurrenceError


@dataclass(frozen=True)
class Recipe:
    window: int
    kind: str
    projectors: tuple[int, int] = (0, 0)  # of the rows and of the columns
    separations: tuple[Separation, ...] = ()
    optimism: float = 1.0  # by which back-tested errors flatter a choice that was made on them


@dataclass(frozen=True)
class Refit:
    """Decompose a series and forecast it. This draws nothing, so it may run anywhere."""

    recipe: Recipe
    components: Integers
    continuation: Continuation

    def __call__(self, values: Floats) -> Floats:
        recipe = self.recipe
        needed = np.hstack([self.components, *(each.members for each in recipe.separations)])
        count = max(int(needed.max()) + 1 - sum(recipe.projectors), 0)
        parts = decompose(values, recipe.window, count, recipe.kind, recipe.projectors)
        for separation in recipe.separations:
            if separation.members[-1] >= len(parts.sigma):
                raise NoRecurrenceError("A refit has too few components to separate.")
            parts = separation(values, parts)[0]
        # A replicate of a noiseless series may have fewer components; the rest are zero.
        chosen = self.components[self.components < len(parts.sigma)]
        if not len(chosen):
            return np.zeros((len(values), self.continuation.steps))
        return self.continuation(parts.signal(values, chosen))
