"""What the inputs say of single accidents stays off a public page."""

import numpy as np
import pandas as pd
import pytest

import siting


@pytest.fixture
def crashes():
    lon, lat = np.random.default_rng(0).normal([-2.2, 53.5], 0.02, (60, 2)).round(6).T
    ids = [f"CRASH{number}" for number in range(60)]
    return pd.DataFrame({"id": ids, "address": "1 Secret Street", "lon": lon, "lat": lat})


def page_of(outcome, folder):
    return (outcome.save(folder) / "report.html").read_text("utf-8")


@pytest.mark.parametrize("public", [False, True])
def test_a_candidate_on_an_accident_is_not_named(crashes, tmp_path, public):
    plans = [siting.plan(crashes, candidates=crashes, units=n, public=public) for n in (2, 3)]
    pages = page_of(plans[0], tmp_path / "a"), page_of(siting.compare(plans), tmp_path / "b")
    for page in *pages, plans[0].map().get_root().render():
        assert ("Secret" in page, "CRASH" in page) == (not public, not public)


@pytest.mark.parametrize("public", [False, True])
def test_a_notice_about_one_row_is_left_out(crashes, tmp_path, public):
    crashes.loc[0, ["lon", "lat"]] = 30, 10
    plan = siting.plan(crashes.set_index("id"), units=1, public=public)
    assert ("index CRASH0" in page_of(plan, tmp_path)) != public
