"""The `classification` experiment's config and plan, and the rows that its data sets stand for."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import pandas as pd

from permbn.classifiers.estimator import OBJECTIVES, TRAININGS
from permbn.classifiers.examples import Examples, labelled_rows, read_examples
from permbn.classifiers.structure.trees import STRUCTURES
from permbn.data.digits import load_digit_set
from permbn.data.schema import Schema
from permbn.errors import (
    InputError,
    about,
    require_integer,
    require_known,
    require_number,
    require_probability,
)
from permbn.matlab import read_samples
from permbn.numerics.seeds import derive_seed
from permbn.reading.new_rows import read_new_rows
from permbn.reading.options import ReadOptions, TableOptions
from permbn.runner.config import instantiate
from permbn.runner.limits import check_limits, one_of
from permbn.runner.study import Input, Study, Task
from permbn.studies.classification.baselines import LINEAR, RBF, fit_baseline, fit_kernel_svm
from permbn.studies.classification.task import (
    BEST,
    Problem,
    fit_best,
    fit_network,
    is_calibrated,
    learn_structure,
    validate_structure,
)

TEST_SHARE = 0.25
_GENERAL_KEYS = ("title", "manual", "digits", "train", "test")


@dataclass(frozen=True, kw_only=True)
class Source(TableOptions):
    """The schema of a data set's config: a built-in set of digits, or a user's files."""

    title: str | None = None
    manual: str = "usps"
    digits: str | None = None
    train: str | None = None
    test: str | None = None
    target: str | None = None

    def load(self, name: str, seed: int) -> Problem:
        if self.digits is not None:
            self._refuse_table_keys(name, "a built-in set of digits")
            parts = load_digit_set(self.digits)
            return Problem.of(*(_numbered(part.pixels, part.labels) for part in parts))
        if not self.train:
            raise InputError(f"Name the file of training rows: dataset.{name}.train=FILE.")
        paths = [Path(text).expanduser() for text in (self.train, self.test) if text]
        if lost := [path for path in paths if not path.is_absolute() and not path.exists()]:
            raise InputError(
                f"dataset.{name}: There is no file {lost[0]} in {Path.cwd()}. The path is "
                "relative to the folder where the run was started: verify or resume it there."
            )
        if is_matrix := paths[0].suffix.lower() == ".mat":
            self._refuse_table_keys(name, "a .mat file, whose first row is the class")
        with about(f"dataset.{name}"):
            read = [*map(_samples, paths)] if is_matrix else self._tables(*paths)
        if not self.test:
            return Problem.held_out(read[0], TEST_SHARE, seed)
        _require_comparable(*read)
        return Problem.of(*read)

    def _refuse_table_keys(self, name: str, source: str) -> None:
        changed = [key for key, default in vars(Source()).items() if vars(self)[key] != default]
        if idle := [key for key in changed if key not in _GENERAL_KEYS]:
            raise InputError(f"dataset.{name}.{idle[0]} applies to a table, not to {source}.")

    def _tables(self, train_path: Path, test_path: Path | None = None) -> list[Examples]:
        if self.target is None:
            raise InputError("Its key target must name the column of classes.")
        options = ReadOptions(**{key: getattr(self, key) for key in vars(TableOptions())})
        options = replace(options, na_settled=tuple(self.missing) != TableOptions.missing)
        train, reading = read_examples(train_path, options, self.target, warnings.warn)
        if test_path is None:
            return [train]
        target = str(train.labels.name)
        kinds = dict.fromkeys(train.numeric, "numbers") | {target: "labels"}
        schema = Schema.infer(train.features.join(train.labels), kinds)
        options = replace(options, columns=(), drop=())
        table = read_new_rows(test_path, options, schema, reading, warnings.warn, target)
        labels = table.pop(target).astype(object)
        return [train, Examples(*labelled_rows(table, labels, warnings.warn))]


def _numbered(values: Any, labels: Any) -> Examples:
    features = pd.DataFrame(values).add_prefix("x")
    return Examples(features, pd.Series(labels, name="class").astype(str).astype(object))


def _samples(path: Path) -> Examples:
    """The manual's matrix: one sample per column, the class first, all of it discrete."""
    samples = read_samples(path)
    numbered = _numbered(samples[1:].T, samples[0])
    return Examples(numbered.features.astype("category"), numbered.labels)


def _require_comparable(train: Examples, test: Examples) -> None:
    if train.features.shape[1] != test.features.shape[1]:
        raise InputError("The training and the test file have different numbers of features.")
    if unseen := sorted(set(test.labels) - set(train.labels)):
        raise InputError(
            f"The test file has the class {unseen[0]!r}, and the training file lacks it."
        )


@dataclass(kw_only=True)
class ClassificationPlan(Study):
    datasets: list[str]
    dataset: dict[str, Any]
    structures: Annotated[list[str], one_of(STRUCTURES)]
    objectives: Annotated[list[str], one_of(OBJECTIVES)]
    trainings: Annotated[list[str], one_of(TRAININGS)]
    baselines: Annotated[list[str] | None, one_of([*LINEAR, RBF])]
    baseline_structure: Annotated[str, one_of(STRUCTURES)]
    best: bool
    best_only: list[str] | None
    score_on: Annotated[str, one_of(["test", "validation"])]
    missing_shares: Annotated[list[float] | None, require_probability]
    kappa: float | None
    lam: float | None
    iterations: int | None
    manual: dict[str, dict[str, dict[str, float]]]
    calibrate: bool

    def plan(self) -> Iterator[Task]:
        check_limits(self)
        require_known("table of settings", (s.manual for s in self.sources.values()), self.manual)
        if not self.best and set(self.datasets) <= set(self.best_only or []):
            raise InputError("With best=false, the data sets in best_only leave nothing to run.")
        if self.overrides and "manual" not in self.trainings:
            raise InputError("kappa, lam and iterations need manual among the trainings.")
        for name, source in self.sources.items():
            problem = source.load(name, self._seed("test rows"))
            if self.score_on == "validation":
                problem = problem.validation(self._seed("rows to score on"))
            shared = {"seed": self._seed("models"), "shares": sorted(self.missing_shares or [])}
            shared["problem"] = Input(name, problem.checksum, problem)
            grid = [] if name in (self.best_only or []) else [*self._grid(name, shared)]
            yield from grid
            if self.best:
                yield self._choice(name, shared, grid)

    @property
    def overrides(self) -> dict[str, float]:
        """The settings that replace the manual's."""
        given = {"kappa": self.kappa, "lam": self.lam, "iterations": self.iterations}
        return {key: value for key, value in given.items() if value is not None}

    @cached_property
    def sources(self) -> dict[str, Source]:
        require_known("data set", self.datasets, self.dataset)
        sources = {}
        for name in self.datasets:
            with about(f"dataset.{name}"):
                sources[name] = instantiate(Source, self.dataset[name])
        return sources

    def _grid(self, name: str, shared: dict[str, Any]) -> Iterator[Task]:
        searches = {
            own: Task(learn_structure, {}, {"problem": shared["problem"], "name": own})
            for own in STRUCTURES
        }
        models = product(self.trainings, self.structures, self.objectives)
        for training, structure, objective in models:
            settings = {"objective": objective, "training": training}
            if training == "manual":
                settings |= self._manual_settings(name, structure, objective)
            alone = self.calibrate and training == "auto"
            alone = alone and is_calibrated(shared["problem"].value, objective)
            given = {"structure": structure if alone else searches[structure], "settings": settings}
            yield Task(fit_network, _cell(name, structure, objective, training), shared | given)
        for method in self.baselines or []:
            cell = _cell(name, self.baseline_structure, method, "auto")
            if method == RBF:
                yield Task(fit_kernel_svm, cell, shared)
            else:
                given = {"structure": searches[self.baseline_structure], "method": method}
                yield Task(fit_baseline, cell, shared | given)

    def _choice(self, name: str, shared: dict[str, Any], grid: list[Task]) -> Task:
        objectives = sorted(self.objectives, key=OBJECTIVES.index)
        inner = shared["problem"].value.validation(self._seed("validation rows"))
        given: dict[str, Any] = {"validation": Input(f"{name} validation", inner.checksum, inner)}
        given |= {
            "seed": shared["seed"],
            "objectives": objectives,
        }
        found = {s: Task(validate_structure, {}, given | {"name": s}) for s in self.structures}
        for task in grid:
            if task.function is fit_network and task.cell["training"] == "auto":
                found["{structure} {method}".format_map(task.cell)] = task
        arguments = shared | found | {"calibrate": self.calibrate}
        return Task(fit_best, _cell(name, BEST, BEST, "auto"), arguments)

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


def _cell(dataset: str, structure: str, method: str, training: str) -> dict[str, str]:
    return {"dataset": dataset, "structure": structure, "method": method, "training": training}
