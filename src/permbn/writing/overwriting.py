"""Which existing files may be replaced: earlier results of the same kind, and never an input.

Commands check before any work, so that a refusal costs nothing.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from permbn.errors import InputError


def check_file(path: Path, kind: str, beginning: bytes, inputs: Sequence[Path]) -> None:
    """Check an output that is known as ``kind`` by a pattern of its first bytes."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    ours = False
    if path.is_file():
        with path.open("rb") as stream:
            ours = not (head := stream.read(200)) or bool(re.match(beginning, head))
    check_outputs([path], kind, ours, inputs)


def check_outputs(
    paths: Iterable[Path], kind: str, ours: bool, inputs: Sequence[Path] = ()
) -> None:
    """Refuse a path that is an input, or that exists unless the earlier result is ``ours``."""
    for path in paths:
        if any(_same(path, other) for other in inputs):
            raise InputError(f"{path} is named twice, and would be overwritten.")
        if path.exists() and not ours:
            raise InputError(
                f"{path} is not {kind}, and would be overwritten. Move it, or name another output."
            )


def _same(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.samefile(other)
    return path.resolve() == other.resolve()
