"""Drawing a run's tables, figures and report from its stored rows."""

from collections.abc import Mapping
from typing import Any

from permbn.runner.folder import StoredRun, presenting

MAX_LISTED = 20


def present(run: StoredRun) -> str:
    """Redraw everything in a claimed folder, and return the study's lines for the terminal."""
    study, rows, failures = run.study(), run.rows(), run.failures()
    with presenting(run.folder) as scratch:
        try:
            summary = study.present(rows, scratch) if len(rows) else "There are no rows."
        except Exception as error:
            # Holes in the grid may defeat a study's tables. The report must still list them.
            if not failures:
                raise
            summary = f"Too much is missing to draw the results ({type(error).__name__})."
        report = scratch / "report.md"
        text = (
            report.read_text("utf-8") if report.exists() else f"# {study.experiment}\n\n{summary}\n"
        )
        if failures:
            title, _, body = text.partition("\n")
            text = f"{title}\n\n{_missing(failures, run.manifest['tasks'])}\n{body}"
        report.write_text(text, "utf-8")
    return summary


def describe(failure: Mapping[str, Any]) -> str:
    """A failed task's parameters and error, on one line."""
    return " ".join(f"{describe_cell(failure['cell'])}: {failure['error']}".split())


def describe_cell(cell: Mapping[str, Any]) -> str:
    """A task's place in the grid."""
    return " ".join(f"{key}={value}" for key, value in cell.items())


def _missing(failures: list[dict[str, Any]], tasks: int) -> str:
    # An indented block is shown as it is, whatever the messages hold.
    lines = [f"    {describe(failure)}" for failure in failures[:MAX_LISTED]]
    if len(failures) > MAX_LISTED:
        lines.append(f"    and {len(failures) - MAX_LISTED:,} more")
    heading = (
        f"**Incomplete: {len(failures):,} of {tasks:,} tasks failed, and their rows are missing "
        "from everything below.** `failures.json` has each with its traceback."
    )
    return "\n".join([heading, "", *lines])
