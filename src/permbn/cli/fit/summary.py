"""What ``permbn fit`` says of a model: one record, printed as JSON or as text."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from permbn.classifiers.estimator import BNClassifier
from permbn.writing.text import aligned, terminal

Record = dict[str, Any]
_LISTED = 8
_MAX_TABLED_CLASSES = 12
_LABEL_WIDTH = 24


def record(model: BNClassifier, rows: int, held_out: Record | None) -> Record:
    return {
        "target": model.network_.names[0],
        "structure": model.structure,
        "objective": model.objective,
        "rows": rows,
        "classes": model.network_.levels[0],
        "features": model.network_.names[1:],
        "cuts": model.network_.cuts,
        "edges": model.network_.edges,
        "temperature": model.temperature_,
        "held_out": held_out,
    }


def title(found: Record) -> str:
    return f"{found['structure'].upper()} with {found['objective'].upper()} for {found['target']!r}"


def lines(found: Record) -> Iterator[str]:
    yield (
        f"{title(found)}: {found['rows']:,} rows, {len(found['classes']):,} classes, "
        f"{len(found['features']):,} features."
    )
    for name, cuts in list(found["cuts"].items())[:_LISTED]:
        points = ", ".join(f"{cut:.6g}" for cut in cuts)
        outcome = f"cut at {points}" if cuts else "unused, as no cut separates the classes"
        yield f"  {terminal(name)}: {outcome}"
    if len(found["cuts"]) > _LISTED:
        yield f"  ... and {len(found['cuts']) - _LISTED:,} more numeric columns"
    if found["temperature"] != 1:
        yield f"Its probabilities are calibrated, at a temperature of {found['temperature']:.1f}."
    if found["held_out"] is None:
        yield "There are too few rows to hold any out: the accuracy is unknown."
        return
    yield from _scores(found["held_out"], found["objective"], found["temperature"] != 1)
    labels = [_short(label) for label in found["classes"]]
    yield from _confusion(np.array(found["held_out"]["confusion"]), labels)


def _scores(held: Record, objective: str, calibrated: bool) -> Iterator[str]:
    design = f"{held['folds']}-fold cross-validation" if held["folds"] > 1 else "a random fifth"
    yield f"On {held['rows']:,} held-out rows ({design}):"
    table = [["", "accuracy", "95% interval", "log loss", "AUC"]]
    for label, own in (("model", held), ("commonest class", held["baseline"] | {"auc": 0.5})):
        interval = "[{:.1%}, {:.1%}]".format(*own["interval"])
        auc = "-" if held["auc"] is None else f"{own['auc']:.3f}"
        table.append([label, f"{own['accuracy']:.1%}", interval, f"{own['log_loss']:.3f}", auc])
    yield aligned(table)
    if held["confidence"] > held["interval"][1]:
        advice = "" if calibrated or objective == "cll" else " If you need them, give --calibrate."
        yield (
            "Its probabilities are too sure: the predicted class gets "
            f"{held['confidence']:.1%} on average, which is above the accuracy.{advice}"
        )
    if held["accuracy"] <= held["baseline"]["accuracy"]:
        yield "The model does no better than always naming the commonest class."


def _confusion(counts: Any, labels: list[str]) -> Iterator[str]:
    if len(labels) <= _MAX_TABLED_CLASSES:
        yield "Those rows by true class (down) and predicted class (across):"
        rows = ([label, *map(str, row)] for label, row in zip(labels, counts, strict=True))
        yield aligned([["", *labels], *rows])
        return
    mistakes = counts - np.diag(counts.diagonal())
    pairs = sorted(np.argwhere(mistakes).tolist(), key=lambda pair: -mistakes[*pair])
    if pairs:
        yield "The commonest mistakes (--json has the whole confusion table):"
    for true, said in pairs[:_LISTED]:
        yield f"  {labels[true]} taken for {labels[said]}: {mistakes[true, said]:,}"


def _short(label: str) -> str:
    text = terminal(label)
    return text if len(text) <= _LABEL_WIDTH else f"{text[:14]}...{text[-7:]}"
