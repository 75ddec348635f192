"""The folium map that a plan is drawn on."""

from typing import Any

import folium

from siting.report.page.assets import data_block, map_scripts, map_styles


class PlanMap(folium.Map):
    """A map with all that it needs inside it. With `data` from `map_data`, it draws that plan."""

    def __init__(self, data: dict[str, Any] | None = None) -> None:
        super().__init__(
            tiles=None, control_scale=True, zoom_snap=0.1, maxZoom=18, font_size="13px"
        )
        self.data = data

    def render(self, **kwargs: Any) -> Any:
        # Markers and popups that a user adds need folium's usual libraries, from the network.
        extended = bool(self._children)
        self.default_js = [
            link for link in folium.Map.default_js if extended and link[0] != "leaflet"
        ]
        self.default_css = folium.Map.default_css if extended else []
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


def empty_map(name: str) -> tuple[str, str, str]:
    """Its element, its script and its variable, which `name` keeps the same from run to run."""
    empty = PlanMap()
    empty._id = name
    empty.glyphicons_css = ""
    empty.render()
    figure: Any = empty.get_root()
    return figure.html.render(), figure.script.render(), empty.get_name()
