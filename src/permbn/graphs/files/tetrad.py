"""Tetrad's text format for background knowledge."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations, product

from permbn.errors import InputError, about
from permbn.graphs.knowledge import Knowledge
from permbn.graphs.pairs import Pair
from permbn.reading.cells import tidy
from permbn.reading.columns import resolve_names

Columns = Collection[str] | None
Line = tuple[int, list[str]]

SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
_TIER = re.compile(r"([0-9]{1,9})([*-]{0,2})")


def parse_tetrad(text: str, columns: Columns) -> Knowledge:
    """The knowledge in Tetrad's text. Its edges are all arrows."""
    lines = _sections(text)
    tiers: dict[int, list[str]] = defaultdict(list)
    flags: dict[int, str] = defaultdict(str)
    for number, (first, *names) in lines["addtemporal"]:
        if not (tier := _TIER.fullmatch(first)):
            raise InputError(
                f"Line {number}: Expected a tier's number or one of {', '.join(SECTIONS)}, "
                f"not {first!r}."
            )
        tiers[int(tier[1])] += _expand((number, names), columns)
        flags[int(tier[1])] += tier[2]
    # A star forbids edges within the tier, and a dash lets it cause only the next tier.
    within = [pair for at in tiers if "*" in flags[at] for pair in combinations({*tiers[at]}, 2)]
    leaps = [
        pair
        for early, late in product(tiers, tiers)
        if "-" in flags[early] and late > early + 1
        for pair in product(tiers[early], tiers[late])
        if pair[0] != pair[1]
    ]
    return Knowledge(
        tiers=[tiers[at] for at in sorted(tiers)],
        forbidden_edges=sorted((min(pair), max(pair)) for pair in within),
        required_arrows=[*_arrows(lines["requiredirect"], lines["requiredgroup"], columns)],
        forbidden_arrows=[
            *_arrows(lines["forbiddirect"], lines["forbiddengroup"], columns),
            *leaps,
        ],
    )


def _sections(text: str) -> dict[str, list[Line]]:
    """Each section's lines, as their numbers and words."""
    found: dict[str, list[Line]] = {name: [] for name in SECTIONS}
    section = None
    for number, line in enumerate(map(tidy, text.split("\n")), 1):
        if line.lower() in ("", "/knowledge") or line.startswith("//"):
            continue
        if line.lower().startswith(("/knowledge", "tierstructure")):
            raise InputError(f"Line {number}: Tetrad's {line[:40]!r} is not supported.")
        if line.lower() in SECTIONS:
            section = line.lower()
        elif section is None:
            raise InputError(
                f"Line {number}: Expected one of {', '.join(SECTIONS)}, not {line[:40]!r}."
            )
        else:
            words = [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|(\S+)', line)]
            found[section].append((number, words))
    return found


def _arrows(direct: list[Line], groups: list[Line], columns: Columns) -> Iterator[Pair]:
    """An arrow is a line of two names. A group is a line of tails, then a line of heads."""
    if len(groups) % 2:
        raise InputError(f"Line {groups[-1][0]}: A group needs a second line, for the heads.")
    ends = list(zip(groups[::2], groups[1::2], strict=True))
    for number, words in direct:
        if len(words) != 2 or (words[0] == words[1] and "*" not in words[0]):
            raise InputError(
                f"Line {number}: Expected two different names, not {' '.join(words)[:40]!r}. "
                "Put double quotes around a name with spaces."
            )
        ends.append(((number, words[:1]), (number, words[1:])))
    for tails, heads in ends:
        pairs = product(_expand(tails, columns), _expand(heads, columns))
        yield from ((a, b) for a, b in pairs if a != b)


def _expand(line: Line, columns: Columns) -> list[str]:
    """The columns that a line names. A star stands for any text."""
    number, words = line
    with about(f"Line {number}"):
        if columns is None and (patterns := [word for word in words if "*" in word]):
            raise InputError(f"The wildcard {patterns[0]!r} needs the table's columns.")
        return [*dict.fromkeys(resolve_names(words, words if columns is None else columns))]
