"""What the experiments that run PC on known networks have in common."""

import hashlib
from dataclasses import dataclass
from typing import Any

import pandas as pd

from permbn.errors import InputError, require_integer, require_probability
from permbn.networks.network import Network, network_names, network_path
from permbn.runner.study import Input, Study
from permbn.studies.checks import require_sizes, require_thresholds
from permbn.studies.reporting.claims import papers_tests, published
from permbn.studies.reporting.styles import ADDITION_NOTE
from permbn.writing.text import markdown


@dataclass(kw_only=True)
class SearchStudy(Study):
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

    def check(self) -> None:
        require_sizes("sample_sizes", self.sample_sizes)
        require_integer("repeats", self.repeats, 1)
        require_probability("alpha", self.alpha)
        require_thresholds("power_threshold", [self.power_threshold])
        if self.max_depth is not None:
            require_integer("max_depth", self.max_depth, 0)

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

    def options(self, power_threshold: float) -> dict[str, Any]:
        """The keyword arguments of `permbn.pc` that the config sets."""
        return {
            "alpha": self.alpha,
            "power_threshold": power_threshold,
            "max_depth": self.max_depth,
            "merge_copies": self.merge_copies,
        }

    def title(self, network: str) -> str:
        return str(self.network.get(network, {}).get("title", network))

    def settings(self, rows: pd.DataFrame) -> str:
        """A report's opening, in Markdown."""
        depth = "no depth limit"
        if self.max_depth is not None:
            stopped = int(rows["depth_limited"].sum())
            depth = f"a depth limit of {self.max_depth}, which stopped {stopped:,} searches"
        networks = ", ".join(markdown(self.title(name)) for name in rows["network"].unique())
        return (
            f"PC on samples from {networks}. Repeats: {self.repeats}; seed {self.seed}; alpha "
            f"{self.alpha:g}; power threshold {self.power_threshold:g}; {depth}; copies "
            f"{'merged' if self.merge_copies else 'not merged'}. Within a repeat, every method "
            "sees the same rows. Errors are extra plus missing edges of the skeleton, shown as a "
            f"mean ± its standard error over repeats. {ADDITION_NOTE}"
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
            & (self.options(self.power_threshold) == paper["search"])
        ]
