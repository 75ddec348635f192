"""The folium map that a plan is drawn on."""

from typing import Any, NamedTuple

import folium
from markupsafe import Markup

from siting.report.page.assets import data_block, map_scripts, map_styles


class PlanMap(folium.Map):
    """A map with all that it needs inside it. With `data` from `map_data`, it draws that plan."""

    def __init__(self, data: dict[str, Any] | None = None, name: str | None = None) -> None:
        self.data, self.name, self.extended = data, name, False
        super().__init__(
            tiles=None,
            control_scale=True,
            zoom_snap=0.1,
            maxZoom=18,
            font_size="13px",
            fade_animation=False,  # a popup that fades out keeps its buttons meanwhile
        )

    def get_name(self) -> str:
        """folium's is random, and the same plan must give the same page."""
        return f"map_{self.name}" if self.name else super().get_name()

    def add_child(self, *child: Any, **where: Any) -> Any:
        self.extended = True
        return super().add_child(*child, **where)

    def render(self, **kwargs: Any) -> Any:
        # Markers and popups that a user adds need folium's usual libraries, from the network.
        self.default_js = [
            link for link in folium.Map.default_js if self.extended and link[0] != "leaflet"
        ]
        self.default_css = folium.Map.default_css if self.extended else []
        figure: Any = self.get_root()
        name = self.get_name()
        if self.data:
            libraries = map_styles() + map_scripts(self.data["tiles"])
            figure.header.add_child(Verbatim(libraries), "siting")
        super().render(**kwargs)
        if self.data:
            figure.html.add_child(Verbatim(data_block(f"{name}-data", self.data)), f"{name}-data")
            start = f'Siting.view = new Siting.MapView({name}, Siting.read("{name}-data"));'
            figure.script.add_child(Verbatim(start), f"{name}-start")


class Verbatim(folium.Element):
    """Text that folium must not run through Jinja, as it does all other."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def render(self, **kwargs: Any) -> str:
        return self.text


class EmbeddedMap(NamedTuple):
    """A folium map in pieces, to go in a page of ours after `map_scripts`."""

    element: Markup
    script: Markup
    variable: Markup


def embedded_map(name: str) -> EmbeddedMap:
    """The map of a page whose own script draws the plan, from the data that `Plan.map` has too."""
    empty = PlanMap(name=name)
    empty.render()
    figure: Any = empty.get_root()
    return EmbeddedMap(
        *map(Markup, (figure.html.render(), figure.script.render(), empty.get_name()))
    )
