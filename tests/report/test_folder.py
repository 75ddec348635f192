import errno
import multiprocessing
import os
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from siting.model.errors import InputError
from siting.report.files.folder import LOCK, MANIFEST, WORK, check_room, write_folder

OLD = {"plan.json": "old", "report.html": "old", "holdout.csv": "old", "plans/a/sites.csv": "old"}
NEW = {"plan.json": "new", "report.html": "new", "sites.csv": "new"}


def writing(files, pause=0):
    def write(folder):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
            time.sleep(pause)

    return write


def held(folder):
    paths = (
        path for path in folder.rglob("*") if path.is_file() and path.name not in (MANIFEST, LOCK)
    )
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def full_disk(folder):
    (folder / "plan.json").write_text("half")
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def out(tmp_path):
    return write_folder(tmp_path / "out", writing(OLD))


@pytest.fixture(params=[{}, {"notes.txt": "mine", "plans/a/photo.png": "mine"}])
def mine(request, out):
    """The user's own files in the folder, if any."""
    writing(request.param)(out)
    return request.param


def test_a_result_replaces_the_earlier_one_and_nothing_else(out, mine):
    write_folder(out, writing(NEW))
    assert held(out) == NEW | mine
    assert list(out.parent.iterdir()) == [out]


def test_a_full_disk_leaves_the_earlier_result(out, mine):
    with pytest.raises(InputError, match=r"out: No space left"):
        write_folder(out, full_disk)
    assert held(out) == OLD | mine
    assert list(out.parent.iterdir()) == [out]


def test_a_first_run_that_fails_leaves_no_file(tmp_path):
    with pytest.raises(InputError):
        write_folder(tmp_path / "out", full_disk)
    assert not held(tmp_path)


def stop_at_rename(patch, number, stop):
    calls, rename = count(1), os.renames
    patch.setattr(os, "renames", lambda *paths: stop() if next(calls) == number else rename(*paths))


@pytest.mark.parametrize("number", range(1, 10))
def test_a_file_open_elsewhere_undoes_every_move(out, monkeypatch, number):
    def refuse():
        raise PermissionError(errno.EACCES, "In use")

    (out / "report.html").write_text("with my notes")
    stop_at_rename(monkeypatch, number, refuse)
    with pytest.raises(InputError, match="In use"):
        write_folder(out, writing(NEW))
    assert held(out) == OLD | {"report.html": "with my notes"}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork, to die at a chosen moment")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("number", [1, 2, 5, 7, 9])
def test_a_kill_between_moves_passes_for_no_result_and_is_undone_next_time(out, number):
    def die():
        stop_at_rename(pytest.MonkeyPatch(), number, lambda: os._exit(9))
        write_folder(out, writing(NEW))

    process = multiprocessing.get_context("fork").Process(target=die)
    process.start()
    process.join()
    assert process.exitcode == 9
    shown = {name: text for name, text in held(out).items() if not name.startswith(WORK)}
    assert shown == OLD or ("plan.json" not in shown and len(set(shown.values())) <= 1)
    with pytest.raises(InputError):
        write_folder(out, full_disk)
    assert held(out) == OLD


def test_runs_at_once_leave_one_whole_result(tmp_path):
    results = [dict.fromkeys(NEW, str(run)) for run in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda files: write_folder(tmp_path / "out", writing(files, 0.01)), results))
    assert held(tmp_path / "out") in results


def test_someone_elses_file_in_the_way_stops_the_run(out):
    (out / "sites.csv").write_text("mine")
    with pytest.raises(InputError, match=r"sites\.csv is in the way"):
        write_folder(out, writing(NEW))
    assert held(out) == OLD | {"sites.csv": "mine"}


def test_a_clash_is_known_before_anything_is_written(out):
    check_room(out, NEW)
    check_room(out / "not" / "yet", NEW)
    (out / "sites.csv").write_text("mine")
    for folder, names, message in [
        (out, NEW, "is in the way"),
        (out, ["comparison.json"], "holds a plan"),
        (out / "sites.csv", NEW, "is a file"),
        (out / "sites.csv" / "below", NEW, "not a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            check_room(folder, names)
    assert held(out) == OLD | {"sites.csv": "mine"}
    assert not (out / "not").exists()


def test_an_edited_file_is_kept_under_another_name(out):
    (out / "report.html").write_text("with my notes")
    write_folder(out, writing(NEW))
    assert held(out) == NEW | {"report-edited-1.html": "with my notes"}


@pytest.mark.parametrize("name", ["report.html", "holdout.csv"])
def test_an_input_is_never_replaced_or_removed(out, name):
    with pytest.raises(InputError, match="is an input"):
        write_folder(out, writing(NEW), [out / name])
    assert held(out) == OLD


def test_a_comparison_does_not_replace_a_plan(out):
    with pytest.raises(InputError, match="holds a plan"):
        write_folder(out, writing({"comparison.json": "new"}))


def test_a_manifest_cannot_name_files_outside_its_folder(out):
    (outside := out.parent / "thesis.txt").write_text("mine")
    (out / MANIFEST).write_text('{"../thesis.txt": ""}')
    write_folder(out, writing({"other.csv": "new"}))
    assert sorted(out.parent.iterdir()) == [out, outside]


def test_the_working_folder_stays_the_same_folder(out, monkeypatch):
    monkeypatch.chdir(out)
    write_folder(Path(), writing(NEW))
    assert held(Path()) == NEW
