"""What threads share work by, and what each keeps to itself."""

import threading
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

#: ``map``, or a thread pool's.
Map = Callable[..., Iterable[Any]]
Room = TypeVar("Room")


class Rooms(threading.local):
    """Each thread's arrays to work in. New ones would cost more to touch than a small fit takes."""

    def __init__(self) -> None:
        self._kept: dict[Callable[..., Any], tuple[tuple[int, ...], Any]] = {}

    def get(self, make: Callable[..., Room], *sizes: int) -> Room:
        """``make(*sizes)``, or the one that it made before if that is as large."""
        known, room = self._kept.get(make, (sizes, None))
        sizes = tuple(map(max, sizes, known))
        if room is None or sizes != known:
            self._kept[make] = sizes, (room := make(*sizes))
        return cast(Room, room)
