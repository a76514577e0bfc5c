"""Fitting a classifier to a table's examples, and applying it to a file of new rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.table.examples import Columns, Examples, read_new_rows
from permbn.data.encoding import label
from permbn.reading.options import Note, ReadOptions


def fit_examples(examples: Examples, classifier: BNClassifier) -> BNClassifier:
    """A fitted copy. Each column keeps its kind, however few of the table's rows these are."""
    examples = examples.without_empty_features()
    model: BNClassifier = clone(classifier).set_params(numeric=examples.numeric)
    return model.fit(examples.features, examples.labels)


def log_probabilities(model: BNClassifier, rows: pd.DataFrame) -> pd.DataFrame:
    """A column for each class. Absent columns and unseen labels are summed out in silence."""
    logs = model.predict_log_proba(_evidence(model, rows))
    return pd.DataFrame(logs, rows.index, [*map(label, model.classes_)])


def predict_file(model: BNClassifier, path: Path, options: ReadOptions, note: Note) -> pd.DataFrame:
    """Each class's probability, by line of the file. ``note`` hears what the user should know."""
    target, options = model.network_.names[0], replace(options, by_line=True)
    rows = read_new_rows(path, options, _columns(model), target, model.reading_, note)
    probabilities = np.exp(log_probabilities(model, rows))
    if len(blind := rows.index[_evidence(model, rows).isna().all(axis=1)]):
        note(
            f"{len(blind):,} row(s), from line {blind[0]}, have no value that the model knows, and "
            "get the classes' prior probabilities."
        )
    if model.objective == "mm" and model.temperature_ == 1:
        note(
            "This maximum margin model is not calibrated, so its probabilities are usually too "
            "sure. For calibrated ones, fit it again with --calibrate."
        )
    if target in rows and (known := rows[target].notna().to_numpy()).any():
        # By position: under --counts, a line is in the index once for each of its cases.
        right = probabilities.idxmax(axis=1).to_numpy() == rows[target].to_numpy()
        note(
            f"{right[known].mean():.1%} of the {known.sum():,} rows with a known class are "
            "predicted right."
        )
    return probabilities


def _columns(model: BNClassifier) -> Columns:
    target, *features = model.network_.schema.columns
    levels = {own.name: own.levels if own.cuts is None else None for own in features}
    return {target.name: target.levels, **levels}


def _evidence(model: BNClassifier, rows: pd.DataFrame) -> pd.DataFrame:
    """The model's features, with NaN for absent ones, missing cells and unseen labels."""
    known = rows.reindex(columns=model.network_.names[1:])
    for name, levels in _columns(model).items():
        if levels and name in known:
            known[name] = known[name].astype("category").cat.set_categories(levels)
    return known
