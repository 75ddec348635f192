// The sites on the map: their colours, numbered markers and details.

// Okabe and Ito's colours, which colour-blind readers can tell apart.
Siting.PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];

/** Give each site without a colour the one whose nearest use is farthest away. */
Siting.colourSites = function (sites) {
  const spots = sites.map(({ lon, lat }) => Siting.sphere.embed(lon, lat));
  sites.forEach((site, row) => {
    if (site.colour !== undefined) return;
    const [x, y, z] = spots[row];
    const gaps = Siting.PALETTE.map(() => Infinity);
    sites.forEach(({ colour }, other) => {
      if (colour === undefined) return;
      const gap =
        (spots[other][0] - x) ** 2 + (spots[other][1] - y) ** 2 + (spots[other][2] - z) ** 2;
      gaps[colour] = Math.min(gaps[colour], gap);
    });
    site.colour = gaps.indexOf(Math.max(...gaps));
  });
};

Siting.Markers = class {
  static MOST = 300; // more than this in view are drawn on a canvas, without numbers

  constructor(view) {
    this.view = view;
    this.markers = new Map();
  }

  /** Markers for the scene's sites in view. Returns those that there is no room for. */
  update() {
    const { map, scene } = this.view;
    const bounds = map.getBounds().pad(0.05);
    const inView = scene.sites.filter(
      (site) => site === this.held || bounds.contains(this.view.latLng(site)),
    );
    const shown = new Set(inView.length > Siting.Markers.MOST ? [] : inView);
    for (const [site, marker] of this.markers) {
      if (shown.has(site)) continue;
      this.markers.delete(site);
      marker.remove();
    }
    for (const site of shown) {
      if (!this.markers.has(site)) this.markers.set(site, this.add(site));
      else if (site !== this.held) this.markers.get(site).setLatLng(this.view.latLng(site));
    }
    if (!this.held) this.resize();
    this.fanOut();
    return shown.size ? [] : inView;
  }

  /** New units lie on top, so only other new ones crowd them: a few among many old stand out. */
  resize() {
    const sites = [...this.markers.keys()];
    const [ofAll, ofNew] = [this.room(sites), this.room(sites.filter((site) => !site.existing))];
    for (const [site, marker] of this.markers) {
      marker.getElement().dataset.room = site.existing ? ofAll : ofNew;
    }
  }

  /** How much room a typical marker has, which decides its size and whether its number fits. */
  room(sites) {
    const points = sites.map((site) => this.view.map.project(this.view.latLng(site)));
    const gaps = points.map((point) => Math.min(...points.map((p) => p.distanceTo(point) || 99)));
    const typical = gaps.sort((a, b) => a - b)[gaps.length >> 1];
    return typical < 19 && sites.length > 12 ? "none" : typical < 38 ? "little" : "enough";
  }

  /** Units that share a position stand side by side, so that each can be read and picked. */
  fanOut() {
    const stacks = new Map();
    for (const [{ lon, lat }, marker] of this.markers) {
      stacks.set(`${lon} ${lat}`, [...(stacks.get(`${lon} ${lat}`) ?? []), marker.getElement()]);
    }
    for (const stack of stacks.values()) {
      stack.forEach(
        ({ style }, at) => (style.translate = `${22 * (at - (stack.length - 1) / 2)}px`),
      );
    }
  }

  add(site) {
    const { map, scene } = this.view;
    const pin = Siting.element(
      "span",
      { className: `pin${site.existing ? " existing" : ""}` },
      site.label,
    );
    pin.style.setProperty("--colour", Siting.PALETTE[site.colour]);
    const marker = L.marker(this.view.latLng(site), {
      icon: L.divIcon({ html: pin, className: "site", iconSize: [26, 26], popupAnchor: [0, -10] }),
      title: site.name,
      draggable: Boolean(scene.editor),
      zIndexOffset: site.existing ? 0 : 1000,
      riseOnHover: true,
    });
    marker
      .bindPopup(() => this.details(site), { minWidth: 190, autoPanPaddingTopLeft: [50, 46] })
      .addTo(map);
    marker.getElement().setAttribute("aria-label", site.name);
    if (scene.editor) this.allowEditing(marker, site, scene.editor);
    return marker;
  }

  allowEditing(marker, site, editor) {
    const { map } = this.view;
    const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
    marker.on("dragstart", () => (this.held = site));
    marker.on("drag", () => editor.move(site, marker.getLatLng()));
    marker.on("dragend", () => {
      this.held = null;
      this.update();
    });
    marker.getElement().addEventListener("keydown", (event) => {
      if (arrows[event.key]) {
        const step = L.point(arrows[event.key]).multiplyBy(event.shiftKey ? 25 : 5);
        editor.move(site, map.unproject(map.project(marker.getLatLng()).add(step)));
        map.panInside(marker.getLatLng(), { padding: [20, 20], animate: false });
      } else if (event.key === "Delete" || event.key === "Backspace") {
        editor.remove(site);
      } else return;
      L.DomEvent.stop(event);
    });
  }

  details(site) {
    const { element, format } = Siting;
    const { editor, sites, unit, words, status, weighted } = this.view.scene;
    const figures = site.figures ?? {};
    const amount = (value) => value.toLocaleString("en-US");
    const rows = [
      ["Accidents served", figures.accidents, format.number],
      ["Their weight", weighted ? figures.weight : null, amount],
      ["Load", figures.load, amount],
      ["Capacity", figures.capacity, amount],
      ["Cost", figures.cost, amount],
      [words?.covered, figures.covered, format.share],
      ["Mean", figures.mean, (value) => format.travel(value, unit)],
      ["Worst", figures.max, (value) => format.travel(value, unit)],
    ].filter(([, value]) => value !== null && value !== undefined);
    const list = rows.flatMap(([term, value, write]) => [
      element("dt", {}, term),
      element("dd", {}, write(value)),
    ]);
    return element(
      "div",
      { className: "details" },
      element("strong", {}, site.name),
      element("p", {}, [site.note ?? (site.existing ? "Existing unit" : words?.note), status].filter(Boolean).join(" · ")),
      element("dl", {}, ...list),
      editor &&
        sites.length > 1 &&
        element("button", { onclick: () => editor.remove(site) }, "Remove this site"),
    );
  }

  /** Bring a site into view, close enough to have a marker, and give it the keyboard. */
  focus(site) {
    const { map } = this.view;
    map.panInside(this.view.latLng(site), { padding: [40, 40], animate: false });
    for (
      this.update();
      !this.markers.has(site) && map.getZoom() < map.getMaxZoom();
      this.update()
    ) {
      map.setView(this.view.latLng(site), map.getZoom() + 1, { animate: false });
    }
    this.markers.get(site)?.getElement().focus({ preventScroll: true });
    return this.markers.get(site);
  }
};
