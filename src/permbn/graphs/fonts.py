"""Fonts for the Graphviz that pygraphviz carries."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from importlib.metadata import distribution
from pathlib import Path

FONT = "DejaVu Sans,Verdana,sans-serif"
_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.fonts", "~/.local/share/fonts")


@contextmanager
def own_fonts() -> Iterator[None]:
    """Give Graphviz matplotlib's font beside the system's, as a server may have none."""
    ours = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
    folders = "".join(f"<dir>{escape(str(folder))}</dir>" for folder in (ours, *_FOLDERS))
    cache = '<cachedir prefix="xdg">fontconfig</cachedir>'
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "fonts.conf")
        settings.write_text(f"<fontconfig>{folders}{cache}</fontconfig>", "utf-8")
        earlier = os.environ.get("FONTCONFIG_FILE")
        os.environ.setdefault("FONTCONFIG_FILE", str(settings))
        try:
            yield
        finally:
            if earlier is None:
                os.environ.pop("FONTCONFIG_FILE", None)


@contextmanager
def quiet() -> Iterator[None]:
    """Graphviz's fontconfig prints warnings about a newer system's settings. Errors are raised."""
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
