"""Names that a picture's font cannot show."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from permbn.cli.options import note


@contextmanager
def noting_absent_glyphs(picture: Path, alternative: str) -> Iterator[None]:
    """One note in place of matplotlib's warning for each character. An SVG needs none."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        yield
    absent = any(str(warning.message).startswith("Glyph") for warning in caught)
    if absent and picture.suffix.lower() == ".png":
        note(
            f"The font of {picture.name} lacks some of the names' characters. {alternative} has "
            "them all."
        )
