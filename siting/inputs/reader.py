"""Reads the files of one scenario: each once, with its digest and its notices."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from siting.inputs.digests import with_digest
from siting.inputs.formats import read_rows
from siting.inputs.positions.locating import divided
from siting.inputs.positions.read import Positions, read_positions, read_shapes
from siting.inputs.rows import Rows
from siting.inputs.wanted import Wanted
from siting.model.scenario import Scenario
from siting.model.study import InputFile

T = TypeVar("T")


class Reader:
    def __init__(self, scenario: Scenario, memo: dict[Any, Any] | None = None) -> None:
        self.scenario, self._memo = scenario, memo
        self.files: list[InputFile] = []
        self.notices: list[str] = []
        self.used_crs: list[bool] = []

    def once(self, part: str, options: Iterable[str], read: Callable[[], T]) -> T:
        """What `read` gives and records, shared by scenarios that agree on these options."""
        if self._memo is None:
            return read()
        logs: tuple[list[Any], ...] = (self.files, self.notices, self.used_crs)
        options = (*options, "crs", "encoding", "hidden_rows")
        key = part, *(_frozen(getattr(self.scenario, option)) for option in options)
        if key in self._memo:
            for log, entries in zip(logs, self._memo[key][1], strict=True):
                log += entries
        else:
            before = list(map(len, logs))
            value = read()
            added = [log[start:] for log, start in zip(logs, before, strict=True)]
            self._memo[key] = value, added, self.scenario  # tables in the key must stay alive
        return self._memo[key][0]

    def tables(self, sources: Sequence[Any], wanted: Wanted, option: str) -> list[Rows]:
        return [
            self.rows(source, wanted, option, f"{option}[{at}]" * (len(sources) > 1))
            for at, source in enumerate(sources)
        ]

    def rows(self, source: Any, wanted: Wanted, option: str, keyword: str = "") -> Rows:
        """`keyword` names a table from Python, if the option's name does not."""
        lon, lat = (typed and divided(typed)[0] for typed in (wanted.lon, wanted.lat))
        encoding, hidden_rows = self.scenario.encoding, self.scenario.hidden_rows
        wanted = replace(wanted, lon=lon, lat=lat, encoding=encoding, hidden_rows=hidden_rows)
        keyword = "" if isinstance(source, str) else keyword or option
        key = "rows", _frozen(source), keyword, lon, lat, wanted.layer, encoding, hidden_rows
        known = [] if self._memo is None else self._memo.setdefault(key, [])
        found = next((earlier for earlier in known if wanted.is_in(earlier[0])), None)
        if found is None:
            found = with_digest(source, lambda: read_rows(source, wanted, keyword))
            known.append(found)
        rows, digest = found
        self.files.append(InputFile(option, rows.name, digest))
        self.notices += rows.notices
        return rows

    def positions(
        self, rows: Rows, lon: str | None = None, lat: str | None = None, wgs84: bool = False
    ) -> Positions:
        positions = read_positions(rows, self.scenario.crs, lon, lat, wgs84)
        self.used_crs.append(positions.used_crs_option)
        return positions

    def shapes(self, rows: Rows) -> Any:
        geometry, used_crs_option = read_shapes(rows, self.scenario.crs)
        self.used_crs.append(used_crs_option)
        return geometry


def _frozen(value: Any) -> Hashable:
    if isinstance(value, Mapping):
        return "mapping", *((key, _frozen(part)) for key, part in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    return value if isinstance(value, str | int | float | None) else ("object", id(value))
