"""Templates, styles, scripts and data, all inlined so that a page is one file."""

import json
import re
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from siting import __version__
from siting.report.page.markup import holding, tables_in, unbroken
from siting.report.words.formats import encodable

MAP_SCRIPTS = (
    *("core.js", "store.js", "straight.js", "canvas.js", "basemap.js", "paper.js", "names.js"),
    *("layers.js", "markers.js", "popup.js", "legend.js", "map.js"),
)


def render(template: str, **context: Any) -> str:
    """A file of templates/, with every value escaped that is not `Markup`."""
    return encodable(_environment().get_template(template).render(context))


def fragment(template: str, **context: Any) -> Markup:
    """The same for a part of a page, with any tables that go into it."""
    return holding(render(template, **context), tables_in(*context.values()))


def styles(*names: str) -> Markup:
    return _inline("style", *map(static_text, names))


def scripts(*names: str) -> Markup:
    return _inline("script", *map(static_text, names))


def panel_script(function: str, *names: str) -> str:
    """For a `Panel`: these files, and a call of the function that they define."""
    return "\n".join([*map(static_text, names), f"{function}(section, data, view);"])


def map_styles() -> Markup:
    return _inline("style", _leaflet("leaflet.css"), static_text("map.css"))


def map_scripts(tiles: dict[str, Any] | None) -> Markup:
    """Leaflet and `Siting.MapView`; with the default base map, what draws its vector tiles."""
    libraries = [_notices("leaflet"), _leaflet("leaflet.js")]
    if tiles and "url" not in tiles:
        libraries += [_notices("protomaps-leaflet"), static_text("vendor/protomaps-leaflet.js")]
    return _inline("script", *libraries) + scripts(*MAP_SCRIPTS)


def data_block(id: str, data: Any) -> Markup:
    """JSON for `Siting.read(id)`. No text in it can end the element."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return Markup('<script type="application/json" id="{}">{}</script>').format(id, Markup(text))


def _inline(tag: str, *texts: str) -> Markup:
    return Markup("\n".join([f"<{tag}>", *texts, f"</{tag}>"]))


def static_text(name: str) -> str:
    return files("siting.report.page").joinpath(f"static/{name}").read_text("utf-8")


def _notices(library: str) -> str:
    return f"/*!\n{static_text(f'vendor/{library}.LICENSE')}*/"


def _leaflet(name: str) -> str:
    text = files("xstatic.pkg.leaflet").joinpath(f"data/{name}").read_text("utf-8")
    return re.sub("//# sourceMappingURL=.*", "", text)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("siting.report.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    helpers = (styles, scripts, map_styles, map_scripts, data_block)
    environment.globals |= {"version": __version__} | {each.__name__: each for each in helpers}
    environment.filters["unbroken"] = unbroken
    return environment
