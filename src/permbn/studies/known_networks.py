"""The networks that a config's list picks."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from permbn.errors import InputError, about, unknown
from permbn.evaluation.trials import Recipe
from permbn.networks.files.finding import network_names, network_path
from permbn.networks.network import Network
from permbn.runner.config import instantiate
from permbn.runner.plugins import build
from permbn.runner.study import Input
from permbn.studies.known_tables import AbsentTable, TableConfig

Source = Input | Recipe | AbsentTable


def load_networks(choices: Sequence[str], catalogue: Mapping[str, Any]) -> dict[str, Source]:
    """Networks, real tables and recipes for random networks, by their configs' or files' names."""
    known, networks = sorted({*catalogue, *network_names()}), dict[str, Source]()
    for choice in choices:
        if choice not in catalogue and choice.casefold() in known:
            choice = choice.casefold()
        if choice not in known and re.fullmatch(r"[\w-]+", choice) and not Path(choice).is_file():
            raise unknown("network", choice, [*known, "or the path of a BIF file"])
        name = choice if choice in known else network_path(choice).name
        if name in networks:
            raise InputError(f"Two of the networks are named {name!r}.")
        entry = catalogue.get(choice, {"source": choice})
        load = _recipe if "_target_" in entry else _table if "data" in entry else _input
        networks[name] = load(name, entry)
    return networks


def network_title(name: str, catalogue: Mapping[str, Any]) -> str:
    return str(catalogue.get(name, {}).get("title", name))


def is_shipped(name: str, catalogue: Mapping[str, Any]) -> bool:
    """Whether a shipped network's name still stands for that network."""
    return bool(catalogue.get(name, {"source": name}).get("source") == name)


def _input(name: str, entry: Mapping[str, Any]) -> Input:
    if not isinstance(entry.get("source"), str):
        raise InputError(
            f"network.{name} needs a source (a name or a BIF file), or data and truth."
        )
    path = network_path(entry["source"])
    return Input(name, hashlib.sha256(path.read_bytes()).hexdigest(), Network.load(path))


def _table(name: str, entry: Mapping[str, Any]) -> Input | AbsentTable:
    with about(f"network.{name}"):
        table = instantiate(TableConfig, dict(entry)).load()
    return table if isinstance(table, AbsentTable) else Input(name, table.checksum, table)


def _recipe(name: str, entry: Mapping[str, Any]) -> Recipe:
    if "seed" in entry:
        raise InputError(f"network.{name} takes no seed: each repeat's follows from the key seed.")
    recipe = build(f"network.{name}", {key: entry[key] for key in entry if key != "title"})
    if not isinstance(recipe, Recipe):
        raise InputError(
            f"network.{name}: _target_ must be RandomNetwork, MixedNetwork or LinearNetwork."
        )
    return recipe
