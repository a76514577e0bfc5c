"""Several runs side by side: what differs between them, and one table of all their rows."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from permbn.errors import repeated
from permbn.runner.folder import StoredRun, failure_messages


def settings_of(runs: Sequence[StoredRun]) -> pd.DataFrame:
    """Each run's name, and the keys that differ. A test that only some runs have is no change."""
    names = [run.folder.name for run in runs]
    columns = {"run": [str(run.folder) for run in runs] if repeated(names) else names}
    flat = [pd.json_normalize(run.settings).to_dict("records")[0] for run in runs]
    for key in _differing(flat):
        values: list[Any] = [settings.get(key) for settings in flat]
        numbers = all(type(value) in (int, float) for value in values)
        columns[key] = values if numbers else [*map(as_text, values)]
    return pd.DataFrame(columns)


def side_by_side(
    runs: Sequence[StoredRun], frames: Sequence[pd.DataFrame], taken: Sequence[str] = ()
) -> pd.DataFrame:
    """Each run's frame, led by its `settings_of`. A key named like a column is "KEY setting"."""
    rows = pd.concat({at: own for at, own in enumerate(frames) if len(own)} or {0: frames[0]})
    keys = settings_of(runs).rename(columns={name: f"{name} setting" for name in [*rows, *taken]})
    return keys.join(rows.droplevel(1), how="inner").reset_index(drop=True)


def doubts(runs: Sequence[StoredRun]) -> list[str]:
    """Sentences on failed tasks, and on code and data that differ between runs or from today's."""
    manifests = [run.manifest for run in runs]
    records = [{"permbn's commit": m.commit} | m.plugins | m.inputs for m in manifests]
    between = [f"{name} differs between the runs." for name in _differing(records)]
    since = dict.fromkeys(line for run in runs for line in run.changes())
    return [*failure_messages(runs), *between, *since]


def as_text(value: object) -> str:
    """A setting's value, for a table or a heading."""
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, float):
        return f"{value:.12g}"
    return "null" if value is None else str(value)


def _differing(records: Sequence[dict[Any, Any]]) -> list[str]:
    keys = dict.fromkeys(key for record in records for key in record)
    return [key for key in keys if len({as_text(own[key]) for own in records if key in own}) > 1]
