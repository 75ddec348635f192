"""Reads the files of one scenario: each once, with its digest and its notices."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from siting.inputs.digests import digest_of
from siting.inputs.formats import read_rows
from siting.inputs.positions import Positions, read_positions
from siting.inputs.rows import Rows, Wanted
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

    def rows(self, source: Any, wanted: Wanted, option: str) -> Rows:
        key = "rows", _frozen(source), wanted.lon, wanted.lat, wanted.layer, wanted.encoding
        for rows in [] if self._memo is None else self._memo.setdefault(key, []):
            if rows.cells.keys() >= set(wanted.pick(rows.columns, rows.geometry is not None)):
                self.record(source, option)
                return rows
        rows = self.while_recording(source, option, lambda: read_rows(source, wanted, option))
        if self._memo is not None:
            self._memo[key].append(rows)
        return rows

    def while_recording(self, source: Any, option: str, read: Callable[[], T]) -> T:
        """Call `read`, and hash a file meanwhile."""
        if not isinstance(source, str):
            value = read()
            self.record(source, option)
            return value
        with ThreadPoolExecutor(1) as pool:
            recording = pool.submit(self.record, source, option)
            value = read()
            recording.result()
        return value

    def record(self, source: Any, option: str) -> None:
        digests = {} if self._memo is None else self._memo.setdefault("digests", {})
        if (key := _frozen(source)) not in digests:
            digests[key] = digest_of(source), source
        self.files.append(InputFile(option, *digests[key][0]))

    def positions(self, rows: Rows, lon: str | None = None, lat: str | None = None) -> Positions:
        positions = read_positions(rows, self.scenario.crs, lon, lat)
        self.used_crs.append(positions.used_crs_option)
        return positions

    def shapes(self, rows: Rows) -> Any:
        from siting.inputs.geodata import shapes_in_degrees

        geometry, used_crs_option = shapes_in_degrees(rows, self.scenario.crs)
        self.used_crs.append(used_crs_option)
        return geometry


def _frozen(value: Any) -> Hashable:
    if isinstance(value, Mapping):
        return "mapping", *((key, _frozen(part)) for key, part in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    return value if isinstance(value, str | int | float | None) else ("object", id(value))
