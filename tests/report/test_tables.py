import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import siting
from siting.report.files.workbook import data_frames, write_workbook
from siting.report.page.markup import lede, table, tables_in, tag
from siting.report.page.table import share_cell, travel_cell
from tests.builders import haversine_m
from tests.measured import measured

POINTS = np.random.default_rng(0).normal([-2, 53], 0.05, (60, 2))
SITES = np.array([[-2.0, 53.0], [-2.04, 53.05]])


def table_faults(page):
    """Tables that a spreadsheet would lack, and figures that it would hold as text."""
    labels = re.findall(r'class="scroll"[^>]*aria-label="([^"]*)"', page.html)
    lost = ["a table is not among page.tables"] * (len(labels) > len(page.tables))
    figure = re.compile(r"[+\N{MINUS SIGN}]?[\d,.]+ ?(%|k?m|mi|min|points)")
    values = (cell.value for each in page.tables for row in each.rows for cell in row[1:])
    return lost + [each for each in values if isinstance(each, str) and figure.fullmatch(each)]


def test_the_workbook_and_python_have_the_pages_tables(tmp_path):
    groups = np.where(POINTS[:, 0] < -2, "=1+1", "007")
    plan = siting.Plan(measured(POINTS, SITES[1:], SITES[:1], groups=groups, radius="4km", units=1))
    book = openpyxl.load_workbook(plan.save(tmp_path) / "tables.xlsx")
    assert book.sheetnames == list(plan.tables)
    assert {"The plan", "Before and after", "Sites", "By district"} <= set(book.sheetnames)
    for sheet in book:
        titles, *rows = sheet.values
        pd.testing.assert_frame_equal(
            pd.DataFrame(rows, columns=titles), plan.tables[sheet.title], check_dtype=False
        )
    assert {(c.value, c.data_type) for c in book["By district"]["A"][1:]} == {
        ("=1+1", "s"),
        ("007", "s"),
    }
    west = plan.tables["By district"].set_index("District").loc["=1+1"]
    metres = haversine_m(SITES, POINTS[groups == "=1+1"])
    assert west["Mean distance (km)"] == pytest.approx(metres.min(axis=1).mean() / 1000)
    assert west["Within 4 km"] == pytest.approx((metres.min(axis=1) <= 4000).mean())
    assert west["Within 4 km, before"] == pytest.approx((metres[:, 0] <= 4000).mean())


def test_any_name_makes_a_sheet_and_any_title_a_column(tmp_path):
    names = ["By a/b: [c]?", "x" * 40, "X" * 41, "'quoted'"]
    row = ["http://a.b", share_cell(0.5), travel_cell(1609.344, "mi"), travel_cell(None, "m")]
    html = tag("div", lede("Four"), *(table(name, ["a", "A", "b", "c"], [row]) for name in names))
    write_workbook(tmp_path / "t.xlsx", tables := tables_in(html))
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert book.sheetnames == list(data_frames(tables)) and len(book.sheetnames) == 4
    assert list(book["quoted"].values) == [
        ("a", "A 2", "b (mi)", "c (km)"),
        ("http://a.b", 0.5, 1, None),
    ]
    assert book["quoted"]["A2"].hyperlink is None and book["quoted"]["B2"].number_format == "0.0%"
