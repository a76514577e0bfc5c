"""Reading the Bayesian Interchange Format.

pgmpy's reader drops a block whose closing brace does not end its line, confuses names that differ
in letter case, and cannot say what is wrong with a file. This one skips no text unread.
"""

import gzip
import math
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from permbn.data.encoding import MAX_LEVELS
from permbn.errors import InputError
from permbn.networks.joint import Joint, from_tables
from permbn.numerics.arrays import Floats

#: How far rounding may take a distribution's sum from 1: 0.33 three times is accepted.
SUM_TOLERANCE = 0.011
MAX_TABLE_CELLS = 10_000_000

_QUOTED = r'"(?:[^"\\]|\\[\s\S])*+"'
_TEXT = rf'(?:{_QUOTED}|[^"{{}}])*+'
# Quotes and properties are matched first, so that the // of a URL in one starts no comment.
_IGNORED = re.compile(rf'({_QUOTED}|\bproperty [^;"\n]*)|/\*.*?\*/|//[^\n]*', re.DOTALL)
_BLOCK = re.compile(
    rf"(network|variable|probability)\b({_TEXT})\{{((?:{_TEXT}\{{{_TEXT}\}})*+{_TEXT})\}}[\s;]*"
)
_STATEMENT = re.compile(rf'(?:{_QUOTED}|[^";])++')
_TYPE = re.compile(r"type\s+discrete\s*\[\s*(\d+)\s*\]\s*\{(.*)\}", re.DOTALL)
_HEADER = re.compile(rf'\(((?:{_QUOTED}|[^"|])*)(?:\|(.*))?\)', re.DOTALL)
_ENTRY = re.compile(r"(?:\((.*)\)|(table|default)\b)(.*)", re.DOTALL)


def parse_bif(content: bytes, title: str, *, gzipped: bool = False) -> Joint:
    """The network, under the name ``title``, with its nodes in the file's order."""
    try:
        text = (gzip.decompress(content) if gzipped else content).decode("utf-8-sig")
    except (OSError, EOFError, zlib.error, UnicodeDecodeError):
        raise InputError(f"it is not {'gzipped ' * gzipped}UTF-8 text.") from None
    blocks = _blocks(text)
    levels: dict[str, tuple[str, ...]] = {}
    for header, statements in blocks["variable"]:
        name = _unquoted(header)
        if name in levels:
            raise InputError(f"variable {name!r} is declared twice.")
        levels[name] = _levels(name, statements)
    position, parents, tables = {name: node for node, name in enumerate(levels)}, {}, {}
    for header, statements in blocks["probability"]:
        name, *given = _family(header, levels)
        if name in tables:
            raise InputError(f"variable {name!r} has two probability blocks.")
        parents[name] = tuple(position[parent] for parent in given)
        tables[name] = _table(name, given, levels, statements)
    if not levels:
        raise InputError("it declares no variables.")
    if bare := [name for name in levels if name not in tables]:
        raise InputError(f"variable {bare[0]!r} has no probability block.")
    above = [parents[name] for name in levels]
    return from_tables([*levels], [*levels.values()], above, [tables[n] for n in levels], title)


def _blocks(text: str) -> dict[str, list[tuple[str, list[str]]]]:
    """By keyword, each block's header and statements, without comments and properties."""
    text = _IGNORED.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
    position = len(text) - len(text.lstrip())
    blocks = defaultdict(list)
    while position < len(text):
        block = _BLOCK.match(text, position)
        if block is None:
            line = text.count("\n", 0, position) + 1
            raise InputError(
                f"line {line} does not begin a complete network, variable or probability block."
            )
        statements = (statement.strip() for statement in _STATEMENT.findall(block[3]))
        kept = [each for each in statements if each and not each.startswith("property")]
        blocks[block[1]].append((block[2].strip(), kept))
        position = block.end()
    return blocks


def _names(text: str, *, whole: bool = False) -> list[str]:
    """Names set apart by commas or, in older files, by spaces. ``whole`` expects just one."""
    commas = whole or "," in re.sub(_QUOTED, "", text)
    bare = r'[^",\s][^",]*' if commas else r'[^"\s]+'
    return [_unquoted(name.strip()) for name in re.findall(f"{_QUOTED}|{bare}", text)]


def _unquoted(name: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", name[1:-1]) if re.fullmatch(_QUOTED, name) else name


def _levels(name: str, statements: list[str]) -> tuple[str, ...]:
    declared = _TYPE.fullmatch(statements[0]) if len(statements) == 1 else None
    if declared is None:
        raise InputError(f"variable {name!r} needs one line 'type discrete [ n ] {{ levels }};'.")
    count = int(declared[1])
    if not 1 <= count <= MAX_LEVELS:
        raise InputError(f"variable {name!r} has {count} levels; 1 to {MAX_LEVELS} are allowed.")
    levels = _names(declared[2], whole=count == 1)
    if not count == len(levels) == len(set(levels)):
        raise InputError(f"variable {name!r} must list {count} different levels, not {levels}.")
    return tuple(levels)


def _family(header: str, levels: Mapping[str, tuple[str, ...]]) -> list[str]:
    """The child, then its parents."""
    match = _HEADER.fullmatch(header)
    parts = [part.strip() for part in match.groups("")] if match else []
    family = [name for part in parts for name in _names(part, whole=part in levels)]
    if not family or len(set(family)) < len(family):
        raise InputError(f"{header!r} should read '( child | parent, parent )', each named once.")
    if strangers := [name for name in family if name not in levels]:
        raise InputError(f"variable {strangers[0]!r} is used but never declared.")
    return family


def _table(
    name: str, parents: list[str], levels: Mapping[str, tuple[str, ...]], statements: list[str]
) -> Floats:
    count, domains = len(levels[name]), [levels[parent] for parent in parents]
    shape = (count, *map(len, domains))
    if math.prod(shape) > MAX_TABLE_CELLS:
        raise InputError(f"the table of {name!r} has over {MAX_TABLE_CELLS:,} cells.")
    table, default = np.full(shape, np.nan), np.full(count, np.nan)
    for statement in statements:
        entry = _ENTRY.fullmatch(statement)
        if entry is None:
            raise InputError(f"cannot read {statement[:40]!r} in the table of {name!r}.")
        if entry[2]:
            target = table if entry[2] == "table" else default
        else:
            target = np.moveaxis(table, 0, -1)[tuple(_configuration(name, entry[1], domains))]
        # A later statement replaces an earlier one, and the default fills only what is left.
        target[...] = np.reshape(_numbers(name, entry[3], target.size), target.shape)
    table = table.reshape(count, -1)
    table = _normalised(name, np.where(np.isnan(table), default[:, None], table))
    # A file has the node's own axis first, and a network has it last.
    return np.ascontiguousarray(np.moveaxis(table.reshape(shape), 0, -1))


def _configuration(name: str, text: str, domains: list[tuple[str, ...]]) -> list[int]:
    labels = _names(text, whole=len(domains) == 1)
    try:
        return [domain.index(label) for domain, label in zip(domains, labels, strict=True)]
    except ValueError:
        raise InputError(
            f"{labels} in the table of {name!r} are not its parents' levels."
        ) from None


def _numbers(name: str, text: str, count: int) -> list[float]:
    try:
        numbers = [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(0 <= number <= 1 + SUM_TOLERANCE for number in numbers):
        raise InputError(
            f"the table of {name!r} needs {count} probabilities in {text.strip()[:40]!r}."
        )
    return numbers


def _normalised(name: str, table: Floats) -> Floats:
    sums = table.sum(axis=0)
    if np.isnan(sums).any():
        raise InputError(f"the table of {name!r} lacks a row.")
    worst = sums[np.abs(sums - 1).argmax()]
    if abs(worst - 1) > SUM_TOLERANCE:
        raise InputError(f"a row of the table of {name!r} sums to {worst:.4g}, not 1.")
    return np.asarray(table / sums)
