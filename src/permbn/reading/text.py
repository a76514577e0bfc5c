"""A small text file that is no table, such as a graph or background knowledge."""

import json
from pathlib import Path

from permbn.errors import InputError


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError("This is not a regular file." if path.exists() else "No such file.")


def read_text(path: Path) -> str:
    """The file's text, with plain line ends."""
    require_file(path)
    content = path.read_bytes()
    try:
        # Reads a byte-order mark and otherwise says UTF-8: it never guesses a code page.
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError("The file holds NUL characters, so it is damaged or not text.")
    if not text.strip():
        raise InputError("The file is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
