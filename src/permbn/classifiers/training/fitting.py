"""From a structure and encoded rows to tables, by either way of training."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from permbn.classifiers.inference import log_joint
from permbn.classifiers.network import CLASS
from permbn.classifiers.training import tuning
from permbn.classifiers.training.objectives import Evaluation, Mapper, Margin, Objective
from permbn.classifiers.training.optimisers import Observer, conjugate_gradients, penalised
from permbn.classifiers.training.parameters import Layout
from permbn.networks.dag import Codes, Dag, Floats, Tables
from permbn.networks.estimation import count_families, estimate


@dataclass
class Fit:
    """One run of training. It keeps the curve, and what it chose on the validation rows."""

    dag: Dag
    codes: Codes
    monitor: Codes | None
    mapper: Mapper
    settings: dict[str, float] = field(default_factory=dict)
    validation_score: float | None = None
    _points: list[dict[str, float]] = field(default_factory=list)

    @property
    def curve(self) -> pd.DataFrame:
        return pd.DataFrame(self._points)

    def likelihood(self, smoothing: float | None) -> Tables:
        """ML tables. The curve is one point, whose objective is the log likelihood per row."""
        tables = estimate(count_families(self.dag, self.codes), smoothing)
        scores, classes = log_joint(self.dag, tables, self.codes), self.codes[CLASS]
        value = scores[np.arange(len(classes)), classes].mean()
        self._record(value, np.mean(scores.argmax(axis=1) == classes), tables)
        return tables

    def tuned_likelihood(self, smoothing: float | None, split: tuning.Split | None) -> Tables:
        options = tuning.SMOOTHINGS if smoothing is None else (smoothing,)
        chosen, self.validation_score = tuning.choose_smoothing(self.dag, split, options)
        self.settings = {"smoothing": chosen}
        return self.likelihood(chosen)

    def manual(self, margin: Margin | None, smoothing: float | None, iterations: int) -> Tables:
        """CLL or MM tables, by conjugate gradients from the ML ones."""
        start = estimate(count_families(self.dag, self.codes), smoothing)
        layout = Layout(self.dag)
        objective = Objective(layout, self.codes, margin, self.mapper)
        observe = self._observer(layout, start)
        beta = conjugate_gradients(objective, layout.pack(start), iterations, observe)
        return layout.unpack(beta, start)

    def tuned(
        self, margin: Margin | None, smoothing: float | None, split: tuning.Split | None
    ) -> Tables:
        """CLL or MM tables, pulled toward the smoothed ML ones as hard as validation suggests."""
        smoothing = tuning.START_SMOOTHING if smoothing is None else smoothing
        layout = Layout(self.dag)
        penalty, self.validation_score = tuning.choose_penalty(
            layout, split, margin, smoothing, self.mapper
        )
        self.settings = {"smoothing": smoothing, "penalty": penalty}
        start = estimate(count_families(self.dag, self.codes), smoothing)
        objective = Objective(layout, self.codes, margin, self.mapper)
        centre, observe = tuning.centre(layout, start, margin), self._observer(layout, start)
        beta = penalised(objective, centre, centre, penalty, tuning.ITERATIONS, observe)
        return layout.unpack(beta, start)

    def _observer(self, layout: Layout, others: Tables) -> Observer:
        def observe(beta: Floats, evaluation: Evaluation) -> None:
            tables = others if self.monitor is None else layout.unpack(beta, others)
            self._record(evaluation.value / self.codes.shape[1], evaluation.accuracy, tables)

        return observe

    def _record(self, value: float, accuracy: float, tables: Tables) -> None:
        point = {"iteration": len(self._points), "objective": value, "training_accuracy": accuracy}
        if self.monitor is not None:
            point["monitor_accuracy"] = tuning.accuracy(self.dag, tables, self.monitor)
        self._points.append(point)
