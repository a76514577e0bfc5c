"""What the experiments that run learners on known networks share: keys, tables and figures."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd

from permbn.errors import InputError
from permbn.independence.tester import Tests
from permbn.learners.base import Learner
from permbn.learners.pc.learner import PC
from permbn.learners.peers.base import Peer
from permbn.networks.network import Network
from permbn.numerics.seeds import derive_seed
from permbn.runner.limits import NOT_NEGATIVE, least
from permbn.runner.study import Input, Study
from permbn.studies import load_group, require_discrete, require_size
from permbn.studies.known_networks import is_shipped, load_networks, network_title
from permbn.studies.reporting.claims import PUBLISHED, papers_tests
from permbn.studies.reporting.document import Report, spread, terminal_table, with_marks
from permbn.studies.reporting.estimates import complete, means, with_errors
from permbn.studies.reporting.figures import Axis, Chart, Titled, styles
from permbn.studies.reporting.terms import GRAPH_MEASURES, PAPER_NOTE
from permbn.writing.text import markdown

#: The columns that name a method in the rows, and its learner.
Search = tuple[dict[str, Any], Learner]
MEASURES = (
    "extra", "missing", "errors", "shd", "precision", "recall", "tests", "permutations", "seconds"
)  # fmt: skip
NO_EDGES = "no edges at all"
DOTTED_LINE = "Above the dotted line, a method does worse than a graph with no edges."


@dataclass(kw_only=True)
class SearchStudy(Study):
    """The methods are those that ``learners`` names, or else PC with each of ``tests``."""

    networks: list[str]
    network: dict[str, Any]
    tests: list[str]
    test: dict[str, Any]
    sample_sizes: Annotated[list[int], require_size]
    repeats: Annotated[int, least(1)]
    alpha: float
    power_threshold: Annotated[float, NOT_NEGATIVE]
    max_depth: int | None
    merge_copies: bool
    learners: list[str] | None
    learner: dict[str, Any]

    def draws(self) -> Iterator[tuple[Input, int, int]]:
        """Each network and repeat, with the seed of its rows."""
        for name, network in load_networks(self.networks, self.network).items():
            if not (isinstance(network, Input) and isinstance(network.value, Network)):
                raise InputError(f"Only experiment=benchmark draws networks such as {name}.")
            for repeat in range(self.repeats):
                yield network, repeat, derive_seed(self.seed, name, repeat)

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
            if isinstance(learner, Peer) and learner.absence:
                raise InputError(learner.absence)
        empty = {"test": None, "power_threshold": None}
        return [(empty | {"learner": label}, learner) for label, learner in chosen.items()]

    @property
    def subject(self) -> str:
        return ", ".join(self.learners or ["PC"])

    def summarise(self, rows: pd.DataFrame) -> pd.DataFrame:
        table = self._overall(self.main_rows(rows)).rename(columns={"errors_se": "se"})
        return table[["network", self.method, "errors", "se"]]

    def main_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows of the main grid, without those of other power thresholds."""
        return rows if self.learners else rows[rows["power_threshold"] == self.power_threshold]

    @property
    def method(self) -> str:
        """The column that tells the methods apart."""
        return "learner" if self.learners else "test"

    def title(self, network: str) -> str:
        return network_title(network, self.network)

    def introduce(self, report: Report, rows: pd.DataFrame) -> None:
        """Open a report with what was run, and what its labels mean."""
        networks = ", ".join(markdown(self.title(name)) for name in rows["network"].unique())
        depth = "no depth limit"
        if self.max_depth is not None:
            stopped = int(rows["depth_limited"].sum())
            depth = f"a depth limit of {self.max_depth}, which stopped {stopped:,} searches"
        report.paragraph(
            f"Graphs are learned by {markdown(self.subject)} from rows drawn from known networks: "
            f"{networks}. n is the number of rows in a data set. Errors are the extra plus the "
            "missing edges of the skeleton, which is the graph without its directions. They are "
            f"shown as a mean ± its standard error over repeats. Repeats: {self.repeats}; seed "
            f"{self.seed}. Within a repeat, every method sees the same rows."
        )
        report.paragraph(PAPER_NOTE)
        report.paragraph(
            "The learners' settings are in config.yaml."
            if self.learners
            else "PC removes an edge when a test finds its ends independent given some other "
            f"nodes. It runs with alpha {self.alpha:g} and {depth}, and skips a test whose table "
            f"has under {self.power_threshold:g} rows per cell (the power threshold). Columns that "
            f"are copies of each other are {'merged' if self.merge_copies else 'not merged'}. The "
            "tests' parameters are in config.yaml."
        )
        report.key(self.learners or self.tests)

    def papers_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows whose network, test and search are the paper's."""
        networks = [name for name in PUBLISHED["networks"] if is_shipped(name, self.network)]
        return rows[
            rows["network"].isin(networks)
            & rows["test"].isin(papers_tests(self.test))
            & (self.pc_settings == PUBLISHED["search"])
        ]

    def chart(self, x: Axis, labels: Iterable[str]) -> Chart:
        """For tables from `curves`."""
        errors = Axis("errors", "extra + missing edges", "zero")
        return Chart(self.method, styles(labels), x, errors, level=NO_EDGES)

    def curves(self, rows: pd.DataFrame, *by: str) -> pd.DataFrame:
        """Each method's errors, beside those of a graph with no edges."""
        table = means(rows, [self.method, *by], ["errors"])
        return table.assign(**{NO_EDGES: rows["true_edges"].max()})

    def network_curves(self, rows: pd.DataFrame, x: str) -> Titled:
        networks = rows.groupby("network", sort=False)
        return [(self.title(name), self.curves(own, x)) for name, own in networks]

    def add_totals(self, report: Report, name: str, rows: pd.DataFrame, grid: list[str]) -> None:
        """Report the errors in each cell of the grid."""
        by = [*grid, self.method]
        summed = means(totals(rows, by), by, ["errors"])
        shown = spread(summed, grid, self.method, with_errors(summed, "errors"))
        caption = (
            "Errors summed over the networks. The CSV file has each network and every measure."
        )
        report.methods(name, means(rows, ["network", *by], MEASURES), self.method, caption, shown)

    def add_summary(self, report: Report, rows: pd.DataFrame) -> str:
        """Report each network and method over the rest of the grid; return the errors as text."""
        table = self._overall(rows)
        shown = table[["network", self.method]].copy()
        for measure, digits in zip(MEASURES, (1, 1, 1, 1, 3, 3, 0, 0, 4), strict=True):
            shown[measure] = with_errors(table, measure, digits)
        caption = (
            f"Means over the settings above. {GRAPH_MEASURES} Tests and permutations are counted "
            "in one search for the skeleton. The CPU seconds also cover directing its edges."
        )
        report.methods("summary", table, self.method, caption, shown.rename(columns={"shd": "SHD"}))
        errors = with_marks(spread(shown, ["network"], self.method, "errors"), table[self.method])
        heading = "Extra + missing edges, mean over the grid (* not in the paper):"
        return f"{heading}\n{terminal_table(errors)}\n"

    def _overall(self, rows: pd.DataFrame) -> pd.DataFrame:
        # The cells of a repeat share their rows, so only whole repeats are independent.
        by = ["network", self.method]
        return means(means(rows, [*by, "repeat"], MEASURES), by, MEASURES)


def totals(rows: pd.DataFrame, by: list[str], averaged: tuple[str, ...] = ()) -> pd.DataFrame:
    """Each whole repeat's measures, summed over the networks and averaged over ``averaged``."""
    unit = [*by, "repeat"]
    rows = complete(rows, unit, ["network", *averaged])
    columns = ["extra", "missing", "errors", "true_edges"]
    summed = rows.groupby(unit, sort=False)[columns].mean() * rows["network"].nunique()
    return summed.reset_index()
