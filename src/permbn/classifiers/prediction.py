"""Applying a classifier to a file of new rows."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from permbn.classifiers.estimator import BNClassifier
from permbn.data.encoding import label
from permbn.reading.new_rows import read_new_rows
from permbn.reading.options import Note, ReadOptions


def predict_file(model: BNClassifier, path: Path, options: ReadOptions, note: Note) -> pd.DataFrame:
    """Each class's probability, by line of the file. ``note`` hears what the user should know."""
    options, target = replace(options, by_line=True), model.network_.names[0]
    rows = read_new_rows(path, options, model.network_.schema, model.reading_, note, target)
    truth = rows.pop(target)
    probabilities = pd.DataFrame(
        model.predict_proba(rows), rows.index, [*map(label, model.classes_)]
    )
    if len(blind := rows.index[rows.isna().all(axis=1)]):
        note(
            f"{len(blind):,} row(s), from line {blind[0]}, have no value that the model knows, and "
            "get the classes' prior probabilities."
        )
    if model.objective == "mm" and model.temperature_ == 1:
        note(
            "This maximum margin model is not calibrated, so its probabilities are usually too "
            "sure. For calibrated ones, fit it again with --calibrate."
        )
    if model.objective != "ml" and not model.fallback_ and rows.isna().any(axis=None):
        note(
            "This model has no fallback for rows with gaps, so it can be sure of a wrong class "
            "where features are missing. `permbn fit` makes one that has."
        )
    if (known := truth.notna().to_numpy()).any():
        # By position: under --counts, a line is in the index once for each of its cases.
        right = probabilities.idxmax(axis=1).to_numpy() == truth.to_numpy()
        new = sorted(set(truth.dropna()).difference(probabilities))
        note(
            f"{right[known].mean():.1%} of the {known.sum():,} rows with a known class are "
            "predicted right." + (f" Training never saw the class {new[0]!r}." if new else "")
        )
    return probabilities
