"""The accidents to plan for, and those held out."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from siting.inputs import names
from siting.inputs.accidents import ids, repeats
from siting.inputs.accidents.groups import read_groups
from siting.inputs.accidents.responses import read_responders
from siting.inputs.accidents.screening import Screened, nothing_left, screen
from siting.inputs.accidents.weights import read_weights
from siting.inputs.filters import subset_filters
from siting.inputs.ledger import Ledger
from siting.inputs.positions import earth
from siting.inputs.reader import Reader
from siting.inputs.strays import skip_stray_accidents
from siting.inputs.times import dates, periods
from siting.inputs.times.durations import read_duration
from siting.model.arrays import Bools, Floats, Ints
from siting.model.errors import InputError
from siting.model.moments import Moments
from siting.model.places import Accidents
from siting.model.sphere import bounding_box
from siting.model.study import HELD_OUT, Intake


@dataclass(frozen=True, eq=False)
class AccidentFiles:
    accidents: Accidents
    held_out: Accidents | None
    intake: Intake
    crs: str | None
    every_id: tuple[pa.Array, ...]  # of skipped rows too


def read_accidents(reader: Reader, area: Any) -> AccidentFiles:
    scenario = reader.scenario
    if not scenario.accidents:
        raise InputError("Name at least one file of accidents.")
    main = screen(scenario.accidents, "accidents", reader, area, first=1)
    later, later_rows = _hold_out(main, reader, area)
    _refuse_copies(reader)
    if not main.ledger.kept.any():
        raise nothing_left(main.ledger)
    accidents, rows = _assemble(main, np.flatnonzero(main.ledger.kept), reader)
    for text, subset in accidents.subsets.items():
        if not accidents.weight[subset].any():
            raise InputError(f"--also: no accident that is used, and counts, has {text}.")
    parts, held_out = [(main, rows)], None
    if later is not None:
        held_out, later_rows = _assemble(later, later_rows, reader, accidents.lonlat)
        parts.append((later, later_rows))
        if later is not main and (left_out := later.ledger.summary()):
            first = later.ledger.where(later.ledger.kept.argmin())
            reader.notices.append(
                f"Rows left out of the --holdout file: {left_out}. The first is {first}."
            )
    if scenario.by is not None:
        groups, later_groups = read_groups(parts, reader)
        accidents = replace(accidents, groups=groups)
        held_out = held_out and replace(held_out, groups=later_groups)
    bbox, place = bounding_box(accidents.lonlat), earth.in_words(accidents.lonlat)
    counts = main.ledger.rows_in_files, len(accidents), main.ledger.skipped()
    intake = Intake(*counts, bbox, place, main.dated.columns, main.dated.no_days)
    if scenario.response is not None:
        tables = (table for part, rows in parts for table in part.ledger.by_file(rows))
        intake = replace(intake, lines=tuple((table.name, table.lines) for table in tables))
    every_id = tuple(part.ids for part, _ in parts)
    return AccidentFiles(accidents, held_out, intake, main.crs, every_id)


def _hold_out(main: Screened, reader: Reader, area: Any) -> tuple[Screened | None, Ints]:
    """The files and rows that are held out. Any that are in the main files are skipped there."""
    scenario, ledger = reader.scenario, main.ledger
    if scenario.holdout is None:
        return None, np.empty(0, int)
    moments = main.dated.moments
    if (typed := periods.holdout_date(scenario)) is not None:
        day, _ = dates.typed_span(typed, "--holdout, unless it names a file,")
        since = periods.from_day(ledger, moments, day, f"--holdout {typed}")
        rows = np.flatnonzero(ledger.kept & since)
        if not len(rows):
            last = date.fromordinal(moments.last_day[ledger.kept].max())
            raise InputError(
                f"--holdout {typed} holds nothing out: the last accident is on {last}."
            )
        ledger.skip(HELD_OUT, rows)
        return main, rows
    later = screen([scenario.holdout], "holdout", reader, area, first=len(ledger) + 1)
    rows = np.flatnonzero(later.ledger.kept)
    both = repeats.find_repeats(
        [*ledger.tables, *later.ledger.tables],
        np.concatenate([main.lonlat, later.lonlat]),
        Moments.joined([moments, later.dated.moments]),
        scenario.id,
    )
    if both:
        ledger.skip(HELD_OUT, np.isin(both.first[: len(ledger)], both.first[len(ledger) + rows]))
    return later, rows


def _refuse_copies(reader: Reader) -> None:
    seen: dict[tuple[str, str], str] = {}
    files = [file for file in reader.files if file.option in ("accidents", "holdout")]
    if len(files) > 1:  # or nothing need be hashed
        for file in files:
            content = file.digest, file.name.partition("#")[2]
            if content in seen:
                raise InputError(
                    f"{seen[content]} and {file.name} hold the very same rows, which would count "
                    "twice. Give them once."
                )
            seen[content] = file.name


def _assemble(
    part: Screened, rows: Ints, reader: Reader, beside: Floats | None = None
) -> tuple[Accidents, Ints]:
    """These rows as accidents, and the row for each. Held-out ones come `beside` the planned."""
    scenario, ledger = reader.scenario, part.ledger
    rows = skip_stray_accidents(part, rows, reader, beside)

    def amounts(rule: Any, option: str) -> Floats:
        return np.concatenate([read_weights(own, rule, option) for own in ledger.by_file(rows)])

    weight = np.ones(len(rows)) if scenario.weight is None else amounts(scenario.weight, "--weight")
    load = None if scenario.load is None else amounts(scenario.load, "--load")
    if not weight.any():
        raise InputError("--weight gives every accident 0, which leaves nothing to plan for.")
    if (first := _first_of_accident(part, rows, reader)) is not None:
        leads = first == np.arange(len(rows))
        for values in (weight, load):
            if values is not None:
                np.maximum.at(values, first[~leads], values[~leads])
        rows, weight, load = rows[leads], weight[leads], None if load is None else load[leads]
    moments = part.dated.moments if len(rows) == len(ledger) else part.dated.moments.take(rows)
    known = moments if moments.dated.any() or moments.timed.any() else None
    index = None if part.index is None else part.index[rows]
    lonlat = np.ascontiguousarray(_take(part.lonlat, rows))
    own_ids = _take(part.ids, rows)
    if scenario.id is not None and not ids.counts_every_row(scenario.id):
        ids.refuse_shared(ledger, scenario.id, own_ids, rows)
    accidents = Accidents(lonlat, weight, own_ids, None, moments.period, index, load, known)
    if part.response_min is not None:
        came = read_responders(ledger.by_file(rows), scenario.responder)
        accidents = replace(accidents, response_min=part.response_min[rows], responder=came)
    job_min, subsets = _jobs(ledger, rows, reader), _subsets(part, rows, reader, beside is None)
    return replace(accidents, job_min=job_min, subsets=subsets), rows


def _subsets(part: Screened, rows: Ints, reader: Reader, strict: bool) -> dict[str, Bools]:
    """As with `--only`, an accident of several rows passes a filter if any of them does."""
    ledger, subsets = part.ledger, {}
    for text, rule in subset_filters(reader.scenario).items():
        reasons = rule.left_out(ledger.tables, strict, ledger.kept)
        subsets[text] = ~np.any([left_out for _, left_out in reasons], axis=0)
    if part.repeats is not None:
        first = part.repeats.first
        return {text: np.isin(first[rows], first[passes]) for text, passes in subsets.items()}
    return {text: passes[rows] for text, passes in subsets.items()}


def _first_of_accident(part: Screened, rows: Ints, reader: Reader) -> Ints | None:
    """For each of these rows, the first among them of its accident. The others are skipped."""
    if part.repeats is None:
        return None
    scenario, ledger, column = reader.scenario, part.ledger, part.repeats.column
    _, leads, members = np.unique(part.repeats.first[rows], return_index=True, return_inverse=True)
    first = leads[members]
    later = np.flatnonzero(first != np.arange(len(rows)))
    if len(later) and scenario.id is None:
        found = f"{len(rows):,} rows describe {len(leads):,} accidents, going by {column!r}"
        if scenario.weight is not None or scenario.load is not None:
            amount = "load" if scenario.weight is None else "weight"
            raise InputError(
                f"{found}: {ledger.where(rows[later[0]])} repeats "
                f"{ledger.where(rows[first[later[0]]])}. To count each accident once, with its "
                f"largest {amount}, add --id {names.as_typed(column)}. To count every row, so "
                f"that their {amount}s add up, add --id none."
            )
        reader.notices.append(f"{found}. Each counts once; to count every row, add --id none.")
    ledger.skip(f"same {'--id' if scenario.id else column} as an earlier row", rows[later])
    return first


def _take(values: Any, rows: Ints) -> Any:
    """Sorted rows of an array, without a copy when that is all of them."""
    if len(rows) == len(values):
        return values
    return values.take(rows, axis=0) if isinstance(values, np.ndarray) else values.take(rows)


def _jobs(ledger: Ledger, rows: Ints, reader: Reader) -> Floats | None:
    """The recorded job of each of these rows, in minutes; NaN where it is blank or negative."""
    scenario = reader.scenario
    if scenario.job is None or scenario.job.minutes is not None:
        return None
    lasted = (read_duration(of, scenario.job, "--job", scenario.date_order) for of in ledger.tables)
    job_min = np.concatenate([each.minutes for each in lasted])[rows]
    job_min[job_min < 0] = np.nan
    if np.isnan(job_min).all():
        raise InputError(f"--job {scenario.job} is blank or negative for every accident in use.")
    return job_min
