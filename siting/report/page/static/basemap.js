// The street map: the one thing that needs a network. Everything else reads without it.
// `onShown` is called when its first tile has arrived.
Siting.addBaseMap = function (map, tiles, onShown) {
  const OPENFREEMAP = "https://tiles.openfreemap.org/planet";
  const CREDIT =
    '<a href="https://openfreemap.org">OpenFreeMap</a> ' +
    '<a href="https://www.openmaptiles.org/">© OpenMapTiles</a> Data from ' +
    '<a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a>';

  /** A quiet style for the OpenMapTiles schema. */
  function streets(url) {
    const { PolygonSymbolizer, LineSymbolizer, CenteredTextSymbolizer, LineLabelSymbolizer } =
      protomapsL;
    const among =
      (...kinds) =>
      (_, feature) =>
        kinds.includes(feature.props.class);
    const fill = (dataLayer, colour, filter) => ({
      dataLayer,
      filter,
      symbolizer: new PolygonSymbolizer({ fill: colour }),
    });
    const line = (dataLayer, color, width, filter) => ({
      dataLayer,
      filter,
      symbolizer: new LineSymbolizer({ color, width }),
    });
    const road = (color, width, ...kinds) =>
      line("transportation", color, (zoom) => width * 1.35 ** (zoom - 12), among(...kinds));
    const text = (font) => ({
      font: `${font} sans-serif`,
      fill: "#5b6673",
      stroke: "#fff",
      width: 1.5,
    });
    const place = (font, minzoom, ...kinds) => ({
      dataLayer: "place",
      minzoom,
      filter: among(...kinds),
      sort: (a, b) => a.rank - b.rank,
      symbolizer: new CenteredTextSymbolizer(text(font)),
    });
    return protomapsL.leafletLayer({
      url,
      attribution: CREDIT,
      maxDataZoom: 14,
      paintRules: [
        fill("landcover", "#ecf0e8", among("wood", "grass")),
        fill("landuse", "#eeece7", among("residential")),
        fill("water", "#d5e1ea"),
        line("waterway", "#d5e1ea", 1),
        { ...fill("building", "#e5e2dc"), minzoom: 15 },
        line("boundary", "#c4bfcc", 1, (_, { props }) => props.admin_level <= 4 && !props.maritime),
        road("#e0ddd6", 0.7, "minor", "service"),
        road("#d9d5cc", 1.3, "secondary", "tertiary"),
        road("#cdc8bd", 2.2, "motorway", "trunk", "primary"),
      ],
      labelRules: [
        place("600 13px", 4, "city"),
        { ...place("600 12px", 0, "country"), maxzoom: 6 },
        { ...place("italic 11px", 4, "state"), maxzoom: 8 },
        place("12px", 9, "town"),
        place("11px", 12, "village", "suburb"),
        {
          dataLayer: "transportation_name",
          minzoom: 14,
          symbolizer: new LineLabelSymbolizer(text("11px")),
        },
      ],
    });
  }

  async function add() {
    const show = (layer) => layer.once("tileload", onShown).addTo(map);
    if (tiles.url) return show(L.tileLayer(tiles.url, { attribution: tiles.credit }));
    // The index names this week's tiles. If it cannot be had, no tile is asked for.
    const index = await fetch(OPENFREEMAP)
      .then((reply) => reply.json())
      .catch(() => null);
    if (index) show(streets(index.tiles[0]));
  }

  if (!tiles) return;
  if (navigator.onLine) add();
  else addEventListener("online", add, { once: true });
};
