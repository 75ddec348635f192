"""Nothing that the inputs say of single accidents reaches a public page, map or notebook.

For a longer run: SITING_PUBLIC_SEEDS=20 pytest tests/report/test_public.py
"""

import os
from dataclasses import dataclass, fields, replace

import pandas as pd
import pytest
from markupsafe import escape

import siting
from siting.model.result import Result
from siting.model.scenario import OPTIONS, RECORD_OPTIONS
from siting.report.page.comparison import comparison_page
from siting.report.page.plan import plan_page
from siting.report.public import allowed
from siting.report.public.record import shown_plan
from siting.report.words.proof import proof
from siting.report.words.sentences import headline
from siting.report.words.shortfall import target_note
from tests.report import markers
from tests.report.markers import ACCIDENTS, EARLIER_PLAN, SITES, leaks
from tests.report.plans import page_of
from tests.report.test_board_words import unfit_words
from tests.report.test_page import block, text_of
from tests.report.test_tables import table_faults

SEEDS = range(int(os.environ.get("SITING_PUBLIC_SEEDS", "1")))


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    markers.write_inputs(folder := tmp_path_factory.mktemp("secret-folder"))
    return folder


@pytest.fixture(autouse=True)
def _among_the_inputs(inputs, monkeypatch):
    monkeypatch.chdir(inputs)


def test_every_option_has_a_marker_case():
    """For a new option, add to `markers.CASES` a use of it with "secret" in any text or file."""
    assert markers.CASES.keys() == OPTIONS.keys() - RECORD_OPTIONS
    assert all(name in case for name, cases in markers.CASES.items() for case in cases)


@pytest.mark.parametrize(
    "options", [each for seed in SEEDS for each in markers.option_sets(seed)], ids="+".join
)
def test_no_marker_is_shown(options):
    accidents, keywords = markers.arguments(options)
    plan = siting.plan(accidents, **keywords | {"noun": "ward"})
    comparison = siting.compare([plan, plan])
    pages = plan_page(plan.result), comparison_page(comparison.result)
    assert [fault for page in pages for fault in table_faults(page)] == []
    private = replace(plan.result, scenario=replace(plan.result.scenario, public=False))
    for_boards = [*(page.html for page in pages), page_of(private)]
    assert [found for html in for_boards for found in unfit_words(html)] == []
    shown = {
        "page": pages[0].html,
        "tables": " ".join(t.to_csv() for of in (plan, comparison) for t in of.tables.values()),
        "map": plan.map().get_root().render(),
        "notebook": plan._repr_html_() + repr(plan) + comparison._repr_html_(),
        "comparison": pages[1].html,
    }
    assert {where: found[:3] for where, html in shown.items() if (found := leaks(html))} == {}
    for sentence in headline, target_note, proof:  # withholding changes no claim
        said = sentence(plan.result).replace("id=secret-0", "some accidents")
        assert escape(said) in shown["page"].replace("\xa0", " ")


def test_the_search_finds_text_and_packed_positions_on_a_private_page():
    plan = siting.plan(ACCIDENTS, candidates=SITES, units=3)
    for html in page_of(plan.result), plan._repr_html_():
        found = leaks(html)
        assert any("Secret Street" in str(each) for each in found)
        assert sum(isinstance(each, list) for each in found) >= markers.COUNT


def test_folders_and_scenario_files_are_compared_without_markers(inputs, tmp_path):
    folders = [
        siting.plan(ACCIDENTS, existing=EARLIER_PLAN, units=n).save(tmp_path / f"secret-{n}")
        for n in (0, 1)
    ]
    (inputs / "secret.toml").write_text(
        f'accidents = "{ACCIDENTS}"\ncandidates = "{SITES}"\nonly = "id!=secret-3"\n'
        "[scenarios.Two]\nunits = 2\npublic = true\n[scenarios.Three]\nunits = 3\n"
    )
    again = {"accidents": ACCIDENTS, "only": "id!=secret-3", "weight": "secret_hurt"}
    comparisons = {
        "Plan 2": siting.compare(folders, public=True),
        "Plan 1": siting.compare(folders, public=True, **again),
        "Tomorrow": siting.compare({"Today": folders[0], "Tomorrow": folders[1]}, public=True),
        "Three": siting.compare("secret.toml"),
    }
    for name, comparison in comparisons.items():
        html = (comparison.save(tmp_path / name) / "report.html").read_text("utf-8")
        assert not leaks(html)
        assert name in text_of(html)


def test_a_new_field_notice_or_skip_reason_is_private():
    @dataclass(frozen=True)
    class Later:
        figure: float
        remark: str
        place: str = ""

    assert allowed.allowed(Later(1, "secret")) is None
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(allowed.SHOWN_FIELDS, Later, ("figure",))
        assert allowed.allowed((Later(1, "secret", "secret"),)) == (Later(1, None),)

    result = siting.plan(ACCIDENTS, units=2, public=True).result
    skipped = tuple(replace(rows, reason="secret") for rows in result.study.intake.skipped)
    study = replace(result.study, intake=replace(result.study.intake, skipped=skipped))
    html = page_of(replace(result, study=study, notices=("secret",), travel="secret"))
    assert not leaks(html)
    assert "leaves out 1 note" in html


def test_the_record_itself_holds_no_marker():
    options = {"existing": EARLIER_PLAN, "candidates": SITES, "move": 1, "by": "address"}
    record = shown_plan(siting.plan(ACCIDENTS, public=True, **options).result).result
    assert not leaks(" ".join(repr(getattr(record, field.name)) for field in fields(Result)))


def test_a_public_page_has_the_private_one_s_answer_and_figures():
    options = {"existing": EARLIER_PLAN, "radius": "2km", "cover": "80%", "by": "secret_group"}
    result = siting.plan(ACCIDENTS, **options).result
    private, public = (
        page_of(replace(result, scenario=replace(result.scenario, public=public)))
        for public in (False, True)
    )
    for start, end in ("<h1>", '<p class="standfirst remarks'), ('<dl class="tiles">', "</dl>"):
        assert public.split(start)[1].split(end)[0] == private.split(start)[1].split(end)[0]
    steps = [[s["metrics"] for s in block(p, "what-if-data")["steps"]] for p in (private, public)]
    assert steps[0] == steps[1]
    assert "Ward 2" in public
    assert "Not listed: 4 groups with under 5 accidents" in public


def test_sites_are_named_only_on_request():
    def page(**options):
        plan = siting.evaluate(ACCIDENTS, "secret-stations.csv", public=True, **options)
        return page_of(plan.result)

    assert "Station B" not in page()
    assert "Station B" in page(public_names=True)
    with pytest.raises(siting.InputError, match="needs public=True"):
        siting.plan(ACCIDENTS, public_names=True)


def test_a_unit_that_shifts_within_its_square_is_still_given_up():
    today = pd.DataFrame({"lon": [-71.4011], "lat": [43.5011]})
    plans = [siting.evaluate(ACCIDENTS, existing=at) for at in (today, today + 0.0002)]
    page = comparison_page(siting.compare(plans, public=True).result)
    assert "gives up 1 existing site" in page.html


def test_a_unit_has_one_number_in_all_the_plans_compared():
    today = pd.DataFrame({"lon": [-71.41, -71.39, -71.4], "lat": [43.49, 43.49, 43.51]})
    plans = [siting.evaluate(ACCIDENTS, existing=at) for at in (today, today[1:])]
    html = comparison_page(siting.compare(plans, public=True).result).html
    assert "Does without Existing unit 1" in html
    assert [site["id"] for site in block(html, "comparison-data")["others"][0]["sites"]] == [
        "2",
        "3",
    ]


def test_accidents_of_no_weight_do_not_hide_the_one_that_a_site_is_for():
    accidents = pd.read_csv(ACCIDENTS).assign(killed=lambda table: (table.index == 9).astype(int))
    html = page_of(siting.plan(accidents, weight="killed", units=1, public=True).result)
    assert block(html, "map-data")["plan"]["sites"] == []


def test_every_map_says_why_a_site_is_not_drawn(open_page):
    plan = siting.evaluate(ACCIDENTS, EARLIER_PLAN, public=True)  # one site has the lone accident
    pages = page_of(plan.result), comparison_page(siting.compare([plan, plan]).result).html
    for html in (*pages, plan.map().get_root().render()):
        page = open_page(html)
        key = page.locator(".legend").first.inner_text()
        assert "sites and cells with under 5 accidents are not drawn" in key
        assert "leaves out 1 site" in key
        assert page.locator(".siting-map").first.locator(".site").count() == 3
