"""Polychoric, polyserial and mixed correlations: R's polycor."""

from statmine.correlation._asymptotic import AsymptoticCovariance, asymptotic_covariance
from statmine.correlation._bootstrap import HetcorBootstrap, hetcor_bootstrap
from statmine.correlation._hetcor import hetcor
from statmine.correlation._matrix_result import Hetcor
from statmine.correlation._pair import polychor, polyserial
from statmine.correlation._pair_result import Polychoric, Polyserial
from statmine.correlation._resampler import resampler

__all__ = [
    "AsymptoticCovariance",
    "Hetcor",
    "HetcorBootstrap",
    "Polychoric",
    "Polyserial",
    "asymptotic_covariance",
    "hetcor",
    "hetcor_bootstrap",
    "polychor",
    "polyserial",
    "resampler",
]
