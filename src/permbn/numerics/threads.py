"""The type of what shares work among threads."""

from collections.abc import Callable, Iterable
from typing import Any

#: ``map``, or a thread pool's.
Map = Callable[..., Iterable[Any]]
