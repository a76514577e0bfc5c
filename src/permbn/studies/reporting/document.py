"""A run's report.md, with the tables and figures that it shows."""

import math
import shlex
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from permbn.runner.config import BUILT_IN, options
from permbn.runner.study import Study
from permbn.studies.reporting.claims import RULE, Claim
from permbn.studies.reporting.estimates import ABSENT
from permbn.studies.reporting.figures import PAPER_METHODS, marked, save_figure
from permbn.studies.reporting.latex import latex_table
from permbn.writing.files import write_text
from permbn.writing.text import aligned, markdown, terminal, write_csv

#: A claim that needs this many times the repeats has its estimate all but on a limit.
HOPELESS = 100
_METHODS = ["test", "method", "baseline"]
#: Tables whose methods are kinds of data, and get no asterisk.
_UNMARKED = ("mixed",)
PAPER_NOTE = (
    "The paper is Tsamardinos and Borboudakis (2010), *Permutation Testing Improves Bayesian "
    "Network Learning*. An asterisk marks a method that it does not have. A table or figure has "
    "its number, and a claim is covered, only if the run has its settings and grid."
)


class Report:
    """Add the parts in the order of reading, then call `write`.

    ``papers_grid`` is given if the run is of the permutation paper, and says if it has its grid.
    """

    def __init__(self, folder: Path, title: str, papers_grid: bool | None = None) -> None:
        self._folder, self.papers_grid, self._printed = folder, papers_grid, list[str]()
        self._parts = [f"# {markdown(title)}", *[PAPER_NOTE] * (papers_grid is not None)]

    def text(self, *paragraphs: str) -> None:
        """Add Markdown as it is: pass any user's text in it through `text.markdown`."""
        self._parts += filter(None, paragraphs)

    def note(self, sentence: str) -> None:
        """Add plain text, which the terminal also gets."""
        self._parts.append(markdown(sentence))
        self._printed.append(terminal(sentence))

    def numbered(self, number: str, caption: str) -> str:
        """A caption, led by the paper's number for it if the run has the paper's grid."""
        return f"{number} of the paper. {caption}" if self.papers_grid else caption

    def introduce(self, study: Study, *names: str) -> None:
        """Quote what these built-in experiments say of themselves, and list the settings."""
        self.text(*(_opening_comment("experiment", name) for name in names))
        single = (f"{k}={v}" for k, v in vars(study).items() if isinstance(v, str | float | int))
        self.text(markdown(f"Settings: {', '.join(single)}. config.yaml has the lists."))

    def key(self, group: str, labels: Iterable[str]) -> None:
        """Say what the built-in tests or learners among these are."""
        known = [label for label in dict.fromkeys(labels) if label in options(group, None)]
        self.text("\n".join(f"- **{label}**: {_opening_comment(group, label)}" for label in known))

    def data(self, name: str, frame: pd.DataFrame) -> None:
        """Store a table as CSV, without printing it."""
        (self._folder / "tables").mkdir(parents=True, exist_ok=True)
        write_csv(frame, self._folder / "tables" / f"{name}.csv")

    def table(
        self, name: str, frame: pd.DataFrame, caption: str, shown: pd.DataFrame, echo: int = 0
    ) -> None:
        """Store ``frame`` as CSV; print ``shown`` here, as LaTeX, and perhaps by `echo`."""
        if self.papers_grid is not None and name not in _UNMARKED:
            marks = {own: marked(own) for own in frame.filter(_METHODS).stack().dropna()}
            shown = shown.rename(columns=marks).replace(dict.fromkeys(_METHODS, marks))
        self.data(name, frame)
        write_text(latex_table(_cells(shown), _sides(shown)), self._folder / f"tables/{name}.tex")
        links = f"([CSV](tables/{name}.csv), [LaTeX](tables/{name}.tex))"
        self.text(f"{markdown(caption)} {links}", markdown_table(shown))
        if echo:
            self.echo(caption, shown, echo)

    def echo(self, caption: str, shown: pd.DataFrame, names: int) -> None:
        """Print a table on the terminal alone, with its first ``names`` columns set left."""
        self._printed += [terminal(caption), aligned(_cells(shown), names)]

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        save_figure(figure, self._folder, name)
        self.text(f"![{name}](figures/{name}.png)")
        self.text(f"{markdown(caption)} ([PDF](figures/{name}.pdf))")

    def claims(self, claims: Iterable[Claim], scope: str = "", **size: int) -> None:
        """End with the claims, and sum them up. ``size`` is the config's key for its repeats."""
        claims = list(claims)
        frame = pd.DataFrame(map(vars, claims)).drop(columns="more").astype({"accepted": str})
        frame["to settle"] = [_settling(claim.more, "FOLDER", size) for claim in claims]
        frame["reason"] = [claim.accepted.reason for claim in claims]
        numbers = {reason: number for number, reason in enumerate(frame["reason"].unique(), 1)}
        self.text("## Claims", RULE, scope, "The reasons for the ranges are:")
        self.text("\n".join(f"{number}. {markdown(why)}" for why, number in numbers.items()))
        caption = "Brackets hold 95% intervals." + bool(size) * (
            " A command, with this run's folder as FOLDER, asks for five repeats at least, and "
            "then for enough to settle its claim four times in five, if our estimate is right."
        )
        self.table("claims", frame, caption, frame.assign(reason=frame["reason"].map(numbers)))
        counts = "; ".join(f"{name}: {n}" for name, n in frame["verdict"].value_counts().items())
        self._printed.append(f"Claims: {counts}.")
        if near := [claim.more for claim in claims if claim.more < HOPELESS]:
            # A report is drawn in a scratch folder inside the run's.
            folder = terminal(shlex.quote(str(self._folder.parent)))
            self._printed.append(f"To settle one more: {_settling(min(near), folder, size)}")

    def write(self) -> str:
        """Write report.md, and return what is meant for the terminal."""
        write_text("\n\n".join(self._parts) + "\n", self._folder / "report.md")
        return "\n".join(self._printed)


def _opening_comment(group: str, name: str) -> str:
    lines = (BUILT_IN / group / f"{name}.yaml").read_text("utf-8").splitlines()
    comment = takewhile(lambda line: line.startswith("#"), lines)
    return "\n".join(line[2:] for line in comment if "@package" not in line)


def _settling(more: float, folder: str, size: dict[str, int]) -> str:
    if math.isnan(more):
        return ""
    if more >= HOPELESS:
        return f"over {HOPELESS} times the repeats"
    keys = (f"{key}={math.ceil(round(count * more, 6))}" for key, count in size.items())
    return " ".join(["permbn run", folder, *keys])


def markdown_table(frame: pd.DataFrame) -> str:
    header, *body = (" | ".join(map(markdown, row)) for row in _cells(frame))
    rule = " | ".join("---:" if side == "r" else "---" for side in _sides(frame))
    return "\n".join(f"| {line} |" for line in (header, rule, *body))


def spread(
    frame: pd.DataFrame, index: list[str], columns: str, cells: str | Iterable[object]
) -> pd.DataFrame:
    """A pivot table that keeps the frame's order. ``cells`` is a column, or one for each row."""
    frame = frame.assign(cell=frame[cells] if isinstance(cells, str) else cells)
    wide = frame.pivot(index=index, columns=columns, values="cell")
    order = frame[index].drop_duplicates()
    return order.merge(wide[frame[columns].unique()].reset_index(), on=index)


def flagged(frame: pd.DataFrame, method: str = "method") -> pd.DataFrame:
    """The table with a column ``addition`` after its methods, true for those not in the paper."""
    frame = frame.copy()
    frame.insert(frame.columns.get_loc(method) + 1, "addition", ~frame[method].isin(PAPER_METHODS))
    return frame


def _cells(frame: pd.DataFrame) -> list[list[str]]:
    rows = (frame.columns, *frame.itertuples(index=False))
    return [[_cell(value) for value in row] for row in rows]


def _cell(value: object) -> str:
    if pd.isna(value):
        return ABSENT
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)


def _sides(frame: pd.DataFrame) -> str:
    return "".join("r" if dtype.kind in "iuf" else "l" for dtype in frame.dtypes)
