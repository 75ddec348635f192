"""Pieces of a page. Whatever goes in is escaped, unless it is `Markup` already."""

from collections.abc import Iterable, Sequence
from typing import Any

from markupsafe import Markup, escape


def tag(name: str, *children: Any, **attributes: Any) -> Markup:
    """`tag("p", "text", class_="note", data_x=3)`. A child or attribute of None is left out."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{pairs}>{joined(children)}</{name}>")


def joined(parts: Iterable[Any]) -> Markup:
    return Markup("").join(part for part in parts if part is not None)


def table(
    label: str, titles: Sequence[str], rows: Iterable[Sequence[Any]], chosen: int | None = None
) -> Markup:
    """Rows of a name and then figures. `label` is for screen readers; row `chosen` stands out."""
    head = [
        tag("th", title, scope="col", class_="num" if column else None)
        for column, title in enumerate(titles)
    ]
    body = [
        tag(
            "tr",
            tag("th", name, scope="row"),
            Markup("".join(f'<td class="num">{escape(cell)}</td>' for cell in cells)),
            class_="chosen" if row == chosen else None,
        )
        for row, (name, *cells) in enumerate(rows)
    ]
    whole = tag("table", tag("thead", tag("tr", *head)), tag("tbody", *body))
    return tag("div", whole, class_="scroll", tabindex=0, role="region", aria_label=label)


def with_bar(text: str, share: float | None) -> Markup:
    """A figure, and a bar filled to `share`."""
    return joined([text, tag("span", class_="bar", style=f"--filled:{share or 0:.1%}")])


def with_small(text: Any, under: str) -> Markup:
    return joined([text, tag("small", under)])


def note(text: str) -> Markup:
    return tag("p", text, class_="note")


def titled(title: str, content: Markup) -> Markup:
    return tag("div", tag("h3", title), content)


def bullets(items: Iterable[Any]) -> Markup:
    return tag("ul", *(tag("li", item) for item in items))


def typed(command: str) -> Markup:
    """Lines break between its words, not at their hyphens."""
    return tag("pre", Markup(" ").join(tag("span", word) for word in command.split(" ")))


def lede(text: str) -> Markup:
    return tag("p", text, class_="lede")


def folded(title: str, content: Markup) -> Markup:
    return tag("details", tag("summary", title), content)
