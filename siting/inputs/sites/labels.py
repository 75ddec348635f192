"""A site's own number and name, from the columns that agencies use."""

import re
from collections.abc import Iterable

from siting.inputs import cells, names
from siting.inputs.rows import Rows
from siting.model.errors import InputError

Texts = tuple[str, ...]


_SERVICE = names.any_of("fire ems ambulance amb rescue police fd")
_STATION = names.any_of(
    "station stn sta stat site facility fac firehouse house hall firehall post base depot hospital "
    "caserne wache feuerwache rettungswache standort kazerne estación parque quartel stazione "
    "消防署 소방서"
)
_SUBJECT = f"(?:{_SERVICE}?{_STATION}|unit|company|engine)"
# A shapefile cuts names at ten letters, as in STATION_NU and STATION_NA.
_NUMBER = names.any_of(
    "id no nr nbr nu num numb number nummer numéro code cod código ref 番号 번호"
)
_NAME = names.any_of("name nam na nm nom nombre nome naam 名 名称 명")
_OF = "(?:de|du|dela|da|do)?"
_NUMBER_COLUMN = re.compile(f"{_SUBJECT}{_NUMBER}|{_NUMBER}{_OF}{_STATION}")
_NAME_COLUMN = re.compile(f"{_SUBJECT}{_NAME}|{_NAME}{_OF}{_STATION}")
_STATION_COLUMN = re.compile(f"{_SERVICE}?{_STATION}")  # holds either
_BARE_NUMBER_COLUMN = re.compile(names.any_of("number no nr num nummer numéro code ref 番号 번호"))
_STREET = set(names.keys("street road rue voie straße calle straat via"))
_CODE = re.compile(r"[A-Za-z]{0,4}-?\d+[A-Za-z]?")  # 48, 12A, E32
_NUMBERED_NAME = re.compile(r"\D*[^\W\d_][ #.:-]+(\d{1,4}[A-Z]?)\b\D*")  # Fire Station #48 (North)
_OWN_IDS = names.keys("site_id station_id facility_id unit_id")


def ids_and_names(rows: Rows, for_matrix: bool) -> tuple[Texts, Texts]:
    """Empty where a site has none. A travel table names sites by their columns alone."""
    blank = ("",) * len(rows)
    stations = [_whole(rows, column) for column in _matching(_STATION_COLUMN, rows)]
    codes = [texts for texts in stations if _mostly(texts, _CODE)]
    worded = [texts for texts in stations if texts not in codes and _tell_apart(texts)]
    named = _first([*_names(rows), *worded, *_other_names(rows)])

    read = _texts if for_matrix else _whole
    numbers = [read(rows, column) for column in _number_columns(rows)]
    numbers += filter(_tell_apart, [*codes, *_bare_numbers(rows)])
    if not for_matrix:
        numbers += filter(_all_differ, map(_numbers_in, [*worded, named]))
    ids = _texts(rows, names.find("id", rows.columns))
    if any(ids) and any(map(any, numbers)) and (for_matrix or not _counts_rows(rows, ids)):
        numbers = []
    elif for_matrix and not any(ids) and not names.first_of(_OWN_IDS, rows.columns):
        _refuse_shuffled_row_numbers(rows, _first(numbers))
    address = _texts(rows, names.first_of(names.ADDRESS, rows.columns))
    return _first([*numbers, ids]) or blank, named or address or blank


def _refuse_shuffled_row_numbers(rows: Rows, numbers: Texts) -> None:
    counted = tuple(str(row) for row in range(1, len(numbers) + 1))
    if numbers != counted and set(numbers) == set(counted):
        raise InputError(
            f"--matrix could name the sites of {rows.name} by their own numbers or by their rows: "
            "the numbers are the same, in another order. Put those that it means in a column id."
        )


def _names(rows: Rows) -> list[Texts]:
    usual = names.first_of(names.SITE_NAME, rows.columns)
    return [_texts(rows, column) for column in (usual, *_matching(_NAME_COLUMN, rows))]


def _other_names(rows: Rows) -> list[Texts]:
    called_name = [column for column in rows.columns if "name" in names.words(column)]
    return [_texts(rows, called_name[0])] if len(called_name) == 1 else []


def _number_columns(rows: Rows) -> list[str]:
    """Those that say number come first: beside one, an id is as a rule the database's."""
    columns = _matching(_NUMBER_COLUMN, rows)
    own = [column for column in columns if names.key(column) in _OWN_IDS]
    others = [c for c in columns if c not in own and _tell_apart(_texts(rows, c))]
    counting = [column for column in own if _counts_rows(rows, _texts(rows, column))]
    return [*(column for column in own if column not in counting), *others, *counting]


def _bare_numbers(rows: Rows) -> list[Texts]:
    if any(_STREET & set(names.words(column)) for column in rows.columns):
        return []  # they may be the houses'
    return [_whole(rows, column) for column in _matching(_BARE_NUMBER_COLUMN, rows)]


def _counts_rows(rows: Rows, ids: Texts) -> bool:
    """Whether these are only the numbers that a GIS or a database gives its records."""
    if any(
        ids == _texts(rows, names.find(counter, rows.columns)) for counter in ("objectid", "fid")
    ):
        return True
    counted = [id for id in ids if id]
    return any(counted == [str(n + first) for n in range(len(counted))] for first in (0, 1))


def _numbers_in(texts: Texts) -> Texts:
    if not _mostly(texts, _NUMBERED_NAME):
        return ()
    return tuple(found[1] if (found := _NUMBERED_NAME.fullmatch(text)) else "" for text in texts)


def _matching(pattern: re.Pattern[str], rows: Rows) -> list[str]:
    return [column for column in rows.columns if pattern.fullmatch(names.key(column))]


def _texts(rows: Rows, column: str | None) -> Texts:
    return tuple(cells.identifiers(rows.cells[column]).to_pylist()) if column else ()


def _whole(rows: Rows, column: str | None) -> Texts:
    """A column of numbers with a blank in it is often saved as 48.0."""
    return tuple(re.sub(r"^(\d+)\.0+$", r"\1", text) for text in _texts(rows, column))


def _first(columns: Iterable[Texts]) -> Texts:
    return next(filter(any, columns), ())


def _mostly(texts: Texts, pattern: re.Pattern[str]) -> bool:
    first = list(filter(None, texts[:1000]))
    return 2 * sum(bool(pattern.fullmatch(text)) for text in first) > len(first)


def _tell_apart(texts: Texts) -> bool:
    """A few may repeat, as when a station has a row for each vehicle."""
    filled = list(filter(None, texts))
    return 2 * len(set(filled)) > len(filled)


def _all_differ(texts: Texts) -> bool:
    filled = list(filter(None, texts))
    return len(set(filled)) == len(filled)
