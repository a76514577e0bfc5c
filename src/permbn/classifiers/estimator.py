"""The scikit-learn estimator."""

import os
from functools import partial
from pathlib import Path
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
from permbn.classifiers.folds import Rng
from permbn.classifiers.gaps import Fallback, Temperatures
from permbn.classifiers.inputs import Rows
from permbn.classifiers.model_file import BEGINNING, MODEL_FILE, SavedFallback, SavedModel
from permbn.classifiers.network import CLASS, log_joint
from permbn.classifiers.structure.trees import build_dag
from permbn.classifiers.training.calibration import temperatures
from permbn.classifiers.training.objectives import ConditionalLikelihood, Margin
from permbn.classifiers.training.trainers import Fit, Trainer, threads, tuned
from permbn.data.schema import Declared, Schema
from permbn.errors import (
    InputError,
    about,
    require_integer,
    require_known,
    require_number,
    require_probability,
)
from permbn.networks.files.saved import SavedNetwork
from permbn.networks.joint import Joint, table_nodes
from permbn.networks.network import Network
from permbn.numerics.arrays import Codes, Floats
from permbn.reading.new_rows import Reading
from permbn.reading.text import read_text
from permbn.writing.files import check_file, write_text

OBJECTIVES = ("ml", "cll", "mm")
TRAININGS = ("auto", "manual")
#: The name of a classifier's network.
NAME = "classifier"


class BNClassifier(ClassifierMixin, BaseEstimator):
    """A Bayesian network classifier for scikit-learn. It takes labels, numbers and missing cells.

    Numbers are cut into bins, as `MDLDiscretizer` does. At prediction, a level that training never
    saw counts as missing, with a warning. The more of a row's evidence is missing, the more the
    trained tables give way to the ML tables, from which gaps are summed out exactly. `fit` drops
    no row: a row counts in each table for which it has the node and all its parents.

    Args:
        structure: ``"nb"`` for naive Bayes. ``"tan-cmi"``, ``"tan-omi-cr"`` and ``"tan-cr"`` add a
            tree over the features, chosen by conditional mutual information, by accuracy within
            an order of the features, or by accuracy alone. Or give any DAG, as (parent, child)
            names or an adjacency matrix. An array's features are "x0", "x1", ... and the class is
            ``y.name`` or "class". In a matrix the class comes first, and entry (i, j) is 1 where
            i is a parent of j.
        objective: what the tables maximise: the likelihood (``"ml"``), the conditional likelihood
            of the class (``"cll"``), or the margin between the classes (``"mm"``).
        training: ``"auto"`` chooses its regularisation on a validation part of the rows, then fits
            all rows. ``"manual"`` takes ``iterations`` conjugate gradient steps from the ML
            tables, as in the manual of Pernkopf et al.
        numeric: the names of all the columns to cut; the others are labels. ``"auto"`` cuts
            those that a `Schema` takes for numbers.
        kinds: says of some columns whether they hold numbers or labels, as for `Schema.infer`.
        calibrate: whether to divide the log odds by a temperature, which is fitted on held-out
            rows and changes no predicted class. ``"auto"`` does so for ``"mm"``, and for the
            rows with gaps of ``"cll"``, unless the training is ``"manual"``.
        iterations: the number of steps of ``"manual"`` training.
        kappa: for ``"mm"``, the width of the hinge loss's rounded corner.
        lam: for ``"mm"``, one over the log odds that each row should reach.
        smoothing: what is added to every count of the ML tables. With ``None``, ``"auto"``
            training sets it and ``"manual"`` replaces zero probabilities by 1e-5.
        validation_fraction: the share of each class on which ``"auto"`` training validates.
        random_state: the seed that picks those rows, and the rows held out for the temperature.
        n_jobs: the number of threads; -1 is one per core. It never changes the result.

    Attributes:
        classes_: the sorted classes.
        network_: the fitted `Network`, class first. It scores complete rows, before the
            temperature.
        temperature_: what a complete row's log odds are divided by; 1 without calibration.
        fallback_: the counts and temperatures for rows with gaps. With ``None``, as for ``"ml"``
            and ``"manual"`` training, ``network_`` sums the gaps out.
        reading_: how a file of new rows is read, so that its cells mean what they did here.
        edges_: the (parent, child) names, which ``structure`` accepts.
        training_curve_: a frame of the ``objective`` per row and the ``training_accuracy``, by
            ``iteration``.
        n_iter_: the number of steps that training took.
        settings_: a dict of what ``"auto"`` training chose.
        validation_score_: the accuracy of that choice on the validation rows, or ``None`` if they
            were too few. It is optimistic, as the cut points and a learned structure saw those
            rows: cross-validate to estimate accuracy.

    References:
        Friedman, Geiger and Goldszmidt (1997), Bayesian network classifiers.

        Pernkopf, Wohlmayr and Tschiatschek (2011), Maximum margin Bayesian networks: a conjugate
        gradient based approach.

    Example:
        >>> import permbn
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> model = permbn.BNClassifier().fit(X[::2], y[::2])
        >>> round(model.score(X[1::2], y[1::2]), 2)
        0.97
        >>> model.cut_points_["petal width (cm)"]
        [0.7, 1.65]
    """

    def __init__(
        self,
        *,
        structure: Any = "tan-cmi",
        objective: str = "mm",
        training: str = "auto",
        numeric: Any = "auto",
        kinds: Declared = None,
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
        self.kinds = kinds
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
        """Make a fitted classifier that predicts a network's first node from its other nodes.

        Args:
            network: a `Network` of tables. The first node's levels, sorted, become the classes.
            temperature: what to divide the log odds by.

        Returns:
            A classifier that is ready to predict.

        Example:
            >>> import permbn
            >>> network = permbn.Network.load("earthquake")
            >>> network.names[0]
            'Burglary'
            >>> model = permbn.BNClassifier.from_network(network)
            >>> row = [["False", None, "True", "True"]]  # No earthquake, and both neighbours call.
            >>> model.predict(row).tolist()
            ['True']
        """
        require_number("temperature", temperature)
        _ = network.tables  # Refuses, with the remedy, a network that keeps its numbers.
        model = cls(structure=network.edges)
        model._adopt(network, np.array(network.levels[CLASS], object), named=True)
        model.temperature_, model.fallback_ = temperature, None
        return model

    def fit(self, X: Any, y: Any, monitor: tuple[Any, Any] | None = None) -> Self:
        """Learn the cut points, the structure, the tables and the temperature.

        Args:
            X: a frame, a file, an Arrow table, an array or a list of rows. NaN, ``None`` and masked
                cells are missing.
            y: the class of each row, or the name of a column of ``X`` that holds it. A missing
                class is an error.
            monitor: another pair (X, y), whose accuracy at each step is added to
                ``training_curve_`` as ``monitor_accuracy``. It does not affect the model.

        Returns:
            This classifier.
        """
        self._check_parameters()
        table = inputs.as_table(X)
        if (named := isinstance(table, pd.DataFrame)) and isinstance(y, str):
            require_known("column", [y], table.columns)
            table, y = table.drop(columns=y), table[y]
        rows = Rows.of(inputs.columns(table), y, self.numeric, self.kinds).cut()
        watched = None if monitor is None else _labelled_codes(monitor, rows.schema, named)
        dag = build_dag(self.structure, rows.schema, rows.codes)
        rng = check_random_state(self.random_state)
        with threads(effective_n_jobs(self.n_jobs)) as mapper:
            fit = Fit(dag, rows.codes, mapper, watched)
            trainer, self.validation_score_ = self._trainer(fit, rng)
            chosen = trainer.keywords if self.training == "auto" else {}
            self.settings_ = {key: value for key, value in chosen.items() if key != "objective"}
            nodes = table_nodes(rows.schema, dag.parents, trainer(fit))
            network = Network.of(Joint(rows.schema, dag.parents, nodes, NAME))
            self.temperature_, self.fallback_ = self._calibrated(rows, fit, trainer, rng)
        self._adopt(network, rows.classes, named)
        self.training_curve_ = pd.DataFrame(fit.curve)
        # scikit-learn requires at least 1, although ML only counts and takes no step.
        self.n_iter_ = max(1, len(self.training_curve_) - 1)
        return self

    @property
    def cut_points_(self) -> dict[str, list[float]]:
        """The ascending cut points of each column that was cut into bins, by its name."""
        return self.network_.cuts

    def predict_log_proba(self, X: Any) -> Floats:
        """The natural logarithm of `predict_proba`, which does not underflow.

        Args:
            X: as for `predict_proba`.

        Returns:
            An array with a row for each of ``X`` and a column for each of ``classes_``.
        """
        posterior: Floats = log_softmax(np.divide(*self._scores(X)), axis=1)
        return posterior

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, given the features that a row has.

        Args:
            X: rows of features. Columns are matched by name if this and the training data are
                both frames, and otherwise by position. A file is read as by ``permbn predict``.

        Returns:
            An array with a row for each of ``X`` and a column for each of ``classes_``.

        Example:
            A row with no value gets the share of each class:

            >>> import permbn
            >>> X, y = [["red"], ["red"], ["red"], ["green"]], ["stop", "stop", "stop", "go"]
            >>> model = permbn.BNClassifier(objective="ml", training="manual").fit(X, y)
            >>> model.classes_.tolist(), model.predict_proba([["red"], [None]]).round(2).tolist()
            (['go', 'stop'], [[0.0, 1.0], [0.25, 0.75]])
        """
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row.

        Args:
            X: as for `predict_proba`.

        Returns:
            An array with one of ``classes_`` for each row.
        """
        # Without the temperature, whose rounding could make a tie.
        best = log_softmax(self._scores(X)[0], axis=1).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted classifier as JSON, for `load` and for ``permbn predict``.

        Args:
            path: the file. An existing one is replaced only if it holds a classifier.

        Example:
            >>> import permbn
            >>> model = permbn.BNClassifier().fit([["red"], ["green"]], ["stop", "go"])
            >>> model.save("lights.json")
            >>> permbn.BNClassifier.load("lights.json").predict([["red"]]).tolist()
            ['stop']
        """
        check_is_fitted(self)
        check_file(file := Path(path).expanduser(), "a permbn model", BEGINNING, [])
        classes = self.classes_[self._levels.argsort()].tolist()
        if not all(type(each) in (str, bool, int, float) for each in classes):
            classes = self.network_.levels[CLASS]
        saved = SavedModel(
            objective=self.objective,  # type: ignore[arg-type]
            temperature=float(self.temperature_),
            classes=tuple(classes),
            fallback=SavedFallback.of(self.fallback_) if self.fallback_ else None,
            named=hasattr(self, "feature_names_in_"),
            reading=self.reading_,
            network=SavedNetwork.of(self.network_),
        )
        write_text(MODEL_FILE.dumps(saved), file)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a classifier that `save` or ``permbn fit`` wrote. This runs no code from the file.

        Args:
            path: the file.

        Returns:
            A classifier that predicts as the saved one did. The record of its training, such as
            ``training_curve_``, is not kept.
        """
        with about(f"{path} is not a usable model"):
            saved = MODEL_FILE.loads(read_text(Path(path).expanduser()).encode())
            network = Network.of(saved.network.joint(NAME))
            fallback = saved.fallback.restored(network.dag) if saved.fallback else None
        model = cls(structure=network.edges, objective=saved.objective)
        model.fallback_ = fallback
        classes = np.array(saved.classes, object if isinstance(saved.classes[0], str) else None)
        model._adopt(network, classes, saved.named)
        model.temperature_, model.reading_ = saved.temperature, saved.reading
        return model

    def to_pgmpy(self) -> Any:
        """Convert the fitted network for pgmpy. It has no temperature and no fallback.

        Returns:
            A ``pgmpy.models.DiscreteBayesianNetwork`` whose states are text.
        """
        check_is_fitted(self)
        return self.network_.to_pgmpy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags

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

    def _trainer(self, fit: Fit, rng: Rng) -> tuple[Trainer, float | None]:
        """The trainer that the parameters ask for, and its accuracy if it was validated."""
        objectives = {"mm": Margin(self.kappa, self.lam), "cll": ConditionalLikelihood()}
        objective: Any = objectives.get(self.objective)
        if self.training == "auto":
            return tuned(fit, objective, self.smoothing, self.validation_fraction, rng)
        climbing = partial(Fit.climb, objective=objective, steps=self.iterations)
        return partial(climbing if objective else Fit.count, smoothing=self.smoothing), None

    def _calibrated(
        self, rows: Rows, fit: Fit, trainer: Trainer, rng: Rng
    ) -> tuple[float, Fallback | None]:
        """The temperature, and the fallback of self-tuned tables that are no frequencies."""
        # Such tables fall back on the counts from which their training began.
        smoothing = None if self.objective == "ml" else self.settings_.get("smoothing")
        complete, gapped = 1.0, Temperatures()
        if smoothing if self.calibrate == "auto" else self.calibrate:
            structure = self.structure if isinstance(self.structure, str) else fit.dag.edges
            complete, gapped = temperatures(rows, structure, trainer, fit.mapper, smoothing, rng)
        if (self.calibrate, self.objective) == ("auto", "cll"):
            complete = 1.0  # On complete rows, self-tuned CLL is calibrated as it is.
        return complete, Fallback.of(fit.dag, fit.codes, smoothing, gapped) if smoothing else None

    def _scores(self, X: Any) -> tuple[Floats, Any]:
        """Each row's score for each of ``classes_``, and its temperature."""
        check_is_fitted(self)
        network, temperature = self.network_, np.array(self.temperature_)
        codes = inputs.encode(network.schema, X, hasattr(self, "feature_names_in_"), self.reading_)
        if self.fallback_ is None:
            scores = log_joint(network.dag, network.tables, codes)
        else:
            scores, lost = self.fallback_.scores(network.dag, network.tables, codes)
            temperature = self.fallback_.temperature(lost, self.temperature_)[:, None]
        return scores.take(self._levels, axis=1), temperature

    def _adopt(self, network: Network, classes: NDArray[Any], named: bool) -> None:
        """``classes`` are in the order of the first node's levels."""
        self._levels = classes.argsort(kind="stable")
        self.network_, self.classes_, self.edges_ = network, classes[self._levels], network.edges
        self.reading_ = Reading.keeping(network.schema)
        self.n_features_in_ = len(network.names) - 1
        self.__dict__.pop("feature_names_in_", None)
        if named:
            self.feature_names_in_ = np.array(network.names[1:], object)


def _labelled_codes(monitor: Any, schema: Schema, named: bool) -> Codes:
    if not (isinstance(monitor, tuple | list) and len(monitor) == 2):
        raise InputError("monitor must be a pair (X, y) of further rows and their classes.")
    codes = inputs.encode(schema, monitor[0], named)
    codes[CLASS] = schema.columns[CLASS].codes(inputs.as_labels(monitor[1], codes.shape[1]))
    return codes
