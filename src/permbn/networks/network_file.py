"""A network as JSON. docs/formats.md describes the format."""

import json
import re
from typing import Any

import numpy as np

from permbn.errors import InputError, require_known
from permbn.networks.base import BaseNetwork

FORMAT = "permbn-network"
VERSION = 1
#: How a file that permbn wrote begins.
BEGINNING = rb'\s*\{\s*"format":\s*"permbn-network"'


def is_network_json(content: bytes) -> bool:
    """Whether a file claims to be a saved network, in whatever order its keys now are."""
    return bool(re.search(rb'"format"\s*:\s*"permbn-network"', content))


def network_json(network: BaseNetwork) -> str:
    """The file's text, with a line for each node. Floats read back exactly."""
    nodes = [
        {
            "name": variable.name,
            "levels": variable.levels,
            "cuts": variable.cuts,
            "parents": [network.names[parent] for parent in parents],
            "table": table.ravel().tolist(),
        }
        for variable, parents, table in zip(
            network.variables, network.parents, network.tables, strict=True
        )
    ]
    head = json.dumps({"format": FORMAT, "version": VERSION, "chosen": network.chosen})
    return f'{head[:-1]}, "nodes": [\n' + ",\n".join(map(json.dumps, nodes)) + "\n]}\n"


def parse_network_json(content: bytes, name: str) -> BaseNetwork:
    """The network of a file's bytes."""
    try:
        record = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is damaged or cut short ({error}).") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError(
            f'it lacks "format": "{FORMAT}". permbn learn --output writes one as network.json.'
        )
    version = record.get("version")
    if type(version) is not int or version < 1:
        raise InputError("'version' must be a whole number from 1 on.")
    if version > VERSION:
        raise InputError(f"it has version {version}, and this permbn reads {VERSION}. Upgrade it.")
    nodes = _list(record, "nodes", dict)
    names = tuple(node.get("name") for node in nodes)
    if not names or not all(isinstance(each, str) for each in names):
        raise InputError("it must have nodes, each with a 'name'.")
    position = {each: index for index, each in enumerate(names)}
    levels = tuple(tuple(_list(node, "levels", str)) for node in nodes)
    parents, tables = [], []
    for node, own in zip(nodes, levels, strict=True):
        require_known("parent", given := _list(node, "parents", str), position)
        parents.append(tuple(position[parent] for parent in given))
        shape = (*(len(levels[parent]) for parent in parents[-1]), len(own))
        try:
            tables.append(_floats(node, "table").reshape(shape))
        except ValueError:
            raise InputError(f"the table of {node['name']!r} must hold {shape} numbers.") from None
    cut = [node for node in nodes if node.get("cuts") is not None]
    cuts = {node["name"]: tuple(_floats(node, "cuts").tolist()) for node in cut}
    chosen = tuple(map(tuple, _list(record, "chosen", list)))
    return BaseNetwork(names, levels, tuple(parents), tuple(tables), name, cuts, chosen)


def _list(record: dict[str, Any], key: str, *kinds: type) -> list[Any]:
    value = record.get(key)
    if not isinstance(value, list) or not all(type(each) in kinds for each in value):
        owner = f" of {record['name']!r}" if "name" in record else ""
        raise InputError(f"{key!r}{owner} is absent, or not a list of the right kind.")
    return value


def _floats(node: dict[str, Any], key: str) -> Any:
    try:
        return np.array(_list(node, key, float, int), float)
    except OverflowError:
        raise InputError(f"{key!r} of {node['name']!r} holds a number out of range.") from None
