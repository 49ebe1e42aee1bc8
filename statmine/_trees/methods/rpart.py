"""rpart's four methods."""

from statmine._trees.methods.anova import AnovaMethod
from statmine._trees.methods.base import Method
from statmine._trees.methods.classes import ClassMethod
from statmine._trees.methods.rates import ExpMethod, PoissonMethod

RPART_METHODS: tuple[type[Method], ...] = (AnovaMethod, ClassMethod, PoissonMethod, ExpMethod)
