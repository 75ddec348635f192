"""A section of a page.

On a plan's page, a panel's `script` is the body of a function of `(section, data, view)`, run once
the map is drawn:

    section   the panel's own <section>, which holds its `html`
    data      its `data`, through JSON; `Siting.unpack` reads an array packed by `map.packing.pack`
    view      the map, a `Siting.MapView` (static/map.js):
        view.store              the page's one state (static/store.js). A control only calls
                                `set({...})`, and takes its own look from `watch((state) => ...)`
        view.addLayer(layer)    something more on the map, with its entry in the key
        view.addOverlay(name, (at) => scene)
                                a scene in place of the plan, while the state's `overlay` is
                                {name, at}; null brings the plan back
        view.dots.lon, .lat     where accidents are drawn; see `map.dots.Dots` for their order
        view.plan               the plan's own scene
        view.dock(element)      move controls beside the map, where their effect can be seen
        view.scrollTo()         bring the map on screen

A layer has `paint(context, frame, scene)`, which draws on a canvas (static/canvas.js has helpers,
and `frame.place({lon, lat})` gives a pixel), and may have:

    name      gives it a tick in the key; `on: false` starts it switched off
    keys      (scene) => [[swatch, label, colour]], where map.css has a `.key-<swatch>`
    ground    true to lie beneath the accidents
    applies   (scene) => whether it holds for that scene. By default only for the plan as it is

`Siting.format.travel(value, unit)` and `.share(share)` write numbers as the rest of the page does.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from siting.report.page.markup import joined, tag
from siting.report.page.table import Table


class Panel:
    """Its `parts` are escaped unless they are `Markup`, and any that is None is left out.

    With `--public`, one that has `data` is left out, since data can give a position away.
    """

    def __init__(self, title: str, *parts: Any, script: str = "", data: Any = None) -> None:
        self.title, self.html, self.script, self.data = title, joined(parts), script, data


class Page(NamedTuple):
    html: str
    tables: tuple[Table, ...]  # for `tables.xlsx`

    def in_notebook(self, summary: str) -> str:
        """The summary stands above it, for a viewer that leaves frames out."""
        size = "width: 100%; height: 720px; border: 0"
        frame = tag("iframe", srcdoc=self.html, title="Report", style=size)
        return str(tag("div", tag("pre", summary), frame))


def tables_of(panels: Mapping[str, Panel]) -> tuple[Table, ...]:
    return tuple(table for panel in panels.values() for table in panel.html.tables)
