import csv
import io
import random

import pytest

from siting.inputs.formats import delimited, read_rows
from siting.inputs.wanted import Wanted
from tests.inputs.reading import CLEAN, POINTS, read, refusal, skipped, write

SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "semicolons and decimal commas": SEMICOLONS.replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": "Crashes, by place, 2024\nLocation;Leeds\n\n" + SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "blank lines": CLEAN.replace("\n", "\n\n  \n"),
    "spaces": CLEAN.replace(",", " , ").replace("Two", '"Two, or so"'),
    "padded end": CLEAN + ",,,\n" * 50,
    "trailing separator on rows only": CLEAN.replace("\n", ",\n").replace("lat,", "lat"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "accents apart": CLEAN.replace("ü", "u\u0308"),
    "no last newline": CLEAN.rstrip(),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_accidents(tmp_path, way):
    study = read(write(tmp_path / "a.CSV", SAVED[way]), by="name")
    assert study.accidents.lonlat.tolist() == POINTS
    assert study.accidents.ids.to_pylist() == ["a", "b", "c"]
    assert "Süd" in study.accidents.groups.names
    assert study.intake.rows == 3


def test_lines_are_counted_through_blank_lines_and_quoted_breaks(tmp_path):
    text = 'Title\nnote,lon,lat\n"two\nlines",1.5,52\n\nx,,\nx,1,5,52\nx,1.6,52\nx,1.7,52\nx\n'
    assert skipped(read(write(tmp_path / "a.csv", text))) == {
        "no position": [6, 10],
        "more fields than the header": [7],
    }


@pytest.mark.parametrize("seed", range(8))
def test_blocks_give_what_one_pass_of_pythons_reader_gives(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(delimited, "BLOCK_CHARS", rng.randrange(5, 200))
    notes = ["plain"] * 9 + ["", "a,b", 'say "hi"', "two\nlines", "1,2,3\n4,5,6\n", "é"]
    out, expected, lines = io.StringIO("", newline=""), [], []
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["lon", "lat", "note"])
    for number in range(80):
        out.write("\n" * (rng.random() < 0.05))
        lines.append(out.getvalue().count("\n") + 1)
        expected.append(rng.choice(notes))
        writer.writerow([number, 50, expected[-1]])
    rows = read_rows(str(write(tmp_path / "a.csv", out.getvalue())), Wanted())
    assert [note or "" for note in rows.cells["note"].to_pylist()] == expected
    assert rows.lines.tolist() == lines


def test_other_spellings_may_begin_after_many_plain_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARS", 40)
    text = "lon;lat\n" + "-2.123456789012345;53.48\n" * 9 + "NULL;NULL\n-2,31;53,41\n"
    study = read(write(tmp_path / "a.csv", text))
    assert study.accidents.lonlat.tolist() == [[-2.123456789012345, 53.48]] * 9 + [POINTS[1]]
    assert skipped(study) == {"no position": [11]}


@pytest.mark.parametrize("later", ["Three", '"Three"'])
def test_a_stray_quote_does_not_swallow_rows(tmp_path, later):
    text = f'lon,lat,name\n1.5,52,One\n1.6,52,"Two\n1.7,52,{later}\n1.8,52,Four\n'
    assert "line 3: a quotation mark" in refusal(write(tmp_path / "a.csv", text))


def test_only_the_needed_columns_are_read(tmp_path):
    rows = read_rows(str(write(tmp_path / "a.csv", CLEAN)), Wanted(lambda columns: ()))
    assert list(rows.cells) == ["lon", "lat"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of data"),
        ("lon,lat\n", "no rows of data"),
        ("a;b\n1;2\n", "'a', 'b'"),
        ("lon,lat\n1,5,52,1\n1,6,52,2\n", "decimal comma"),
        ("<!DOCTYPE html><p>Not found", "web page"),
    ],
)
def test_refusals_name_the_cause(tmp_path, text, cause):
    assert cause in refusal(write(tmp_path / "a.csv", text))
