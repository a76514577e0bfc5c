"""Background knowledge from a file, and joining it to more."""

import os
import re
from collections.abc import Hashable, Iterable
from itertools import combinations, product
from pathlib import Path
from typing import Any

from permbn.errors import InputError, about, repeated, require_known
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
    import yaml

    try:
        # This loader keeps the text as typed: another would make no, on and 1.0 into other things.
        root, fields = yaml.compose(text, yaml.BaseLoader), yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        problem = " ".join(str(error).split())
        raise InputError(f"This is neither YAML nor Tetrad's text: {problem}") from None
    if not isinstance(fields, dict):
        raise InputError(f"Expected Tetrad's text, or YAML with tiers, {', '.join(PAIR_FIELDS)}.")
    require_known("key", fields, ["tiers", *PAIR_FIELDS])
    if twice := repeated([key.value for key, _ in root.value]):
        raise InputError(f"The key {twice[0]} is given twice.")
    for (key, groups), (_, node) in zip(fields.items(), root.value, strict=True):
        if not all(isinstance(own, list) and {*map(type, own)} <= {str} for own in groups):
            raise InputError(
                f"Each entry of {key} must be a list of names, as in [[a, b], [c, d]]. Put quotes "
                "around a name that has signs such as : or [."
            )
        fields[key] = groups = [[*map(tidy, own)] for own in groups]
        if columns is None:
            continue
        for at, own in enumerate(groups):
            with about(f"Line {node.value[at].start_mark.line + 1}"):
                groups[at] = [*resolve_names(own, columns)] if key == "tiers" else own
                require_known("column", groups[at], columns)
    return Knowledge(**fields)
