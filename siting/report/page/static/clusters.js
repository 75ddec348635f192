// Tie a dendrogram or a mixture to the map. `data` is explain.py's, and null in public.
function startClusters(section, data, view) {
  const { PALETTE, paint, sphere } = Siting;
  const { sites } = view.plan;
  const { store } = view;

  for (const branch of section.querySelectorAll("path[data-site]")) {
    const site = sites.find(({ id }) => id === branch.dataset.site); // a public map omits lone ones
    branch.style.setProperty("--colour", site ? PALETTE[site.colour] : Siting.MapView.PLAIN);
  }

  const button = Siting.partsOf(section)("by-cluster");
  if (button) {
    const status = "Coloured by cluster, not by nearest site";
    view.addOverlay("clusters", () => {
      return { ...view.plan, site: Siting.unpack(data.clusters), state: null, areas: null, status };
    });
    const show = (on) => store.set({ overlay: on ? { name: "clusters" } : null });
    const tick = Siting.tick("clusters", show);
    store.watch(({ overlay }) => (tick.checked = overlay?.name === "clusters"));
    button.onclick = () => {
      show(true);
      view.scrollTo();
    };
    view.dock(Siting.element("label", {}, tick, " Colour by cluster"));
  }

  if (data?.ellipses) {
    const corners = Siting.unpackPlaces(data.ellipses);
    const each = corners.length / sites.length;
    const outlines = sites.map((site, row) => {
      const own = corners.slice(row * each, (row + 1) * each);
      let lon = view.latLng(site).lng;
      // One step past the end closes the line, even around a pole.
      return [...own, own[0]].map((corner) => [(lon = sphere.unwrap(corner.lon, lon)), corner.lat]);
    });
    view.addLayer({
      name: "ellipses",
      applies: (scene) => !scene.status || scene.overlay === "clusters",
      keys: () => [["outline", "Ellipses", PALETTE[0]]],
      paint(context, frame) {
        const width = frame.ratio * (sites.length > 60 ? 1 : 2);
        outlines.forEach((outline, row) => {
          const path = paint.path(frame, [outline]);
          for (const [strokeStyle, lineWidth] of [
            ["#ffffffc0", 2 * width],
            [PALETTE[sites[row].colour], width],
          ]) {
            Object.assign(context, { strokeStyle, lineWidth, lineJoin: "round" }).stroke(path);
          }
        });
      },
    });
  }
}
