"""Permutation tests, PC and maximum margin classifiers for Bayesian networks."""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from permbn import matlab as matlab
    from permbn.classifiers.estimator import BNClassifier as BNClassifier
    from permbn.data.discretise import MDLDiscretizer as MDLDiscretizer
    from permbn.data.networks import sample as sample
    from permbn.errors import InputError as InputError
    from permbn.independence.adapters import for_causal_learn as for_causal_learn
    from permbn.independence.adapters import for_pgmpy as for_pgmpy
    from permbn.independence.asymptotic import Asymptotic as Asymptotic
    from permbn.independence.base import CIResult as CIResult
    from permbn.independence.base import CITest as CITest
    from permbn.independence.base import CountTest as CountTest
    from permbn.independence.base import Levels as Levels
    from permbn.independence.check import check_test as check_test
    from permbn.independence.fisher_z import FisherZ as FisherZ
    from permbn.independence.moments import ExactMean as ExactMean
    from permbn.independence.moments import Moments as Moments
    from permbn.independence.permutation import Adjustable as Adjustable
    from permbn.independence.permutation import Fitted as Fitted
    from permbn.independence.permutation import Permutation as Permutation
    from permbn.independence.query import ci_test as ci_test
    from permbn.structure.bootstrap import bootstrap as bootstrap
    from permbn.structure.compare import compare as compare
    from permbn.structure.graph import Graph as Graph
    from permbn.structure.knowledge import Knowledge as Knowledge
    from permbn.structure.pc import pc as pc

# Names load on first use: scikit-learn and numba each take a second that most programs can skip.
_EXPORTS = {
    "classifiers.estimator": ["BNClassifier"],
    "data.discretise": ["MDLDiscretizer"],
    "data.networks": ["sample"],
    "errors": ["InputError"],
    "independence.adapters": ["for_causal_learn", "for_pgmpy"],
    "independence.asymptotic": ["Asymptotic"],
    "independence.base": ["CIResult", "CITest", "CountTest", "Levels"],
    "independence.check": ["check_test"],
    "independence.fisher_z": ["FisherZ"],
    "independence.moments": ["ExactMean", "Moments"],
    "independence.permutation": ["Adjustable", "Fitted", "Permutation"],
    "independence.query": ["ci_test"],
    "structure.bootstrap": ["bootstrap"],
    "structure.compare": ["compare"],
    "structure.graph": ["Graph"],
    "structure.knowledge": ["Knowledge"],
    "structure.pc": ["pc"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULES)
__version__ = version("permbn")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "matlab":
            return import_module("permbn.matlab")
        if name not in _MODULES:
            raise AttributeError(f"module 'permbn' has no attribute {name!r}")
        return getattr(import_module(f"permbn.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "matlab", "__version__"]
