"""What the experiments that run learners on known networks have in common."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import pandas as pd

from permbn.errors import InputError, require_integer
from permbn.independence.collection import Tests
from permbn.learners.base import Learner
from permbn.learners.pc.learner import PC
from permbn.networks.network import Network, network_names, network_path
from permbn.runner.study import Input, Study
from permbn.seeds import derive_seed
from permbn.studies import load_group, require_discrete, require_sizes, require_thresholds
from permbn.studies.reporting.claims import papers_tests, published
from permbn.studies.reporting.styles import ADDITION_NOTE
from permbn.writing.text import markdown

#: The columns that name a method in the rows, and its learner.
Search = tuple[dict[str, Any], Learner]


@dataclass(kw_only=True)
class SearchStudy(Study):
    """The methods are those that ``learners`` names, or else PC with each of ``tests``."""

    networks: list[str]
    network: dict[str, Any]
    tests: list[str]
    test: dict[str, Any]
    sample_sizes: list[int]
    repeats: int
    alpha: float
    power_threshold: float
    max_depth: int | None
    merge_copies: bool
    # These have defaults because the configs of earlier runs lack them.
    learners: list[str] | None = None
    learner: dict[str, Any] = field(default_factory=dict)

    def check(self) -> None:
        require_sizes("sample_sizes", self.sample_sizes)
        require_integer("repeats", self.repeats, 1)
        require_thresholds("power_threshold", [self.power_threshold])

    def draws(self) -> Iterator[tuple[Input, int, int]]:
        """Each network and repeat, with the seed of its rows."""
        for network, repeat in product(self.inputs(), range(self.repeats)):
            yield network, repeat, derive_seed(self.seed, network.name, repeat)

    def inputs(self) -> list[Input]:
        """The networks, each named by its config or else by its file."""
        inputs: dict[str, Input] = {}
        for choice in self.networks:
            if choice not in self.network and choice.casefold() in network_names():
                choice = choice.casefold()
            entry = self.network.get(choice, {"source": choice})
            if not isinstance(entry.get("source"), str):
                raise InputError(f"network.{choice} needs a source: a name or a BIF file.")
            path = network_path(entry["source"])
            name = choice if choice in self.network or choice in network_names() else path.name
            if name in inputs:
                raise InputError(f"Two of the networks are named {name!r}.")
            checksum = hashlib.sha256(path.read_bytes()).hexdigest()
            inputs[name] = Input(name, checksum, Network.load(path))
        return list(inputs.values())

    @property
    def pc_settings(self) -> dict[str, Any]:
        keys = ("alpha", "power_threshold", "max_depth", "merge_copies")
        return {key: getattr(self, key) for key in keys}

    def pc(self, label: str, test: Tests, **changes: Any) -> Search:
        """PC with the config's settings, but for ``changes``, which become columns."""
        learner = PC(test=test, **self.pc_settings | changes)
        return {"test": label, **changes, "learner": "pc"}, learner

    def named_learners(self) -> list[Search]:
        """The entries of ``learners``. Each has its own settings, so PC's columns stay empty."""
        chosen = load_group("learner", self.learners or [], self.learner, Learner)
        for label, learner in chosen.items():
            require_discrete(label, learner.kinds_for(1)[0])
        empty = {"test": None, "power_threshold": None}
        return [(empty | {"learner": label}, learner) for label, learner in chosen.items()]

    @property
    def subject(self) -> str:
        return ", ".join(self.learners or ["PC"])

    def title(self, network: str) -> str:
        return str(self.network.get(network, {}).get("title", network))

    def settings(self, rows: pd.DataFrame) -> str:
        """A report's opening, in Markdown."""
        networks = ", ".join(markdown(self.title(name)) for name in rows["network"].unique())
        depth = "no depth limit"
        if self.max_depth is not None:
            stopped = int(rows["depth_limited"].sum())
            depth = f"a depth limit of {self.max_depth}, which stopped {stopped:,} searches"
        search = (
            f"alpha {self.alpha:g}; power threshold {self.power_threshold:g}; {depth}; copies "
            f"{'merged' if self.merge_copies else 'not merged'}"
        )
        return (
            f"{markdown(self.subject)} on samples from {networks}. Repeats: {self.repeats}; seed "
            f"{self.seed}; {'settings as in config.yaml' if self.learners else search}. "
            "Within a repeat, every method sees the same rows. Errors are extra plus missing edges "
            f"of the skeleton, shown as a mean ± its standard error over repeats. {ADDITION_NOTE}"
        )

    def papers_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows whose network, test and search are the paper's."""
        paper = published()
        networks = [
            name
            for name in paper["networks"]
            if self.network.get(name, {"source": name}).get("source") == name
        ]
        return rows[
            rows["network"].isin(networks)
            & rows["test"].isin(papers_tests(self.test))
            & (self.pc_settings == paper["search"])
        ]
