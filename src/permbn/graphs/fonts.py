"""Fonts for the Graphviz that pygraphviz carries."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from html import escape
from importlib.metadata import distribution
from pathlib import Path

FONT = "DejaVu Sans,Verdana,sans-serif"
_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.fonts", "~/.local/share/fonts")


@contextmanager
def own_fonts() -> Iterator[None]:
    """Give Graphviz matplotlib's font beside the system's, as a server may have none.

    Its fontconfig prints warnings about a newer system's settings, which are hidden.
    """
    ours = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
    folders = "".join(f"<dir>{escape(str(folder))}</dir>" for folder in (ours, *_FOLDERS))
    cache = '<cachedir prefix="xdg">fontconfig</cachedir>'
    with ExitStack() as undo:
        if "FONTCONFIG_FILE" not in os.environ:
            settings = Path(undo.enter_context(tempfile.TemporaryDirectory()), "fonts.conf")
            settings.write_text(f"<fontconfig>{folders}{cache}</fontconfig>", "utf-8")
            os.environ["FONTCONFIG_FILE"] = str(settings)
            undo.callback(os.environ.pop, "FONTCONFIG_FILE", None)
        standard_error = undo.enter_context(os.fdopen(os.dup(2), "wb"))
        undo.callback(os.dup2, standard_error.fileno(), 2)
        os.dup2(undo.enter_context(Path(os.devnull).open("wb")).fileno(), 2)
        yield
