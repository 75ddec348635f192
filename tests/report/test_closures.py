"""A brigade closes ten of its stations, and someone else proposes another ten."""

import re

import numpy as np
import pandas as pd
import pytest

import siting
from siting.report.page.comparison import comparison_page
from siting.report.words.assumed import assumptions
from tests.builders import haversine_m
from tests.calibrated_town import Town, lonlat
from tests.report.browsing import written_on_the_map
from tests.report.plans import page_of

TOWN = Town(accidents=600, stations=30)
STATIONS = TOWN.stations.assign(name=[f"Hall {row:02}" for row in range(30)])
OPTIONS = {"radius": "1km", "by": "ward"}


def named(line):
    return re.findall(r"Hall \d\d", line)


def line_of(summary, start):
    return next(line for line in summary.splitlines() if line.startswith(start))


@pytest.fixture(scope="module")
def ours():
    return siting.plan(TOWN.accidents, existing=STATIONS, close=10, **OPTIONS)


@pytest.fixture(scope="module")
def metres(ours):
    """To each accident from every station, and from the nearest that stays."""
    every = haversine_m(lonlat(STATIONS), lonlat(TOWN.accidents))
    return every, every[:, STATIONS.name.isin(ours.sites.name)].min(axis=1)


def test_the_summary_names_every_closure_and_the_group_that_loses_most(ours, metres):
    assert {*named(line_of(ours.summary, "To close"))} == {*STATIONS.name} - {*ours.sites.name}
    covered = pd.DataFrame({"old": metres[0].min(axis=1), "new": metres[1]}) <= 1000
    wards = covered.groupby(TOWN.accidents.ward).mean()
    old, new = wards.loc[ward := (wards.old - wards.new).idxmax()]
    assert f"Loses most: ward {ward} (covered {new:.1%}, from {old:.1%})." in ours.summary


def test_each_closure_shows_what_becomes_of_its_own_accidents(ours, metres):
    every, after = metres
    table = ours.tables["Closures and moves"].set_index("Unit")
    for name, row in table.iterrows():
        own = STATIONS.name.to_numpy()[every.argmin(axis=1)] == name
        means = [np.mean(of[own]) / 1000 for of in (after, every.min(axis=1))]
        assert row["Accidents served today"] == own.sum()
        assert row.filter(like="Mean").tolist() == pytest.approx(means)
    assert len(table) == 10


@pytest.mark.parametrize("with_today", [True, False])
def test_a_rival_list_is_named_whole_and_set_against_its_equal(ours, with_today):
    dropped = [*ours.result.closed.names[:3], *ours.sites.name[:7]]
    plans = {"Today": siting.evaluate(TOWN.accidents, STATIONS, **OPTIONS)} if with_today else {}
    plans["Ours"] = ours
    plans["Rival"] = siting.evaluate(
        TOWN.accidents, STATIONS[~STATIONS.name.isin(dropped)], **OPTIONS
    )
    said = siting.compare(plans).summary
    assert sorted(named(line_of(said, "Rival: Does without"))) == sorted(dropped)
    assert len(named(line_of(said, "Ours: Closes"))) == 10
    assert "Against Rival, Ours has as many units." in said
    assert "It gives up 10 existing sites, and Rival gives up 10." in said
    assert ("Today: Keeps the existing units as they are." in said) == with_today


def test_a_calibrated_closure_says_that_the_rest_would_be_busier():
    plan = siting.plan(TOWN.accidents, **TOWN.options(existing=STATIONS, close=1))
    assert any("would be busier" in line for line in assumptions(plan.result))
    today = siting.evaluate(TOWN.accidents, STATIONS, **TOWN.options())
    assert "would be busier" in comparison_page(siting.compare([today, plan]).result).html


def test_a_missed_target_gives_the_most_that_is_possible_once():
    plan = siting.plan(TOWN.accidents, **TOWN.options(existing=STATIONS, close=3, cover="88%"))
    assert not plan.met and plan.summary.count("No plan within these limits") == 1


def test_in_a_crowd_of_stations_those_that_close_are_seen_and_named(open_page):
    town = Town(accidents=300, stations=100)
    stations = town.stations.assign(name=[f"Hall {row:02}" for row in range(100)])
    plan = siting.plan(town.accidents, existing=stations, close=2, method="median", tiles="none")
    page = open_page(page_of(plan.result), viewport={"width": 1000, "height": 700})
    assert {*named(" ".join(written_on_the_map(page)))} == {*plan.result.closed.names}
    assert page.locator(".site[data-room=none]").count() == 98
