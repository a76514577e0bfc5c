"""The data that a config's ``networks`` picks: networks, simulators and real tables."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from permbn.data.digits import data_folder
from permbn.errors import InputError, about, require_known, unknown
from permbn.evaluation.real_tables import RealTable
from permbn.evaluation.trials import Recipe, Simulator
from permbn.networks.conversion import as_graph
from permbn.networks.files.finding import network_names, network_path
from permbn.networks.network import Network
from permbn.reading.reader import read_table
from permbn.runner.config import instantiate
from permbn.runner.limits import check_limits, least
from permbn.runner.plugins import build
from permbn.runner.study import Input
from permbn.studies import require_arguments

#: A published table of which this machine has no copy is the sentence that says so.
Chosen = Input | Recipe | Simulator | str


def load_networks(choices: Sequence[str], catalogue: Mapping[str, Any]) -> dict[str, Chosen]:
    """Each source, by its config's or its file's name."""
    known, networks = sorted({*catalogue, *network_names()}), dict[str, Chosen]()
    for choice in choices:
        if choice not in catalogue and choice.casefold() in known:
            choice = choice.casefold()
        if choice not in known and re.fullmatch(r"[\w-]+", choice) and not Path(choice).is_file():
            raise unknown("network", choice, [*known, "or the path of a BIF file"])
        name = choice if choice in known else network_path(choice).name
        if name in networks:
            raise InputError(f"Two of the networks are named {name!r}.")
        entry = catalogue.get(choice, {"source": choice})
        load = _simulator if "_target_" in entry else _table if "data" in entry else _network
        networks[name] = load(name, {key: entry[key] for key in entry if key != "title"})
    if all(isinstance(source, str) for source in networks.values()):
        raise InputError(next(iter(networks.values())))
    return networks


def _network(name: str, entry: dict[str, Any]) -> Input:
    if not isinstance(entry.get("source"), str):
        raise InputError(
            f"network.{name} needs a source (a name or a BIF file), or data and truth, or the "
            "_target_ of a simulator."
        )
    path = network_path(entry["source"])
    return Input(name, hashlib.sha256(path.read_bytes()).hexdigest(), Network.load(path))


def _simulator(name: str, entry: dict[str, Any]) -> Recipe | Simulator:
    if "seed" in entry:
        raise InputError(f"network.{name} takes no seed: each repeat's follows from the key seed.")
    simulator: Recipe | Simulator = build(f"network.{name}", entry)
    if not isinstance(simulator, Recipe):
        require_arguments(f"network.{name}", simulator, "n", "rng")
    return simulator


@dataclass(frozen=True, kw_only=True)
class TableKeys:
    """The keys of a ``network/NAME.yaml`` that has ``data``.

    Attributes:
        data: the table. Any file is looked for in the working folder, then in ``PERMBN_DATA``.
        truth: a graph's file, or arrows such as ``a -> b; b -> c``.
        where, rows: the rows to keep, as in ``{batch: [first]}``, and how many, from the top.
        reading: options of `read_table`.
        origin: where a published table comes from. Its absence is then reported, and is no error.
    """

    data: str
    truth: str
    where: dict[str, list[str]] = field(default_factory=dict)
    rows: Annotated[int | None, least(1)] = None
    reading: dict[str, Any] = field(default_factory=dict)
    origin: str | None = None


def _table(name: str, entry: dict[str, Any]) -> Input | str:
    with about(f"network.{name}"):
        check_limits(keys := instantiate(TableKeys, entry))
        if not os.path.isfile(path := _find(keys.data)):  # noqa: PTH113
            reason = f"There is no file {keys.data} in the working folder or in PERMBN_DATA."
            if keys.origin is None:
                raise InputError(reason)
            return f"{reason} Make it from {keys.origin}: see conf/network/{name}.yaml."
        # As typed, so that the batch 01 is not the number 1.
        declared = keys.reading.get("categorical", [])
        labels = [*([declared] if isinstance(declared, str) else declared), *keys.where]
        frame = read_table(path, **keys.reading | {"categorical": [*dict.fromkeys(labels)]})
        for column, values in keys.where.items():
            require_known(f"value of {column}", values, frame[column].dropna().unique())
            frame = frame[frame[column].isin(values)].drop(columns=column)
        table = RealTable.of(frame[: keys.rows], as_graph(_find(keys.truth)))
    return Input(name, table.checksum, table)


def _find(value: str) -> Path | str:
    """The file that the value names, here or in the data folder, or else the value."""
    paths = Path(value).expanduser(), data_folder() / value
    # Unlike Path.is_file, this takes a graph's text that is too long for a file's name.
    return next(filter(os.path.isfile, paths), value)
