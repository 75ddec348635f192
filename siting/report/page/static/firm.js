// Search areas, runners-up and the sites of resampled plans. `data` is sections/firm.py's.
function startElsewhere(section, data, view) {
  const areas = Siting.unpackShapes(data);
  if (areas.length) {
    view.addLayer({
      name: "searchAreas",
      keys: () => [["area", "Search areas", "#ffd60a99"]],
      paint(context, frame) {
        const style = { fillStyle: "#ffd60a80", strokeStyle: "#14202e", lineJoin: "round" };
        Object.assign(context, style, { lineWidth: 1.2 * frame.ratio });
        for (const rings of areas) {
          const path = Siting.paint.path(frame, rings);
          context.fill(path, "evenodd");
          context.stroke(path);
        }
      },
    });
  }
  for (const button of section.querySelectorAll("[data-area]")) {
    button.onclick = () => {
      const corners = areas[button.dataset.area].flat();
      const bounds = L.latLngBounds(corners.map(([lon, lat]) => [lat, lon]));
      if (view.scene.status) Siting.whatIf.reset();
      view.scrollTo();
      view.map.fitBounds(bounds.pad(0.3), { maxZoom: 17 });
    };
  }
  for (const button of section.querySelectorAll("[data-place]")) {
    const [lon, lat] = button.dataset.place.split(",").map(Number);
    const place = { lon, lat, name: button.textContent };
    button.onclick = () => {
      view.scrollTo();
      if (!Siting.whatIf.swap(button.dataset.instead, place))
        view.popup.open({ spot: place }, true);
    };
  }
}

function startLandings(section, data, view) {
  const landings = Siting.unpackPlaces(data);
  view.addLayer({
    name: "landings",
    keys: () => [["dot", "Sites of resampled plans", "#5b1a8c"]],
    paint(context, frame) {
      context.fillStyle = "#5b1a8c59";
      for (const site of landings) Siting.paint.disc(context, frame, site, 4.5);
    },
  });
}
