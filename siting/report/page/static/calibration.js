// The map of a calibration's errors: cells, stations, and where a station's calls suggest it is.
{
  const { map: data, degrees, cells, keys } = Siting.read("calibration-data");
  const map = L.map("error-map", { zoomSnap: 0.1, maxZoom: 18, fadeAnimation: false });
  const view = (Siting.view = new Siting.MapView(map, data));
  const suspects = view.plan.sites.filter((station) => station.likelier);
  const corner = (column, row) => ({ lon: column * degrees[0], lat: row * degrees[1] });

  view.addLayer({
    name: "errors",
    ground: true,
    keys: () => keys.map(([label, colour]) => ["area", label, `${colour}b3`]),
    paint(context, frame) {
      for (const [column, row, colour] of cells) {
        const [left, bottom] = frame.place(corner(column, row));
        const [right, top] = frame.place(corner(column + 1, row + 1));
        context.fillStyle = `${colour}b3`;
        context.fillRect(left, top, right - left - frame.ratio / 2, bottom - top - frame.ratio / 2);
      }
    },
  });
  view.addLayer({
    keys: () => [suspects.length && ["move", "To a likelier position"]],
    paint(context, frame) {
      for (const station of suspects) {
        const [lon, lat] = station.likelier;
        Siting.paint.departure(context, frame, station, { lon, lat }, 0);
      }
    },
  });
  map.on("click", ({ latlng }) => {
    const within = ([column, row]) =>
      L.latLngBounds(
        view.latLng(corner(column, row)),
        view.latLng(corner(column + 1, row + 1)),
      ).contains(latlng);
    const [column, row, , note] = cells.find(within) ?? [];
    if (note)
      view.popup.open({ spot: { ...corner(column + 0.5, row + 0.5), name: "This cell", note } });
  });

  L.control.scale().addTo(map);
  Siting.finishPage([view]);
}
