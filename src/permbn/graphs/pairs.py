"""Sets and mappings of pairs of nodes, which take a pair in any container."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from permbn.errors import InputError
from permbn.numerics.arrays import Matrix

Pair = tuple[str, str]
Value = TypeVar("Value")


def as_pair(pair: Any) -> Pair:
    """Two names, sorted."""
    a, b = _names(pair)
    return (a, b) if a < b else (b, a)


def as_arrow(pair: Any) -> Pair:
    """Two names, the tail first."""
    if isinstance(pair, (set, frozenset)):
        raise InputError(f"An arrow needs an order, and the set {pair!r} has none.")
    return _names(pair)


def _names(pair: Any) -> Pair:
    try:
        a, b = [pair] if isinstance(pair, str) else pair
    except (TypeError, ValueError):
        raise InputError(f"An edge is a pair of names, not {pair!r}.") from None
    return str(a), str(b)


def _key(pair: Any) -> Pair:
    """A pair to look up. What is no pair is in no mapping."""
    try:
        return as_pair(pair)
    except InputError:
        raise KeyError(pair) from None


class PairSet(frozenset[Pair]):
    """Pairs without direction. They are stored sorted, and found in either order."""

    spell = staticmethod(as_pair)

    def __new__(cls, pairs: Iterable[Any] = ()) -> Self:
        return super().__new__(cls, pairs if type(pairs) is cls else map(cls.spell, pairs))

    def __contains__(self, pair: object) -> bool:
        try:
            return super().__contains__(self.spell(pair))
        except InputError:
            return False

    def __repr__(self) -> str:
        return repr(frozenset(self))


class ArrowSet(PairSet):
    """Pairs (tail, head)."""

    spell = staticmethod(as_arrow)


class PairMap(dict[Pair, Value]):
    """A value for each pair. Keys are stored sorted, and found in either order."""

    def __init__(self, items: Any = ()) -> None:
        super().__init__((as_pair(pair), value) for pair, value in dict(items).items())

    def __getitem__(self, pair: Any) -> Value:
        return super().__getitem__(_key(pair))

    # Unlike a dictionary's own, these go through __getitem__.
    __contains__: Any = Mapping.__contains__
    get: Any = Mapping.get


class Deferred(Mapping[Pair, Value]):
    """A `PairMap` that is computed when it is first read, as most graphs of a study never are."""

    def __init__(self, compute: Callable[[], Mapping[Pair, Value]]) -> None:
        self._compute = compute

    @cached_property
    def _items(self) -> PairMap[Value]:
        items = PairMap[Value](self._compute())
        self._compute = items.copy  # Lets go of the data.
        return items

    def __getitem__(self, pair: Pair) -> Value:
        return self._items[pair]

    def __iter__(self) -> Iterator[Pair]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)

    def __reduce__(self) -> tuple[Any, ...]:
        return PairMap, (dict(self._items),)


class SeparatingSets(Mapping[Pair, tuple[str, ...]]):
    """Stores only the non-empty sets, since most pairs of a large graph need none."""

    def __init__(
        self, names: Sequence[str], separated: Matrix, given: Mapping[tuple[int, int], list[int]]
    ) -> None:
        self._names, self.separated, self._given = names, separated, given
        self._position = {name: position for position, name in enumerate(names)}

    @classmethod
    def of(cls, names: Sequence[str], sets: Mapping[Pair, tuple[str, ...]]) -> "SeparatingSets":
        """Any such mapping in this form, over the sorted names."""
        if isinstance(sets, cls) and list(sets._names) == list(names):
            return sets
        at = {name: position for position, name in enumerate(names)}
        separated = np.zeros((len(names), len(names)), bool)
        for a, b in sets:
            separated[at[a], at[b]] = True
        given = {(at[a], at[b]): [at[name] for name in own] for (a, b), own in sets.items()}
        return cls(names, separated, given)

    def conditional(self) -> list[Pair]:
        """The pairs whose set is not empty."""
        pairs = sorted(pair for pair, own in self._given.items() if own and self.separated[pair])
        return [(self._names[a], self._names[b]) for a, b in pairs]

    def __getitem__(self, pair: Pair) -> tuple[str, ...]:
        a, b = sorted(self._position[name] for name in _key(pair))
        if not self.separated[a, b]:
            raise KeyError(pair)
        return tuple(self._names[node] for node in sorted(self._given.get((a, b), ())))

    def __iter__(self) -> Iterator[Pair]:
        return named_pairs(self._names, self.separated)

    def __len__(self) -> int:
        return int(self.separated.sum())

    def __repr__(self) -> str:
        return repr(dict(self))


def named_pairs(names: Sequence[str], marked: Matrix) -> Iterator[Pair]:
    """The pairs marked in the upper triangle."""
    return ((names[a], names[b]) for a, b in upper_pairs(marked).tolist())


def upper_pairs(marked: Matrix) -> NDArray[np.int32]:
    """The positions (a, b) marked in the upper triangle, as rows in ascending order."""
    a, b = np.divmod(np.flatnonzero(marked), len(marked))  # Far quicker than `np.argwhere`.
    upper = a < b
    return np.array([a[upper], b[upper]], np.int32).T.copy()
