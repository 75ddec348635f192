// Tie a dendrogram or a mixture to the map. `data` is explain.py's, and null in public.
function startClusters(section, data, view) {
  const { PALETTE, paint, sphere } = Siting;
  const { sites } = view.plan;
  let byCluster;

  for (const branch of section.querySelectorAll("path[data-site]")) {
    const site = sites.find(({ id }) => id === branch.dataset.site); // a public map omits lone ones
    branch.style.setProperty("--colour", site ? PALETTE[site.colour] : Siting.MapView.PLAIN);
  }

  const button = section.querySelector('[data-part="by-cluster"]');
  if (button) {
    const tick = Siting.element("input", { type: "checkbox" });
    tick.onchange = () => {
      const status = "Coloured by cluster, not by nearest unit";
      byCluster ??= { ...view.plan, site: Siting.unpack(data.clusters), state: null, areas: null, status };
      if (tick.checked) view.show(byCluster);
      else view.reset();
    };
    button.onclick = () => {
      if (!tick.checked) tick.click();
      view.map.getContainer().scrollIntoView({ block: "center" });
    };
    view.dock(Siting.element("label", {}, tick, " Colour by cluster"));
    view.sheets.push({ draw: () => (tick.checked = view.scene === byCluster) });
  }

  if (data?.ellipses) {
    const numbers = Siting.unpack(data.ellipses);
    const each = numbers.length / sites.length;
    const outlines = sites.map((site, row) => {
      let lon = view.latLng(site).lng;
      // One step past the end closes the line, even around a pole.
      return Array.from({ length: each / 2 + 1 }, (_, step) => {
        const at = row * each + ((2 * step) % each);
        return [(lon = sphere.unwrap(numbers[at], lon)), numbers[at + 1]];
      });
    });
    const tick = Siting.element("input", { type: "checkbox", checked: true, onchange: () => view.draw() });
    const sheet = new Siting.Sheet(view.map, (context, frame) => {
      if (!tick.checked || (view.scene.status && view.scene !== byCluster)) return;
      const width = frame.ratio * (sites.length > 60 ? 1 : 2);
      outlines.forEach((outline, row) => {
        context.beginPath();
        paint.trace(context, frame, outline);
        for (const [strokeStyle, lineWidth] of [["#ffffffc0", 2 * width], [PALETTE[sites[row].colour], width]]) {
          Object.assign(context, { strokeStyle, lineWidth, lineJoin: "round" }).stroke();
        }
      });
    });
    sheet.canvas.classList.add("ellipses");
    view.sheets.push(sheet);
    view.dock(Siting.element("label", {}, tick, " Ellipses"));
    sheet.draw();
  }
}
