"""The study's config and plan, which its presets share."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar

import pandas as pd

from permbn.errors import InputError, listed
from permbn.evaluation.trials import Recipe, Sampling
from permbn.learners.base import Learner
from permbn.learners.peers.base import Peer
from permbn.runner.limits import check_limits, least
from permbn.runner.study import Observations, Study, Task
from permbn.studies import load_group, load_tests, require_arguments, require_size
from permbn.studies.benchmark.scores import COLUMNS, MEASURES, described, measured
from permbn.studies.benchmark.sources import Chosen, load_networks
from permbn.studies.benchmark.task import Measures, measure, search
from permbn.studies.reporting.document import Report
from permbn.writing.text import markdown


@dataclass(frozen=True)
class Method:
    """A learner with all its settings, and the columns that name it in the rows."""

    learner: Learner
    columns: dict[str, Any]

    @classmethod
    def of(cls, learner: Any, label: str, code: str | None, test: Any) -> "Method":
        """PC with one of ``tests`` goes by that test's code, as in the paper."""
        name = label if code is None else code if label == "pc" else f"{label}+{code}"
        columns = {"method": name, "learner": label, "test": code}
        learner = learner if test is None else replace(learner, test=test)
        return cls(learner, columns | {"combine": None, "power_threshold": None})

    def but(self, name: str | None = None, **settings: Any) -> "Method":
        """With other settings, which its rows record."""
        named = {"method": name or self.columns["method"]}
        return Method(replace(self.learner, **settings), self.columns | settings | named)


#: The column ``data`` of a search's row, its sample, and its method.
Search = tuple[str, Sampling, Method]


@dataclass(kw_only=True)
class LearnerStudy(Study):
    """Each of four lists picks from the definitions under its singular."""

    networks: list[str]
    network: dict[str, Any]
    learners: list[str] | None
    learner: dict[str, Any]
    tests: list[str] | None
    test: dict[str, Any]
    measures: list[str] | None
    measure: dict[str, Any] = field(default_factory=dict)
    sample_sizes: Annotated[list[int], require_size]
    repeats: Annotated[int, least(1)]
    preset: ClassVar[str] = "benchmark"
    main_measure: ClassVar[str] = "errors"
    labels: ClassVar = {"network": "network", "n": "sample size", "method": "method"}

    @abstractmethod
    def seeds(self, name: str, source: Chosen) -> tuple[str, list[int]]:
        """A source's group, and the seed of each of its repeats."""

    @abstractmethod
    def searches(self, source: Chosen, repeat: int, methods: list[Method]) -> Iterator[Search]:
        """What runs in one repeat."""

    def plan(self) -> Iterator[Task]:
        check_limits(self)
        sources = load_networks(self.networks, self.network)
        methods = self.methods(sources)
        measures = _load_measures(self.own_measures, self.measure)
        for name, source in sources.items():
            group, seeds = self.seeds(name, source)
            for repeat, seed in enumerate(seeds):
                drawn = replace(source, seed=seed) if isinstance(source, Recipe) else source
                for data, sampling, method in self.searches(source, repeat, methods):
                    cell = {"group": group, "network": name, "data": data, "n": sampling.n}
                    cell |= {"datasets": sampling.datasets, "repeat": repeat, **method.columns}
                    given = {"source": drawn, "sampling": sampling, "learner": method.learner}
                    fixed = not isinstance(method.learner, Peer) or method.learner.repeatable
                    task = Task(search, cell, given | {"seed": seed}, seed, fixed)
                    # A task of their own, so that other measures reuse the stored search.
                    judged = {"found": task, "measures": measures}
                    yield replace(task, function=measure, arguments=judged) if measures else task

    def methods(self, sources: Mapping[str, Chosen]) -> list[Method]:
        """Each learner once, or with each of ``tests`` if its file has the key ``test``."""
        methods, tests = [], load_tests(self.tests or [], self.test)
        labels, definitions = self.chosen_learners()
        for label, learner in load_group("learner", labels, definitions, Learner).items():
            # A peer's test is one of its own library's.
            own = None if isinstance(learner, Peer) else definitions[label].get("test")
            if own and tests:
                methods += [Method.of(learner, label, *pair) for pair in tests.items()]
            else:
                filed = isinstance(own, str) and own in self.test
                test = load_tests([str(own)], self.test)[str(own)] if filed else None
                methods.append(Method.of(learner, label, None, test))
        if tests and not any(method.columns["test"] for method in methods):
            raise InputError(f"tests has no effect: {listed(labels)} cannot take one. Add pc.")
        return methods

    def chosen_learners(self) -> tuple[list[str], dict[str, Any]]:
        """The learners' labels, and their definitions."""
        if not self.learners:
            raise InputError("learners needs a value, such as 'learners=[pc]'.")
        return self.learners, self.learner

    @property
    def own_measures(self) -> list[str]:
        """Those of ``measures`` that a file defines. The built-in ones are in every row."""
        names = self.measures or ()
        return [name for name in names if name in self.measure or name not in MEASURES]

    def remeasure(self, rows: pd.DataFrame, definitions: Mapping[str, Any]) -> pd.DataFrame:
        """The rows with a column for each of these measures, from the graphs that they hold."""
        if "graph" not in rows:
            raise InputError("This run holds no graphs. Repeat its command to store them.")
        measures = _load_measures([*definitions], definitions)
        found = pd.DataFrame(measure(rows[["graph", "truth"]].to_dict("records"), measures))
        return rows.assign(**{name: found[name].to_numpy() for name in measures})

    def main_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """One row for each sample and method that ran, with every measure."""
        return measured(rows, self.own_measures)

    def observe(self, rows: pd.DataFrame) -> Observations:
        own = [name for name in rows if name not in COLUMNS]
        rows = measured(self.main_rows(rows), own)
        # The first is what a comparison shows by default.
        names = [*(self.measures or [self.main_measure]), *MEASURES, *own]
        words = {name: described(name).title for name in names}
        # Blanking cells, hiding nodes and merging levels all start from the same drawn rows.
        drawn = {name: {**entry, "title": ""} for name, entry in self.network.items()}
        samples = [
            json.dumps([self.seed, drawn.get(name)], sort_keys=True) for name in rows["network"]
        ]
        titles = {name: self.title(name) for name in self.networks}
        rows = rows.assign(sample=samples)
        return Observations(rows, self.labels, words, titles, parts=("learner", "test"))

    def introduce(self, report: Report, rows: pd.DataFrame) -> None:
        """Open a report with what was run, and why some methods were not."""
        report.introduce(self, *dict.fromkeys([self.preset, "benchmark"]))
        report.key("learner", rows["learner"])
        report.key("test", rows["test"])
        if libraries := ", ".join(rows.get("library", pd.Series()).dropna().unique()):
            report.text(f"Other libraries: {markdown(libraries)}.")
        for reason, own in rows.dropna(subset="skipped").groupby("skipped", sort=False):
            networks = own["network"].unique()
            where = f" on {listed(networks)}" * (len(networks) < rows["network"].nunique())
            report.note(f"Did not run {listed(own['method'].unique())}{where}: {reason}")

    def title(self, network: str) -> str:
        return str(self.network.get(network, {}).get("title", network))

    def is_shipped(self, network: str) -> bool:
        """Whether a shipped network's name still stands for that network."""
        return bool(self.network.get(network, {"source": network}).get("source") == network)


def _load_measures(names: list[str], definitions: Mapping[str, Any]) -> Measures:
    measures = load_group("measure", names, definitions)
    for name, function in measures.items():
        if name in COLUMNS:
            raise InputError(f"Rename measure/{name}.yaml: the rows have a column of that name.")
        require_arguments(f"measure.{name}", function, "graph", "truth")
    return measures
