"""Two spellings of what may be one label."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable

# An HTML tag, a terminal's colour code, Excel's escape of a control code, a variation selector.
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|\x1b\[[0-9;]*m|_x00[01][0-9A-F]_|[\ufe00-\ufe0f]")
# Markdown's emphasis, quotes, Python's b'...', and the two ways to force text in a spreadsheet.
_WRAPPED = re.compile(r"""(?:([*_`]{1,3})|[b=]?(['"]))(?P<inner>.+?)(?:\1|\2)|'(?P<forced>.+)""")
# What a word processor makes of quotes and hyphens.
_TYPESET = {
    **dict.fromkeys((0x2018, 0x2019), "'"),
    **dict.fromkeys((0x201C, 0x201D), '"'),
    **dict.fromkeys((*range(0x2010, 0x2015), 0x2212), "-"),
}


def twins(texts: Iterable[str], key: Callable[[str], str]) -> tuple[str, str] | None:
    """The first two different texts with one key."""
    spellings: dict[str, str] = {}
    for text in texts:
        if (other := spellings.setdefault(key(text), text)) != text:
            return other, text
    return None


def bare(label: str) -> str:
    """The label without markup, invisible characters, typeset punctuation or a final period."""
    text = unicodedata.normalize("NFKC", html.unescape(_MARKUP.sub("", label)))
    visible = (char for char in text if unicodedata.category(char) not in {"Cc", "Cf"})
    text = " ".join("".join(visible).translate(_TYPESET).split())
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped["inner"] or wrapped["forced"]
    # Signs alone, such as the * and *** of significance, are not markup.
    return text.rstrip(".") if any(map(str.isalnum, text)) else label
