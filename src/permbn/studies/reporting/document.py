"""A run's report.md, with the tables and figures that it shows."""

import math
import shlex
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from permbn.studies.reporting.claims import RULE, Claim
from permbn.studies.reporting.estimates import ABSENT
from permbn.studies.reporting.figures import PAPER_METHODS, marked, save_figure
from permbn.studies.reporting.latex import latex_table
from permbn.studies.reporting.terms import MEANINGS
from permbn.writing.files import write_text
from permbn.writing.text import aligned, markdown, terminal, write_csv

#: A claim that needs this many times the repeats has its estimate all but on a limit.
HOPELESS = 100
COVERAGE = (
    "A claim is covered if the run has the paper's settings, and all the cells of the grid that "
    "the claim is about, as scale=paper has."
)


class Report:
    """Add the parts in the order of reading, then call `write`."""

    def __init__(self, folder: Path, title: str) -> None:
        self._folder, self.papers_grid = folder, False
        self._parts = [f"# {markdown(title)}"]

    def heading(self, title: str) -> None:
        self._parts.append(f"## {markdown(title)}")

    def paragraph(self, source: str) -> None:
        """Add Markdown as it is: pass any user's text in it through `text.markdown`."""
        self._parts.append(source)

    def numbered(self, number: str, caption: str) -> str:
        """A caption, led by the paper's number for it if the run has the paper's grid."""
        return f"{number} of the paper. {caption}" if self.papers_grid else caption

    def key(self, labels: Iterable[str]) -> None:
        """List what the built-in ones among these labels stand for."""
        if known := [label for label in dict.fromkeys(labels) if label in MEANINGS]:
            self.paragraph("\n".join(f"- **{label}**: {MEANINGS[label]}." for label in known))

    def data(self, name: str, frame: pd.DataFrame) -> None:
        """Store a table as CSV, without printing it."""
        (self._folder / "tables").mkdir(parents=True, exist_ok=True)
        write_csv(frame, self._folder / "tables" / f"{name}.csv")

    def table(
        self, name: str, frame: pd.DataFrame, caption: str, shown: pd.DataFrame | None = None
    ) -> None:
        """Store ``frame`` as CSV; print ``shown``, or else the frame, here and as LaTeX."""
        tables, shown = self._folder / "tables", frame if shown is None else shown
        self.data(name, frame)
        write_text(latex_table(_cells(shown), _alignment(shown)), tables / f"{name}.tex")
        links = f"([CSV](tables/{name}.csv), [LaTeX](tables/{name}.tex))"
        self._parts.append(f"{markdown(caption)} {links}")
        self._parts.append(markdown_table(shown))

    def methods(
        self, name: str, frame: pd.DataFrame, method: str, caption: str, shown: pd.DataFrame
    ) -> None:
        """A `table` whose column ``method`` is flagged, and marked, where the papers lack one."""
        flagged, position = frame.copy(), frame.columns.get_loc(method) + 1
        flagged.insert(position, "addition", ~frame[method].isin(PAPER_METHODS))
        self.table(name, flagged, caption, with_marks(shown, frame[method]))

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        save_figure(figure, self._folder, name)
        self._parts.append(f"![{name}](figures/{name}.png)")
        self._parts.append(f"{markdown(caption)} ([PDF](figures/{name}.pdf))")

    def claims(self, claims: Iterable[Claim], scope: str = COVERAGE, **size: int) -> str:
        """End with the claims, and sum them up. ``size`` is the config's key for its repeats."""
        claims = list(claims)
        frame = pd.DataFrame(map(vars, claims)).drop(columns="more").astype({"accepted": str})
        frame["to settle"] = [_settling(claim.more, "FOLDER", size) for claim in claims]
        frame["reason"] = [claim.accepted.reason for claim in claims]
        numbers = {reason: number for number, reason in enumerate(frame["reason"].unique(), 1)}
        self.heading("Claims")
        self.paragraph(f"{RULE} {scope} The reasons for the ranges are:")
        self.paragraph("\n".join(f"{number}. {markdown(why)}" for why, number in numbers.items()))
        caption = "Brackets hold 95% intervals." + bool(size) * (
            " A command, with this run's folder as FOLDER, asks for five repeats at least, and "
            "then for enough to settle its claim four times in five, if our estimate is right."
        )
        self.table("claims", frame, caption, frame.assign(reason=frame["reason"].map(numbers)))
        counts = "; ".join(f"{name}: {n}" for name, n in frame["verdict"].value_counts().items())
        if not (near := [claim.more for claim in claims if claim.more < HOPELESS]):
            return f"Claims: {counts}."
        # A report is drawn in a scratch folder inside the run's.
        command = _settling(min(near), terminal(shlex.quote(str(self._folder.parent))), size)
        return f"Claims: {counts}.\nTo settle one more: {command}"

    def write(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        write_text("\n\n".join(self._parts) + "\n", self._folder / "report.md")


def _settling(more: float, folder: str, size: dict[str, int]) -> str:
    if math.isnan(more):
        return ""
    if more >= HOPELESS:
        return f"over {HOPELESS} times the repeats"
    keys = (f"{key}={math.ceil(round(count * more, 6))}" for key, count in size.items())
    return " ".join(["permbn run", folder, *keys])


def markdown_table(frame: pd.DataFrame) -> str:
    header, *body = (" | ".join(map(markdown, row)) for row in _cells(frame))
    rule = " | ".join("---:" if side == "r" else "---" for side in _alignment(frame))
    return "\n".join(f"| {line} |" for line in (header, rule, *body))


def terminal_table(frame: pd.DataFrame, names: int = 1) -> str:
    """The first ``names`` columns are set left."""
    return aligned(_cells(frame), names)


def spread(
    frame: pd.DataFrame, index: list[str], columns: str, cells: str | Iterable[object]
) -> pd.DataFrame:
    """A pivot table that keeps the frame's order. ``cells`` is a column, or one for each row."""
    frame = frame.assign(cell=frame[cells] if isinstance(cells, str) else cells)
    wide = frame.pivot(index=index, columns=columns, values="cell")
    order = frame[index].drop_duplicates()
    return order.merge(wide[frame[columns].unique()].reset_index(), on=index)


def with_marks(shown: pd.DataFrame, methods: Iterable[str]) -> pd.DataFrame:
    """The table with these methods `marked`, in its header or in a column of methods."""
    marks = {method: marked(method) for method in methods}
    columns = dict.fromkeys(["test", "learner", "method", "baseline"], marks)
    return shown.rename(columns=marks).replace(columns)


def _cells(frame: pd.DataFrame) -> list[list[str]]:
    rows = (frame.columns, *frame.itertuples(index=False))
    return [[_cell(value) for value in row] for row in rows]


def _cell(value: object) -> str:
    if pd.isna(value):
        return ABSENT
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)


def _alignment(frame: pd.DataFrame) -> str:
    return "".join("r" if dtype.kind in "iuf" else "l" for dtype in frame.dtypes)
