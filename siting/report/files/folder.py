"""Replace a result folder all at once, touching only what siting wrote there.

A result is written aside, then moved in: by one rename if the folder is new, by one exchange if
the folder holds nothing else and the system can, and otherwise file by file under a journal that
undoes the moves. A hidden manifest says which files are siting's, and as what it wrote them.
"""

import ctypes
import hashlib
import json
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from siting.model.errors import InputError
from siting.model.folder_format import COMPARISON_FILE, PLAN_FILE

MANIFEST = ".siting.json"
JOURNAL = "moves.json"


def write_folder(folder: Path, write: Callable[[Path], None], inputs: Iterable[Path] = ()) -> Path:
    """Have `write` fill an empty folder, whose files then replace the result in `folder`."""
    try:
        target = folder.resolve()
        if target.exists() and not target.is_dir():
            raise InputError(f"{folder} is a file. Give --out a folder.")
        with FileLock(_lock_path(target), mode=0o666):
            work = _work_area(target)
            _clear(work, target)  # what a killed run left
            try:
                (work / "new").mkdir(parents=True)
                write(work / "new")
                _install(work, target, inputs)
            finally:
                _clear(work, target)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. Any earlier result there is "
            "intact. Make room, close its files in other programs, or choose another --out."
        ) from error
    return folder


def _lock_path(target: Path) -> Path:
    key = hashlib.sha256(os.fsencode(str(target).casefold())).hexdigest()[:16]
    return Path(tempfile.gettempdir(), f"siting-{key}.lock")


def _work_area(target: Path) -> Path:
    """On the folder's own disk, so that moving is renaming."""
    if target.is_dir() and (target.is_mount() or not os.access(target.parent, os.W_OK)):
        return target / ".siting-work"
    return target.with_name(f".siting-work-{zlib.crc32(os.fsencode(target.name)):08x}")


def _install(work: Path, target: Path, inputs: Iterable[Path]) -> None:
    new = work / "new"
    written = {name: _checksum(new / name) for name in _files(new)}
    (new / MANIFEST).write_text(json.dumps(written, indent=1), "utf-8")
    if not target.exists():
        new.rename(target)
        return
    earlier = _earlier_files(target)
    if {PLAN_FILE, COMPARISON_FILE} <= {*earlier, *written}:
        held = "plan" if PLAN_FILE in earlier else "comparison"
        raise InputError(
            f"{target} holds a {held}, which would be lost. Choose another --out or --name."
        )
    read = [path for path in inputs if path.is_file()]
    for name in sorted({*written, *earlier}):
        path = target / name
        if path.exists() and any(path.samefile(source) for source in read):
            raise InputError(f"{path} is an input, and would be replaced. Choose another --out.")
        if os.path.lexists(path) and name not in earlier:
            raise InputError(
                f"{path} is in the way, and siting did not write it as this folder's result. "
                "Move it, or choose another --out."
            )
    for name, checksum in earlier.items():
        if _checksum(target / name) != checksum:
            shutil.copy2(target / name, _spare_name(target / name))
    leaving = [*earlier, MANIFEST]
    if not (_holds_only(target, leaving) and _exchange(new, target)):
        _move_in(work, target, leaving, [MANIFEST, *written])


def _earlier_files(target: Path) -> dict[str, str]:
    """The files that siting wrote here and that are still here, with their checksums."""
    try:
        listed = dict(json.loads((target / MANIFEST).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
    return {name: listed[name] for name in _within(target, listed) if (target / name).is_file()}


def _within(target: Path, names: Iterable[str]) -> list[str]:
    """A folder can come from anywhere, so what it lists must not lead out of it."""
    paths = {name: target / name for name in names}
    return [
        name for name, path in paths.items() if path.resolve() == path and target in path.parents
    ]


def _spare_name(edited: Path) -> Path:
    names = (edited.with_stem(f"{edited.stem}-edited-{number}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _holds_only(target: Path, names: list[str]) -> bool:
    ours = {Path(name) for name in names} | {up for name in names for up in Path(name).parents}
    return all(path.relative_to(target) in ours for path in target.rglob("*"))


def _exchange(new: Path, target: Path) -> bool:
    """Swap two folders in one step, where the system can and nobody would notice."""
    access = [(stat.st_mode, stat.st_uid, stat.st_gid) for stat in (new.stat(), target.stat())]
    if sys.platform != "linux" or access[0] != access[1] or Path.cwd().is_relative_to(target):
        return False
    here, exchange = -100, 2  # AT_FDCWD and RENAME_EXCHANGE of renameat2(2)
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    return rename is not None and rename(here, bytes(new), here, bytes(target), exchange) == 0


def _move_in(work: Path, target: Path, leaving: list[str], arriving: list[str]) -> None:
    """The record leaves first and arrives last, so a part of a result never passes for one."""
    leaving = sorted(leaving, key=lambda name: not _is_record(name))
    arriving = sorted(arriving, key=_is_record)
    (work / "draft").write_text(json.dumps([leaving, arriving]), "utf-8")
    (work / "draft").rename(work / JOURNAL)
    for source, destination in _moves(work, target, leaving, arriving):
        if source.exists():
            destination.parent.mkdir(parents=True, exist_ok=True)
            source.rename(destination)
    (work / JOURNAL).unlink()
    for emptied in {(target / name).parent for name in leaving} - {target}:
        with suppress(OSError):
            emptied.rmdir()


def _moves(
    work: Path, target: Path, leaving: list[str], arriving: list[str]
) -> list[tuple[Path, Path]]:
    away = [(target / name, work / "old" / name) for name in _within(target, leaving)]
    return away + [(work / "new" / name, target / name) for name in _within(target, arriving)]


def _clear(work: Path, target: Path) -> None:
    """Undo unfinished moves, then remove the work area."""
    if (work / JOURNAL).exists():
        moves = _moves(work, target, *json.loads((work / JOURNAL).read_bytes()))
        for source, destination in reversed(moves):
            if destination.exists() and not source.exists():
                source.parent.mkdir(parents=True, exist_ok=True)
                destination.rename(source)
        (work / JOURNAL).unlink()
    shutil.rmtree(work, ignore_errors=True)


def _is_record(name: str) -> bool:
    return Path(name).name in (PLAN_FILE, COMPARISON_FILE)


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _checksum(path: Path) -> str:
    """Enough to notice an edit, at the speed of the disk."""
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
        return f"{file.tell()} bytes, crc32 {crc:08x}"
