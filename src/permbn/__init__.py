"""Permutation tests, PC and maximum margin classifiers for Bayesian networks."""

from importlib.metadata import version

import lazy_loader

__version__ = version("permbn")
# Names load on first use: scikit-learn and numba each take a second that most programs can skip.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
