"""The network that ``permbn learn`` fits to its graph."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from permbn.cli.learn.findings import Findings
from permbn.cli.options import note
from permbn.errors import InputError, listed
from permbn.networks.fitting import fit_network
from permbn.networks.network_file import network_json
from permbn.writing.files import write_text

# The user asked for a graph, so its network may not take much more time or disk.
MAX_ENTRIES = 1_000_000
MAX_BATCHES = 150


def write_network(findings: Findings, path: Path) -> None:
    """Fit the graph to the rows of all the files, and pass on what `Network.fit` warns of."""
    frames, reading = findings.frames, findings.settings["reading"]
    if len(frames) > 1 and (reading["bin"] or reading["bin_all"]):
        raise InputError("--bin cuts each file at its own points, so the files share no levels.")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        network = fit_network(
            _pooled(frames),
            findings.graph,
            bins=reading["bins"],
            max_entries=MAX_ENTRIES,
            max_batches=MAX_BATCHES,
        )
    write_text(network_json(network), path)
    for warning in caught:
        if warning.category is UserWarning:
            note(f"{path.name}: {warning.message}")
    labels = [name for name in network.names if name not in network.cuts]
    if len(frames) > 1 and (unlike := [name for name in labels if _differs(name, findings)]):
        note(
            f"{path.name}: The files have different levels in {listed(unlike, 8)}. Levels were "
            "matched by label, which is wrong if the files code them differently."
        )


def _pooled(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    # Categoricals with different levels are joined as text, which could then pass for numbers.
    declared = {name for frame in frames for name in frame.select_dtypes("category")}
    return pd.concat(frames, ignore_index=True).astype(dict.fromkeys(declared, "category"))


def _differs(name: str, findings: Findings) -> bool:
    return len({frozenset(own[name].dropna()) for own in findings.frames if name in own}) > 1
