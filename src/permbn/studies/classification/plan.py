"""``experiment=classification``: structures by objectives, beside linear baselines."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from permbn.errors import InputError, require_integer, require_number, require_probability, unknown
from permbn.runner.study import Input, Study, Task
from permbn.seeds import derive_seed
from permbn.studies.classification import task
from permbn.studies.classification.accuracies import BEST, OBJECTIVES
from permbn.studies.classification.baselines import BASELINES, fit_baseline
from permbn.studies.classification.datasets import Source
from permbn.studies.classification.problem import STRUCTURES


@dataclass(kw_only=True)
class ClassificationPlan(Study):
    datasets: list[str]
    dataset: dict[str, Any]
    structures: list[str]
    objectives: list[str]
    trainings: list[str]
    baselines: list[str] | None
    baseline_structure: str
    best: bool
    best_only: list[str] | None
    score_on: str
    missing_shares: list[float] | None
    kappa: float | None
    lam: float | None
    iterations: int | None
    manual: dict[str, dict[str, dict[str, float]]]

    def plan(self) -> Iterator[Task]:
        self._check()
        for name, (problem, validation) in self._inputs.items():
            shared = {"problem": problem, "shares": sorted(self.missing_shares or [])}
            shared["seed"] = self._seed("models")
            if name not in (self.best_only or []):
                yield from self._grid(name, shared)
            if self.best:
                candidates = {
                    each: self._candidate(name, validation, each) for each in self.structures
                }
                yield Task(task.fit_best, _cell(name, BEST, BEST, "auto"), shared | candidates)

    @property
    def overrides(self) -> dict[str, float]:
        """The settings that replace the manual's."""
        given = {"kappa": self.kappa, "lam": self.lam, "iterations": self.iterations}
        return {key: value for key, value in given.items() if value is not None}

    @cached_property
    def sources(self) -> dict[str, Source]:
        return {name: Source.from_config(name, self.dataset) for name in self.datasets}

    @cached_property
    def _inputs(self) -> dict[str, tuple[Input, Input]]:
        """Each data set's problem, and the one inside its training rows."""
        inputs = {}
        for name, source in self.sources.items():
            problem = source.load(name, self._seed("test rows"))
            if self.score_on == "validation":
                problem = problem.validation(self._seed("rows to score on"))
            inner = problem.validation(self._seed("validation rows"))
            inputs[name] = (
                Input(name, problem.checksum, problem),
                Input(f"{name} validation", inner.checksum, inner),
            )
        return inputs

    def _grid(self, name: str, shared: dict[str, Any]) -> Iterator[Task]:
        def learned(structure: str) -> dict[str, Any]:
            arguments = {"problem": shared["problem"], "name": structure}
            cell = {"dataset": name, "structure": structure}
            return shared | {"structure": Task(task.learn_structure, cell, arguments)}

        for training in self.trainings:
            for structure in self.structures:
                for objective in self.objectives:
                    settings = {"objective": objective, "training": training}
                    if training == "manual":
                        settings |= self._manual_settings(name, structure, objective)
                    cell = _cell(name, structure, objective, training)
                    yield Task(task.fit_network, cell, learned(structure) | {"settings": settings})
        for method in self.baselines or []:
            cell = _cell(name, self.baseline_structure, method, "auto")
            yield Task(fit_baseline, cell, learned(self.baseline_structure) | {"method": method})

    def _candidate(self, name: str, validation: Input, structure: str) -> Task:
        arguments = {"validation": validation, "name": structure, "seed": self._seed("models")}
        return Task(
            task.validate_structure,
            {"dataset": name, "structure": structure, "method": BEST},
            arguments | {"objectives": sorted(self.objectives, key=OBJECTIVES.index)},
        )

    def _manual_settings(self, name: str, structure: str, objective: str) -> dict[str, Any]:
        """Only what the objective uses, so that a sweep of kappa refits nothing but MM."""
        if objective == "ml":
            return {}
        table = self.manual[self.sources[name].manual][structure]
        used = ("iterations", "kappa", "lam") if objective == "mm" else ("iterations",)
        values = {**table, "iterations": int(table[f"{objective}_iterations"]), **self.overrides}
        require_integer("iterations", values["iterations"], 0)
        require_number("kappa", values["kappa"], zero=True)
        require_number("lam", values["lam"])
        return {key: values[key] for key in used}

    def _seed(self, purpose: str) -> int:
        return derive_seed(self.seed, "classification", purpose) % 2**32

    def _check(self) -> None:
        for kind, values, choices in (
            ("structure", [*self.structures, self.baseline_structure], STRUCTURES),
            ("objective", self.objectives, OBJECTIVES),
            ("training", self.trainings, ("manual", "auto")),
            ("baseline", self.baselines or [], BASELINES),
            ("score_on", [self.score_on], ("test", "validation")),
            ("table of settings", [each.manual for each in self.sources.values()], self.manual),
        ):
            for value in values:
                if value not in choices:
                    raise unknown(kind, value, choices)
        for share in self.missing_shares or []:
            require_probability("Each of missing_shares", share)
        if not self.best and set(self.datasets) <= set(self.best_only or []):
            raise InputError("With best=false, the data sets in best_only leave nothing to run.")
        if self.overrides and "manual" not in self.trainings:
            raise InputError("kappa, lam and iterations need manual among the trainings.")


def _cell(dataset: str, structure: str, method: str, training: str) -> dict[str, str]:
    return {"dataset": dataset, "structure": structure, "method": method, "training": training}
