"""Finished tasks on disk, one file each."""

import gzip
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from permbn.writing.files import atomic_path


def pack(result: Any) -> bytes:
    """A result as the bytes of its file. gzip's checksum exposes a damaged one."""
    return gzip.compress(json.dumps(result, default=_plain).encode(), compresslevel=1, mtime=0)


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"A task's result must be JSON values, not {type(value).__name__}.")
    return value.tolist()


@dataclass(frozen=True)
class Store:
    """Results by key. Several runs may share one, as a file is written whole or not at all."""

    folder: Path

    def __contains__(self, key: str) -> bool:
        return bool(self._read(key))

    def get(self, key: str) -> Any:
        """The stored result; `KeyError` if it is absent or damaged."""
        if text := self._read(key):
            return json.loads(text)
        raise KeyError(key)

    def put(self, key: str, packed: bytes) -> None:
        """Store what `pack` made."""
        path = self._path(key)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_path(path) as scratch:
                scratch.write_bytes(packed)
        except OSError as error:
            raise OSError(
                f"Cannot store a result in {self.folder}: {error.strerror}. "
                "Earlier results are kept, and the same command resumes from them."
            ) from error

    def _read(self, key: str) -> bytes:
        try:
            return gzip.decompress(self._path(key).read_bytes())
        except (FileNotFoundError, NotADirectoryError, EOFError, gzip.BadGzipFile, zlib.error):
            return b""

    def _path(self, key: str) -> Path:
        return self.folder / f"{key[:2]}/{key[2:]}.json.gz"
