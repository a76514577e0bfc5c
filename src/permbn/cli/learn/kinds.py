"""Which columns ``permbn learn`` took as numbers, as ordered labels and as labels."""

from collections.abc import Iterator, Sequence

from permbn.data.dataset import Dataset, Kind
from permbn.errors import listed

_ORDER = (Kind.NUMBERS, Kind.ORDERED, Kind.LABELS)


def columns_by_kind(datasets: Sequence[Dataset]) -> dict[str, list[str]]:
    """The names under each kind. Where each file has its own test, a name may be under two."""
    found = {pair for data in datasets for pair in zip(data.names, data.kinds, strict=True)}
    return {kind.value: sorted(name for name, own in found if own is kind) for kind in _ORDER}


def describe_kinds(datasets: Sequence[Dataset], order_ignored: bool) -> Iterator[str]:
    """A line for each kind that occurs, and one on changing them."""
    for kind, names in columns_by_kind(datasets).items():
        if names:
            entries = (_entry(name, Kind(kind), datasets) for name in names)
            yield f"{kind.capitalize()} ({len(names):,}): {listed(entries)}."
            if order_ignored and Kind(kind) is Kind.ORDERED:
                yield "This test ignores their order; --test Mixed uses it."
    yield "To change a column's kind, give --numeric, --ordered or --categorical."


def _entry(name: str, kind: Kind, datasets: Sequence[Dataset]) -> str:
    if kind is Kind.NUMBERS:
        return name
    if kind is Kind.ORDERED:
        scale = next(data.scales[name] for data in datasets if name in data.scales)
        return f"{name} ({' < '.join(scale if len(scale) < 8 else [scale[0], '...', scale[-1]])})"
    own = [data for data in datasets if name in data.names and name not in data.numbers]
    count = len({level for data in own for level in data.levels[data.names.index(name)]})
    return f"{name} ({count:,} level{'s' * (count != 1)})"
