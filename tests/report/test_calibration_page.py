"""What `siting calibrate` writes and prints."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import siting
from siting.cli.app import app
from tests.calibration.generated import STATIONS, calls
from tests.report.browsing import middle_of

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def table():
    table = calls(2000)
    table["took"] *= np.where(table.lon > -2.25, 1.4, 1)
    return table.assign(side=np.where(table.lon > -2.25, MARKUP, "West"))


def test_the_command_writes_what_python_gives_and_no_position_of_a_call(table, tmp_path):
    table.to_csv(log := tmp_path / "calls.csv", index=False)
    STATIONS.to_csv(stations := tmp_path / "stations.csv", index=False)
    typed = [log, "--sites", stations, "--response", "took:min", "--out", tmp_path / "fit"]
    done = CliRunner().invoke(app, ["calibrate", *map(str, typed), "--json", "--quiet"])
    assert done.exit_code == 0, done.output
    text = (tmp_path / "fit" / "calibration.json").read_text()
    record = siting.calibrate(log, stations, response="took:min").record
    assert json.loads(text) == json.loads(done.output) == record
    assert record["nearest"]["areas"] and record["check"]["observed"]["covered"] is None
    written = text + (tmp_path / "fit" / "report.html").read_text("utf-8")
    assert "the time that the log gives in &#39;took&#39;." in written
    assert [lat for lat in table.lat[:200] if len(str(lat)) > 7 and str(lat) in written] == []


def test_the_page_draws_its_map_and_keeps_text_as_text(table, tmp_path, open_page):
    stations = STATIONS.assign(name=[MARKUP, *STATIONS.name[1:]])
    fit = siting.calibrate(table, stations, response="took:min", radius="7min", by="side")
    page = open_page((fit.save(tmp_path / "fit") / "report.html").read_text("utf-8"))
    assert page.locator(".site").count() == len(stations)
    page.locator(".site").first.click()
    assert page.locator(".details strong").inner_text() == MARKUP
    page.keyboard.press("Escape")
    x, y = middle_of(page.locator(".site").first)
    page.mouse.click(x + 20, y + 20)
    assert "calls: recorded" in page.locator(".details").inner_text()
    assert MARKUP in page.locator("#groups").inner_text()
    assert page.locator("img[src=x]").count() == 0

    assert "Inputs: ." not in page.inner_text("#basis")
    assert "Siting calibration" in fit._repr_html_() and MARKUP not in fit._repr_html_()

    latest = table.tail(400)
    by_group = fit.tables["Test by group"].set_index("Side")["Within 7 min, recorded"]
    assert dict(by_group) == pytest.approx(dict((latest.took <= 7).groupby(latest.side).mean()))
    weekdays = table.date.dt.day_of_week.value_counts().sort_index()
    assert fit.tables["Calls by weekday"].Calls.tolist() == weekdays.tolist()


def test_a_calibration_and_a_plan_never_replace_one_another(table, tmp_path):
    fit, plan = siting.calibrate(table, STATIONS, response="took:min"), siting.plan(table, units=1)
    fit.save(fit.save(tmp_path / "fit"))
    with pytest.raises(siting.InputError, match="holds a calibration"):
        plan.save(tmp_path / "fit")
    with pytest.raises(siting.InputError, match="holds a plan"):
        fit.save(plan.save(tmp_path / "plan"))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"public": True}, "cannot honour public=True"),
        ({"matrix": "times.csv"}, "cannot honour `matrix`"),
        ({"radius": "3km"}, "needs a time"),
        ({"response": None}, "needs each call's recorded time"),
        ({"road_speeds": "primary=50km/h"}, "needs `roads`"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(table, options, said):
    with pytest.raises(siting.InputError, match=said):
        siting.calibrate(table, STATIONS, **{"response": "took:min"} | options)
