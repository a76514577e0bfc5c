"""What the presets `structure` and `meta` share: the paper's samples, its PC, and their tables."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any

import pandas as pd
import yaml

from permbn.errors import InputError
from permbn.networks.network import Network
from permbn.numerics.seeds import derive_seed
from permbn.runner.config import BUILT_IN, picked
from permbn.runner.limits import NOT_NEGATIVE
from permbn.studies import require_discrete
from permbn.studies.benchmark import scores
from permbn.studies.benchmark.plan import LearnerStudy, Method, explain_methods
from permbn.studies.benchmark.sources import Chosen
from permbn.studies.reporting.claims import PUBLISHED, cells, papers_tests
from permbn.studies.reporting.document import Report, spread, terminal_table, with_marks
from permbn.studies.reporting.estimates import complete, means, with_errors
from permbn.studies.reporting.figures import Axis, Chart, Titled, styles
from permbn.studies.reporting.terms import GRAPH_MEASURES, PAPER_NOTE
from permbn.writing.text import markdown

MEASURES = (
    "extra", "missing", "errors", "shd", "precision", "recall", "tests", "permutations", "seconds"
)  # fmt: skip
NO_EDGES = "no edges at all"
DOTTED_LINE = "Above the dotted line, a method does worse than a graph with no edges."
#: The keys that say what is drawn, and so hold for any learner.
_OF_SAMPLES = ("collection_sizes", "variants", "collapse_probability")


@dataclass(kw_only=True)
class Preset(LearnerStudy):
    """Without ``learners``, the learner is PC with the settings below."""

    alpha: float
    power_threshold: Annotated[float, NOT_NEGATIVE]
    max_depth: int | None
    merge_copies: bool

    @property
    def pc_settings(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in PUBLISHED["search"]}

    def seeds(self, name: str, source: Chosen) -> tuple[str, list[int]]:
        return "all", [derive_seed(self.seed, name, repeat) for repeat in range(self.repeats)]

    def chosen_learners(self) -> tuple[list[str], dict[str, Any]]:
        if self.learners or not self.tests:
            return super().chosen_learners()
        return ["pc"], {"pc": {"_target_": "permbn.PC", "test": "auto", **self.pc_settings}}

    def methods(self, sources: Mapping[str, Chosen]) -> list[Method]:
        methods = super().methods(sources)
        self._refuse_unused()
        if all(map(is_network, sources.values())):
            for method in methods:
                require_discrete(method.columns["method"], method.learner.kinds_for(1)[0])
        return methods

    def _refuse_unused(self) -> None:
        """Refuse what differs from the built-in files, and yet is not read."""
        group, used = "test" if self.learners else "learner", picked(vars(self))
        entries = getattr(self, group).items()
        edited = (name for name, own in entries if _built_in(group, name, own) != own)
        unused = [f"{group}.{name}" for name in edited if name not in used[group]]
        if self.learners:
            defaults = _built_in("experiment", type(self).__name__.lower(), {})
            # null turns a part off, which it is already.
            usual: list[Any] = [{}, defaults, *defaults["scales"].values()]
            keys = (field.name for field in fields(self)[len(fields(LearnerStudy)) :])
            changed = (k for k in keys if all(getattr(self, k) != own.get(k) for own in usual))
            unused += [key for key in changed if key not in _OF_SAMPLES]
        if unused:
            raise InputError(
                f"{unused[0]} has no effect here. With 'learners=[NAME]', only learner.NAME.KEY "
                "sets up a learner. With learners=null, only the other keys do."
            )

    @property
    def subject(self) -> str:
        return ", ".join(self.learners or ["PC"])

    @property
    def shown(self) -> list[str]:
        """The measures of the tables."""
        return [*dict.fromkeys([*MEASURES, *(self.measures or ())])]

    def main_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = scores.measured(rows, self.own_measures)
        return rows if self.learners else rows[rows["power_threshold"] == self.power_threshold]

    def introduce(self, report: Report, rows: pd.DataFrame) -> str:
        """Open a report with what was run. Return lines on what was not, for the terminal."""
        networks = ", ".join(markdown(self.title(name)) for name in rows["network"].unique())
        depth = "no depth limit"
        if self.max_depth is not None:
            stopped = rows.reindex(columns=["depth_limited"]).eq(True).sum(axis=None)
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
        return "".join(f"{note}\n" for note in explain_methods(report, rows))

    def papers_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows whose network, test and search are the paper's."""
        networks = [name for name in PUBLISHED["networks"] if self.is_shipped(name)]
        return rows[
            rows["network"].isin(networks)
            & rows["test"].isin(papers_tests(self.test))
            & (self.pc_settings == PUBLISHED["search"] and not self.learners)
        ]

    def has_grid(self, rows: pd.DataFrame, tests: list[str], **grid: Any) -> bool:
        """Whether the run is the paper's, with these tests, sizes and at least these repeats."""
        rows, repeats = rows[rows["test"].isin(tests)], grid.pop("repeats")
        own = cells(
            self.papers_rows(rows), "repeat", test=tests, network=PUBLISHED["networks"], **grid
        )
        return len(own) == len(rows) and own["repeat"].nunique() >= repeats

    def chart(self, x: Axis, labels: Iterable[str]) -> Chart:
        """For tables from `curves`."""
        errors = Axis("errors", "extra + missing edges", "zero")
        return Chart("method", styles(labels), x, errors, level=NO_EDGES)

    def curves(self, rows: pd.DataFrame, *by: str) -> pd.DataFrame:
        """Each method's errors, beside those of a graph with no edges."""
        table = means(rows, ["method", *by], ["errors"])
        return table.assign(**{NO_EDGES: rows["true_edges"].max()})

    def network_curves(self, rows: pd.DataFrame, x: str) -> Titled:
        networks = rows.groupby("network", sort=False)
        return [(self.title(name), self.curves(own, x)) for name, own in networks]

    def add_totals(self, report: Report, name: str, rows: pd.DataFrame, grid: list[str]) -> None:
        """Report the errors in each cell of the grid."""
        by = [*grid, "method"]
        summed = means(totals(rows, by), by, ["errors"])
        shown = spread(summed, grid, "method", with_errors(summed, "errors"))
        caption = (
            "Errors summed over the networks. The CSV file has each network and every measure."
        )
        table = scores.with_parts(means(rows, ["network", *by], self.shown), rows)
        report.methods(name, table, "method", caption, shown)

    def add_summary(self, report: Report, rows: pd.DataFrame) -> str:
        """Report each network and method over the rest of the grid; return the errors as text."""
        # The cells of a repeat share their rows, so only whole repeats are independent.
        by = ["network", "method"]
        table = means(means(rows, [*by, "repeat"], self.shown), by, self.shown)
        shown = table[["network", "method"]].copy()
        for key in self.shown:
            title, digits, _ = scores.MEASURES.get(key, scores.Measure(key, 3))
            shown[title] = with_errors(table, key, digits)
        caption = (
            f"Means over the settings above. {GRAPH_MEASURES} Tests and permutations are counted "
            "in one search for the skeleton. The CPU seconds also cover directing its edges."
        )
        report.methods("summary", scores.with_parts(table, rows), "method", caption, shown)
        errors = with_marks(
            spread(table, ["network"], "method", with_errors(table, "errors")), table["method"]
        )
        heading = "Extra + missing edges, mean over the grid (* not in the paper):"
        return f"{heading}\n{terminal_table(errors)}\n"


def totals(rows: pd.DataFrame, by: list[str], averaged: tuple[str, ...] = ()) -> pd.DataFrame:
    """Each whole repeat's measures, summed over the networks and averaged over ``averaged``."""
    unit = [*by, "repeat"]
    rows = complete(rows, unit, ["network", *averaged])
    columns = ["extra", "missing", "errors", "true_edges"]
    summed = rows.groupby(unit, sort=False)[columns].mean() * rows["network"].nunique()
    return summed.reset_index()


def is_network(source: Chosen) -> bool:
    return isinstance(getattr(source, "value", None), Network)


def _built_in(group: str, name: str, otherwise: Any) -> Any:
    path = BUILT_IN / f"{group}/{name}.yaml"
    return yaml.safe_load(path.read_bytes()) if path.exists() else otherwise
