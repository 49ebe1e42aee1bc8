"""R's numbers in Python: native, fast, and checked against real R.

Import a subpackage as you would attach an R package: ``from statmine.correlation import hetcor``.
"""

from statmine._core.errors import EstimateWarning, InputError, StatmineError

__all__ = ["EstimateWarning", "InputError", "StatmineError"]
__version__ = "0.1.0"
