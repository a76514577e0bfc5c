"""The scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from permbn.classifiers import inputs
from permbn.classifiers.inference import log_joint
from permbn.classifiers.network import CLASS, ClassifierNetwork
from permbn.classifiers.structure.trees import build_dag
from permbn.classifiers.training.fitting import Fit, split_rows, threads
from permbn.classifiers.training.objectives import Margin
from permbn.data.encoding import Codes, label
from permbn.errors import (
    require_integer,
    require_known,
    require_number,
    require_probability,
)
from permbn.networks.dag import Floats, Tables
from permbn.networks.network import Network

OBJECTIVES = ("ml", "cll", "mm")
TRAININGS = ("auto", "manual")


class BNClassifier(ClassifierMixin, BaseEstimator):
    """A Bayesian network classifier for categorical features.

    At prediction, missing features and levels that training never saw are summed out exactly. In
    ``fit`` every row is used, in each table for which it has the node and all its parents.

    Parameters
    ----------
    structure : "nb", "tan-cmi", "tan-omi-cr", "tan-cr", edges or an adjacency matrix
        A learner, or any DAG over the class and the features. Edges are (parent, child) names:
        an array's features are "x0", "x1", ... and the class is ``y.name`` or "class". In a
        matrix the class comes first, and entry (i, j) is 1 where i is a parent of j.
    objective : "ml", "cll" or "mm"
        Maximum likelihood, conditional likelihood or maximum margin.
    training : "auto" or "manual"
        "auto" chooses its regularisation on a validation part of the rows, then fits all rows.
        "manual" follows the MMBN manual: conjugate gradients from the ML tables.
    iterations : int
        The number of steps of "manual".
    kappa, lam : float
        The width of the hinge's rounded corner, and the manual's lambda: one over the margin.
    smoothing : float or None
        The pseudo-count of the ML tables. With None, "auto" sets it and "manual" replaces zero
        probabilities by 1e-5.
    validation_fraction, random_state
        The share of each class on which "auto" validates, and the seed that picks those rows.
    n_jobs : int
        Threads for the objective; -1 for all cores. They never change the result.

    Attributes
    ----------
    classes_ : array
    network_ : Network
        The nodes' ``names``, ``levels``, ``parents`` and ``tables``, class first.
    edges_ : tuple of (parent, child) names
        Pass them as ``structure`` to use the structure again.
    training_curve_ : DataFrame
        By ``iteration``: the ``objective`` per row and the ``training_accuracy``.
    n_iter_ : int
    settings_ : dict
        What "auto" chose.
    validation_score_ : float or None
        The accuracy of that choice on the validation rows, if there were enough. It is optimistic
        for every learned structure, which saw those rows: use cross-validation for an estimate.

    Examples
    --------
    >>> X, y = [["red"], ["red"], ["green"], ["green"]], ["stop", "stop", "go", "go"]
    >>> BNClassifier().fit(X, y).predict([["green"]]).tolist()
    ['go']
    """

    def __init__(
        self,
        *,
        structure: Any = "tan-cmi",
        objective: str = "mm",
        training: str = "auto",
        iterations: int = 30,
        kappa: float = 0.5,
        lam: float = 0.02,
        smoothing: float | None = None,
        validation_fraction: float = 0.2,
        random_state: Any = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.structure = structure
        self.objective = objective
        self.training = training
        self.iterations = iterations
        self.kappa = kappa
        self.lam = lam
        self.smoothing = smoothing
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def from_network(cls, network: Network) -> Self:
        """An estimator that predicts this network's first node. The classes are its levels."""
        if not isinstance(network, ClassifierNetwork):
            network = ClassifierNetwork(
                network.names, network.levels, network.parents, network.tables
            )
        model = cls(structure=network.edges)
        model._adopt(network, np.array(network.levels[CLASS], object), named=True)
        return model

    def fit(self, X: Any, y: Any, monitor: tuple[Any, Any] | None = None) -> Self:
        """Learn the structure and the tables.

        ``monitor`` is another pair (X, y). It adds ``monitor_accuracy`` to the training curve,
        and informs no choice.
        """
        self._check_parameters()
        table = inputs.as_table(X)
        declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        classes, class_codes = inputs.encode_classes(inputs.as_labels(y, len(table)), declared)
        features, named = inputs.feature_names(table), isinstance(table, pd.DataFrame)
        feature_codes, feature_levels = inputs.learn_codes(table, features)
        names = (inputs.class_name(y, features), *features)
        levels = (tuple(label(value) for value in classes), *feature_levels)
        codes = np.vstack([class_codes, feature_codes])
        watched = None if monitor is None else _labelled_codes(*monitor, names, levels, named)
        dag = build_dag(self.structure, names, tuple(map(len, levels)), codes)
        with threads(effective_n_jobs(self.n_jobs)) as mapper:
            fit = Fit(dag, codes, watched, mapper)
            tables = self._train(fit)
        self._adopt(ClassifierNetwork(names, levels, dag.parents, tuple(tables)), classes, named)
        self.training_curve_, self.settings_ = pd.DataFrame(fit.curve), fit.settings
        self.validation_score_ = fit.validation_score
        # Counting is the one pass of ML, and of a start that no step improves.
        self.n_iter_ = max(1, len(self.training_curve_) - 1)
        return self

    def predict_log_proba(self, X: Any) -> Floats:
        """log P(class | the row's observed features), with a column for each of ``classes_``."""
        check_is_fitted(self)
        network = self.network_
        table = inputs.as_features(X, network.names[1:], hasattr(self, "feature_names_in_"))
        codes = network.encode(table)
        inputs.warn_of_unseen_rows(table, codes)
        scores = log_joint(network.dag, network.tables, codes)
        posterior: Floats = log_softmax(scores, axis=1)
        return posterior

    def predict_proba(self, X: Any) -> Floats:
        """P(class | the row's observed features), with a column for each of ``classes_``."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        best = self.predict_log_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def to_pgmpy(self) -> Any:
        """The fitted network as a ``pgmpy.models.DiscreteBayesianNetwork``, with text states."""
        check_is_fitted(self)
        return self.network_.to_pgmpy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags

    def _check_parameters(self) -> None:
        require_known("objective", [self.objective], OBJECTIVES)
        require_known("training", [self.training], TRAININGS)
        require_integer("iterations", self.iterations, 0)
        require_number("kappa", self.kappa, zero=True)
        require_number("lam", self.lam)
        if self.smoothing is not None:
            require_number("smoothing", self.smoothing)
        require_probability("validation_fraction", self.validation_fraction)
        if self.n_jobs not in (None, -1):
            require_integer("n_jobs, unless -1,", self.n_jobs, 1)

    def _train(self, fit: Fit) -> Tables:
        margin = Margin(self.kappa, self.lam) if self.objective == "mm" else None
        if self.training == "manual":
            if self.objective == "ml":
                return fit.likelihood(self.smoothing)
            return fit.discriminate(margin, self.smoothing, self.iterations)
        rng = check_random_state(self.random_state)
        split = split_rows(fit.codes, self.validation_fraction, rng)
        if self.objective == "ml":
            return fit.tuned_likelihood(self.smoothing, split)
        return fit.tuned(margin, self.smoothing, split)

    def _adopt(self, network: ClassifierNetwork, classes: NDArray[Any], named: bool) -> None:
        self.network_, self.classes_, self.edges_ = network, classes, network.edges
        self.n_features_in_ = len(network.names) - 1
        self.__dict__.pop("feature_names_in_", None)
        if named:
            self.feature_names_in_ = np.array(network.names[1:], object)


def _labelled_codes(
    X: Any, y: Any, names: tuple[str, ...], levels: tuple[tuple[str, ...], ...], named: bool
) -> Codes:
    table = inputs.as_features(X, names[1:], named)
    labels = inputs.as_labels(y, len(table))[:, np.newaxis]
    classes = inputs.apply_codes(labels, names[:1], levels[:1])
    return np.vstack([classes, inputs.apply_codes(table, names[1:], levels[1:])])
