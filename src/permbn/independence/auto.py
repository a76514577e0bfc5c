"""The default test's label. It stands apart since the tests themselves are slow to import."""

from collections.abc import Sequence

from permbn.data.dataset import Dataset

#: PGM if every column holds labels, and otherwise Mixed, which is PGM on labels.
AUTO = "auto"


def default_label(datasets: Sequence[Dataset]) -> str:
    """The test that "auto" comes to."""
    return "Mixed" if any(data.numbers or data.scales for data in datasets) else "PGM"
