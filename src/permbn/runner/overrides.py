"""Hydra's ``key=value`` arguments, as people type them."""

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from permbn.errors import InputError


def quote(text: object) -> str:
    """``text`` as one literal value of Hydra's grammar."""
    return str(QuotedString(text=str(text), quote=Quote.single).with_quotes())


def parse(argument: str) -> Override:
    """Parse an override, quoting a path that Hydra refuses for its accents or brackets."""
    key, equals, value = argument.partition("=")
    if key in ("hydra.run.dir", "hydra.sweep.dir"):
        raise InputError(f"Name the folder with output={value}, not with {key}.")
    bare = bool(value) and not set(value) & set("{}") and value[0] not in "'\""
    if not bare:
        spellings = [value]
    elif key == "output" and value != "null":
        spellings = [quote(value)]
    elif value[0] + value[-1] == "[]":
        items = (quote(item.strip()) for item in value[1:-1].split(","))
        spellings = [value, f"[{','.join(items)}]"]
    else:
        spellings = [value] if value[0] == "[" else [value, quote(value)]
    for spelling in spellings:
        try:
            return OverridesParser.create().parse_override(key + equals + spelling)
        except HydraException:
            continue
    raise InputError(f"Cannot read {argument!r}. Write key=value or 'key=[a,b]', in quotes.")


def spell(override: Override, value: str | None = None) -> str:
    """The override as an argument again, with another value if one is given."""
    return str(override.input_line) if value is None else f"{override.get_key_element()}={value}"
