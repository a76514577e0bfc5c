"""One look and one name per method, and the parts that the figures share.

Nothing here touches pyplot or a display.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from textwrap import fill
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from permbn.numerics.seeds import derive_seed
from permbn.writing.text import figure_label

PAPER_METHODS = frozenset(
    ["AG", "AX", "AGh", "AXh", "PGB", "PXB", "PGA", "PXA", "PGF", "PXF", "ML", "CLL", "MM"]
)
BAR_NOTE = "Bars: one standard error."
_GUIDE: dict[str, Any] = {"color": "0.35", "linestyle": ":", "linewidth": 1.3}
_STAR: dict[str, Any] = {"marker": "*", "ms": 11, "fillstyle": "none", "ls": "", "zorder": 3}
_LEGEND_INCHES = 0.6


class Style(NamedTuple):
    colour: str
    marker: str
    line: str = "-"
    hollow: bool = False


# Okabe and Ito's palette, then Paul Tol's muted one.
_COLOURS: tuple[str, ...] = (
    "#009E73",
    "#D55E00",
    "#0072B2",
    "#000000",
    "#E69F00",
    "#56B4E9",
    "#CC79A7",
    "#882255",
)
_COLOURS += ("#332288", "#999933", "#AA4499", "#117733", "#CC6677", "#44AA99", "#664400")
_MARKERS = "s^oXvPD*<>phd8H"
#: A built-in method takes the colour at its place in a family. Each family shifts the markers.
_PLACES = (
    ("AG", "AGh", "PGF", "PGB", "PGA", "PGE", "PGM", "PGM stratified"),
    ("FisherZ", "PGM, 3 bins", "Mixed"),
    ("ML", "MM", "CLL", "logistic regression", "linear SVM", "RBF SVM"),
    ("pyagrum-miic", "bnlearn-tabu", "pc", "posterior", "bnlearn-hc", "bnlearn-pc"),
)
_FIXED = {
    label: (_COLOURS[place], _MARKERS[place + family])
    for family, labels in enumerate(_PLACES)
    for place, label in enumerate(labels)
}


def marked(label: str) -> str:
    """A method's name for a reader: with an asterisk unless the papers have it."""
    return label if label in PAPER_METHODS else f"{label}*"


def styles(labels: Iterable[str]) -> dict[str, Style]:
    """Each label's style. Any other follows from its name, unless another has taken it."""
    labels, chosen = list(dict.fromkeys(labels)), {}
    for label in labels:
        # A Pearson test is its G twin with a hollow marker, and a self-tuned model the manual's.
        twin = re.sub(r"^([AP])X", r"\1G", label).removesuffix(" self-tuned")
        if twin in _FIXED:
            line = "-" if label in {*PAPER_METHODS, "posterior", "pc"} else "--"
            chosen[label] = Style(*_FIXED[twin], line, hollow=twin != label)
    spare = [Style(colour, marker, "-.") for colour, marker in product(_COLOURS[7:], _MARKERS[7:])]
    for label in sorted(set(labels) - set(chosen)):
        start = derive_seed(label) % len(spare)
        taken = chosen.values()
        chosen[label] = min(
            spare[start:] + spare[:start],
            key=lambda new: sum((new.colour == t.colour) + (new.marker == t.marker) for t in taken),
        )
    return {label: chosen[label] for label in labels}


class Axis(NamedTuple):
    """A table's column on an axis.

    A ``grid`` is ticked at its values, such as sample sizes. ``names`` stand side by side.
    """

    column: str
    label: str
    scale: Literal["plain", "zero", "log", "grid", "names"] = "plain"


SAMPLE_SIZE = Axis("n", "sample size", "grid")


@dataclass(frozen=True)
class Chart:
    """How to draw a table: ``y`` against ``x``, for each value of the column ``method``.

    The table's columns ``Y_low`` and ``Y_high``, or else ``Y_se``, give the uncertainty, and
    ``X_se`` that of x. A column ``published`` is drawn as stars.

    Attributes:
        looks: the methods to draw, in the legend's order. By default all, in their `styles`.
        name: gives a method's name in the legend.
        level: a column whose value is drawn as a dotted line, under the column's name.
        diagonal: the name of a dotted diagonal.
        bars: whether the uncertainty is drawn as bars, even where it could be a band.
    """

    x: Axis
    y: Axis
    method: str = "method"
    looks: Mapping[Any, Style] = field(default_factory=dict)
    name: Callable[[Any], str] = marked
    level: str | None = None
    diagonal: str | None = None
    note: str = "Bands: one standard error."
    bars: bool = False

    def figure(self, title: str, table: pd.DataFrame, by: Any = None, **layout: Any) -> Figure:
        """A panel for each value of ``by``, which is a column or a series of headings."""
        chart = replace(self, looks=self.looks or styles(table[self.method]))
        panels = [("", table)] if by is None else table.groupby(by, sort=False)
        return facets(title, [(heading, chart, own) for heading, own in panels], **layout)

    def draw(self, panel: Axes, table: pd.DataFrame) -> None:
        x = self.x.column
        table = table.assign(_x=table[x])
        if self.x.scale == "names":
            places, names = table[x].factorize()
            ranks = table[self.method].map({label: k for k, label in enumerate(self.looks)})
            beside = ranks.groupby(places)
            table["_x"] = places + 0.7 * ((beside.rank() - 0.5) / beside.transform("size") - 0.5)
            slant: Any = {"rotation": 30, "ha": "right"} if len("  ".join(names)) > 45 else {}
            panel.set_xticks(range(len(names)), map(figure_label, names), **slant)
            panel.set_xlim(-0.5, len(names) - 0.5)
            panel.xaxis.grid(visible=False)
        for position, label in enumerate(self.looks):
            if len(own := table[table[self.method] == label]):
                self._line(panel, own.sort_values("_x"), label, position / len(self.looks))
        if self.level:
            panel.axhline(table[self.level].max(), label=self.level, **_GUIDE)
        if self.diagonal:
            panel.axline((top := table[x].max(), top), slope=1, label=self.diagonal, **_GUIDE)
        if "published" in table and table["published"].notna().any():
            panel.plot([], [], label="published", color="0.2", **_STAR)
        _set_axis(panel, "x", self.x, table[x])
        _set_axis(panel, "y", self.y, table[self.y.column])

    def _line(self, panel: Axes, table: pd.DataFrame, label: Any, turn: float) -> None:
        style, apart, column = self.looks[label], self.x.scale == "names", self.y.column
        x, y, se = table["_x"], table[column].astype(float), table.get(f"{column}_se", np.nan)
        # Dense curves may lie on top of each other, so their markers take turns.
        step = 1 if len(x) <= 20 else len(x) // 4
        panel.plot(
            x,
            y,
            label=figure_label(self.name(label)),
            color=style.colour,
            linestyle="" if apart else style.line,
            linewidth=1.3,
            marker=style.marker,
            markersize=7.5 if style.marker == "*" else 4.5,
            markerfacecolor="white" if style.hollow else style.colour,
            markevery=(int(step * turn), step),
        )
        low, high = table.get(f"{column}_low", y - se), table.get(f"{column}_high", y + se)
        if self.bars or apart or len(x) == 1:
            panel.vlines(x, low, high, color=style.colour, linewidth=0.9, zorder=1.5)
        else:
            panel.fill_between(x, low, high, color=style.colour, alpha=0.16, linewidth=0)
        if (se := table.get(f"{self.x.column}_se")) is not None:
            panel.hlines(y, x - se, x + se, style.colour, linewidth=0.8)
        if "published" in table:
            panel.plot(x, table["published"].astype(float), color=style.colour, **_STAR)


def facets(
    title: str,
    parts: Sequence[tuple[str, Chart, pd.DataFrame]],
    *,
    columns: int = 2,
    share_y: bool = False,
    inches: tuple[float, float] = (4.4, 3.2),
) -> Figure:
    """A lettered panel for each title, chart and table, about ``inches`` wide and high."""
    columns = min(columns, len(parts))
    rows = math.ceil(len(parts) / columns)
    size = (max(inches[0] * columns, 6.4), inches[1] * rows + 2 * _LEGEND_INCHES)
    figure = Figure(figsize=size, layout="constrained")
    for index, (heading, chart, table) in enumerate(parts):
        shared = figure.axes[0] if share_y and index else None
        panel = figure.add_subplot(rows, columns, index + 1, sharey=shared, axisbelow=True)
        letter = f"({chr(ord('a') + index)}) " if 1 < len(parts) <= 26 else ""
        heading = fill(letter + heading, int(12 * size[0] / columns))
        panel.set_title(_lines(heading), loc="left", fontsize="medium")
        panel.grid(color="0.92", linewidth=0.6)
        panel.spines[["top", "right"]].set_visible(False)
        chart.draw(panel, table)
    additions = chart.name is marked and not PAPER_METHODS.issuperset(chart.looks)
    figure.suptitle(figure_label(title), wrap=True)
    _add_legend(figure, chart.note + " * Not in the paper." * additions)
    return figure


def _add_legend(figure: Figure, note: str) -> None:
    """One legend for all panels, headed by the note."""
    entries = {line.get_label(): line for panel in figure.axes for line in panel.lines}
    if labels := [str(label) for label in entries if not str(label).startswith("_child")]:
        entry_inches = 0.65 + 0.075 * max(map(len, labels))
        rows = math.ceil(len(labels) / max(1, int(figure.get_figwidth() / entry_inches)))
        figure.legend(
            [entries[label] for label in labels],
            labels,
            loc="outside lower center",
            ncols=math.ceil(len(labels) / rows),
            frameon=False,
            title=_lines(fill(note, int(15 * figure.get_figwidth()))) or None,
            title_fontsize="small",
        )


def _lines(text: str) -> str:
    return "\n".join(map(figure_label, text.split("\n")))


def _set_axis(panel: Axes, side: str, axis: Axis, values: pd.Series) -> None:
    drawn = panel.xaxis if side == "x" else panel.yaxis
    drawn.set_label_text(_lines(fill(axis.label, 40)))
    if axis.scale == "zero":
        # Unlike a limit, this lets the top go on following the panels that share the axis.
        panel.axhline(0, linewidth=0).sticky_edges.y.append(0)
    elif axis.scale == "log" and (values > 0).any():
        panel.set(**{f"{side}scale": "log"})
        drawn.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
        drawn.set_major_formatter("{x:g}")
    elif axis.scale == "grid" and len(values):
        _tick_grid(panel, sorted(set(values)))


def _tick_grid(panel: Axes, values: list[float]) -> None:
    """Tick the x axis at as many of the values as fit. A wide range is logarithmic."""
    # FixedLocator thins by count, and so overprints close values such as 100, 125 and 5,000.
    places = np.array(values)
    if values[0] > 0 and values[-1] >= 10 * values[0]:
        panel.set_xscale("log")
        panel.minorticks_off()
        places = np.log(places)
    gap, kept = np.ptp(places) / 9, [0]
    for k, place in enumerate(places[1:], 1):
        if place == places[-1] or min(place - places[kept[-1]], places[-1] - place) >= gap:
            kept.append(k)
    panel.set_xticks([values[k] for k in kept], [f"{values[k]:,.10g}" for k in kept])


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    """Write ``figures/NAME.png`` and ``figures/NAME.pdf``, the same bytes on any day."""
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "figures" / f"{name}.png", dpi=130)
    # The layout is settled: working it out again would double the time.
    figure.set_layout_engine("none")
    with rc_context({"pdf.fonttype": 42}):  # Publishers refuse the default, Type 3.
        figure.savefig(folder / "figures" / f"{name}.pdf", metadata={"CreationDate": None})
