"""Line charts as SVG, which need no script and print sharply."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from markupsafe import Markup

from siting.report.page.markup import joined, tag
from siting.report.words.formats import format_share, format_travel, travel_scale

WIDTH, HEIGHT = 400, 250
LEFT, RIGHT, TOP, BOTTOM = 58, 386, 22, 210
# Okabe and Ito's colours; the dashes tell lines apart in black and white too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#14202e")
DASHES = (None, "6 3", "2 3", "9 3 2 3")

Format = Callable[[float], str]
Scale = Callable[[float], float]  # from a value to a place on the chart


@dataclass(frozen=True)
class Line:
    name: str
    x: Sequence[float]
    y: Sequence[float | None]


@dataclass(frozen=True)
class Mark:
    """A labelled point; with no `y`, an upright guide."""

    label: str
    x: float
    y: float | None = None


def plain(value: float) -> str:
    return f"{value:,.10g}"


def percent(share: float) -> str:
    return f"{share * 100:.6g}%"


def line_chart(
    title: str,
    lines: Sequence[Line],
    x_title: str,
    y_format: Format = plain,
    marks: Sequence[Mark] = (),
    from_zero: bool = True,
    tip_format: Format | None = None,
    x_format: Format = plain,
) -> Markup:
    """A <figure>. Lines of up to 60 points show their values on hover, in `tip_format`."""
    drawn = [
        [(x, y) for x, y in zip(line.x, line.y, strict=True) if y is not None] for line in lines
    ]
    xs, ys = ([point[axis] for line in drawn for point in line] or [0] for axis in (0, 1))
    y_ticks = ticks(min(*ys, 0) if from_zero else min(ys), max(ys))
    x_ticks = ticks(min(xs), max(xs), whole=all(x % 1 == 0 for x in xs))
    across, up = _scale(min(xs), max(xs), LEFT, RIGHT), _scale(y_ticks[0], y_ticks[-1], BOTTOM, TOP)

    parts = [svg_text(x_title, (LEFT + RIGHT) / 2, HEIGHT - 5)]
    for y in y_ticks:
        kind = "axis" if y == y_ticks[0] else "grid"
        parts.append(tag("path", d=f"M{LEFT} {up(y)}H{RIGHT}", class_=kind))
        parts.append(svg_text(y_format(y), LEFT - 7, up(y) + 4, "end"))
    parts += [
        svg_text(x_format(x), across(x), BOTTOM + 17) for x in x_ticks if min(xs) <= x <= max(xs)
    ]
    for index, line in enumerate(drawn):
        points = " ".join(f"{across(x)},{up(y)}" for x, y in line)
        parts.append(tag("polyline", points=points, **_stroke(index)))
        if len(line) <= 30:
            dots = "".join(f"M{across(x)} {up(y)}h0" for x, y in line)
            colour = _stroke(index)["stroke"]
            parts.append(tag("path", d=dots, stroke=colour, stroke_width=5, stroke_linecap="round"))
    parts += _marks(marks, across, up)
    if len(shared := sorted(set(xs))) <= 62:
        width = (RIGHT - LEFT) / len(shared)
        for x in shared:
            values = [
                f"{line.name}: {(tip_format or y_format)(value)}"
                for line, points in zip(lines, drawn, strict=True)
                if (value := dict(points).get(x)) is not None
            ]
            tip = tag("title", "\n".join([f"{x_title}: {x_format(x)}", *values]))
            box = {"x": round(across(x) - width / 2, 1), "width": round(width, 1)}
            parts.append(tag("rect", tip, y=TOP, height=BOTTOM - TOP, data_x=x, **box))
    chart = tag(
        "svg", *parts, viewBox=f"0 0 {WIDTH} {HEIGHT}", class_="chart", role="img", aria_label=title
    )
    return tag("figure", tag("figcaption", title), chart, _key(lines) if len(lines) > 1 else None)


share_chart = partial(line_chart, y_format=percent, tip_format=format_share)


def travel_chart(title: str, lines: Sequence[Line], x_title: str, unit: str, **more: Any) -> Markup:
    """`unit` is as for `format_travel`."""
    scale, symbol = travel_scale(max(y or 0 for line in lines for y in line.y), unit)
    return line_chart(
        title,
        [replace(line, y=[y and y / scale for y in line.y]) for line in lines],
        x_title,
        y_format=lambda value: f"{value:,g} {symbol}",
        tip_format=lambda value: format_travel(value * scale, unit),
        **more,
    )


def side_by_side(*figures: Markup | None) -> Markup:
    return tag("div", *figures, class_="charts")


def ticks(low: float, high: float, whole: bool = False) -> list[float]:
    """About five round numbers, from `low` or below to `high` or above."""
    rough = ((high - low) or abs(high) or 1) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough * (1 - 1e-9))
    step = max(step, 1) if whole else step
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [float(f"{step * each:.12g}") for each in range(min(first, last - 1), last + 1)]


def _scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda value: round(start + (end - start) * (value - low) / ((high - low) or 1), 1)


def _marks(marks: Sequence[Mark], across: Scale, up: Scale) -> Iterator[Markup]:
    """A point's label goes beneath it, and beneath the one before if they would touch."""
    last_x = last_y = -math.inf
    for mark in marks:
        x = across(mark.x)
        anchor = "end" if x > RIGHT - 30 else "middle"
        if mark.y is None:
            yield tag("path", d=f"M{x} {TOP - 6}V{BOTTOM}", class_="guide")
            yield svg_text(mark.label, x, TOP - 10, anchor, class_="label")
            continue
        y = up(mark.y)
        yield tag("circle", cx=x, cy=y, r=4.5, fill="#fff", stroke="#14202e", stroke_width=2)
        touching = x - last_x < (54 if anchor == "end" else 36) and -26 < y + 18 - last_y < 13
        last_x, last_y = x, last_y + 13 if touching else y + 18
        if mark.label:
            yield svg_text(mark.label, x, last_y, anchor, class_="label")


def svg_text(text: str, x: float, y: float, anchor: str = "middle", **more: str) -> Markup:
    return tag("text", text, x=round(x, 1), y=round(y, 1), text_anchor=anchor, **more)


def _stroke(index: int) -> dict[str, str | None]:
    return {
        "stroke": COLOURS[index % len(COLOURS)],
        "stroke_dasharray": DASHES[index % len(DASHES)],
    }


def _key(lines: Sequence[Line]) -> Markup:
    def entry(index: int) -> Markup:
        sample = tag("path", d="M0 4h24", stroke_width=2, **_stroke(index))
        return tag("span", tag("svg", sample, width=24, height=8), lines[index].name)

    return tag("div", joined(map(entry, range(len(lines)))), class_="chart-key")
