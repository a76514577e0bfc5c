"""The files that ``permbn fit`` writes beside the model."""

from collections.abc import Sequence
from pathlib import Path

from permbn.classifiers.estimator import BNClassifier
from permbn.cli.options import note
from permbn.errors import InputError, listed
from permbn.networks.files.bif_export import write_bif
from permbn.writing.files import check_outputs


def picture_path(named: Path | None, output: Path, others: Sequence[Path]) -> Path | None:
    """Where the picture goes. One that was not asked for gives way to any file in its place."""
    from permbn.classifiers.table.picture import is_replaceable

    path = named or output.with_suffix(".png")
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError(f"--picture takes a .png or an .svg file, not {path}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    try:
        check_outputs([path], "a picture from permbn fit", is_replaceable(path), others)
    except InputError:
        if named:
            raise
        note(f"Drew no graph, as it would overwrite {path}. Name another file with --picture.")
        return None
    return path


def draw_graph(model: BNClassifier, title: str, path: Path) -> bool:
    """Whether the graph was drawn. One too large for that leaves no earlier picture behind."""
    from permbn.classifiers.table.picture import write_picture

    try:
        write_picture(model.network_, title, path)
    except InputError as error:
        note(f"Drew no graph. {error}")
        path.unlink(missing_ok=True)
        return False
    return True


def export_bif(model: BNClassifier, path: Path, rename: bool) -> None:
    """Write the network, and say how the file differs from the model."""
    if changes := write_bif(model.network_, path, portable=True, rename=rename):
        note(f"For pyAgrum and bnlearn, the BIF file spells {listed(changes, 3)}.")
    if model.temperature_ != 1:
        note(
            "BIF holds no temperature, so the file's network predicts the same classes with "
            "uncalibrated probabilities. To calibrate them, divide its log odds by "
            f"{model.temperature_:.6g}."
        )
