"""What columns are usually called, by agencies and in the larger languages."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache


@lru_cache(maxsize=2**14)
def words(name: str) -> tuple[str, ...]:
    """A name's words, without case or accents: `Début_Lat84` is debut, lat, 84."""
    letters = unicodedata.normalize("NFKD", name.replace("ł", "l"))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain)
    return tuple(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def key(name: str) -> str:
    """What two spellings of one column name have in common."""
    return "".join(words(name)) or name.strip()


def keys(names: str) -> tuple[str, ...]:
    return tuple(map(key, names.split()))


def any_of(names: str) -> str:
    """A pattern for the `key` of any of these names."""
    return f"(?:{'|'.join(keys(names))})"


def find(name: str, columns: Sequence[str]) -> str | None:
    """The column that a typed name means."""
    if name.strip() in columns:
        return name.strip()
    keys = key(name), key(f"column {name}")  # a column without a name goes by its number
    return next((column for own in keys for column in columns if key(column) == own), None)


def as_typed(name: str) -> str:
    """A name as it must be typed on a command line."""
    return name if re.fullmatch(r"[\w,]+", name) else f'"{name}"'


def each_of(usual: Iterable[str], columns: Sequence[str]) -> list[str]:
    """The columns that have these keys, in the order of the keys."""
    by_key = {key(column): column for column in reversed(columns)}
    return [by_key[name] for name in usual if name in by_key]


def first_of(usual: Iterable[str], columns: Sequence[str]) -> str | None:
    return next(iter(each_of(usual, columns)), None)


# Positions

_LONGITUDE = keys(
    "longitude longitud longitudine lon long lng lngt längengrad laengengrad länge laenge "
    "lengtegraad lengdegrad længdegrad pituusaste długość délka hosszúság boylam bujur "
    "долгота довгота μήκος 経度 经度 經度 경도 ลองจิจูด الطول"
)
_LATITUDE = keys(
    "latitude latitud latitudine lattitude lat ltd breitengrad breite breedtegraad breddegrad "
    "leveysaste szerokość šířka szélesség enlem lintang широта πλάτος 緯度 纬度 위도 ละติจูด العرض"
)
_EAST = keys("easting eastings east rechtswert ostwert ost itä este leste oost")
_NORTH = keys("northing northings north hochwert nordwert nord norr pohj pohjoinen norte noord")
# What is glued to an axis in names such as XGCSWGS84, LINREFX, GEOLAT and LATDD.
_GLUE = (
    "(?:geo|gps|gcs|wgs|utm|etrs|rd|lam|map|linref|loc|dec|decimal|dd|deg|point|pos|val|"
    "[ck]oord(?:inate?|inaat|enada|onnee)?s?|cord|coor|"
    "[\u1100-\u11ff\u3040-\u9fff])*"  # Korean, Japanese and Chinese names have no spaces
)
_AXES = [
    re.compile(f"({_GLUE})(?:{'|'.join(map(re.escape, names))})({_GLUE})")
    for names in (_LONGITUDE, _LATITUDE, _EAST, _NORTH, "x", "y", "e", "n")
]
PAIR_RANKS = 8  # see `coordinate_pairs`
_SCENE = set(keys("start begin from crash accident collision incident unfall"))
_ONE_COLUMN = keys(
    "geometry geom the_geom wkt wkb wkb_geometry wkt_geom geometrie geometria shape geo_point_2d "
    "geo_point geopoint point lat_lon lat_long lat_lng latitude_longitude lon_lat long_lat lng_lat "
    "longitude_latitude coordinates coordinate coords coordonnees coordenadas koordinaten "
    "geolocation geo_location geocoded_column georeference location location_1 position gps"
)


@lru_cache(maxsize=2**14)
def _axis(column: str) -> tuple[int, tuple[str, ...]] | None:
    """Which of `_AXES` a column is named for, and the rest of its name."""
    parts = words(column)
    for axis, pattern in enumerate(_AXES):
        for at in reversed(range(len(parts))):
            if match := pattern.fullmatch(parts[at]):
                return axis, (*parts[:at], *filter(None, match.groups()), *parts[at + 1 :])
    return None


def coordinate_pairs(columns: Sequence[str]) -> list[tuple[int, str, str]]:
    """(rank, x column, y column) for each pair of axes, the likeliest first.

    Longitude and latitude rank from 0 and other axes from 4: first bare names, then those that
    speak of the accident, then the rest.
    """
    found: list[dict[str, tuple[str, ...]]] = [{} for _ in _AXES]
    for column in columns:
        if axis := _axis(column):
            found[axis[0]][column] = axis[1]
    pairs = []
    for kind, (xs, ys) in enumerate(zip(found[::2], found[1::2], strict=True)):
        y_of = {rest: y for y, rest in reversed(ys.items())}
        for x, rest in xs.items():
            if rest in y_of:
                of_scene = _SCENE & set(rest) or "wgs" in "".join(rest)
                rank = 3 if kind == 3 else 0 if not rest else 1 if of_scene else 2
                pairs.append((4 * bool(kind) + rank, x, y_of[rest]))
            elif kind == 0 and len(xs) == len(ys) == 1:
                pairs.append((3, x, next(iter(ys))))
    return sorted(pairs, key=lambda pair: pair[0])


def position_columns(columns: Sequence[str]) -> list[str]:
    """Columns that may each hold a whole position, the likeliest first."""
    named = each_of(_ONE_COLUMN, columns)
    hints = {"wkt", "geometry", "geom", "coordinates", "coordonnees", "coordenadas"}
    return named + [name for name in columns if name not in named and hints & set(words(name))]


def longitude_first(column: str) -> bool:
    return key(column).startswith(("lon", "lng"))


# Identity

SITE_NAME = keys(
    "name site_name station_name facility_name hospital_name nom nombre nome naam navn namn nimi "
    "nazwa název bezeichnung название 名称 名稱 이름 title label"
)
ADDRESS = keys("address adresse dirección endereço indirizzo adres adress osoite адрес 住所 地址")
