"""The CSV files. Numbers keep every digit, and text stays text in a spreadsheet."""

import codecs
import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from siting.compiled import in_threads, thread_count
from siting.model.arrays import Floats, Ints
from siting.model.folder_format import FORMULA, NEGATIVE_NUMBER, SUBSET_COLUMN, TRAVEL_COLUMNS
from siting.model.measures import Service
from siting.model.places import Accidents
from siting.model.result import Result
from siting.model.study import Intake
from siting.report.files.fleet import call_columns
from siting.report.words.formats import encodable

BATCH_ROWS = 1 << 16


def assignment_table(result: Result) -> pa.Table:
    """The columns of assignments.csv. Sites and groups are dictionary-encoded."""
    table = _service_table(result, result.accidents, result.service, result.explanation.clusters)
    if result.simulation is None:
        return table
    waited = pa.array(result.simulation.wait_min, mask=result.service.site < 0)
    return table.add_column(table.column_names.index("minutes") + 1, "waited", waited)


def holdout_table(result: Result) -> pa.Table | None:
    held_out, holdout = result.study.held_out, result.insights.holdout
    if held_out is None or holdout is None:
        return None
    return _service_table(result, held_out, holdout.service)


def skipped_table(intake: Intake) -> pa.Table:
    """In the order of each file's lines."""
    groups = intake.skipped
    files = list(dict.fromkeys(group.file for group in groups))
    of_row = np.repeat(np.arange(len(groups)), [len(group.lines) for group in groups])
    file = np.array([files.index(group.file) for group in groups], np.int32)[of_row]
    line = np.concatenate([np.empty(0, np.int64), *(group.lines for group in groups)])
    order = np.lexsort((line, file))
    return pa.table(
        {
            "file": _named(file[order], files),
            "line": line[order],
            "reason": _named(of_row[order], [group.reason for group in groups]),
        }
    )


def write_csv(path: Path, table: pa.Table) -> None:
    columns = [
        column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        for column in table.columns
    ]
    batch = pa.RecordBatch.from_arrays([_guarded(column) for column in columns], table.column_names)
    with path.open("wb") as file:
        if not (all(map(_is_ascii, columns)) and "".join(table.column_names).isascii()):
            file.write(codecs.BOM_UTF8)  # without it Excel takes the text for a Windows code page
        titles = _guarded(pa.array(table.column_names)).to_pylist()
        csv.writer(codecs.getwriter("utf-8")(file), lineterminator="\n").writerow(titles)
        file.writelines(_encoded(batch))


def _service_table(
    result: Result, accidents: Accidents, service: Service, clusters: Ints | None = None
) -> pa.Table:
    radius, site_ids = result.scenario.radius, result.sites.ids
    columns = {
        "id": accidents.ids,
        "lon": accidents.lonlat[:, 0],
        "lat": accidents.lonlat[:, 1],
        "weight": _whole_if_possible(accidents.weight),
        "site": _named(service.site, site_ids),
        TRAVEL_COLUMNS[result.metrics.unit]: pa.array(service.travel, mask=service.site < 0),
        "covered": service.reached(radius.value) if radius else pa.nulls(len(accidents), "bool"),
    }
    by_chance = service.times or (result.scenario.counts_vehicles and service.credit is not None)
    if by_chance and radius:
        columns["chance"] = service.cover(radius.value)
    if times := service.times:
        columns["modelled"] = pa.array(times.travel, mask=service.site < 0)
        columns["factor"] = times.factor
    if result.scenario.job:
        columns |= call_columns(accidents)
    if accidents.load is not None:
        columns["load"] = _whole_if_possible(accidents.load)
    if clusters is not None:
        columns["cluster"] = _named(clusters, site_ids)
    if accidents.groups:
        columns["group"] = _named(accidents.groups.codes, accidents.groups.names)
    if accidents.moments is not None and accidents.moments.timed.any():
        columns["hour"] = pa.array(accidents.moments.hour, mask=~accidents.moments.timed)
    for text, subset in accidents.subsets.items():
        columns[SUBSET_COLUMN + encodable(text)] = subset
    return pa.table(columns)


def _whole_if_possible(numbers: Floats) -> Floats | Ints:
    """Whole numbers are written several times faster."""
    whole = numbers.clip(max=2**53).astype(np.int64)
    return whole if np.array_equal(whole, numbers) else numbers


def _named(codes: Ints, names: Iterable[str]) -> pa.Array:
    """Empty where the code is -1."""
    indices = pa.array(codes.astype(np.int32, copy=False), mask=codes < 0)
    return pa.DictionaryArray.from_arrays(indices, pa.array(map(encodable, names), pa.string()))


def _is_text(column: pa.Array) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _is_ascii(column: pa.Array) -> bool:
    if pa.types.is_dictionary(column.type):
        return _is_ascii(column.dictionary)
    return not _is_text(column) or pc.all(pc.string_is_ascii(column)).as_py() is not False


def _guarded(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return pa.DictionaryArray.from_arrays(column.indices, _guarded(column.dictionary))
    if not _is_text(column):
        return column
    formula = pc.match_substring_regex(column, f"^(?:{FORMULA})")
    if not pc.any(formula).as_py():
        return column
    formula = pc.and_not(formula, pc.match_substring_regex(column, f"^{NEGATIVE_NUMBER}$"))
    return pc.if_else(formula, pc.utf8_replace_slice(column, 0, 0, "'"), column)


def _encoded(batch: pa.RecordBatch) -> Iterator[pa.Buffer]:
    """A few slices at a time, on every core."""

    def encode(start: int) -> pa.Buffer:
        text = pa.BufferOutputStream()
        options = pa.csv.WriteOptions(include_header=False, batch_size=4096)
        pa.csv.write_csv(batch.slice(start, BATCH_ROWS), text, options)
        return text.getvalue()

    starts, at_once = range(0, len(batch), BATCH_ROWS), 2 * thread_count()
    for first in range(0, len(starts), at_once):
        yield from in_threads(encode, starts[first : first + at_once])
