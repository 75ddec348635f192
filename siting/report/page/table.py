"""A table of figures, from which the page, `tables.xlsx` and the Python object all draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from markupsafe import Markup

from siting.report.words.figures import SHARES, change
from siting.report.words.formats import (
    encodable,
    format_amount,
    format_share,
    format_travel,
    travel_scale,
)

SHARE = "share"  # from 0 to 1


@dataclass(frozen=True)
class Cell:
    """What a spreadsheet holds, and how the page shows it."""

    value: float | str | None
    shown: str  # escaped, unless it is `Markup`
    unit: str = ""  # SHARE, or a symbol for the column's title, such as "km"
    # What `shown` says besides. Each is a further column in a spreadsheet, under its key, in
    # which {} stands for this column's title.
    more: Mapping[str, "Cell"] = field(default_factory=dict)

    def with_bar(self, filled: float | None) -> "Cell":
        bar = Markup('{}<span class="bar" style="--filled:{:.1%}"></span>')
        return replace(self, shown=bar.format(self.shown, filled or 0))

    def over(self, small: str, more: Mapping[str, Any] | None = None) -> "Cell":
        """With a line of small print beneath, whose figures are `more`."""
        shown = Markup("{}<small>{}</small>").format(self.shown, small) if small else self.shown
        further = {title: cell(value) for title, value in (more or {}).items()}
        return replace(self, shown=shown, more={**self.more, **further})


@dataclass(frozen=True)
class Table:
    """Made by `markup.table`."""

    name: str
    titles: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def columns(self) -> dict[str, list[Cell]]:
        """One value to a cell, under titles that state the unit and are all different."""
        columns: dict[str, list[Cell]] = {}
        for at, title in enumerate(self.titles):
            own = [row[at] for row in self.rows]
            further = dict.fromkeys(key for each in own for key in each.more)
            parts = {key: [each.more.get(key, BLANK) for each in own] for key in further}
            for key, cells in ({"{}": own} | parts).items():
                unit = next((each.unit for each in cells if each.unit not in ("", SHARE)), "")
                head = encodable(key.replace("{}", title)) + (f" ({unit})" if unit else "")
                columns[unused(head, columns)] = cells
        return columns


BLANK = Cell(None, "")


def cell(value: Any) -> Cell:
    """A count, an amount or text. Figures with a unit have the functions below."""
    if isinstance(value, Cell):
        return value
    if isinstance(value, str):
        text = value.striptags() if isinstance(value, Markup) else value
        return Cell(encodable(text) or None, value)
    if isinstance(value, Integral):
        return Cell(int(value), f"{value:,}")
    return BLANK if value is None else Cell(float(value), format_amount(value))


def share_cell(share: float | None) -> Cell:
    return Cell(share, format_share(share), SHARE)


def travel_cell(travel: float | None, unit: str) -> Cell:
    """`unit` is as for `format_travel`. A spreadsheet has kilometres, miles or minutes."""
    scale, symbol = travel_scale(1000, unit)
    return Cell(travel and travel / scale, format_travel(travel, unit), symbol)


def figure_cell(figures: Any, name: str, unit: str) -> Cell:
    """A field of `Metrics`, or of anything else that has it."""
    return measure_cell(getattr(figures, name), name, unit)


def barred_cell(figures: Any, name: str, unit: str) -> Cell:
    """The same, with a bar if it is the cover."""
    plain = figure_cell(figures, name, unit)
    return plain.with_bar(figures.covered) if name == "covered" else plain


def change_cell(before: Any, after: Any, name: str, unit: str) -> Cell:
    old, new = getattr(before, name), getattr(after, name)
    difference = None if old is None or new is None else new - old
    return replace(measure_cell(difference, name, unit), shown=change(before, after, name, unit))


def measure_cell(value: float | None, name: str, unit: str) -> Cell:
    """A value of the field of `Metrics` that has this name."""
    return share_cell(value) if name in SHARES else travel_cell(value, unit)


def unused(name: str, taken: Any, longest: int = 255) -> str:
    """The name, cut to length, and numbered if it is taken in any letter case."""
    known, free, number = {each.casefold() for each in taken}, name[:longest], 1
    while free.casefold() in known:
        number += 1
        free = f"{name[: longest - len(str(number)) - 1]} {number}"
    return free
