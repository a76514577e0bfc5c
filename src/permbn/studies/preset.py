"""What the presets `structure` and `meta` share: the paper's samples, its PC, and their tables."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any

import pandas as pd

from permbn.errors import InputError
from permbn.networks.network import Network
from permbn.numerics.seeds import derive_seed
from permbn.runner.config import built_in, picked
from permbn.runner.limits import NOT_NEGATIVE
from permbn.studies import require_discrete
from permbn.studies.benchmark.plan import LearnerStudy, Method
from permbn.studies.benchmark.scores import in_words, with_parts
from permbn.studies.benchmark.sources import Chosen
from permbn.studies.reporting.claims import PUBLISHED, cells, papers_tests
from permbn.studies.reporting.document import Report, flagged, spread
from permbn.studies.reporting.estimates import complete, means, with_errors
from permbn.studies.reporting.figures import Axis, Chart

MEASURES = (
    "extra", "missing", "errors", "shd", "precision", "recall", "tests", "permutations", "seconds"
)  # fmt: skip
NO_EDGES = "no edges at all"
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
        edited = (name for name, own in entries if built_in(group).get(name, own) != own)
        unused = [f"{group}.{name}" for name in edited if name not in used[group]]
        if self.learners:
            defaults = built_in("experiment")[self.preset]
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
        rows = super().main_rows(rows)
        return rows if self.learners else rows[rows["power_threshold"] == self.power_threshold]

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

    def add_totals(self, report: Report, name: str, rows: pd.DataFrame, grid: list[str]) -> None:
        """Report the errors in each cell of the grid."""
        by = [*grid, "method"]
        summed = means(totals(rows, by), by, ["errors"])
        shown = spread(summed, grid, "method", with_errors(summed, "errors"))
        table = flagged(with_parts(means(rows, ["network", *by], self.shown), rows))
        caption = "Errors summed over the networks. The CSV file has each, and every measure."
        report.table(name, table, caption, shown)

    def add_summary(self, report: Report, rows: pd.DataFrame) -> None:
        """Report each network and method over the rest of the grid."""
        # The cells of a repeat share their rows, so only whole repeats are independent.
        by = ["network", "method"]
        table = means(means(rows, [*by, "repeat"], self.shown), by, self.shown)
        caption = "Means over the settings above. Tests are those of the search for the skeleton."
        if stopped := rows.get("depth_limited", pd.Series()).eq(True).sum():
            caption += f" A limit on the depth stopped {stopped:,} searches."
        shown = in_words(table, by, self.shown)
        report.table("summary", flagged(with_parts(table, rows)), caption, shown)
        errors = spread(table, ["network"], "method", with_errors(table, "errors"))
        report.echo("Extra + missing edges, mean over the grid:", errors, 1)


def errors_against(x: Axis) -> Chart:
    """For tables from `curves`."""
    return Chart(x, Axis("errors", "extra + missing edges", "zero"), level=NO_EDGES)


def curves(rows: pd.DataFrame, *by: str) -> pd.DataFrame:
    """Each method's errors, beside those of a graph with no edges."""
    table = means(rows, [*by, "method"], ["errors", "true_edges"])
    return table.rename(columns={"true_edges": NO_EDGES})


def totals(rows: pd.DataFrame, by: list[str], averaged: tuple[str, ...] = ()) -> pd.DataFrame:
    """Each whole repeat's measures, summed over the networks and averaged over ``averaged``."""
    unit = [*by, "repeat"]
    rows = complete(rows, unit, ["network", *averaged])
    columns = ["extra", "missing", "errors", "true_edges"]
    summed = rows.groupby(unit, sort=False)[columns].mean() * rows["network"].nunique()
    return summed.reset_index()


def is_network(source: Chosen) -> bool:
    return isinstance(getattr(source, "value", None), Network)
