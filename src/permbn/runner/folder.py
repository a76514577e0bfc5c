"""A run's folder: what it holds, how it stays consistent, and redrawing it from its rows."""

import json
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import yaml
from filelock import FileLock, Timeout

from permbn.errors import InputError, about
from permbn.runner.config import EXECUTION, study_from, texts
from permbn.runner.migration import migrate, migrate_rows
from permbn.runner.names import CLASSES
from permbn.runner.plan import describe_cell
from permbn.runner.sources import checksum
from permbn.runner.study import Study
from permbn.writing.files import check_outputs, write_text
from permbn.writing.stored import StoredFormat

#: Lists the files of the presentation, so that a user's own among them are never removed.
WRITTEN = ".written"
RECORDS = ("manifest.json", "config.yaml", "raw.parquet", "failures.json")
COPIES = "plugin-copies"
NAMES = (*RECORDS, COPIES, "tables", "figures", "report.md")
#: What a folder holds, by the key that only such a folder's manifest has.
KINDS = {"tasks": "run", "points": "sweep", "compared": "comparison"}
MAX_LISTED = 20


@dataclass(frozen=True)
class Manifest:
    """What is read of a run's manifest. docs/formats.md lists every key."""

    format: int
    tasks: int
    failed: int
    columns: list[str]
    inputs: dict[str, Any]
    packages: dict[str, str]
    commit: str | None
    processor: str
    config_dir: Path | None
    plugins: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)


FORMAT = StoredFormat("run folder", 3, Manifest)


@dataclass(frozen=True)
class StoredRun:
    """A run, read back from its folder.

    Attributes:
        directory: where the relative paths of the settings and of the manifest start.
        trusted: whether the user named the config folder, and so asked for its code to run.
    """

    folder: Path
    manifest: Manifest
    settings: dict[str, Any]
    directory: Path
    config_dir: Path | None
    trusted: bool

    @classmethod
    def load(
        cls,
        folder: Path,
        config_dir: Path | None = None,
        *,
        trusted: bool = False,
        whole: bool = True,
    ) -> "StoredRun":
        """Read a run, which must have finished if it is to be ``whole``.

        ``config_dir`` replaces the recorded one, in case that has moved.
        """
        manifest = read_manifest(folder)
        if "compared" in manifest:
            raise InputError(f"{folder} is a comparison. Name the runs that it compares.")
        if not manifest.get("finished") and (whole or "tasks" not in manifest):
            raise InputError(
                f"The run in {folder} did not finish. Repeat its command to resume it."
            )
        with _reading(folder / "config.yaml") as path:
            stored = dict(yaml.safe_load(path.read_bytes()))
            settings = {key: value for key, value in stored.items() if key not in EXECUTION}
            if manifest["format"] < FORMAT.version:
                manifest, settings = migrate(manifest, settings)
        with about(folder / "manifest.json"):
            read = FORMAT.validate(manifest, FORMAT.version)
        # The working folder or one above the run's: the first with most of the run's files.
        named = [settings, [str(Path(read.config_dir or "", name)) for name in read.plugins]]
        places = [Path.cwd(), *folder.resolve().parents]
        directory = max(places, key=lambda place: len(named_files(named, [place])))
        recorded = read.config_dir and directory / read.config_dir
        place = config_dir.resolve() if config_dir else recorded
        return cls(folder, read, settings, directory, place, trusted or config_dir is not None)

    def study(self) -> Study:
        """The study, with the stored settings. Only a trusted run's may be a class of its own."""
        if not self.trusted and str(name := self.settings.get("study")) not in CLASSES:
            raise InputError(
                f"Drawing {self.folder} runs the code of its own experiment, {name}. "
                f"If you trust that, add --config-dir {self.config_dir or 'FOLDER'}."
            )
        return study_from(self.settings, self.config_dir if self.trusted else None)

    def plugin_folder(self) -> Path | None:
        """The config folder with which to compute. The copies run only if the user names them."""
        if self.trusted or not self.config_dir or self.config_dir.is_dir():
            return self.config_dir
        if self.manifest.plugins:
            raise InputError(
                f"The run's config folder {self.config_dir} is gone. Give its new place as "
                f"--config-dir or, if you trust the run's copies, {self.folder / COPIES}."
            )
        return None

    def changes(self) -> list[str]:
        """Sentences on the run's plug-ins and files that now differ. They are read, not run."""
        then, lines = self.manifest, []
        places = [self.directory, self.config_dir, *map(Path, sys.path)]
        for name, recorded in (then.plugins | then.files).items():
            path = named_files(name, places[name in then.plugins :]).get(name)
            if path and checksum(path) != recorded:
                lines.append(f"{name} has changed since the run: {path}")
        for name, recorded in then.plugins.items():
            if not (path := self.folder / COPIES / name).is_file() or checksum(path) != recorded:
                lines.append(f"The run's copy of {name} is missing or was edited: {path}")
        return lines

    def rows(self) -> pd.DataFrame:
        """The raw rows."""
        with _reading(self.folder / "raw.parquet") as path:
            rows = pd.read_parquet(path, page_checksum_verification=True)
        # The checksums do not cover the columns' names.
        if not set(rows.columns).issuperset(self.manifest.columns):
            raise _damaged(path)
        return migrate_rows(rows, self.settings) if self.manifest.format < FORMAT.version else rows

    def failures(self) -> list[dict[str, Any]]:
        """The cell, error and traceback of each task that failed."""
        if not self.manifest.failed:
            return []
        with _reading(self.folder / "failures.json") as path:
            return list(json.loads(path.read_bytes()))


def named_files(settings: Any, places: Sequence[Path | None]) -> dict[str, Path]:
    """The texts among the settings that are files in one of these folders, with their paths."""
    paths = {text: [find_file(text, own) for own in places if own] for text in texts(settings)}
    return {text: next(filter(None, found)) for text, found in paths.items() if any(found)}


def find_file(text: str, folder: Path = Path()) -> Path | None:
    """The file that a text names, if it does. It may be too long for that, or start with ~."""
    with suppress(OSError, RuntimeError, ValueError):
        return path if (path := folder / Path(text).expanduser()).is_file() else None
    return None


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of a run, a sweep or a comparison, if this version can read it."""
    manifest = _manifest_or_none(folder)
    if manifest is None:
        raise InputError(f"{folder} is not a run's folder: it has no readable manifest.json.")
    return manifest


def members(folder: Path) -> list[Path]:
    """The folders of a sweep's points, or a run's own."""
    manifest = read_manifest(folder)
    points = [folder / Path(name).name for name in manifest.get("points", [])]
    if not all(point.exists() for point in points):
        raise InputError(f"The sweep in {folder} did not finish. Repeat its command to resume it.")
    return points or [folder]


def write_parquet(rows: pd.DataFrame, path: Path) -> None:
    rows.to_parquet(path, index=False, compression="zstd", write_page_checksum=True)


def write_manifest(folder: Path, **entries: Any) -> None:
    """Replace the manifest."""
    text = json.dumps({"format": FORMAT.version, **entries}, indent=2)
    write_text(text + "\n", folder / "manifest.json")


def check_folder(folder: Path, kind: str) -> None:
    """Refuse a folder in which a run, sweep or comparison would overwrite something else."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose another output.")
    manifest = _manifest_or_none(folder) or {}
    if others := [held for key, held in KINDS.items() if key in manifest and held != kind]:
        raise InputError(f"{folder} holds a {others[0]}, not a {kind}. Choose another output.")
    # A folder with a store is a run's, even if its manifest is damaged.
    ours = bool(manifest) or any(folder.glob("store/??/*.json.gz"))
    check_outputs([folder / name for name in NAMES], f"part of a {kind}", ours)


@contextmanager
def claim(folder: Path, kind: str) -> Iterator[None]:
    """Lock the folder against other runs. The system lifts the lock however the process ends."""
    check_folder(folder, kind)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is writing to {folder}. Wait for it, or choose another output."
        ) from None
    with lock:
        for left in folder.glob(".partial-*"):
            (shutil.rmtree if left.is_dir() and not left.is_symlink() else Path.unlink)(left)
        if _manifest_or_none(folder) is None:
            write_manifest(folder, finished=False)
        yield


@contextmanager
def presenting(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files replace the old tables, figures and report."""
    with TemporaryDirectory(prefix=".partial-", dir=folder) as temporary:
        yield (scratch := Path(temporary))
        made = sorted(path.relative_to(scratch) for path in scratch.rglob("*") if path.is_file())
        remove_presentation(folder)
        # First, so that an interruption leaves no file of ours unlisted.
        write_text("".join(f"{name.as_posix()}\n" for name in made), folder / WRITTEN)
        for name in made:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(folder / name)


def remove_presentation(folder: Path) -> None:
    """Delete the tables, figures and report that permbn wrote, and the folders left empty."""
    listing = folder / WRITTEN
    listed = listing.read_text("utf-8", "replace").splitlines() if listing.exists() else []
    for name in map(Path, ["report.md", *listed]):
        if (path := folder / name).is_file() and path.resolve().is_relative_to(folder.resolve()):
            path.unlink()
            with suppress(OSError):
                for parent in name.parents[:-1]:
                    (folder / parent).rmdir()
    listing.unlink(missing_ok=True)


def _manifest_or_none(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not (isinstance(manifest, dict) and isinstance(manifest.get("format"), int)):
        return None
    if manifest["format"] > FORMAT.version:
        raise InputError(
            f"{folder} has format version {manifest['format']}, and this permbn reads up to "
            f"version {FORMAT.version}. Upgrade permbn."
        )
    return manifest


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except PermissionError:
        raise
    except (OSError, LookupError, RuntimeError, TypeError, ValueError, yaml.YAMLError) as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is missing or damaged. Repeat the run's command to write it again.")


def present(run: StoredRun) -> str:
    """Redraw everything in a claimed folder, and return the study's lines for the terminal."""
    study, rows, failures = run.study(), run.rows(), run.failures()
    with presenting(run.folder) as scratch:
        try:
            summary = study.present(rows, scratch) if len(rows) else "There are no rows."
        except Exception as error:
            # Holes in the grid may defeat a study's tables. The report must still list them.
            if not failures:
                raise
            summary = f"Too much is missing to draw the results ({type(error).__name__})."
        report = scratch / "report.md"
        text = (
            report.read_text("utf-8") if report.exists() else f"# {study.experiment}\n\n{summary}\n"
        )
        title, _, body = text.partition("\n")
        incomplete = (
            f"**Incomplete: {len(failures):,} of {run.manifest.tasks:,} tasks failed, and their "
            "rows are missing from everything below.** `failures.json` has each with its traceback."
        )
        head = _listing(incomplete, [*map(describe, failures)])
        head += _listing("**Code or data differ from the run's.**", changes := run.changes())
        report.write_text(f"{title}\n{head}{body}", "utf-8")
    return "\n".join([summary.rstrip(), *changes])


def describe(failure: Mapping[str, Any]) -> str:
    """A failed task's parameters and error, on one line."""
    return " ".join(f"{describe_cell(failure['cell'])}: {failure['error']}".split())


def failure_message(folder: Path, failures: Sequence[Mapping[str, Any]]) -> str:
    return (
        f"{len(failures):,} of the tasks failed; {folder / 'failures.json'} has each, and the "
        f"same command tries them again. The first: {describe(failures[0])}"
    )


def _listing(heading: str, lines: list[str]) -> str:
    if len(lines) > MAX_LISTED:
        lines = [*lines[:MAX_LISTED], f"and {len(lines) - MAX_LISTED:,} more"]
    # An indented block is shown as it is, whatever the lines hold.
    block = "".join(f"    {' '.join(line.split())}\n" for line in lines)
    return block and f"\n{heading}\n\n{block}"
