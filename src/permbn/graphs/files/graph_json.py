"""graph.json, which docs/formats.md describes. Each field of `Evidence` is a key."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, make_dataclass
from itertools import compress
from typing import Any, get_args, get_origin

import numpy as np

from permbn.errors import InputError, require_known
from permbn.graphs.evidence import Evidence
from permbn.graphs.export import doubtful_pairs, edge_records
from permbn.graphs.notes import notes
from permbn.graphs.pairs import Pair, SeparatingSets, as_pair
from permbn.numerics.arrays import Matrix
from permbn.writing.stored import Record, StoredFormat, parse_record, plain

VERSION = 3
# The fields that map pairs to values, which JSON holds as lists, and the types of those values.
_BY_PAIR = {
    each.name: get_args(option)[1]
    for each in fields(Evidence)
    for option in (each.type, *get_args(each.type))
    if get_origin(option) is Mapping and get_args(option)[0] == Pair
    if each.name != "separating_sets"
}


@dataclass(frozen=True)
class _Draws:
    """Each graph is a row of bits, one for each of the arrows."""

    arrows: tuple[Pair, ...]
    graphs: tuple[str, ...]


@dataclass(frozen=True)
class _Separation:
    x: str
    y: str
    given: tuple[str, ...]


def graph_json(graph: Evidence) -> str:
    """The file's text, with a line for each key."""
    record: Record = {"format": VERSION}
    record |= {each.name: getattr(graph, each.name) for each in fields(Evidence)}
    for name in _BY_PAIR:
        record[name] = None if record[name] is None else sorted(record[name].items())
    arrows = sorted(set().union(*graph.draws))
    drawn = np.array([[arrow in draw for arrow in arrows] for draw in graph.draws], bool)
    sets = SeparatingSets.of(sorted(graph.nodes), graph.separating_sets)
    record |= {
        "draws": _Draws(tuple(arrows), _packed(drawn)),
        "separating_sets": [_Separation(*pair, sets[pair]) for pair in sets.conditional()],
        "separated": _packed(sets.separated) if sets else (),
        # The rest is for other programs, and is not read back.
        "skeleton": graph.skeleton,
        "edges": edge_records(graph),
        "doubtful": [
            {"from": a, "to": b, "probability": p} for (a, b), p in doubtful_pairs(graph).items()
        ],
        "notes": list(notes(graph)),
    }
    lines = (f'"{key}": {json.dumps(plain(value))}' for key, value in record.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def parse_graph_json(text: str) -> Evidence:
    """The graph in a file of any version."""
    record = parse_record(text)
    if isinstance(kind := record.get("format"), str):
        raise InputError(f"It holds a {kind!r}, not a graph. as_graph reads a network's graph.")
    if not all(isinstance(record.get(key), list) for key in ("nodes", "directed", "undirected")):
        raise InputError("A graph's JSON has the lists nodes, directed and undirected.")
    if record.get("bidirected"):
        raise InputError("It has the key 'bidirected'. Such edges belong in 'other_marks'.")
    stored = StoredFormat("graph", VERSION, _shape(), _migrate)
    read = vars(stored.validate(record, record.get("format")))
    given = {name: value for name, value in read.items() if value is not None}
    given |= {name: dict(read[name]) for name in _BY_PAIR if read[name] is not None}
    if draws := read["draws"]:
        rows = _unpacked(draws.graphs, len(draws.arrows))
        given["draws"] = tuple(frozenset(compress(draws.arrows, row)) for row in rows)
    names, sets = sorted(read["nodes"]), read["separating_sets"] or ()
    separated = _unpacked(given.pop("separated", ()), len(names))
    if len(separated) not in (0, len(names)):
        raise InputError("It is damaged: 'separated' must have a row for each node.")
    require_known("node", (name for own in sets for name in (own.x, own.y, *own.given)), set(names))
    conditional = {as_pair((own.x, own.y)): own.given for own in sets}
    given["separating_sets"] = SeparatingSets.of(names, conditional)
    if len(separated):
        given["separating_sets"].separated |= np.triu(separated, 1)
    graph = Evidence(**given)
    if (
        len(graph.skeleton)
        < len(read["directed"]) + len(read["undirected"]) + len(read["other_marks"] or ()) / 2
    ):
        raise InputError("It joins a pair of nodes twice.")
    return graph


def _migrate(old: Record, version: int) -> Record:
    """Version 1 held its evidence in the tables ``edges`` and ``doubtful``. 3 only adds keys."""
    if version > 1:
        return old
    edges = old.get("edges", [])

    def column(key: str, rows: Iterable[Record] = edges) -> list[tuple[Pair, Any]]:
        return [((row["from"], row["to"]), row[key]) for row in rows if key in row]

    backward = [((b, a), p) for (a, b), p in column("probability_backward")]
    probabilities = column("probability", [*edges, *old.get("doubtful", [])])
    averaged = probabilities or old.get("settings", {}).get("learner") == "posterior"
    return old | {
        "edge_probabilities": probabilities if averaged else None,
        "arrow_probabilities": column("probability_forward") + backward,
        "p_values": column("p_value"),
        "adjusted_p_values": [(pair, p) for pair, p in column("adjusted_p") if p is not None],
        "rows": sum(file["rows"] for file in old.get("files", [])),
        # The other notes are made again from the evidence.
        "remarks": [note for note in old.get("notes", []) if note.startswith(("Const", "--fdr"))],
    }


def _shape() -> type[Any]:
    """The fields of `Evidence` as they are stored. Any may be absent."""
    types: dict[str, Any] = {each.name: each.type for each in fields(Evidence)}
    types |= {name: list[tuple[Pair, value]] for name, value in _BY_PAIR.items()}  # type: ignore[valid-type]
    types |= {"draws": _Draws, "separating_sets": list[_Separation], "separated": list[str]}
    return make_dataclass(
        "Stored", [(name, own | None, field(default=None)) for name, own in types.items()]
    )


def _packed(rows: Matrix) -> tuple[str, ...]:
    return tuple(np.packbits(row).tobytes().hex() for row in rows)


def _unpacked(rows: Sequence[str], width: int) -> Matrix:
    try:
        packed = np.frombuffer(bytes.fromhex("".join(rows)), np.uint8)
        return np.unpackbits(packed.reshape(len(rows), -(-width // 8)), axis=1)[:, :width] > 0
    except ValueError:
        raise InputError(f"It is damaged: a row must hold {width} bits, in hexadecimal.") from None
