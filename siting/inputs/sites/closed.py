"""Sites that their own file marks as closed."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from siting.inputs import cells, names
from siting.inputs.cells import NO, YES
from siting.inputs.filters import Filter
from siting.inputs.ledger import Ledger
from siting.inputs.reader import Reader
from siting.inputs.rows import Rows
from siting.inputs.sites.written import as_planned
from siting.model.arrays import Bools
from siting.model.errors import InputError, listed

_CLOSED = (
    "(?:(?:permanently|temporarily|now|station|site) )?"
    "(?:closed|shut|inactive|decommissioned|deactivated|disused|disbanded|demolished|abandoned|"
    "defunct|retired|mothballed|out of service|not in (?:use|service)|no(?:n|t)[- ]operational|"
    "geschlossen|stillgelegt|aufgelöst|außer betrieb|fermée?|désaffectée?|hors service|"
    "cerrad[ao]|clausurad[ao]|inactiv[ao]|fechad[ao]|desativad[ao]|inativ[ao]|chius[ao]|"
    "gesloten|stängd|nedlagt|nedlagd|suljettu|zamknięt[aey]|закрыт[ао]?|廃止|閉鎖|폐쇄|폐업|关闭)"  # noqa: RUF001
)
_WHOLE = rf"^{_CLOSED}(?:[ ,:(-]+(?:in |since |on )?(?:\pL+ )?[\d/. -]+\)?)?\.?$"  # Closed in 2014
_BEGINS = rf"^{_CLOSED}(?:$|\PL)"
_APPENDED = rf"(?:[(\[]|[-,] ){_CLOSED}(?: (?:in )?\d+)?[)\]]?$"  # Belsize (closed)
_STATUS = re.compile("status|statut|stato|estado|situac|zustand|etat$|state$|статус|状態|상태")
_OPEN = re.compile("(is|currently)?(open|active|operational|operating|inservice|inuse|aktiv|actif)")
_SHUT = re.compile("(is)?(closed|inactive|decommissioned|disused)")
_CLOSING_DAY = re.compile(
    "(date|year)(of)?(closed|closure)|(closed?|closing|closure)(date|year)|closed(on|in)?"
)
# Closed on Sundays is not closed.
_HOURS = re.compile(
    r"^(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun|week|holi)(days?|ends?)?$|^(hours|night)$"
)


@dataclass(frozen=True, eq=False)
class Closed:
    column: str
    rows: Bools
    values: list[str]  # that mark them
    dated: bool = False  # the column holds the day of closing
    sure: bool = True  # else a remark only begins with the word

    def filter(self, option: str) -> str:
        """The option that leaves them out, as typed."""
        quoted = (f'"{value}"' if "," in value else value for value in self.values)
        rule = f"{self.column}=" if self.dated else f"{self.column}!={','.join(quoted)}"
        return f"--{option}-only {shlex.quote(rule)}"


def account_for_closed(ledger: Ledger, rules: list[Filter], option: str, reader: Reader) -> None:
    """A closed unit must not serve unasked. A closed site may well be a candidate."""
    for rows, kept in ledger.split(ledger.kept):
        chosen = {names.find(rule.column, rows.columns) for rule in rules if not rule.excludes}
        for closed in _marked_closed(as_planned(rows), kept):
            if closed.column in chosen:
                continue
            count, first = closed.rows.sum(), rows.where(closed.rows.argmax())
            said = (
                f"{first}{f' and {count - 1:,} more' * int(count > 1)}: {closed.column!r} says "
                f"{listed(closed.values, 3)}. To leave such sites out, add {closed.filter(option)}"
            )
            if closed.sure and option != "candidates":
                raise InputError(
                    f"--{option} has sites marked closed. {said}. To count them, list every value "
                    f"to keep after {closed.column}= instead, or change those cells."
                )
            reader.notices.append(f"Sites that may be closed are used. {said}.")


def _marked_closed(rows: Rows, among: Bools) -> Iterator[Closed]:
    """For each column that marks some of these rows."""
    for column, raw in rows.cells.items():
        key = names.key(column)
        flags = _OPEN.fullmatch(key) or _SHUT.fullmatch(key) or _CLOSING_DAY.fullmatch(key)
        is_text = cells.is_text(raw) or pa.types.is_dictionary(raw.type)
        if not (flags or is_text) or any(map(_HOURS.search, names.words(column))):
            continue
        values, codes = cells.distinct_as(cells.text, raw)
        for marks, dated, sure in _marks(key, values):
            if (marked := marks[codes] & among).any():
                typed = values.take(np.unique(codes[marked])).to_pylist()
                yield Closed(column, marked, typed, dated, sure)
                break


def _marks(key: str, values: pa.Array) -> Iterator[tuple[Bools, bool, bool]]:
    """Which values mean closed, under each reading of a column: then whether dated, and sure."""

    def matching(pattern: str) -> Bools:
        return cells.matches(values, f"(?i){pattern}")

    if _OPEN.fullmatch(key) or _SHUT.fullmatch(key):
        words = NO if _OPEN.fullmatch(key) else YES
        if matching(f"^({'|'.join(YES | NO)}|)$").all():
            yield matching(f"^({'|'.join(words)})$"), False, True
    if _CLOSING_DAY.fullmatch(key):
        yield matching(r"(^|\D)(19|20)\d\d"), True, True
    yield matching(f"{_BEGINS if _STATUS.search(key) else _WHOLE}|{_APPENDED}"), False, True
    yield matching(_BEGINS), False, False
