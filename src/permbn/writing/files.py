"""Writing a file so that it is never seen half-written, and costs the user none of their own.

Only an earlier result of the same kind may be replaced, and never an input. Commands check that
before any work.
"""

import os
import re
import uuid
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from permbn.errors import InputError

_PARTIAL = ".partial-"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces ``path`` if the block succeeds."""
    if path.name.startswith(_PARTIAL):
        yield path
        return
    with atomic_paths([path]) as scratch:
        yield scratch[path]


@contextmanager
def atomic_paths(paths: Sequence[Path]) -> Iterator[dict[Path, Path]]:
    """Yield a scratch path for each file of one result. The first must be written.

    If the block succeeds, those that it wrote replace all the paths. The old files go before any
    new one comes, so a process that is killed never leaves files of two results.
    """
    token = uuid.uuid4().hex
    scratch = {path: path.with_name(f"{_prefix(path)}{token}{path.suffix}") for path in paths}
    try:
        yield scratch
        for path in paths[1:]:
            path.unlink(missing_ok=True)
        for path in paths[0], *(path for path in paths[1:] if scratch[path].exists()):
            scratch[path].replace(path)
    finally:
        for path in scratch.values():
            path.unlink(missing_ok=True)


def remove_partials(paths: Iterable[Path]) -> None:
    """Delete the scratch files that a killed process left when it was writing these paths.

    Those of other paths stay, since another process may be writing them now.
    """
    for path in paths:
        for scratch in path.parent.glob(f"{_prefix(path)}*"):
            scratch.unlink(missing_ok=True)


def _prefix(path: Path) -> str:
    # A checksum, as the name itself may be too long to add to.
    return f"{_PARTIAL}{zlib.crc32(os.fsencode(path.name)):08x}-"


def write_text(text: str, path: Path) -> None:
    """Write UTF-8, whole or not at all."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def suffix_of(path: Path, choices: Collection[str]) -> str:
    """The suffix that tells an output's format, if the file can be written."""
    if path.suffix.lower() not in choices:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(choices)}.")
    _require_folder(path)
    return path.suffix.lower()


def _require_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")


def check_file(path: Path, kind: str, beginning: bytes, inputs: Sequence[Path]) -> None:
    """Check an output that is known as ``kind`` by a pattern of its first bytes."""
    _require_folder(path)
    ours = False
    if path.is_file():
        with path.open("rb") as stream:
            ours = not (head := stream.read(1000)) or bool(re.match(beginning, head))
    check_outputs([path], kind, ours, inputs)


def check_outputs(
    paths: Iterable[Path], kind: str, ours: bool, inputs: Sequence[Path] = ()
) -> None:
    """Refuse a path that is an input, or that exists unless the earlier result is ``ours``."""
    for path in paths:
        if any(same_file(path, other) for other in inputs):
            raise InputError(
                f"{path} is also an input or another output of this command, and would be "
                "overwritten. Name another output."
            )
        if path.exists() and not ours:
            raise InputError(
                f"{path} is not {kind}, and would be overwritten. Move it, or name another output."
            )


def same_file(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.samefile(other)
    return path.resolve() == other.resolve()
