import json
import re
from dataclasses import replace

import numpy as np
import pytest

import siting
from siting.model.measures import Metrics
from siting.model.places import Sites
from siting.model.result import KMeansNeed, Optimality, SweepRow
from siting.model.travel import RoadMap
from siting.planning import opening
from siting.report.map import dots as dots_module
from siting.report.map import roads as map_roads
from siting.report.map.dots import dots_of
from siting.report.page.charts import ticks
from tests import measured as with_insights
from tests.builders import haversine_m
from tests.report.markers import unpacked
from tests.report.plans import measured, page_of, scatter


def block(html, id):
    return json.loads(re.search(f'id="{id}">(.*?)</script>', html)[1])


def text_of(html):
    return re.sub(r"<(script|style).*?</\1>|<[^>]+>", " ", html, flags=re.DOTALL)


def test_the_same_plan_gives_the_same_page():
    first, second = (page_of(measured(scatter(50), scatter(2))) for _ in range(2))
    assert first == second


def test_no_unused_column_is_carried(tmp_path):
    path = tmp_path / "crashes.csv"
    rows = [f"{lon},{lat},Secret Person" for lon, lat in scatter(20)]
    path.write_text("\n".join(["lon,lat,victim", *rows]))
    html = page_of(siting.plan(path, units=2).result)
    assert "Secret" not in html
    assert "victim" not in html


def test_a_weighted_share_just_short_is_never_shown_as_all():
    result = measured([(1, 1), (2, 1)], [(1, 1)], weight=[9996, 4], radius="1km")
    text = text_of(page_of(result))
    assert "99.96%" in text
    assert "100%" not in text


def test_a_cover_plan_shows_its_proof_its_rival_and_what_the_last_accidents_cost():
    shares = [0.5, 0.9, 0.94, 0.991, 1.0]
    sweep = tuple(
        SweepRow(Sites.at(scatter(units)), share, Metrics("m", 1, 1, 1, 2, share, 0))
        for units, share in enumerate(shares, 1)
    )
    result = replace(
        measured(scatter(30), scatter(5), radius="90km"),
        optimality=Optimality("units", 5, 4),
        kmeans_need=KMeansNeed(12, more_than=True),
        sweep=sweep,
    )
    text = text_of(page_of(result))
    assert "at least 4 are needed" in text
    assert "more than 12 units" in text
    assert "90% with 2 units, 99% with 4 units and 100% with 5 units" in text
    assert "≥99%" in text  # the point is at 99.1%
    assert "≥90%" not in text
    assert "a place to search around" in text


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0, 1, [0, 0.2, 0.4, 0.6, 0.8, 1]), (0, 29.5, [0, 10, 20, 30]), (0, 0, [-0.2, 0])],
)
def test_ticks_are_round_and_span_the_values(low, high, expected):
    assert ticks(low, high) == expected


def test_too_many_positions_become_cells_that_keep_every_accident(monkeypatch):
    monkeypatch.setattr(dots_module, "MOST_POSITIONS", 1000)
    monkeypatch.setattr(dots_module, "MOST_CELLS", 300)
    result = measured(scatter(5000, (180, 60)), scatter(3, (180, 60)))
    dots = dots_of(result.accidents)
    assert 75 < len(dots) <= 300
    assert dots.total().sum() == 5000
    offsets = (dots.lonlat[dots.of_accident] - result.accidents.lonlat + 180) % 360 - 180
    assert (np.abs(offsets) <= np.array(dots.cell_deg) / 2 + 1e-9).all()
    assert block(page_of(result), "what-if-data")["geometry"] is None


def test_many_accidents_at_few_positions_can_still_be_edited(monkeypatch):
    monkeypatch.setattr(dots_module, "MOST_POSITIONS", 100)
    html = page_of(measured(np.tile(scatter(80), (5, 1)), scatter(3)))
    assert unpacked(block(html, "map-data")["dots"]["count"]).tolist() == [5] * 80
    assert block(html, "what-if-data")["geometry"]


def test_roads_are_banded_at_the_radius():
    line = np.column_stack([np.linspace(-2.3, -2.1, 9), np.linspace(53.4, 53.6, 9)])
    roads = RoadMap(line, np.array([0, 2, 4, 6, 9]), np.array([0, 1000, 1000.1, np.inf]))
    result = replace(measured(scatter(9), scatter(2), radius="1km"), road_map=roads)
    data = map_roads.roads_data(result, roads)
    labels = [data["keys"][int(band)]["label"] for band in unpacked(data["band"])[:4]]
    assert labels == ["Roads to 0.5 km", "to 1 km", "to 1.5 km", "unreachable"]


class TestPublic:
    LONE = (-0.712345, 55.987654)

    def page(self, lone=LONE, nudge=0.0):
        """A town, and a lone accident with a unit of its own, as a covering plan would give it."""
        town = np.repeat(scatter(60, spread_deg=0.02).round(3), 5, axis=0) + nudge
        accidents = np.concatenate([town, [lone]])
        result = measured(accidents, accidents[[0, -1]], radius="50km", public=True)
        return page_of(
            replace(
                result,
                study=replace(result.study, towns=replace(Sites.at([lone]), names=("Loneton",))),
                sweep=(SweepRow(Sites.at(accidents[[0, 5, -1]]), 1.0, result.metrics),),
                road_map=RoadMap(
                    accidents[[0, 5, 0, -1]].round(2), np.array([0, 2, 4]), np.ones(2)
                ),
                notices=(
                    f"Kept an accident at {lone[1]:.4f}, {lone[0]:.2f}, latitude 56, 12.5 km away.",
                ),
            )
        )

    def test_cells_hold_five_or_more(self):
        counts = unpacked(block(self.page(), "map-data")["dots"]["count"])
        assert counts.min() >= 5
        assert counts.sum() == 300

    def test_moving_accidents_within_their_cells_moves_nothing_on_the_map(self):
        def drawn(html):
            data = block(html, "map-data")
            places = [(site["lon"], site["lat"]) for site in data["plan"]["sites"]]
            steps = [step.get("lonlat") for step in block(html, "what-if-data")["steps"]]
            return data["dots"], data["middle"], data["plan"]["areas"], places, steps

        assert drawn(self.page(nudge=1e-7)) == drawn(self.page((-0.8, 55.9), nudge=2e-7))

    def test_nothing_points_at_a_lone_accident(self):
        html = self.page()
        plan, steps = block(html, "map-data")["plan"], block(html, "what-if-data")["steps"]
        places = [(site["lon"], site["lat"]) for site in plan["sites"]]
        places += [
            *np.column_stack([unpacked(plan["areas"][axis]) for axis in ("lon", "lat")]),
            *unpacked(steps[1]["lonlat"]).reshape(-1, 2),
        ]
        assert plan["roads"] is None
        assert haversine_m([self.LONE], np.array(places)).min() > 200_000
        assert not re.search(r"55\.98|0\.71|latitude 56", text_of(html))
        assert "Loneton" not in html
        assert "leaves out 1 note" in html


@pytest.mark.parametrize(
    ("limit", "said"),
    [
        ("FEWEST_STEPS", "the site that then helps most."),
        ("MOST_SAMPLED", "helps most, by an estimate."),
        ("MOST_STEPS", "The busiest sites come first."),
    ],
)
def test_the_opening_order_says_how_it_was_chosen(monkeypatch, limit, said):
    monkeypatch.setattr(opening, limit, 2)
    assert said in text_of(page_of(with_insights.measured(scatter(30), scatter(3))))


def test_the_top_of_the_page_claims_no_more_than_is_true(tmp_path):
    def top(result):
        return text_of(page_of(result).partition('class="atlas"')[0])

    (path := tmp_path / "crashes.csv").write_text("lon,lat\n-2.2,53.5")
    result = siting.evaluate(path, path, radius="8min", speed="50km/h").result
    said = top(replace(result, optimality=Optimality("units", 1, 1, True, "candidates")))
    assert "straight-line estimates" in said
    assert "the fewest from these candidates" in said
    said = top(with_insights.measured(scatter(9), scatter(1), units=1, radius="90km", capacity=3))
    assert "at most 3 accidents" in said
    assert "9 in 10" not in said
