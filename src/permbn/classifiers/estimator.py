"""The scikit-learn estimator."""

from collections.abc import Mapping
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
from permbn.classifiers.training.calibration import held_out_temperature
from permbn.classifiers.training.fitting import ITERATIONS, Fit, split_rows, threads
from permbn.classifiers.training.objectives import Margin
from permbn.classifiers.training.rows import Rows
from permbn.data.bins import Cuts
from permbn.data.encoding import Codes
from permbn.errors import (
    InputError,
    require_integer,
    require_known,
    require_number,
    require_probability,
)
from permbn.networks.dag import Dag, Floats, Tables
from permbn.networks.network import Network

OBJECTIVES = ("ml", "cll", "mm")
TRAININGS = ("auto", "manual")


class BNClassifier(ClassifierMixin, BaseEstimator):
    """A Bayesian network classifier for labels and numbers, with missing cells.

    Numbers are cut into bins by the MDL rule. At prediction, missing features and levels that
    training never saw are summed out exactly. In ``fit`` every row is used, in each table for
    which it has the node and all its parents.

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
    numeric : "auto" or list of names
        The columns to cut; the others are labels. "auto" cuts none if every column can be
        levels, and otherwise each column of more than ten different numbers but a Categorical.
    calibrate : "auto" or bool
        Whether to divide the log odds by a temperature, which is fitted on held-out folds and
        changes no predicted class. "auto" does so for "mm", unless the training is "manual".
    iterations : int
        The number of steps of "manual".
    kappa, lam : float
        The width of the hinge's rounded corner, and the manual's lambda: one over the margin.
    smoothing : float or None
        The pseudo-count of the ML tables. With None, "auto" sets it and "manual" replaces zero
        probabilities by 1e-5.
    validation_fraction, random_state
        The share of each class on which "auto" validates, and the seed that picks those rows and
        the folds.
    n_jobs : int
        Threads for the objective; -1 for all cores. They never change the result.

    Attributes
    ----------
    classes_ : array
    network_ : Network
        The nodes' ``names``, ``levels``, ``parents`` and ``tables``, class first. Its own
        posteriors are those before the temperature.
    cut_points_ : dict
        The ascending cut points of each column that was cut.
    temperature_ : float
        1 without calibration.
    edges_ : tuple of (parent, child) names
        Pass them as ``structure`` to use the structure again.
    training_curve_ : DataFrame
        By ``iteration``: the ``objective`` per row and the ``training_accuracy``.
    n_iter_ : int
    settings_ : dict
        What "auto" chose.
    validation_score_ : float or None
        The accuracy of that choice on the validation rows, if there were enough. It is optimistic,
        since cut points and learned structures saw those rows: cross-validate for an estimate.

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
        numeric: Any = "auto",
        calibrate: bool | str = "auto",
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
        self.numeric = numeric
        self.calibrate = calibrate
        self.iterations = iterations
        self.kappa = kappa
        self.lam = lam
        self.smoothing = smoothing
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def from_network(cls, network: Network, temperature: float = 1.0) -> Self:
        """An estimator that predicts this network's first node. The classes are its levels."""
        require_number("temperature", temperature)
        if not isinstance(network, ClassifierNetwork):
            network = ClassifierNetwork(
                network.names, network.levels, network.parents, network.tables
            )
        model = cls(structure=network.edges)
        model._adopt(network, np.array(network.levels[CLASS], object), named=True)
        model.temperature_ = temperature
        return model

    def fit(self, X: Any, y: Any, monitor: tuple[Any, Any] | None = None) -> Self:
        """Learn the cut points, the structure, the tables and the temperature.

        ``monitor`` is another pair (X, y). It adds ``monitor_accuracy`` to the training curve,
        and informs no choice.
        """
        self._check_parameters()
        table = inputs.as_table(X)
        rows, named = Rows.of(table, y, self.numeric).cut(), isinstance(table, pd.DataFrame)
        watched = None if monitor is None else _labelled_codes(*monitor, rows, named)
        dag = build_dag(self.structure, rows.names, rows.sizes, rows.codes)
        rng = check_random_state(self.random_state)
        with threads(effective_n_jobs(self.n_jobs)) as mapper:
            fit = Fit(dag, rows.codes, watched, mapper)
            if self.training == "auto":
                self._tune(fit, rng)
            tables = tuple(self._train(fit, fit.settings))
            network = ClassifierNetwork(
                rows.names, rows.levels, dag.parents, tables, cuts=rows.cuts
            )
            self.temperature_ = self._temperature(rows, network, fit, rng)
        self._adopt(network, rows.classes, named)
        self.training_curve_, self.settings_ = pd.DataFrame(fit.curve), fit.settings
        self.validation_score_ = fit.validation_score
        # Counting is the one pass of ML, and of a start that no step improves.
        self.n_iter_ = max(1, len(self.training_curve_) - 1)
        return self

    @property
    def cut_points_(self) -> Cuts:
        return self.network_.cuts

    def predict_log_proba(self, X: Any) -> Floats:
        """log P(class | the row's observed features), with a column for each of ``classes_``."""
        posterior: Floats = log_softmax(self._scores(X) / self.temperature_, axis=1)
        return posterior

    def predict_proba(self, X: Any) -> Floats:
        """P(class | the row's observed features), with a column for each of ``classes_``."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        # Without the temperature, whose rounding could make a tie.
        best = log_softmax(self._scores(X), axis=1).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def to_pgmpy(self) -> Any:
        """The fitted network as a ``pgmpy.models.DiscreteBayesianNetwork``, with text states.

        Like ``network_``, it has no temperature.
        """
        check_is_fitted(self)
        return self.network_.to_pgmpy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        # What a pickle of release 0.1.0 lacks.
        fitted = {"temperature_": 1.0} if "network_" in state else {}
        super().__setstate__({"numeric": "auto", "calibrate": False} | fitted | state)

    def _check_parameters(self) -> None:
        if self.calibrate not in ("auto", True, False):
            raise InputError(f"calibrate must be 'auto', True or False, not {self.calibrate!r}.")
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

    @property
    def _margin(self) -> Margin | None:
        return Margin(self.kappa, self.lam) if self.objective == "mm" else None

    def _tune(self, fit: Fit, rng: np.random.RandomState) -> None:
        split = split_rows(fit.codes, self.validation_fraction, rng)
        if self.objective == "ml":
            fit.tune_likelihood(self.smoothing, split)
        else:
            fit.tune(self._margin, self.smoothing, split)

    def _train(self, fit: Fit, settings: Mapping[str, float]) -> Tables:
        smoothing = settings.get("smoothing", self.smoothing)
        if self.objective == "ml":
            return fit.likelihood(smoothing)
        iterations = self.iterations if self.training == "manual" else ITERATIONS
        return fit.discriminate(self._margin, smoothing, iterations, settings.get("penalty"))

    def _temperature(
        self, rows: Rows, network: Network, fit: Fit, rng: np.random.RandomState
    ) -> float:
        by_default = self.objective == "mm" and self.training == "auto"
        if not (by_default if self.calibrate == "auto" else self.calibrate):
            return 1.0

        def train(dag: Dag, codes: Codes) -> Tables:
            # The penalty sets the scale of the log odds, so a fold must not choose its own.
            return self._train(Fit(dag, codes, None, fit.mapper), fit.settings)

        structure = self.structure if isinstance(self.structure, str) else network.edges
        return held_out_temperature(rows, structure, train, rng)

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        network = self.network_
        table = inputs.as_features(X, network.names[1:], hasattr(self, "feature_names_in_"))
        codes = network.encode(table)
        inputs.warn_of_unseen_rows(table, codes)
        return log_joint(network.dag, network.tables, codes)

    def _adopt(self, network: ClassifierNetwork, classes: NDArray[Any], named: bool) -> None:
        self.network_, self.classes_, self.edges_ = network, classes, network.edges
        self.n_features_in_ = len(network.names) - 1
        self.__dict__.pop("feature_names_in_", None)
        if named:
            self.feature_names_in_ = np.array(network.names[1:], object)


def _labelled_codes(X: Any, y: Any, rows: Rows, named: bool) -> Codes:
    names, levels = rows.names, rows.levels
    table = inputs.as_features(X, names[1:], named)
    labels = inputs.as_labels(y, len(table))[:, np.newaxis]
    classes = inputs.apply_codes(labels, names[:1], levels[:1], {})
    return np.vstack([classes, inputs.apply_codes(table, names[1:], levels[1:], rows.cuts)])
