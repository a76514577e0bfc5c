"""Which existing files ``fit`` and ``predict`` may replace: only earlier results of their kind."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from permbn.errors import InputError

_BEGINNINGS = {
    "a permbn model": rb'\s*\{\s*"format":\s*"permbn-model"',
    "a BIF file from permbn": rb"network classifier \{",
    "a file of predictions": rb"line,predicted,",
}


def check_outputs(inputs: Sequence[Path], outputs: Mapping[str, Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would cost the user a file.

    ``outputs`` has each path under what it is to hold.
    """
    taken = list(inputs)
    for kind, path in outputs.items():
        if path is None:
            continue
        if any(_same(path, other) for other in taken):
            raise InputError(f"{path} is named twice, and would be overwritten.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.exists() and not (path.is_file() and _holds(path, kind)):
            raise InputError(
                f"{path} is not {kind}, and would be overwritten. Delete it, or give another name."
            )
        taken.append(path)


def _same(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.samefile(other)
    return path.resolve() == other.resolve()


def _holds(path: Path, kind: str) -> bool:
    with path.open("rb") as stream:
        head = stream.read(200)
    return not head or bool(re.match(_BEGINNINGS[kind], head))
