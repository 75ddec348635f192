"""What is done about outliers: accidents and candidates are left out, and a doubt stops the run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from siting.inputs.accidents.screening import Screened
from siting.inputs.ledger import Ledger
from siting.inputs.positions import earth
from siting.inputs.positions.cloud import LEAST_PLACES, Cloud, distinct_places
from siting.inputs.positions.outliers import (
    COMPANY,
    PILE_RATIO,
    Kind,
    Outliers,
    far_pile_m,
    find_outliers,
)
from siting.inputs.reader import Reader
from siting.model import options
from siting.model.arrays import Bools, Floats, Ints
from siting.model.errors import InputError
from siting.model.scenario import Scenario
from siting.model.sphere import unit_vectors

TYPED_DECIMALS = 6
FAR_M = 100_000  # of a site from every accident


def skip_stray_accidents(
    part: Screened, rows: Ints, reader: Reader, beside: Floats | None = None
) -> Ints:
    """The rows that stay. Held-out rows are judged `beside` the planned ones, never the reverse."""
    scenario, ledger, lonlat = reader.scenario, part.ledger, part.lonlat
    for typed in scenario.drop_at:
        there = _at([typed], lonlat)
        if beside is None and not there.any():
            raise InputError(f"--drop-at {typed}: no accident is there. Give longitude first.")
        ledger.skip(f"at --drop-at {typed}", rows[there[rows]])
        rows = rows[~there[rows]]
    if len(rows) and not scenario.keep_outliers:
        own = lonlat if len(rows) == len(lonlat) else lonlat[rows]
        every = own if beside is None else np.concatenate([own, beside])
        stays = np.ones(len(rows), bool)
        for found in _judged(find_outliers(every), every, len(rows), scenario):
            if found.kind is Kind.DISTANT:
                reader.notices.append(
                    f"{len(found.rows):,} accidents lie far from the rest and are kept, the first "
                    f"{earth.in_words(own[found.rows[:1]])} ({ledger.where(rows[found.rows[0]])}). "
                    "Use --within to leave them out."
                )
                continue
            if found.kind is Kind.PILE and _accidents_in(part, rows[found.rows]) < PILE_RATIO:
                continue  # such as a coach crash, with a row for each casualty
            if not found.sure:
                raise _doubt(found, ledger.where(rows[found.rows[0]]), every, len(rows))
            stays[found.rows] = False
            ledger.skip(found.kind.value, rows[found.rows])
            named = _named(found, [ledger.where(row) for row in rows[found.rows[:3]]], every)
            reader.notices.append(f"Left out, {found.kind.value}: {named}. See --keep-outliers.")
        rows = rows if stays.all() else rows[stays]
    if not len(rows):
        left_out = ledger.summary()
        raise InputError(f"No {'held-out ' * (beside is not None)}accident is left ({left_out}).")
    return rows


def _accidents_in(part: Screened, rows: Ints) -> int:
    """How many these rows of one place describe."""
    if part.repeats is not None:
        return len(np.unique(part.repeats.first[rows]))
    return len(set(part.ids.take(rows).to_pylist()))


def _judged(
    outliers: Iterable[Outliers], lonlat: Floats, judged: int, scenario: Scenario
) -> Iterator[Outliers]:
    """Among the first `judged` points, but for those that the user vouches for."""
    for found in outliers:
        rows = found.rows[found.rows < judged]
        if len(rows := rows[~_at(scenario.keep_at, lonlat[rows])]):
            yield replace(found, rows=rows)


def _at(positions: Sequence[str], lonlat: Floats) -> Bools:
    there = np.zeros(len(lonlat), bool)
    for typed in positions:
        there |= (abs(lonlat - options.lonlat(typed)) <= 10.0**-TYPED_DECIMALS).all(axis=1)
    return there


def _typed(point: Floats) -> str:
    return ",".join(np.format_float_positional(of, TYPED_DECIMALS, trim="-") for of in point)


def _named(found: Outliers, wheres: list[str], lonlat: Floats) -> str:
    """The first few, with their positions."""
    points = lonlat[found.rows[: len(wheres)]]
    away_m = earth.metres_from(Cloud(np.delete(lonlat, found.rows, axis=0)).centre, points)
    named = [
        f"{where} (longitude {lon:g}, latitude {lat:g}, {metres / 1000:,.0f} km away)"
        for where, (lon, lat), metres in zip(wheres, points, away_m, strict=True)
    ][: 1 if found.kind is Kind.PILE else None]
    more = len(found.rows) - len(named)
    return "; ".join(named) + f"; and {more:,} more" * bool(more)


def _doubt(found: Outliers, first: str, lonlat: Floats, judged: int) -> InputError:
    points, count = lonlat[found.rows], f"{len(found.rows):,} of the {judged:,} rows"
    if found.kind is Kind.PILE:
        typed = _typed(points[0])
        return InputError(
            f"{count} lie at one exact point, {typed}, {earth.in_words(points)} (the first is "
            f"{first}). That may be where addresses that could not be found were put. To leave "
            f"them out, add --drop-at {typed}; if they did happen there, --keep-at {typed}."
        )
    if found.kind is Kind.ZERO:
        return InputError(
            f"In {count} one coordinate is 0 (the first is {first}), far from the other points. "
            "Correct or remove those rows; if they are right, add --keep-outliers."
        )
    rest = earth.in_words(np.delete(lonlat, found.rows, axis=0))
    return InputError(
        f"{count} lie {earth.in_words(points)} (the first is {first}) and the rest {rest}. Each "
        f"part mirrors the other, so in one of them {found.kind.value}. Correct the file, or keep "
        "one part with --within; if both are real, add --keep-outliers."
    )


def skip_stray_sites(
    ledger: Ledger,
    lonlat: Floats,
    called: list[str],
    option: str,
    accidents: Floats,
    reader: Reader,
) -> None:
    """Sites are judged together with the accidents. Only candidates are ever left out."""
    rows = np.flatnonzero(ledger.kept)
    every = np.concatenate([lonlat[rows], Cloud(accidents).places])
    for found in _judged(_site_outliers(every), every, len(rows), reader.scenario):
        wheres = [
            f"{called[row][:60]!r} in " * bool(called[row]) + ledger.where(row)
            for row in rows[found.rows[:3]]
        ]
        named = _named(found, wheres, every)
        if option != "candidates" or not found.sure or 2 * len(found.rows) > len(rows):
            raise InputError(
                f"--{option}: {found.kind.value}: {named}. Correct the file. If the position is "
                f"right, add --keep-at {_typed(every[found.rows[0]])}"
                f"{', or --keep-outliers for all' * (len(found.rows) > 1)}."
            )
        ledger.skip(found.kind.value, rows[found.rows])
        reader.notices.append(
            f"Candidates left out, {found.kind.value}: {named}. See --keep-outliers."
        )


def _site_outliers(lonlat: Floats) -> Iterator[Outliers]:
    """Lists of sites often reach far past the accidents, and vehicles share a station."""
    for found in find_outliers(lonlat):
        if found.kind is Kind.FAR:
            at_sea = earth.town_gaps_m(lonlat[found.rows]) > earth.REMOTE_M
            yield replace(found, rows=found.rows[at_sea])
        elif found.kind not in (Kind.PILE, Kind.DISTANT):
            yield found
    if len(cloud := Cloud(lonlat)) >= LEAST_PLACES:
        far = cloud.beyond(far_pile_m(cloud), lonlat)
        places, counts = distinct_places(lonlat[far])
        if len(places) <= COMPANY:
            for point in places[counts > 1]:
                if earth.town_gaps_m(point[None])[0] > earth.AMONG_TOWNS_M:
                    yield Outliers(Kind.PILE, far[(lonlat[far] == point).all(axis=1)])


def distance_notices(name: str, sites: Floats, accidents: Floats, trusted: bool) -> list[str]:
    """Speak up about sites that lie far from all the accidents."""
    vectors, lonlat = unit_vectors(earth.sample(accidents, 2_000)), earth.sample(sites, 300)
    away_m = earth.nearest(vectors, lonlat)[1]

    def among_accidents(repaired: Floats) -> Bools:
        repaired_m = earth.nearest(vectors, repaired)[1]
        return (away_m > FAR_M) & (repaired_m < FAR_M / 4) & (away_m > 20 * repaired_m)

    swapped = among_accidents(lonlat[:, ::-1])
    if (away_m > FAR_M).all():
        where = f"its sites lie {earth.in_words(lonlat)}, and the accidents "
        where += earth.in_words(accidents)
        if swapped.mean() > 0.5:
            raise InputError(
                f"Latitude and longitude look swapped in {name}: {where}. Exchange the two in "
                "that file."
            )
        flipped = (among_accidents(lonlat * signs) for signs in ([-1, 1], [1, -1], [-1, -1]))
        if not trusted and any(among.mean() > 0.5 for among in flipped):
            raise InputError(
                f"Minus signs look lost or added in {name} or in the accidents: {where}. Correct "
                "the file or, if both are right, add --keep-outliers."
            )
        return [
            f"The sites of {name} lie {earth.in_words(lonlat)}, about "
            f"{away_m.min() / 1000:,.0f} km from the accidents. Check the file and its coordinates."
        ]
    if away_m.max() > max(2 * FAR_M, 20 * np.median(away_m)) or swapped.any():
        site = swapped.argmax() if swapped.any() else away_m.argmax()
        return [
            f"The site of {name} at longitude {lonlat[site, 0]:g}, latitude "
            f"{lonlat[site, 1]:g} is about {away_m[site] / 1000:,.0f} km from the accidents"
            f"{'; the two look swapped' * bool(swapped[site])}."
        ]
    return []
