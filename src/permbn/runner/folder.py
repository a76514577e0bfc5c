"""A run's folder: what it holds, how it stays consistent, and redrawing it from its rows."""

import json
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import yaml
from filelock import FileLock, Timeout

from permbn.errors import InputError, about
from permbn.runner.config import EXECUTION, study_from
from permbn.runner.migration import migrate, migrate_rows
from permbn.runner.plan import describe_cell
from permbn.runner.plugins import CLASSES
from permbn.runner.sources import checksum
from permbn.runner.study import Study
from permbn.writing.files import check_outputs, write_text
from permbn.writing.stored import StoredFormat

#: Lists the files of the presentation, so that a user's own among them are never removed.
WRITTEN = ".written"
COPIES = "plugin-copies"
RECORDS = ("manifest.json", "config.yaml", "raw.parquet", "failures.json")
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


FORMAT = StoredFormat("run folder", 3, Manifest)


@dataclass(frozen=True)
class StoredRun:
    """A run, read back from its folder.

    Attributes:
        trusted: whether the user named the config folder, and so asked for its code to run.
    """

    folder: Path
    manifest: Manifest
    settings: dict[str, Any]
    config_dir: Path | None
    trusted: bool

    @classmethod
    def load(cls, folder: Path, config_dir: Path | None = None, whole: bool = True) -> "StoredRun":
        """Read a run, which must have finished if it is to be ``whole``.

        ``config_dir`` replaces the recorded one, in case that has moved.
        """
        if not (manifest := read_manifest(folder)):
            raise InputError(f"{folder} is not a run's folder: it has no readable manifest.json.")
        if "compared" in manifest:
            raise InputError(f"{folder} is a comparison. Name the runs that it compares.")
        if not manifest.get("finished") and (whole or "tasks" not in manifest):
            raise InputError(f"{folder} did not finish. Repeat its command to resume it.")
        with _reading(folder / "config.yaml") as path:
            stored = dict(yaml.safe_load(path.read_bytes()))
            settings = {key: value for key, value in stored.items() if key not in EXECUTION}
            if manifest["format"] < FORMAT.version:
                manifest, settings = migrate(manifest, settings)
        with about(folder / "manifest.json"):
            read = FORMAT.validate(manifest, FORMAT.version)
        if config_dir or not read.config_dir:
            return cls(
                folder, read, settings, config_dir and config_dir.resolve(), bool(config_dir)
            )
        # A relative path starts in the working folder, or in one above the run's.
        places = [own / read.config_dir for own in (Path.cwd(), *folder.resolve().parents)]
        place = max(places, key=lambda own: sum((own / name).is_file() for name in read.plugins))
        return cls(folder, read, settings, place, False)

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

    def changes(self) -> Iterator[str]:
        """Sentences on the run's plug-ins that now differ. They are read, not run."""
        places = [Path(own) for own in (self.config_dir, *sys.path) if own is not None]
        for name, recorded in self.manifest.plugins.items():
            path = next(filter(Path.is_file, (own / name for own in places)), None)
            if path and checksum(path) != recorded:
                yield f"{name} has changed since the run: {path}"
            if not (path := self.folder / COPIES / name).is_file() or checksum(path) != recorded:
                yield f"The run's copy of {name} is missing or was edited: {path}"

    def rows(self) -> pd.DataFrame:
        """The raw rows."""
        with _reading(self.folder / "raw.parquet") as path:
            rows = pd.read_parquet(path, page_checksum_verification=True)
            rows[self.manifest.columns]  # The checksums do not cover the columns' names.
        return migrate_rows(rows, self.settings) if self.manifest.format < FORMAT.version else rows

    def failures(self) -> list[str]:
        """The parameters and the error of each task that failed."""
        if not self.manifest.failed:
            return []
        with _reading(self.folder / "failures.json") as path:
            failed = json.loads(path.read_bytes())
            return [" ".join(f"{describe_cell(t['cell'])}: {t['error']}".split()) for t in failed]


def load(folders: Iterable[Path], config_dir: Path | None, whole: bool = True) -> list[StoredRun]:
    """The runs in these folders, and the points of any sweep."""
    runs = []
    for folder in folders:
        points = [folder / Path(name).name for name in read_manifest(folder).get("points", [])]
        if not all(point.exists() for point in points):
            raise InputError(f"{folder} did not finish. Repeat its command to resume it.")
        runs += [StoredRun.load(own, config_dir, whole) for own in points or [folder]]
    return runs


def failure_messages(runs: Iterable[StoredRun]) -> list[str]:
    """A line for each run in which tasks failed."""
    return [
        f"{len(failures):,} of the tasks failed; {run.folder / 'failures.json'} has each, and the "
        f"same command tries them again. The first: {failures[0]}"
        for run in runs
        if (failures := run.failures())
    ]


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of a run, a sweep or a comparison. It is empty if the folder has none."""
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    if not (isinstance(manifest, dict) and isinstance(manifest.get("format"), int)):
        return {}
    if manifest["format"] > FORMAT.version:
        raise InputError(
            f"{folder} has format version {manifest['format']}, and this permbn reads up to "
            f"version {FORMAT.version}. Upgrade permbn."
        )
    return manifest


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
    manifest = read_manifest(folder)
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
        if not read_manifest(folder):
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


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except PermissionError:
        raise
    except (OSError, LookupError, RuntimeError, TypeError, ValueError, yaml.YAMLError) as error:
        raise InputError(
            f"{path} is missing or damaged. Repeat the run's command to write it again."
        ) from error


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
        head = _listing(incomplete, failures)
        head += _listing("**The code differs from the run's.**", changes := [*run.changes()])
        report.write_text(f"{title}\n{head}{body}", "utf-8")
    return "\n".join([summary.rstrip(), *changes])


def _listing(heading: str, lines: list[str]) -> str:
    if len(lines) > MAX_LISTED:
        lines = [*lines[:MAX_LISTED], f"and {len(lines) - MAX_LISTED:,} more"]
    # An indented block is shown as it is, whatever the lines hold.
    block = "".join(f"    {' '.join(line.split())}\n" for line in lines)
    return block and f"\n{heading}\n\n{block}"
