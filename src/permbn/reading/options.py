"""What a user may say about a file of data. The commands' flags and config keys come from here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from typing import Any, Self

from permbn.errors import InputError, require_known

#: Receives a sentence for each thing that the reader did and the user should know.
Note = Callable[[str], None]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _option(default: Any, values: str | tuple[str, ...] | range | None, meaning: str) -> Any:
    """``values`` is a placeholder for text, the choices, a range, or None for a switch."""
    return field(default=default, metadata={"values": values, "help": meaning})


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read any table. ``None`` stops the reader where the file is ambiguous."""

    columns: tuple[str, ...] = _option(
        (), "A,B", "Read only these columns. Any such list takes A* and A1:A9."
    )
    drop: tuple[str, ...] = _option((), "A,B", "Leave these columns out.")
    categorical: tuple[str, ...] = _option(
        (), "A,B", "Take these columns' values as levels, exactly as typed."
    )
    missing: tuple[str, ...] = _option(
        ("NA", "?"),
        "TEXT",
        "A cell that means missing, besides NA, ? and an empty one; COLUMN=TEXT for one column "
        "alone. Repeat it for several.",
    )
    counts: str | None = _option(
        None, "COLUMN", "The column that says how many cases each row stands for."
    )
    case: str | None = _option(
        None, ("keep", "merge"), "Keep Yes and yes as two levels, or merge them into one."
    )
    header: bool | None = _option(
        None, None, "Whether the first row names the columns. Without names they are V1, V2, ..."
    )
    skip: int = _option(0, range(10**9 + 1), "The number of lines to skip above the header.")
    keep_rows: bool = _option(False, None, "Keep totals, footnotes, repeats and wild values.")
    sheet: str | None = _option(None, "NAME", "The sheet to read in a workbook.")
    encoding: str | None = _option(None, "NAME", "The encoding if not Unicode, such as cp1252.")
    separator: str | None = _option(
        None, "CHAR", "What separates cells: a character, tab or space."
    )
    quotes: bool | None = _option(
        None, None, 'Whether " encloses cells, even over several lines, or is plain text.'
    )
    decimal: str | None = _option(None, (".", ","), "The decimal mark in numbers.")

    def __post_init__(self) -> None:
        own = vars(self)  # The class is frozen.
        for each in fields(self):
            value, allowed = own[each.name], each.metadata.get("values", ())
            if isinstance(each.default, tuple) and not isinstance(value, Mapping):
                many = isinstance(value, Iterable) and not isinstance(value, str)
                own[each.name] = tuple(map(str, value if many else [value]))
            elif value is not each.default and allowed != () and not _fits(value, allowed):
                raise InputError(f"{each.name} cannot be {value!r}. {each.metadata['help']}")
        if (text := self.separator) is not None:
            own["separator"] = mark = _SEPARATOR_NAMES.get(text.lower(), text)
            if len(mark) != 1 or mark in '"\r\n':
                raise InputError(
                    "The separator must be tab, space or one character other than a quote, "
                    f"not {text!r}."
                )


@dataclass(frozen=True, kw_only=True)
class ReadOptions(TableOptions):
    """All that the reader takes. Classifiers choose their own bins."""

    numeric: tuple[str, ...] = _option((), "A,B", "Take these columns as numbers.")
    ordered: tuple[str, ...] = _option(
        (),
        "A=LOW,MID,HIGH",
        "Take this column as ordered labels, lowest first. Numbers need no list. Repeat it for "
        "several.",
    )
    bin: tuple[str, ...] = _option(
        (), "A,B", "Cut these columns of numbers into groups of equal size."
    )
    bin_all: bool = _option(False, None, "Do as --bin with every column of measurements.")
    bins: int = _option(3, range(2, 1001), "The number of groups for --bin; 3 by default.")
    #: Like ``categorical``, but 1 and 1.0 are one level, as in other columns.
    label_columns: tuple[str, ...] = ()
    #: Whether to keep empty rows, and index the table by the file's line numbers.
    by_line: bool = False
    #: Whether to keep a first column that has no name, under the name "".
    row_names: bool = False
    #: The markers that get no note if they match no cell, as the user did not just type them.
    optional_missing: tuple[str, ...] = TableOptions.missing
    #: Whether the user or a fitted model has said what NA means.
    na_settled: bool = False

    @classmethod
    def from_flags(cls, **flags: Any) -> Self:
        """The options as a user gives them: ``missing`` adds markers, ``not_missing`` removes."""
        known = [each.name for each in fields(cls) if each.metadata]
        kept = cls(missing=flags.pop("not_missing", ())).missing
        require_known("option", flags, [*known, "not_missing"])
        options = cls(**flags)
        markers = dict.fromkeys((*cls.missing, *options.missing))
        typed = options.missing if "missing" in flags else ()
        return replace(
            options,
            missing=tuple(text for text in markers if text not in kept),
            optional_missing=tuple(text for text in cls.missing if text not in typed),
            na_settled="NA" in typed,
        )


def _fits(value: object, allowed: str | tuple[str, ...] | range | None) -> bool:
    if isinstance(allowed, range):
        return isinstance(value, Integral) and int(value) in allowed
    return (
        value in allowed
        if isinstance(allowed, tuple)
        else isinstance(value, str if allowed else bool)
    )
