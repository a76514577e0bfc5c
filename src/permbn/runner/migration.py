"""From a run folder of format 1 to format 2. The files on disk stay as they are."""

import pandas as pd

from permbn.runner.names import with_names
from permbn.writing.stored import Record

_NO_LEARNERS: Record = {"learners": None, "learner": {}}
#: The keys that a config of format 1 may lack, with the values that its run had in effect.
_ADDED: dict[str, Record] = {
    "Structure": _NO_LEARNERS,
    "Meta": _NO_LEARNERS,
    "Benchmark": {"noise_sizes": None, "real_sizes": None, "real_repeats": None},
    "Classification": {"calibrate": False},
    "Independence": {
        "mixed_scenarios": None,
        "mixed_tests": ["Mixed"],
        "mixed_sizes": [100],
        "mixed_samples": 1,
        "mixed_correlation": 0.2,
    },
}


def migrate(manifest: Record, settings: Record) -> tuple[Record, Record]:
    """A run's manifest and config. Those of a sweep and of a comparison did not change."""
    settings = with_names(settings)
    unrecorded = {"columns": [], "processor": "not recorded"}
    return unrecorded | manifest, _ADDED.get(settings["study"], {}) | settings


def migrate_rows(rows: pd.DataFrame, settings: Record) -> pd.DataFrame:
    """A run's rows, given its migrated config."""
    return rows
