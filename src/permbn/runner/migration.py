"""From a run folder of format 1 or 2 to format 3. The files on disk stay as they are."""

import pandas as pd

from permbn.runner.plugins import with_names
from permbn.writing.stored import Record

_LISTS: Record = {"learners": None, "learner": {}, "tests": None, "test": {}}
_LISTS |= {"measures": None, "measure": {}}
_GRIDS: Record = {"noise_sizes": None, "real_sizes": None, "real_repeats": None}
#: The keys that an older config may lack, with the values that its run had in effect.
_ADDED: dict[str, Record] = {
    "Structure": _LISTS,
    "Meta": _LISTS,
    "Benchmark": _LISTS | _GRIDS | {"hidden": 0},
    "Classification": {"calibrate": False},
    "Independence": {
        "mixed_scenarios": None,
        "mixed_tests": ["Mixed"],
        "mixed_sizes": [100],
        "mixed_samples": 1,
        "mixed_correlation": 0.2,
    },
}
_CELL = ["dataset", "structure", "method", "training"]
_TABLES = {
    "curve": "curves",
    "mistake": "mistakes",
    "candidate": "validation",
    "uncalibrated reliability": "uncalibrated",
}


def migrate(manifest: Record, settings: Record) -> tuple[Record, Record]:
    """A run's manifest and config. Those of a sweep and of a comparison did not change."""
    settings = with_names(settings)
    unrecorded = {"columns": [], "processor": "not recorded"}
    if settings.get("learners"):
        # The presets stored their default tests beside learners, which did not use them.
        settings |= {"tests": None, "test": {}}
    for test in settings.get("test", {}).values():
        if test.get("_target_") in ("permbn.Fitted", "permbn.ExactMean"):
            test.setdefault("floor", False)
    return unrecorded | manifest, _ADDED.get(settings["study"], {}) | settings


def migrate_rows(rows: pd.DataFrame, settings: Record) -> pd.DataFrame:
    """A run's rows, given its migrated config."""
    if settings["study"] in ("Benchmark", "Structure", "Meta") and len(rows):
        usual: Record = {"group": "all", "data": "identical", "datasets": 1, "learner": "pc"}
        usual |= dict.fromkeys(["test", "combine", "power_threshold", "skipped"])
        usual["method"] = rows["learner" if settings["learners"] else "test"]
        return rows.assign(**{key: own for key, own in usual.items() if key not in rows})
    return one_row_each(rows) if settings["study"] == "Classification" else rows


def one_row_each(rows: pd.DataFrame) -> pd.DataFrame:
    """A classifier had many rows, each of some ``kind``."""
    models = []
    for cell, own in rows.groupby(_CELL, sort=False) if len(rows) else ():
        model: dict[str, object] = {**dict(zip(_CELL, cell, strict=True)), "mistakes.row": []}
        for kind, part in own.drop(columns=_CELL).groupby("kind", sort=False):
            part = part.drop(columns=["kind", *["seconds"] * (kind != "score")])
            for column, values in part.dropna(axis=1, how="all").convert_dtypes().items():
                if kind.endswith("score"):
                    model[kind.replace(" ", "_").removesuffix("score") + column] = values.iloc[0]
                else:
                    name = f"{_TABLES.get(kind, kind)}.{column.removeprefix('candidate_')}"
                    model[name] = values.tolist()
        models.append(model)
    return pd.DataFrame(models)
