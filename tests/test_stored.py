"""Plan folders and scenario files of every format still open. Never remake those in stored/."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import siting
from tests.builders import haversine_m

FORMATS = sorted(Path(__file__).with_name("stored").iterdir())


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_stored_folders_compare_as_their_sites_and_accidents_say(stored, tmp_path):
    folders = sorted(path.parent for path in stored.glob("*/plan.json"))
    comparison = siting.compare(folders)
    accidents = pd.read_csv(stored / "accidents.csv")
    for folder, plan in zip(folders, comparison.record["plans"], strict=True):
        sites = pd.read_csv(folder / "sites.csv")[["lon", "lat"]].to_numpy()
        for year, figures in ("2023", plan), ("2024", plan["holdout"]):
            these = accidents[accidents.date.str.startswith(year)]
            metres = haversine_m(sites, these[["lon", "lat"]].to_numpy()).min(axis=1)
            expected = [np.average(of, weights=these.hurt) for of in (metres, metres <= 2000)]
            assert [figures["metrics"][name] for name in ("mean", "covered")] == pytest.approx(
                expected
            )
            assert {group["name"] for group in figures["groups"]} == {"East", "West"}
    assert (comparison.save(tmp_path) / "report.html").stat().st_size


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_a_stored_scenario_file_asks_the_same_questions(stored):
    plans = siting.compare(stored / "scenarios.toml").record["plans"]
    units = [(plan["name"], plan["existing_units"], plan["new_units"]) for plan in plans]
    assert units == [("Today", 1, 0), ("Plus 2", 1, 2)]


def test_a_road_plan_from_before_starting_and_stopping_counted_is_not_mixed_with_later_ones():
    folder = FORMATS[0] / "roads"
    old, roads = folder / "free-flow", folder / "road.osm"
    stored = pd.read_csv(old / "assignments.csv").minutes

    def today(**options):
        accidents, sites = folder / "accidents.csv", old / "sites.csv"
        return siting.evaluate(accidents, sites, roads=roads, radius="3min", **options)

    def means(*plans, **options):
        return [p["metrics"]["mean"] for p in siting.compare(plans, **options).record["plans"]]

    assert means(old, today(calibration="none")) == pytest.approx([stored.mean()] * 2)
    with pytest.raises(siting.InputError, match="start and stop is left out for 'free-flow'"):
        means(old, today())
    assert means(old, today(), roads=roads) == pytest.approx([stored.mean() + 0.65] * 2)


def test_a_scenario_file_from_when_every_row_counted_runs_unchanged_once_that_is_settled(tmp_path):
    stored = FORMATS[0]
    for name in "scenarios.toml", "stations.csv":
        shutil.copy(stored / name, tmp_path)
    once = pd.read_csv(stored / "accidents.csv").rename_axis("crash_id").reset_index()
    twice = pd.concat([once, once[once.date < "2024"][:10]])
    twice.to_csv(tmp_path / "accidents.csv", index=False)
    with pytest.raises(siting.InputError, match="count every row"):
        siting.compare(tmp_path / "scenarios.toml")
    for id, rows in ("none", twice), ("crash_id", once):
        for plan in siting.compare(tmp_path / "scenarios.toml", id=id).plans:
            assert plan.assignments.weight.sum() == rows.hurt[rows.date < "2024"].sum()
