"""Permutation tests, PC and maximum margin classifiers for Bayesian networks."""

import ast
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from permbn.moved import Forwarder

if TYPE_CHECKING:
    from permbn import matlab as matlab
    from permbn.classifiers.estimator import BNClassifier as BNClassifier
    from permbn.data.dataset import Dataset as Dataset
    from permbn.data.dataset import Kind as Kind
    from permbn.data.discretise import MDLDiscretizer as MDLDiscretizer
    from permbn.errors import InputError as InputError
    from permbn.evaluation.checking import check_graph as check_graph
    from permbn.evaluation.compare import compare as compare
    from permbn.graphs.files.knowledge import read_knowledge as read_knowledge
    from permbn.graphs.graph import Graph as Graph
    from permbn.graphs.knowledge import Knowledge as Knowledge
    from permbn.independence.base import CIResult as CIResult
    from permbn.independence.base import CITest as CITest
    from permbn.independence.base import CountTest as CountTest
    from permbn.independence.base import Levels as Levels
    from permbn.independence.builtin import Adjustable as Adjustable
    from permbn.independence.builtin import Asymptotic as Asymptotic
    from permbn.independence.builtin import ExactMean as ExactMean
    from permbn.independence.builtin import Fitted as Fitted
    from permbn.independence.builtin import Moments as Moments
    from permbn.independence.builtin import Permutation as Permutation
    from permbn.independence.check import check_test as check_test
    from permbn.independence.fisher_z import FisherZ as FisherZ
    from permbn.independence.mixed import Mixed as Mixed
    from permbn.independence.query import ci_test as ci_test
    from permbn.independence.query import for_causal_learn as for_causal_learn
    from permbn.independence.query import for_pgmpy as for_pgmpy
    from permbn.learners.base import Learner as Learner
    from permbn.learners.blanket import Blanket as Blanket
    from permbn.learners.blanket import markov_blanket as markov_blanket
    from permbn.learners.bootstrap import bootstrap as bootstrap
    from permbn.learners.catalogue import learn as learn
    from permbn.learners.pc.learner import PC as PC
    from permbn.learners.pc.learner import pc as pc
    from permbn.learners.posterior.learner import Posterior as Posterior
    from permbn.learners.posterior.learner import posterior as posterior
    from permbn.learners.selector import BlanketSelector as BlanketSelector
    from permbn.learners.stranded import stranded as stranded
    from permbn.networks.conversion import as_graph as as_graph
    from permbn.networks.effects import effect as effect
    from permbn.networks.network import Network as Network
    from permbn.networks.sampling import sample as sample

# Names load on first use: scikit-learn and numba each take a second that most programs can skip.
# The imports above are their one list, which type checkers and the keys of tasks read too.
_MODULES = {
    alias.name: str(node.module)
    for node in ast.walk(ast.parse(Path(__file__).read_bytes()))
    if isinstance(node, ast.ImportFrom) and node.module != "permbn"
    for alias in node.names
    if alias.asname
}

__all__ = sorted(_MODULES)
__version__ = version("permbn")
sys.meta_path.append(Forwarder())

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "matlab":
            return import_module("permbn.matlab")
        if name not in _MODULES:
            raise AttributeError(f"module 'permbn' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return [*__all__, "matlab", "__version__"]
