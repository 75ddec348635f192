"""The installed command, as a user meets it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import geopandas
import pandas as pd
import pytest

import siting

EXAMPLE = Path(__file__).parents[1] / "data" / "accidents.geojson"
COMMAND = [sys.executable, "-m", "siting"]
FILES = ["report.html", "sites.geojson", "sites.csv", "areas.geojson", "assignments.csv"]


def siting_in(folder, *arguments, **environment):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


def test_the_main_job_is_the_same_from_the_command_and_from_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = siting_in(tmp_path, "plan", EXAMPLE, "--weight", "casualties")
    [folder] = (tmp_path / "maps").iterdir()
    assert done.returncode == 0
    assert all((folder / name).stat().st_size for name in [*FILES, "skipped.csv"])
    assert str(Path("maps", folder.name, "report.html")) in done.stdout
    assert "--radius" in done.stdout
    written = json.loads((folder / "plan.json").read_text("utf-8"))
    assert written == siting.plan(EXAMPLE, weight="casualties").record


def test_evaluate_gives_a_plans_own_figures(tmp_path):
    options = ["--radius", "6km", "--json"]
    planned = siting_in(
        tmp_path, "plan", EXAMPLE, "--method", "kmeans", "--units", 4, *options, "--out", "p"
    )
    measured = siting_in(tmp_path, "evaluate", EXAMPLE, "--sites", "p/sites.csv", *options)
    assert json.loads(measured.stdout)["metrics"] == json.loads(planned.stdout)["metrics"]


def test_evaluate_measures_existing_units_alone(tmp_path):
    stations = EXAMPLE.with_name("stations.geojson")
    alone = siting.evaluate(EXAMPLE, existing=stations, radius="6km")
    assert alone.metrics == siting.evaluate(EXAMPLE, stations, radius="6km").metrics
    assert "Sites are chosen" not in (alone.save(tmp_path) / "report.html").read_text("utf-8")


def test_a_folder_that_cannot_be_used_is_refused_before_anything_is_read(tmp_path):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "report.html").write_text("someone else's")
    done = siting_in(tmp_path, "plan", "missing.csv", "--out", "taken")
    assert (done.returncode, "taken" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["plan", "missing.csv"], "missing.csv"),
        (["plan", EXAMPLE, "--radius", "8"], "--radius"),
        (["crashes.csv"], "siting plan crashes.csv"),
        (["plan", EXAMPLE, "--radus", "8km"], "--radius"),
        (["plan", EXAMPLE, "--units", "3", "--units", "4"], "--units"),
        (["plan", EXAMPLE, "--tiles", "osm"], "--tiles"),
        (["evaluate", EXAMPLE], "--sites"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(tmp_path, arguments, named):
    done = siting_in(tmp_path, *arguments)
    assert done.returncode == 2
    assert named in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_missed_target_exits_3_with_the_plan_written(tmp_path):
    options = ["--method", "kmeans", "--units", 1, "--radius", "1km", "--cover", "99%"]
    done = siting_in(tmp_path, "plan", EXAMPLE, *options, "--out", "p", PYTHONIOENCODING="ascii")
    assert done.returncode == 3
    assert "impossible" not in done.stdout
    assert json.loads((tmp_path / "p" / "plan.json").read_text("utf-8"))["met"] is False


def test_geodata_works_though_start_up_hides_pandas(tmp_path):
    area = geopandas.read_file(EXAMPLE).query("district == district.iloc[0]").dissolve()
    area = area[["district", "geometry"]].set_geometry(area.convex_hull)
    area.to_parquet(tmp_path / "area.parquet")
    options = {"within": tmp_path / "area.parquet", "by": tmp_path / "area.parquet", "units": 2}
    typed = [f"--{name}={value}" for name, value in options.items()]
    record = json.loads(siting_in(tmp_path, "plan", EXAMPLE, *typed, "--json").stdout)
    expected = siting.plan(EXAMPLE, **options).record
    assert (record["metrics"], record["groups"]) == (expected["metrics"], expected["groups"])


def test_help_has_examples_and_loads_nothing_heavy(tmp_path):
    done = siting_in(tmp_path, "plan", "--help", PYTHONPROFILEIMPORTTIME="1")
    assert "siting plan crashes.csv --radius 8km" in done.stdout
    assert "typer" in done.stderr
    assert "numpy" not in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_exits_130_and_writes_nothing(tmp_path):
    arguments = ["plan", EXAMPLE, "--radius", "1km", "--units", "50", "--time-limit", "60"]
    # A shell's background job ignores Ctrl-C, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [*COMMAND, *arguments], cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=heed
    ) as process:
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        assert b"Interrupted" in process.communicate()[1]
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())


def test_an_install_that_can_cache_nowhere_compiles_and_says_so_once(tmp_path):
    package = tmp_path / "site" / "siting"
    shutil.copytree(Path(siting.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    # Files in the way of every cache folder stop root too, which permissions would not.
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (blocked := tmp_path / "blocked").touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    done = siting_in(
        tmp_path, "plan", EXAMPLE, "--units", 2, PYTHONPATH=str(package.parent), **homes
    )
    assert done.returncode == 0
    assert done.stderr.count("Compiling for") == 1


def test_python_keeps_the_index_and_prints_and_writes_nothing(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"lon": [1, None, 1.2], "lat": [50.0, 51, 50]}, index=["a", "b", "c"])
    plan = siting.plan(frame, units=1)
    assert plan.assignments.index.tolist() == ["a", "c"]
    assert plan.sites.geometry.x.tolist() == pytest.approx([1.1])
    assert "leaflet" in plan._repr_html_()
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())
