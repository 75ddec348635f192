"""The recorded response to each call: how long it took, and which station came."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from siting.inputs import cells, names
from siting.inputs.accidents.repeats import Repeats
from siting.inputs.ledger import Ledger
from siting.inputs.reader import Reader
from siting.inputs.rows import Rows
from siting.inputs.times.durations import read_duration
from siting.model.arrays import Floats
from siting.model.errors import InputError, listed
from siting.model.places import Accidents, Groups, Sites

# A time is absurd when it is over both: a unit that never reported its arrival, or a code.
ABSURD_MIN, ABSURD_MEDIANS = 60, 10
USUAL_MEDIAN_MIN = 0.25, 120  # outside these, the unit or the columns are wrong


def screen_responses(ledger: Ledger, repeats: Repeats | None, reader: Reader) -> Floats:
    """Every row's minutes. Of each call only the first row to arrive stays, if its time is fit."""
    scenario = reader.scenario
    assert scenario.response is not None
    read = [
        read_duration(rows, scenario.response, "--response", scenario.date_order)
        for rows in ledger.tables
    ]
    minutes = np.concatenate([own.minutes for own in read])
    ledger.skip("no response time", np.isnan(minutes))
    if (minutes[ledger.kept] < 0).sum() > ledger.kept.sum() / 2:
        raise InputError(
            f"--response {names.as_typed(str(scenario.response))} gives mostly negative times. Of "
            "two columns, name the start first."
        )
    ledger.skip("negative response time", minutes < 0)
    if repeats:
        # In a column of durations, 0 is what a unit that never came is given.
        ends = [
            np.where(own.minutes > 0, own.minutes, np.inf) if own.ended_s is None else own.ended_s
            for own in read
        ]
        rows = np.flatnonzero(ledger.kept)
        rows = rows[np.lexsort((-minutes[rows], np.concatenate(ends)[rows], repeats.first[rows]))]
        later = rows[1:][np.diff(repeats.first[rows]) == 0]
        ledger.skip(f"not the first to arrive of its {repeats.column}", later)
    ledger.skip("response time of 0", minutes == 0)
    if ledger.kept.any():
        median = float(np.median(minutes[ledger.kept]))
        if not USUAL_MEDIAN_MIN[0] <= median <= USUAL_MEDIAN_MIN[1]:
            raise InputError(
                f"--response {names.as_typed(str(scenario.response))} gives a median of "
                f"{median:,.4g} minutes, which is no response time. Check its unit and columns."
            )
        longest = round(max(ABSURD_MIN, ABSURD_MEDIANS * median))
        ledger.skip(f"response time over {longest:,} min", minutes > longest)
    return minutes


def read_responders(tables: Iterable[Rows], typed: str | None) -> Groups | None:
    """As the files name them."""
    if typed is None:
        return None
    columns = (cells.text(rows.cells[rows.require(typed, "--responder")]) for rows in tables)
    labels = cells.Labels.of(pa.chunked_array([chunk for own in columns for chunk in own.chunks]))
    return Groups(typed, tuple(labels.spelled), labels.codes)


def with_stations(
    accidents: Accidents, held_out: Accidents | None, sites: Sites, reader: Reader
) -> tuple[Accidents, Accidents | None]:
    """Each responder as a row of `sites`, by id or by name: first by whichever fits more calls."""
    calls: Counter[str] = Counter()
    for part in accidents, held_out:
        if part and (came := part.responder):
            calls.update(dict(zip(came.names, np.bincount(came.codes).tolist(), strict=True)))
    del calls[""]
    ways = [_stations(calls, known) for known in (sites.site_ids, sites.names)]
    worse, better = sorted(ways, key=lambda way: sum(map(calls.__getitem__, way)))
    station = worse | better
    strangers = Counter({label: count for label, count in calls.items() if label not in station})
    spelled = listed((label for label, _ in strangers.most_common()), 5)
    if 2 * strangers.total() >= calls.total():
        examples = listed(filter(None, sites.names), 2) or listed(filter(None, sites.site_ids), 2)
        raise InputError(
            "--responder needs the ids or names of the stations in --sites "
            f"({examples or 'which has neither'}), but its column "
            f"{f'holds {spelled}' if strangers else 'is empty'}. Make them agree, or drop "
            "--responder."
        )
    if strangers:
        reader.notices.append(
            f"Calls that name no one station among the sites: {strangers.total():,} ({spelled}). "
            "They count from their nearest station."
        )

    def matched(part: Accidents) -> Accidents:
        assert part.responder is not None
        rows = np.array([station.get(label, -1) for label in part.responder.names])
        came = Groups(part.responder.title, sites.site_ids, rows[part.responder.codes])
        return replace(part, responder=came)

    return matched(accidents), held_out and matched(held_out)


def _stations(labels: Iterable[str], known: tuple[str, ...]) -> dict[str, int]:
    """The place in `known` of each label that is there just once."""
    place: dict[str, int] = {}
    for at, name in enumerate(map(cells.fold, known)):
        place[name] = -1 if name in place else at
    return {label: at for label in labels if (at := place.get(cells.fold(label), -1)) >= 0}
