"""Rows that are about one accident: they share its id, its position and its date."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from siting.inputs import cells, names
from siting.inputs.accidents import ids
from siting.inputs.rows import Rows
from siting.model.arrays import Bools, Floats, Ints
from siting.model.moments import HOUR_S, Moments

SAME_PLACE_DEGREES = 1e-5  # about a metre, which rounding may shift a position by
LONGEST_CALL_S = 12 * HOUR_S  # the rows of one call may lie either side of midnight
MOST_PLACES = 50  # an id recurs where numbering restarts; at more places it is some other code
LOOKED_AT_ROWS = 20_000
BATCH_ROWS = 2**15

_EVENT = names.any_of(
    "accident acc crash collision incident inc call case event cad occurrence alarm mission "
    "emergency unfall einsatz accidente acidente incidente siniestro sinistro ocorrência hecho "
    "expediente expedient intervention appel ongeval olycka ulykke onnettomuus wypadek zdarzenia "
    "дтп 事故 事案 案件 사고"
)
_NUMBER = names.any_of(
    "id no nr num nbr number numero nummer index ref reference key uid guid uuid identifier "
    "identifiant номер 番号 编号 編號 번호"
)
_OF_ACCIDENT = re.compile(
    f"{_EVENT}s?(?:record|report)?{_NUMBER}+$|^{_NUMBER}(?:del?|d[oa]?)?{_EVENT}$|^stcase$|^crn$"
)
# These name something, and the values must show that it is the accident.
_OF_ANYTHING = re.compile(
    f"(?:id|a?ref|reference|uniquekey|expediente|protocolo|(?:report|record|police|run){_NUMBER})"
    f"{_NUMBER}?|.+report{_NUMBER}"
)
_NO_ID = r"(?i)^(|n/?a|#n/a|nan|null|none|unknown|[-.?]+)$"
# Codes for unknown, and long ids that a spreadsheet rounded to 2.01906E+12. Any may be real too.
_DOUBTFUL_ID = r"(?i)^(0+|-\d|9+|\d[.,]\d+e\+\d+)$"
_PERSON_WORDS = "sex gender age ageband sexe sexo edad idade geschlecht alter 性别 性別"
_PERSON = names.any_of(
    "casualty_class casualty_severity casualty_reference person_id person_type per_no"
)


@dataclass(frozen=True, eq=False)
class Repeats:
    column: str
    first: Ints  # for every row, the first of its accident

    def earliest(self, moments: Moments) -> Moments:
        """Each row with its accident's moment, so that no filter of time splits an accident."""
        never = np.iinfo(np.int64).max
        ends = np.where(moments.dated, moments.start.view(np.int64) + moments.resolution_s, never)
        soonest = np.full(len(ends), never)
        np.minimum.at(soonest, self.first, ends)
        rows = np.flatnonzero(ends == soonest[self.first])
        source = np.full(len(ends), len(ends))
        np.minimum.at(source, self.first[rows], rows)
        return moments.take(source[self.first])


def id_columns(columns: Sequence[str]) -> list[str]:
    """Those that may name an accident, call or incident, the likeliest first."""
    sure = [name for name in columns if _OF_ACCIDENT.search(names.key(name))]
    vague = [name for name in columns if _OF_ANYTHING.fullmatch(names.key(name))]
    return list(dict.fromkeys(sure + sorted(vague, key=lambda name: names.key(name) == "id")))


def find_repeats(
    tables: Sequence[Rows], lonlat: Floats, moments: Moments, option: str | None
) -> Repeats | None:
    """By `--id`, or else by the column that shows the most; None if every row stands alone."""
    if ids.counts_every_row(option):
        return None
    found = []
    for title, columns in _ways(tables, option):
        if not _may_repeat([column for column in columns if column is not None]):
            continue
        own = [column and cells.identifiers(column) for column in columns]
        values, codes = cells.distinct(ids.joined(tables, own))
        unknown = cells.matches(values, "^$" if option else _NO_ID)
        usable = ~unknown[codes] & np.isfinite(lonlat).all(axis=1)
        rows = np.flatnonzero(usable & (np.bincount(codes, usable)[codes] > 1))
        if not len(rows):
            continue
        accident = _places(codes[rows], lonlat[rows])
        if not option:
            most = np.where(cells.matches(values, _DOUBTFUL_ID), 1, MOST_PLACES)
            places = np.bincount(codes[rows][np.unique(accident, return_index=True)[1]])
            named = places[codes[rows]] <= most[codes[rows]]
            if not len(rows := rows[named]):
                continue
            accident = _accidents(title, codes[rows], accident[named], moments.take(rows))
        _, leads, members = np.unique(accident, return_index=True, return_inverse=True)
        first = np.arange(len(lonlat))
        first[rows] = rows[leads][members]
        if merged := len(rows) - len(leads):
            found.append((merged, Repeats(title, first)))
    return max(found, key=lambda each: each[0])[1] if found else None


def casualty_notices(rows: Rows, lonlat: Floats) -> Iterator[str]:
    """Point out a file that seems to have several rows for an accident, and no id for it."""
    lonlat = lonlat[:LOOKED_AT_ROWS]
    people = any(
        re.fullmatch(_PERSON, names.key(name))
        or set(_PERSON_WORDS.split()) & set(names.words(name))
        for name in rows.columns
    )
    if people and _same_place(lonlat[1:], lonlat[:-1]).sum() > 1 + len(lonlat) / 10:
        yield (
            f"{rows.name} seems to have a row per casualty or vehicle, so some accidents count "
            "several times. To count each once, name its column with --id."
        )


def _ways(tables: Sequence[Rows], option: str | None) -> Iterator[tuple[str, list[Any]]]:
    """Each column that may hold the ids, through all the files, which may call it differently."""
    if option:
        yield option, [ids.own_ids(rows, option) for rows in tables]
        return
    candidates = [id_columns(rows.columns) for rows in tables]
    for title in {names.key(name): name for own in candidates for name in own}.values():
        chosen = [names.find(title, own) or next(iter(own), "") for own in candidates]
        yield title, [rows.cells.get(name) for rows, name in zip(tables, chosen, strict=True)]


def _may_repeat(columns: list[pa.ChunkedArray]) -> bool:
    """Sorting the last eight bytes of each id is ten times as quick as hashing the ids."""
    endings, done = np.empty(sum(map(len, columns)), np.uint64), 0
    for column in columns:
        for start in range(0, len(column), BATCH_ROWS):
            text = cells.text(column.slice(start, BATCH_ROWS)).combine_chunks()
            endings[done : done + len(text)] = _last_bytes(text)
            done += len(text)
    endings.sort()
    return bool((endings[1:] == endings[:-1]).any())


def _last_bytes(text: pa.StringArray) -> Ints:
    """Up to eight of each cell, as a number."""
    data, ends = cells.as_bytes(text)
    padded = bytes(8) + data.tobytes()
    ending_at = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    return ending_at[ends[1:]] >> (64 - 8 * np.minimum(np.diff(ends), 8)).astype(np.uint64)


def _places(codes: Ints, lonlat: Floats) -> Ints:
    """A number that rows share when they have one id and one position."""
    order = np.lexsort((*lonlat.T, codes))
    codes, lonlat = codes[order], lonlat[order]
    return _numbered(order, (codes[1:] != codes[:-1]) | ~_same_place(lonlat[1:], lonlat[:-1]))


def _accidents(title: str, codes: Ints, place: Ints, moments: Moments) -> Ints:
    """A number that the rows of one accident share, if the column does name accidents."""
    order = np.lexsort((moments.start, place))  # rows without a date come last, and join in
    timeline = moments.take(order)
    soon = np.diff(timeline.start) < np.timedelta64(LONGEST_CALL_S, "s")
    soon &= timeline.timed[1:] & timeline.timed[:-1]
    another_day = (timeline.day[1:] > timeline.last_day[:-1]) & timeline.dated[1:] & ~soon
    accident = _numbered(order, (np.diff(place[order]) > 0) | another_day)

    same_id, same_place, same_accident = (
        len(codes) - np.count_nonzero(np.bincount(of)) for of in (codes, place, accident)
    )
    sure = _OF_ACCIDENT.search(names.key(title))
    dates_vouch = (moments.dated if sure else moments.days == 1).mean() > 0.5
    by_chance = same_accident < same_id / 5 and not dates_vouch
    names_a_place = same_accident < same_place / 2 and not sure
    return np.arange(len(codes)) if by_chance or names_a_place else accident


def _numbered(order: Ints, differs: Bools) -> Ints:
    """Each row's run in `order`, given which rows there differ from the one before."""
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.concatenate([[0], differs.cumsum()])
    return numbers


def _same_place(one: Floats, other: Floats) -> Bools:
    return abs(one - other).max(axis=1) <= SAME_PLACE_DEGREES * 1.01
