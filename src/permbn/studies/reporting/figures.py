"""One look and one name per method, and the parts that the figures share.

Nothing here touches pyplot or a display.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from permbn.numerics.seeds import derive_seed
from permbn.writing.text import figure_label

PAPER_METHODS = frozenset(
    ["AG", "AX", "AGh", "AXh", "PGB", "PXB", "PGA", "PXA", "PGF", "PXF", "ML", "CLL", "MM"]
)
BAND_NOTE = "Bands: one standard error."
_GUIDE: dict[str, Any] = {"color": "0.35", "linestyle": ":", "linewidth": 1.3}
_LEGEND_INCHES = 0.6


@dataclass(frozen=True)
class Style:
    colour: str
    marker: str
    line: str = "-"
    hollow: bool = False


# Okabe and Ito's palette. A Pearson test is its G twin with a hollow marker.
_FIXED = {
    "AG": Style("#009E73", "s"),
    "AGh": Style("#D55E00", "^"),
    "PGB": Style("#000000", "X"),
    "PGA": Style("#E69F00", "v"),
    "PGF": Style("#0072B2", "o"),
    "PGE": Style("#56B4E9", "P", "--"),
    "PGM": Style("#CC79A7", "D", "--"),
}
_FIXED |= {
    label.replace("G", "X"): Style(style.colour, style.marker, style.line, hollow=True)
    for label, style in _FIXED.items()
}
_FIXED |= {
    "PGM stratified": Style("#882255", "*", "--"),
    "Mixed": Style("#0072B2", "o"),
    "FisherZ": Style("#E69F00", "s", "--"),
    "PGM, 3 bins": Style("#CC79A7", "D", "--"),
    "ML": Style("#009E73", "o"),
    "CLL": Style("#0072B2", "s"),
    "MM": Style("#D55E00", "D"),
}
# Our learners have solid lines, and the peers dashed ones.
_FIXED |= {
    "posterior": Style("#000000", "o"),
    "pc": Style("#0072B2", "s"),
    "pc-mixed": Style("#332288", "s", hollow=True),
    "bnlearn-tabu": Style("#D55E00", "^", "--"),
    "bnlearn-tabu-bde": Style("#CC79A7", "^", "--", hollow=True),
    "bnlearn-hc": Style("#E69F00", "v", "--"),
    "bnlearn-pc": Style("#56B4E9", "D", "--"),
    "pyagrum-miic": Style("#009E73", "P", "--"),
    "causal-learn-pc": Style("#882255", "X", "--"),
    "pgmpy-hc": Style("#777777", "*", "--"),
    "flop": Style("#117733", "s", "--"),
    "boss": Style("#AA4499", "p", "--"),
    "direct-lingam": Style("#999933", ">", "--"),
}
# Paul Tol's muted palette, with markers that no built-in method has.
_COLOURS = ("#332288", "#999933", "#AA4499", "#117733", "#CC6677", "#44AA99", "#664400")
_MARKERS = ("<", ">", "p", "h", "d", "8", "H")


def marked(label: str) -> str:
    """A method's name for a reader: with an asterisk unless the papers have it."""
    return label if label in PAPER_METHODS else f"{label}*"


def styles(labels: Iterable[str]) -> dict[str, Style]:
    """Each label's style. A user's own follows from its name, unless another has taken it."""
    labels = list(dict.fromkeys(labels))
    chosen = {label: _FIXED[label] for label in labels if label in _FIXED}
    spare = [Style(colour, marker, "-.") for colour, marker in product(_COLOURS, _MARKERS)]
    for label in sorted(set(labels) - set(chosen)):
        start = derive_seed(label) % len(spare)
        taken = chosen.values()
        chosen[label] = min(
            spare[start:] + spare[:start],
            key=lambda new: sum((new.colour == t.colour) + (new.marker == t.marker) for t in taken),
        )
    return {label: chosen[label] for label in labels}


def panels(
    titles: Sequence[str],
    x_label: str,
    y_label: str,
    *,
    columns: int = 2,
    share_y: bool = False,
    inches: tuple[float, float] = (4.4, 3.2),
) -> tuple[Figure, list[Axes]]:
    """A figure with one lettered panel per title, each about ``inches`` wide and high."""
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    width, height = inches
    size = (max(width * columns, 6.4), height * rows + 2 * _LEGEND_INCHES)
    figure = Figure(figsize=size, layout="constrained")
    axes: list[Axes] = []
    for index, title in enumerate(titles):
        shared = axes[0] if share_y and axes else None
        panel = figure.add_subplot(rows, columns, index + 1, sharey=shared)
        letter = f"({chr(ord('a') + index)}) " if 1 < len(titles) <= 26 else ""
        panel.set_title(figure_label(letter + title), loc="left", fontsize="medium")
        panel.set(xlabel=figure_label(x_label), ylabel=figure_label(y_label))
        panel.grid(color="0.92", linewidth=0.6)
        panel.set_axisbelow(True)
        panel.spines[["top", "right"]].set_visible(False)
        axes.append(panel)
    return figure, axes


def line(
    panel: Axes,
    label: str,
    style: Style,
    x: ArrayLike,
    y: ArrayLike,
    se: ArrayLike | None = None,
    *,
    mark_every: int | tuple[int, int] = 1,
    bars: bool = False,
) -> None:
    """A method's line with a band of one standard error, or with bars, as a single point has."""
    x, y = np.asarray(x), np.asarray(y, float)
    panel.plot(
        x,
        y,
        label=figure_label(label),
        color=style.colour,
        linestyle=style.line,
        linewidth=1.3,
        marker=style.marker,
        markersize=7.5 if style.marker == "*" else 4.5,
        markerfacecolor="white" if style.hollow else style.colour,
        markevery=mark_every,
    )
    if se is None:
        return
    se = np.asarray(se, float)
    if bars or len(x) == 1:
        panel.vlines(x, y - se, y + se, color=style.colour, linewidth=0.8, zorder=1.5)
    else:
        panel.fill_between(x, y - se, y + se, color=style.colour, alpha=0.16, linewidth=0)


def finish(figure: Figure, title: str, note: str = "") -> Figure:
    """Add a title, and one legend for the panels that have none of their own, headed by a note."""
    entries = {
        label: handle
        for panel in figure.axes
        if panel.get_legend() is None
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.suptitle(figure_label(title), wrap=True)
    if entries:
        entry_inches = 0.65 + 0.075 * max(map(len, entries))
        rows = math.ceil(len(entries) / max(1, int(figure.get_figwidth() / entry_inches)))
        figure.legend(
            entries.values(),
            entries.keys(),
            loc="outside lower center",
            ncols=math.ceil(len(entries) / rows),
            frameon=False,
            title=figure_label(note) or None,
            title_fontsize="small",
        )
    return figure


class Axis(NamedTuple):
    """A table's column on an axis. A ``grid`` is ticked at its values, such as sample sizes."""

    column: str
    label: str
    scale: Literal["plain", "zero", "log", "grid"] = "plain"


Titled = Iterable[tuple[str, pd.DataFrame]]
SAMPLE_SIZE = Axis("n", "sample size", "grid")


@dataclass(frozen=True)
class Chart:
    """How to draw a table: ``y`` against ``x``, for each of ``looks`` in the column ``method``.

    The table's column ``Y_se`` makes a band. ``X_se``, and ``Y_low`` with ``Y_high``, make bars.

    Attributes:
        name: gives a method's name in the legend.
        level: a column whose value is drawn as a dotted line, under the column's name.
        diagonal: the name of a dotted diagonal.
        legend: the title of a legend inside the panel, in place of the figure's.
    """

    method: str
    looks: Mapping[Any, Style]
    x: Axis
    y: Axis
    name: Callable[[Any], str] = marked
    level: str | None = None
    diagonal: str | None = None
    legend: str | None = None
    note: str = BAND_NOTE

    def figure(self, title: str, tables: Titled, **layout: Any) -> Figure:
        """A panel for each title and its table."""
        return facets(title, [(key, self, table) for key, table in tables], **layout)

    def draw(self, panel: Axes, table: pd.DataFrame) -> None:
        x, y = self.x.column, self.y.column
        for position, (label, style) in enumerate(self.looks.items()):
            own = table[table[self.method] == label].sort_values(x)
            if own.empty:
                continue
            # Dense curves may lie on top of each other, so their markers take turns.
            marks = (2 + 25 * position // len(self.looks), 25) if len(own) > 100 else 1
            se = own.get(f"{y}_se")
            line(panel, self.name(label), style, own[x], own[y], se, mark_every=marks)
            if f"{y}_low" in own:
                panel.vlines(own[x], own[f"{y}_low"], own[f"{y}_high"], style.colour, linewidth=0.8)
            if (se := own.get(f"{x}_se")) is not None:
                panel.hlines(own[y], own[x] - se, own[x] + se, style.colour, linewidth=0.8)
        if self.level:
            panel.axhline(table[self.level].max(), label=self.level, **_GUIDE)
        if self.diagonal:
            panel.plot([0, 1], [0, 1], label=self.diagonal, **_GUIDE)
        if self.legend and len(table):
            panel.legend(title=self.legend, fontsize="small", ncols=2, handlelength=3)
        _set_axis(panel, "x", self.x, table[x])
        _set_axis(panel, "y", self.y, table[y])


def facets(title: str, parts: Sequence[tuple[str, Chart, pd.DataFrame]], **layout: Any) -> Figure:
    """A panel for each title, chart and table. ``layout`` goes to `panels`."""
    figure, axes = panels([key for key, _, _ in parts], "", "", **layout)
    for panel, (_, chart, table) in zip(axes, parts, strict=True):
        chart.draw(panel, table)
    additions = chart.name is marked and not PAPER_METHODS.issuperset(chart.looks)
    return finish(figure, title, chart.note + " * Not in the paper." * additions)


def _set_axis(panel: Axes, side: str, axis: Axis, values: pd.Series) -> None:
    drawn = panel.xaxis if side == "x" else panel.yaxis
    drawn.set_label_text(figure_label(axis.label))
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
    figure.savefig(folder / "figures" / f"{name}.pdf", metadata={"CreationDate": None})
