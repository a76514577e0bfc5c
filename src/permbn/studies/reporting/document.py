"""A run's report.md, with the tables and figures that it shows."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from permbn.studies.reporting.claims import Claim
from permbn.studies.reporting.figures import save_figure
from permbn.studies.reporting.tables import markdown_table, write_table
from permbn.writing.text import markdown


class Report:
    """Add the parts in the order of reading, then call `write`."""

    def __init__(self, folder: Path, title: str) -> None:
        self._folder = folder
        self._parts = [f"# {markdown(title)}"]

    def heading(self, title: str) -> None:
        self._parts.append(f"## {markdown(title)}")

    def paragraph(self, source: str) -> None:
        """Add Markdown as it is: pass any user's text in it through `text.markdown`."""
        self._parts.append(source)

    def table(
        self, name: str, frame: pd.DataFrame, caption: str, shown: pd.DataFrame | None = None
    ) -> None:
        """Store ``frame`` as CSV; print ``shown``, or else the frame, here and as LaTeX."""
        write_table(frame, self._folder, name, shown)
        links = f"([CSV](tables/{name}.csv), [LaTeX](tables/{name}.tex))"
        self._parts.append(f"{markdown(caption)} {links}")
        self._parts.append(markdown_table(frame if shown is None else shown))

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        save_figure(figure, self._folder, name)
        self._parts.append(f"![{name}](figures/{name}.png)")
        self._parts.append(f"{markdown(caption)} ([PDF](figures/{name}.pdf))")

    def claims(self, claims: Iterable[Claim], coverage: str = "") -> str:
        """End with the table of claims, and return a line that counts the verdicts."""
        frame = pd.DataFrame(map(asdict, claims))
        rules = {rule: number for number, rule in enumerate(frame["rule"].unique(), 1)}
        self.heading("Claims")
        self.paragraph(
            f"{coverage} Each verdict is computed from the rows, by one of these rules:".strip()
        )
        self.paragraph("\n".join(f"{number}. {markdown(rule)}" for rule, number in rules.items()))
        shown = frame.assign(rule=frame["rule"].map(rules))
        self.table("claims", frame, "Brackets hold 95% intervals.", shown)
        counts = frame["verdict"].value_counts()
        return "Claims: " + "; ".join(f"{verdict}: {n}" for verdict, n in counts.items()) + "."

    def write(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / "report.md").write_text("\n\n".join(self._parts) + "\n", encoding="utf-8")
