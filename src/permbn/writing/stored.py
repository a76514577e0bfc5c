"""Stored JSON formats: one way to version, migrate, validate and write them.

A format's shape is a standard dataclass, which pydantic checks. So pydantic, which is slow to
import, is needed only when a file is read.
"""

import json
import math
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from typing import Any, Generic, TypeVar

import numpy as np

from permbn.errors import InputError

Shape = TypeVar("Shape")
Record = dict[str, Any]


@dataclass(frozen=True)
class StoredFormat(Generic[Shape]):
    """A JSON object that begins with ``"format": name, "version": version``.

    Attributes:
        name: What the file calls itself, such as ``"permbn-network"``.
        version: The version that is written, and the newest that is read.
        shape: The type of the other keys. A ``ValueError`` from its ``__post_init__`` is
            reported as damage.
        migrate: Takes a record of an older version, and that version. Returns today's record.
    """

    name: str
    version: int
    shape: type[Shape]
    migrate: Callable[[Record, int], Record] = lambda record, _: record

    def dumps(self, value: Shape) -> str:
        """The file's text. Floats read back exactly."""
        head = {"format": self.name, "version": self.version}
        return json.dumps(head | _opened(value), default=_opened) + "\n"

    def loads(self, content: str | bytes) -> Shape:
        """The value in a file's text. Wrap the call in ``errors.about(path)`` to name the file."""
        record = parse_record(content)
        if record.pop("format", None) != self.name:
            raise InputError(f'It lacks "format": "{self.name}", so it is another kind of file.')
        return self.validate(record, record.pop("version", None))

    def validate(self, record: Record, version: object) -> Shape:
        """The value of a parsed record of this version."""
        from pydantic import TypeAdapter, ValidationError

        if type(version) is not int or version < 1:
            raise InputError("It is damaged: its version must be a whole number from 1 on.")
        if version > self.version:
            raise InputError(
                f"It has format version {version}, and this permbn reads up to version "
                f"{self.version}. Upgrade permbn."
            )
        try:
            current = self.migrate(record, version) if version < self.version else record
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"It is damaged: no valid version {version} ({error!r}).") from None
        try:
            # As JSON, since strict validation then takes a list for a tuple but no "1" for 1.
            return TypeAdapter(self.shape).validate_json(json.dumps(current), strict=True)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            fault = first["msg"].removeprefix("Value error, ").rstrip(".")
            raise InputError(f"It is damaged{f' at {place}' if place else ''}: {fault}.") from None


def parse_record(content: str | bytes) -> Record:
    """The JSON object in a file's text."""
    try:
        record = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is not JSON, or it is damaged or cut short ({error}).") from None
    if not isinstance(record, dict):
        raise InputError("It holds no JSON object, so it is another kind of file.")
    return record


def _opened(value: Any) -> Any:
    """What json needs of a value that it does not know. Unlike `plain`, this keeps infinity."""
    if is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in fields(value)}
    return plain(value)


def plain(value: Any) -> Any:
    """A value as strict JSON holds it, with null for NaN and infinity. Sets are sorted."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if type(value) in (str, int):
        return value
    if is_dataclass(value):
        return plain(_opened(value))
    if isinstance(value, Mapping):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, Set):
        return plain(sorted(value))
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, np.generic):
        return plain(value.item())
    return value.value if isinstance(value, Enum) else value
