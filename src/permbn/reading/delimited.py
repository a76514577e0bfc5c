"""Delimited text, compressed or not."""

import bz2
import csv
import gzip
import json
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from permbn.data.advice import option
from permbn.data.dataset import MAX_ROWS
from permbn.errors import InputError
from permbn.reading.cells import Grid, check_limit, collect
from permbn.reading.options import ReadOptions
from permbn.reading.separator import find_separator

MAX_CHARACTERS = 2_000_000_000
MAX_LINE = 1_000_000
COMPRESSIONS: dict[str, tuple[str, Any]] = {
    ".gz": ("gzip", gzip.open),
    ".bz2": ("bzip2", bz2.open),
    ".xz": ("xz", lzma.open),
}


def inner_suffix(path: Path) -> str:
    """The suffix that names the format: .tsv for data.tsv.gz too."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def text_cells(path: Path, options: ReadOptions) -> Grid:
    """The cells of a delimited text file."""
    compression, opener = COMPRESSIONS.get(path.suffix.lower(), ("text", open))
    try:
        with opener(path, "rb") as raw:
            # Reads a byte-order mark and otherwise says UTF-8: it never guesses a code page.
            encoding = options.encoding or json.detect_encoding(raw.read(4))
        with opener(path, "rt", encoding=encoding) as stream:
            _check_size(stream)
            stream.seek(0)
            separator = options.separator or find_separator(
                islice(stream, options.skip, None), inner_suffix(path), options.header is not False
            )
            stream.seek(0)
            head = stream.read(MAX_LINE)
            stream.seek(0)
            cells = collect(_records(stream, separator, options), separator)
            return replace(cells, head=head)
    except UnicodeError:
        raise InputError(
            f"This is not {encoding} text. Name its encoding, as {option('encoding', 'cp1252')} "
            "for a file from Excel on Western Windows, or save it as CSV UTF-8."
        ) from None
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Try cp1252 or utf-16.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if getattr(error, "errno", None):
            raise  # The system's own error, such as a lack of permission.
        raise InputError(f"This is not a whole {compression} file ({error}).") from None


def _check_size(stream: TextIO) -> None:
    """Counting is far quicker than parsing, so a file past a limit is refused early."""
    characters = lines = 0
    while block := stream.read(MAX_LINE):
        breaks = block.count("\n")
        characters, lines = characters + len(block), lines + breaks
        check_limit(0 if breaks else len(block) + 1, MAX_LINE, "characters in a line")
        check_limit(characters, MAX_CHARACTERS, "characters")
        check_limit(lines - 1, MAX_ROWS, "rows")
        if "\0" in block:
            raise InputError(
                "The file holds NUL characters, so it is damaged, or not text, or needs "
                f"{option('encoding')} (such as utf-16-le)."
            )
    if not characters:
        raise InputError("The file is empty.")


def _records(
    stream: TextIO, separator: str, options: ReadOptions
) -> Iterator[tuple[int, list[str]]]:
    taken: list[str] = []  # The lines of the row being read.

    def lines() -> Iterator[str]:
        for text in islice(stream, options.skip, None):
            # Spaces around a line are padding, and would otherwise follow a closing quote.
            taken.append(text.strip(" \n\x1a") + "\n")
            if options.quotes is not False and '\\"' in text:
                taken[-1] = _quotes_doubled(taken[-1], separator)
            yield taken[-1]

    quoting: Any = csv.QUOTE_NONE if options.quotes is False else csv.QUOTE_MINIMAL
    reader = csv.reader(
        lines(), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    line = options.skip
    try:
        for row in reader:
            if len(taken) > 1 and options.quotes is None and _are_rows(taken, separator, len(row)):
                raise InputError(
                    f'A quote (") on line {line + 1} joins lines {line + 1} to '
                    f"{line + len(taken)} into one row, but each looks like a row of its own. "
                    f"Give {option('quotes', False)} if quotes are plain text, as ditto marks are, "
                    f"or {option('quotes', True)} if that is one cell of several lines."
                )
            line += len(taken)
            taken.clear()
            yield line, row
    except csv.Error as error:
        raise InputError(
            f"The row at line {line + 1} cannot be read ({error}). Check its quotes, and give "
            f"{option('quotes', False)} if they are plain text, or {option('separator')} if it is "
            f"not {separator!r}."
        ) from None


def _quotes_doubled(line: str, separator: str) -> str:
    """R's write.table escapes a quote with a backslash, where CSV doubles it."""
    mark = re.escape(separator)
    cell = rf'(?:^|(?<={mark}))"((?:[^"]*\\"(?!{mark}|$))+[^"]*)"(?={mark}|$)'
    return re.sub(cell, lambda own: '"' + own[1].replace('\\"', '""') + '"', line)


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether most of the lines that quotes made one row of ``width`` cells are as wide alone."""
    counts = Counter(line.count(separator) for line in lines if line.strip())
    [(usual, times)] = counts.most_common(1)
    if not usual:
        return width == 1 and lines[0].strip() == '"'  # A ditto mark in a file of one column.
    return usual >= width - 1 and 2 * times > counts.total()
