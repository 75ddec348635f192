"""Pieces of a page. Whatever goes in is escaped, unless it is `Markup` already."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from markupsafe import Markup, escape

from siting.report.page.table import Cell, Table, cell
from siting.report.words.formats import in_a_row

MOST_ROWS = 500  # of a table on a page; the other files have the rest


class Html(Markup):
    """Markup that knows the tables in it, through `tag` and `joined`. A `+` would lose them."""

    tables: tuple[Table, ...] = ()


def tables_in(*parts: Any) -> tuple[Table, ...]:
    return tuple(table for part in parts if isinstance(part, Html) for table in part.tables)


def holding(html: str, tables: tuple[Table, ...]) -> Html:
    """Trusted markup, such as a template's, and the tables that went into it."""
    made = Html(html)
    made.tables = tables
    return made


def tag(name: str, *children: Any, **attributes: Any) -> Markup:
    """`tag("p", "text", class_="note", data_x=3)`. A child or attribute of None is left out."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    inner = joined(children)
    return holding(f"<{name}{pairs}>{inner}</{name}>", inner.tables)


def joined(parts: Iterable[Any]) -> Html:
    present = [part for part in parts if part is not None]
    return holding("".join(map(escape, present)), tables_in(*present))


def table(
    name: str,
    titles: Sequence[str],
    rows: Iterable[Sequence[Any]],
    chosen: int | None = None,
    row_attributes: Sequence[Mapping[str, Any]] = (),
) -> Markup:
    """Rows of a label and then figures, as `table.cell` takes them; row `chosen` stands out.

    `name` is its sheet's in `tables.xlsx`, which keeps 31 characters, and is for screen readers.
    """
    cells = [[cell(value) for value in row] for row in rows]
    kinds = [_kind([row[column] for row in cells]) for column in range(1, len(titles))]
    head = [
        tag("th", unbroken(title), scope="col", class_=kind)
        for title, kind in zip(titles, [None, *kinds], strict=True)
    ]
    body = [
        tag(
            "tr",
            tag("th", label.shown, scope="row"),
            Markup("".join(map(_data_cell, kinds, figures))),
            class_="chosen" if row == chosen else None,
            **(row_attributes[row] if row_attributes else {}),
        )
        for row, (label, *figures) in enumerate(cells)
    ]
    whole = tag("table", tag("thead", tag("tr", *head)), tag("tbody", *body))
    frame = tag("div", whole, class_="scroll", tabindex=0, role="region", aria_label=name)
    return holding(frame, (Table(name, titles, cells),))


def _data_cell(kind: str, each: Cell) -> str:
    """As `tag` would make it, but quickly: there can be many thousands."""
    return f'<td class="{kind}">{escape(each.shown)}</td>'


def _kind(column: Sequence[Cell]) -> str:
    """Words line up on the left, and figures on the right."""
    values = [each.value for each in column if each.value is not None]
    return "words" if values and all(isinstance(value, str) for value in values) else "num"


def note(*sentences: str) -> Markup:
    return _paragraph("note", sentences)


def lede(*sentences: str) -> Markup:
    """A section's introduction."""
    return _paragraph("lede", sentences)


def _paragraph(kind: str, sentences: Iterable[str]) -> Markup:
    """Nothing at all, if every sentence is empty."""
    text = in_a_row(*sentences)
    return tag("p", text, class_=kind) if text else Markup()


def titled(title: str, *content: Markup) -> Markup:
    return tag("div", tag("h3", title), *content)


def bullets(items: Iterable[Any]) -> Markup:
    return tag("ul", *(tag("li", item) for item in items))


def typed(command: str) -> Markup:
    """Lines break between its words, not at their hyphens."""
    return tag("pre", Markup(" ").join(tag("span", word) for word in command.split(" ")))


def folded(title: str, *content: Markup) -> Markup:
    return tag("details", tag("summary", title), *content)


def unbroken(text: str) -> str:
    """A line does not break between a number and its unit."""
    return re.sub(r"(?<=\d) (?=(?:k?m|mi|min|s|h|points)\b)", "\N{NO-BREAK SPACE}", text)
