"""Background knowledge from a file, and joining it to more."""

import os
import re
from collections.abc import Hashable, Iterable
from itertools import combinations, product
from pathlib import Path
from typing import Any

import yaml

from permbn.errors import InputError, about, require_known
from permbn.graphs.files.tetrad import SECTIONS, Columns, parse_tetrad
from permbn.graphs.knowledge import PAIR_FIELDS, Knowledge
from permbn.graphs.pairs import Pair
from permbn.reading.cells import tidy
from permbn.reading.columns import resolve_names
from permbn.reading.text import read_text

_TETRAD = re.compile(rf"(?im)^\s*(/knowledge|({'|'.join(SECTIONS)})\s*$)")


def read_knowledge(
    path: str | os.PathLike[str], columns: Iterable[Hashable] | None = None
) -> Knowledge:
    """Read background knowledge from YAML, or from the text format of the program Tetrad.

    Args:
        path: the file. The keys of the YAML are the attributes of `Knowledge`.
        columns: the table's columns. Patterns and ranges in tiers, such as ``A*``, need them, and
            with them a mistyped name is reported with its line.

    Returns:
        A `Knowledge`, which any learner takes. A file that contradicts itself is refused.

    Example:
        >>> import pathlib
        >>> import permbn
        >>> _ = pathlib.Path("known.yaml").write_text("tiers: [[age, sex], [income]]")
        >>> permbn.read_knowledge("known.yaml").tiers
        (('age', 'sex'), ('income',))
    """
    names = None if columns is None else dict.fromkeys(map(str, columns))
    with about(os.fspath(path)):
        text = read_text(Path(path).expanduser())
        return (parse_tetrad if _TETRAD.search(text) else _parse_yaml)(text, names)


def join_knowledge(first: Knowledge, second: Knowledge) -> Knowledge:
    """All that either says. If both have tiers, the second's become forbidden arrows."""
    pairs: Any = {key: [*getattr(first, key), *getattr(second, key)] for key in PAIR_FIELDS}
    if first.tiers and second.tiers:
        backward = {(late, early) for early, late in _in_order(second)}
        if clashes := backward & _in_order(first):
            a, b = min(clashes)
            raise InputError(f"Contradictory knowledge: the tiers put {a} before and after {b}.")
        pairs["forbidden_arrows"] += sorted(backward)
    return Knowledge(**pairs, tiers=first.tiers or second.tiers)


def _in_order(knowledge: Knowledge) -> set[Pair]:
    tiers = combinations(knowledge.tiers, 2)
    return {pair for early, late in tiers for pair in product(early, late)}


def _parse_yaml(text: str, columns: Columns) -> Knowledge:
    try:
        # Nodes hold the text as typed: loading would make no, on and 1.0 into other things.
        root = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = f"Line {mark.line + 1}: {vars(error)['problem']}" if mark else str(error)
        raise InputError(f"This is neither YAML nor Tetrad's text. {problem}") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"Expected Tetrad's text, or YAML with tiers, {', '.join(PAIR_FIELDS)}.")
    fields: dict[str, Any] = {}
    for key, value in root.value:
        with about(_line(key)):
            require_known("key", [field := _text(key)], ["tiers", *PAIR_FIELDS])
            if field in fields:
                raise InputError(f"The key {field} is given twice.")
            if value.value and not isinstance(value, yaml.SequenceNode):
                raise InputError(f"{field} must be a list of lists, as in [[a, b], [c, d]].")
        fields[field] = [_group(field, node, columns) for node in value.value]
    return Knowledge(**fields)


def _group(field: str, node: Any, columns: Columns) -> list[str]:
    """A tier or a pair."""
    with about(_line(node)):
        if not isinstance(node, yaml.SequenceNode):
            raise InputError(f"Each entry of {field} must be a list of names, as in [a, b].")
        names = list(map(_text, node.value))
        if field != "tiers" and not len(names) == len(set(names)) == 2:
            raise InputError(f"{field} must hold pairs of two different names, not {names}.")
        if columns is not None and field == "tiers":
            return [*resolve_names(names, columns)]
        require_known("column", names, names if columns is None else columns)
    return names


def _text(node: Any) -> str:
    if not isinstance(node, yaml.ScalarNode) or not tidy(node.value):
        raise InputError("Expected a name. Put quotes around one that has signs such as : or [.")
    return tidy(node.value)


def _line(node: Any) -> str:
    return f"Line {node.start_mark.line + 1}"
