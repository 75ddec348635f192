import pytest

import siting
from siting.inputs.accidents import repeats
from siting.model.errors import InputError
from tests.inputs.reading import TOWN, read, refusal, skipped, table

TWICE = [TOWN[0], TOWN[1], TOWN[0], TOWN[2]]


def used(*arguments, **options):
    return read(*arguments, **options).intake.used


@pytest.mark.parametrize(
    "name",
    [
        "id", "Accident_Index", "Call Number", "IncidentNo", "Master_Incident_Number", "Num_Acc",
        "CRASH_RECORD_ID", "cad_event_no", "Reference Number", "Report No", "num_expediente",
        "Einsatznummer", "id_accidente", "事故番号",
    ],
)  # fmt: skip
def test_an_accident_counts_once(tmp_path, name):
    file = table(tmp_path / "a.csv", TWICE, **{name: [0, 1, 0, 2]}, hurt=[1, 1, 3, 1])
    assert skipped(read(file)) == {f"same {name} as an earlier row": [4]}
    assert used(file, id="none") == 4
    assert "--id none" in refusal(file, weight="hurt")
    assert read(file, weight="hurt", id=name).accidents.weight.tolist() == [3, 1, 1]
    assert read(file, weight="hurt", only="hurt=1").accidents.weight.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "name",
    ["Unit ID", "node_id", "Number of Vehicles", "num_accidents", "call_type_id", "numero", "zip"],
)
def test_other_numbers_merge_nothing(tmp_path, name):
    assert used(table(tmp_path / "a.csv", TWICE, **{name: [7, 1, 7, 2]})) == 4


@pytest.mark.parametrize("unknown", ["", "NULL", "0", "2.01906E+12"])
def test_unknown_ids_merge_nothing(tmp_path, unknown):
    assert used(table(tmp_path / "a.csv", TWICE, crash_id=[unknown] * 3 + ["a"])) == 4


def test_an_id_that_restarts_or_names_a_place(tmp_path):
    years = table(tmp_path / "a.csv", TWICE, case_no=[1, 1, 1, 2], year=[2020, 2021, 2022, 2022])
    assert used(years) == 4
    days = ["2020-01-01", "2020-01-01", "2020-03-01", "2020-04-01", "2020-05-01"]
    assert used(table(tmp_path / "b.csv", [TOWN[0]] * 5, id=[7] * 5, date=days)) == 5
    one = table(tmp_path / "c.csv", TOWN[:10], id=range(10))
    other = table(tmp_path / "d.csv", [TOWN[0], *TOWN[11:20]], id=range(10))
    assert used([one, other]) == 20


@pytest.mark.parametrize("form", ["{}", "2024-{:09}", "{}-of-the-year"])
def test_one_repeat_among_many_rows(tmp_path, monkeypatch, form):
    monkeypatch.setattr(repeats, "BATCH_ROWS", 7)
    ids = [form.format(number) for number in range(1, 31)]
    file = table(tmp_path / "a.csv", [*TOWN, TOWN[0]], crash_id=[*ids, f" {ids[0]}"])
    assert skipped(read(file)) == {"same crash_id as an earlier row": [32]}


def test_several_calls_about_one_incident(tmp_path):
    columns = {"call_no": [1, 2, 3, 4], "incident_no": [1, 2, 1, 3]}
    assert used(table(tmp_path / "a.csv", TWICE, **columns)) == 3


def test_no_cut_in_time_splits_an_accident(tmp_path):
    sent = ["2024-01-01 00:04", "2023-05-01 10:00", "2023-12-31 23:58", "2024-05-01 10:00"]
    file = table(tmp_path / "a.csv", TWICE, call_id=[1, 2, 1, 3], date=sent)
    study = read(file, holdout="2024")
    assert (study.accidents.lonlat.tolist(), study.held_out.lonlat.tolist()) == (
        TOWN[:2],
        TOWN[2:3],
    )
    assert str(study.accidents.moments.start[0]) == "2023-12-31T23:58:00"


def test_files_that_overlap(tmp_path):
    one = table(tmp_path / "a.csv", TOWN[:4], id=range(4), accident_index=list("abcd"))
    other = table(tmp_path / "b.csv", TOWN[2:6], collision_index=list("cdef"))
    assert read([one, other]).accidents.lonlat.tolist() == TOWN[:6]
    study = read(one, holdout=other)
    assert (study.accidents.lonlat.tolist(), study.held_out.lonlat.tolist()) == (
        TOWN[:2],
        TOWN[2:6],
    )
    assert used(one, holdout=other, id="none") == 4


def test_a_plan_that_counted_every_row_can_be_compared(tmp_path):
    file = table(tmp_path / "a.csv", TWICE, crash_id=list("abac"))
    every = siting.evaluate(file, sites=file, id="none").save(tmp_path / "every")
    once = siting.evaluate(file, sites=file).save(tmp_path / "once")
    with pytest.raises(InputError, match="counted every row"):
        siting.compare([every, once])
    assert len(siting.compare([every, once], accidents=file).record["plans"]) == 2


def test_call_logs(shared):
    calls = read(shared / "responses" / "san-francisco" / "calls.csv.bz2").accidents
    assert (len(calls), str(calls.moments.start[0])) == (5_292, "2020-04-07T23:53:08")
    assert calls.moments.resolution_s.max() == 1
    london = read(shared / "responses" / "london" / "incidents.csv.bz2", since="2012").accidents
    assert (len(london), set(london.moments.resolution_s)) == (98_412, {3600})


def test_a_standard_takes_nothing_from_another_years_accident_with_the_same_id(tmp_path):
    columns = {"no": [1, 1, 2], "year": [2022, 2023, 2023], "hurt": ["badly", "no", "badly"]}
    options = {"id": "no", "since": 2023, "also": "100% within 1km for hurt=badly"}
    study = read(table(tmp_path / "a.csv", **columns), **options)
    assert study.accidents.subsets["hurt=badly"].tolist() == [False, True]
