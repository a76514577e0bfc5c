"""The picture of an effect: the outcome at each value of the cause, and the differences."""

import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from permbn.effects.words import Wording, shown
from permbn.writing.files import atomic_path, check_outputs, suffix_of
from permbn.writing.text import figure_label, terminal

#: Only so many levels of an outcome are drawn: those that change most.
MAX_LEVELS = 6
_MARK = "An effect from permbn"
_STYLES = (
    ("#0072b2", "o"),
    ("#d55e00", "s"),
    ("#009e73", "^"),
    ("#cc79a7", "D"),
    ("#e69f00", "v"),
    ("#000000", "P"),
)
_PANELS = ("estimate", "ci_low", "ci_high"), ("difference", "difference_low", "difference_high")


def check_picture(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse a path that cannot be written, or that holds anything but an earlier picture."""
    suffix_of(path, (".png", ".svg", ".pdf"))
    ours = path.is_file() and _MARK.encode() in (path.read_bytes() or _MARK.encode())
    check_outputs([path], "a picture of an effect", ours, inputs)


def write_picture(table: pd.DataFrame, wording: Wording, path: Path) -> None:
    with atomic_path(path) as scratch, warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box, which says as much as the warning.
        warnings.simplefilter("ignore", UserWarning)
        picture(table, wording).savefig(scratch, dpi=150, metadata={"Creator": _MARK})


def picture(table: pd.DataFrame, wording: Wording) -> Figure:
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    values, levels = table["cause"].unique(), _levels(table)
    numeric = table["cause"].dtype.kind == "f"
    spots = values if numeric else np.arange(len(values))
    step, order = np.ptp(spots) / len(spots) / 12, np.argsort(spots)
    what = "Mean of " if wording.numeric else "Probability of "
    what += wording.outcome + (
        f" = {levels[0]}" if len(levels) == 1 and not wording.numeric else ""
    )
    titles = what, f"Difference from {wording.cause} = {shown(values[0])}"
    for axes, columns, title in zip(figure.subplots(1, 2), _PANELS, titles, strict=True):
        for at, (level, (colour, marker)) in enumerate(zip(levels, _STYLES, strict=False)):
            centre, low, high = table.loc[table["outcome"] == level, [*columns]].to_numpy()[order].T
            axes.errorbar(
                spots[order] + step * (at - (len(levels) - 1) / 2),
                centre,
                [centre - low, high - centre],
                color=colour,
                fmt=marker + "-" * numeric,
                capsize=3,
                label=_wrapped(level, 20, 2),
            )
        if not numeric:
            axes.set_xticks(
                spots, [_wrapped(own, 14, 2) for own in values], rotation=90 * (len(spots) > 4)
            )
            axes.set_xlim(-0.5, len(spots) - 0.5)
        axes.set(
            xlabel=_wrapped(f"{wording.cause} is set to", 50, 2), ylabel=_wrapped(title, 38, 2)
        )
        axes.spines[["top", "right"]].set_visible(False)
    axes.axhline(0, color="#858585", linewidth=0.8, zorder=0)
    if len(levels) > 1:
        handles, labels = axes.get_legend_handles_labels()
        figure.legend(
            handles, labels, loc="outside right center", title=_wrapped(wording.outcome, 20, 2)
        )
    figure.suptitle(_wrapped(table.attrs["answer"], 100, 3), fontsize=11)
    figure.supxlabel(
        f"Bars are {wording.interval}s. They assume no hidden common cause.", fontsize=9
    )
    return figure


def _levels(table: pd.DataFrame) -> list[str]:
    """Of two levels, the first would only mirror the second."""
    changes = table["difference"].abs().groupby(table["outcome"], sort=False).max()
    if len(changes) == 2:
        return [changes.index[-1]]
    return [level for level in changes.index if level in changes.nlargest(MAX_LEVELS).index]


def _wrapped(text: str, width: int, lines: int) -> str:
    parts = textwrap.wrap(terminal(text), width, max_lines=lines, placeholder="...")
    return "\n".join(map(figure_label, parts))
