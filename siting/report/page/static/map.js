// A plan on a Leaflet map. `data` is what map/data.py's `map_data` makes.
//
// A scene is what the map shows: {sites, site, state} (for each dot its site's row, and 0 when
// reached, 1 beyond the radius, 2 unreachable), and optionally ringM, areas, roads, closed,
// words, status, and an editor with move(site, latLng) and remove(site).
Siting.MapView = class {
  static INK = "#14202e";
  static PLAIN = "#8793a1";
  static OVER_ROADS = "#4a2d6b";
  static TOWNS_CREDIT = 'Towns: <a href="https://www.geonames.org">GeoNames</a>, CC BY 4.0';
  static HEAT = ["#fde7a9", "#fdc875", "#f89a52", "#e2653f", "#b5364a", "#701f57"];

  constructor(map, data) {
    Object.assign(this, { map, middle: data.middle, dots: this.readDots(data.dots, data.middle) });
    this.plan = this.scene = this.sceneOf(data.plan);
    map.getContainer().classList.add("siting-map");
    map.attributionControl.setPrefix('<a href="https://leafletjs.com">Leaflet</a>');
    if (data.credit) map.attributionControl.addAttribution(data.credit);
    const bounds = this.fit();
    // Across a continent, areas would spread over seas and other countries.
    const vast = bounds.getSouthWest().distanceTo(bounds.getNorthEast()) > 2e6;
    this.on = { accidents: true, areas: !data.plan.roads && !vast, reach: true, density: false };
    this.sheets = [this.paintGround, this.paintDots, this.paintReach].map(
      (paint) => new Siting.Sheet(map, paint.bind(this)),
    );
    this.markers = new Siting.Markers(this);
    this.legend = new Siting.Legend(this);
    this.towns = data.towns;
    if (this.towns.length) map.attributionControl.addAttribution(Siting.MapView.TOWNS_CREDIT);
    Siting.addBaseMap(map, data.tiles, () => {
      this.towns = [];
      this.draw();
    });
    map.on("moveend", () => this.draw());
    addEventListener("beforeprint", () => this.layOut(true));
    addEventListener("afterprint", () => this.layOut(false));
    this.show(this.plan);
  }

  readDots({ cellM, cellDeg, ...packed }, middle) {
    const [count, weight, lat] = [packed.count, packed.weight, packed.lat].map(Siting.unpack);
    const lon = Siting.unpack(packed.lon).map((value) => Siting.sphere.unwrap(value, middle));
    const [x, y] = [lon.map(Siting.mercator.x), lat.map(Siting.mercator.y)];
    return { length: lon.length, lon, lat, x, y, count, weight, cellM, cellDeg };
  }

  /** The scene of what map/data.py's `plan_data` makes. */
  sceneOf({ site, state, roads, ...plan }) {
    Siting.colourSites(plan.sites);
    if (roads) {
      const x = Siting.unpack(roads.lon).map(Siting.mercator.x);
      const y = Siting.unpack(roads.lat).map(Siting.mercator.y);
      roads = { x, y, band: Siting.unpack(roads.band), keys: roads.keys };
    }
    return { ...plan, roads, site: Siting.unpack(site), state: Siting.unpack(state) };
  }

  show(scene) {
    Siting.colourSites(scene.sites);
    const sameGround =
      scene !== this.plan && ["areas", "roads"].every((key) => scene[key] === this.scene[key]);
    this.scene = scene;
    this.legend.update();
    this.draw(sameGround);
  }

  reset() {
    this.show(this.home?.() ?? this.plan);
  }

  recolour(codes, keys) {
    this.show({ ...this.scene, site: codes, keys, state: null });
  }

  /** Each dot's nearest site on the sphere: for colours, not for figures. */
  nearest(sites) {
    this.straight ??= new Siting.Measure(this.dots, { perM: 1, delay: 0 });
    return this.straight.serve(sites).slice();
  }

  dock(controls) {
    document.querySelector(".dock").append(controls);
  }

  latLng({ lon, lat }) {
    return L.latLng(lat, Siting.sphere.unwrap(lon, this.middle));
  }

  /** Show every accident and new site. Existing units far away would only shrink the rest. */
  fit() {
    const { lon, lat, length } = this.dots;
    const sites = this.plan.sites.filter((site) => !site.existing || site.figures?.accidents);
    sites.push(...(this.plan.closed ?? []));
    const bounds = L.latLngBounds((length ? sites : this.plan.sites).map((s) => this.latLng(s)));
    for (const pick of length ? [Math.min, Math.max] : []) {
      bounds.extend([lat, lon].map((values) => values.reduce((a, b) => pick(a, b))));
    }
    if (!bounds.isValid()) bounds.extend([0, this.middle]);
    this.map.fitBounds(bounds, { padding: [26, 26], maxZoom: 15, animate: false });
    return bounds;
  }

  /** Paper has another shape, and the browser prints without waiting for a resize. */
  layOut(printing) {
    const { map } = this;
    if (printing) this.onScreen = [map.getCenter(), map.getZoom()];
    Siting.printing = printing;
    document.documentElement.classList.toggle("printing", printing);
    map.invalidateSize({ animate: false });
    if (printing) this.fit();
    else map.setView(...this.onScreen, { animate: false });
  }

  draw(sameGround = false) {
    this.unmarked = this.markers.update();
    this.sheets.slice(sameGround ? 1 : 0).forEach((sheet) => sheet.draw());
  }

  /** Two scales of colour at once cannot be read, so dots over coloured roads all look alike. */
  get overRoads() {
    return Boolean(this.on.reach && this.scene.roads && !this.scene.keys && !this.dots.cellDeg);
  }

  paintGround(context, frame) {
    const { areas, sites, roads } = this.scene;
    Object.assign(context, { lineWidth: frame.ratio, lineJoin: "round", strokeStyle: "#14202e38" });
    const offSeam = new Path2D(); // areas are cut at the 180th meridian, which is no border
    offSeam.rect(0, 0, frame.width, frame.height);
    const seam = frame.x(Siting.sphere.unwrap(180, this.middle));
    offSeam.rect(seam - frame.ratio, 0, 2 * frame.ratio, frame.height);
    (this.on.areas ? (areas ?? []) : []).forEach((area, row) => {
      if (!area) return;
      context.beginPath();
      for (const rings of area.type === "Polygon" ? [area.coordinates] : area.coordinates) {
        const mean = rings[0].reduce((sum, [lon]) => sum + lon, 0) / rings[0].length;
        const shift = Siting.sphere.unwrap(mean, this.middle) - mean;
        rings.forEach((ring) => Siting.paint.trace(context, frame, ring, shift));
      }
      context.fillStyle = `${Siting.PALETTE[sites[row].colour]}17`;
      context.fill("evenodd");
      context.save();
      context.clip(offSeam, "evenodd");
      context.stroke();
      context.restore();
    });
    if (this.on.density) Siting.paint.density(context, frame, this.dots, Siting.MapView.HEAT);
    if (this.on.reach && roads) {
      Siting.paint.roads(
        context,
        frame,
        roads,
        roads.keys.map((key) => key.colour),
      );
    }
  }

  paintDots(context, frame) {
    if (!this.on.accidents) return;
    const { paint, MapView, PALETTE } = Siting;
    const [dots, { site, state, sites, keys }] = [this.dots, this.scene];
    const colours = keys?.map((key) => key.colour) ?? sites.map((each) => PALETTE[each.colour]);
    const [rgbs, plain, ink] = [
      colours.map(paint.rgb),
      paint.rgb(MapView.PLAIN),
      paint.rgb(MapView.INK),
    ];
    const [reached, missed, cutOff] = paint.byState(frame, dots, state);
    const inView = reached.count + missed.count + cutOff.count;
    const room = Math.sqrt(frame.width * frame.height) / frame.ratio;
    const size = (count, least) =>
      frame.ratio * Math.max(least, Math.min(4, room / 46 / count ** 0.25));
    const image = context.createImageData(frame.width, frame.height);
    if (!dots.cellDeg) {
      const radius = size(inView * (this.overRoads ? 8 : 1), 0.7);
      const dot = paint.mark("dot", radius, inView > 30000 ? 0.45 : 0.8);
      const dark = this.overRoads && paint.rgb(MapView.OVER_ROADS);
      paint.imprint(image, reached, dot, (row) => dark || (rgbs[site?.[row]] ?? plain));
    }
    const cross = size(5 * missed.count, 1); // thousands of them would hide all the rest
    paint.imprint(
      image,
      missed,
      paint.mark("cross", cross, missed.count > 3000 ? 0.4 : 1),
      () => ink,
    );
    paint.imprint(image, cutOff, paint.mark("ring", size(cutOff.count, 2), 1), () => ink);
    context.putImageData(image, 0, 0);
    if (dots.cellDeg) {
      context.globalCompositeOperation = "destination-over";
      paint.cells(context, frame, dots, (dot) => colours[site?.[dot]] ?? MapView.PLAIN);
    }
  }

  paintReach(context, frame) {
    const { ringM, sites } = this.scene;
    const place = (site) => site && [frame.x(this.latLng(site).lng), frame.y(site.lat)];
    const many = sites.length > 30;
    Object.assign(context, {
      lineWidth: frame.ratio,
      strokeStyle: many ? "#14202e40" : "#14202e80",
    });
    context.setLineDash(many ? [] : [4 * frame.ratio, 3 * frame.ratio]);
    for (const site of this.on.reach && ringM > 0 ? sites : []) {
      const { lng, lat } = this.latLng(site);
      context.beginPath();
      Siting.paint.trace(context, frame, Siting.sphere.circle(lng, lat, ringM, many ? 36 : 120));
      context.stroke();
    }
    context.setLineDash([]);
    for (const unit of this.scene.closed ?? []) {
      Siting.paint.departure(context, frame, ...[unit, sites[unit.to]].map(place));
    }
    context.lineWidth = frame.ratio;
    for (const site of this.unmarked) {
      const [[x, y], half] = [place(site), 2 * frame.ratio];
      context.beginPath();
      context.roundRect(x - half, y - half, 2 * half, 2 * half, site.existing ? 0 : half);
      context.fillStyle = site.existing ? "#fff" : Siting.MapView.INK;
      context.strokeStyle = site.existing ? Siting.MapView.INK : "#fff";
      context.fill();
      context.stroke();
    }
    Siting.paintTowns(context, frame, this);
  }
};

/** In a page, the wheel and one finger scroll the page until the reader has entered the map. */
Siting.wheelOnFocus = function (map) {
  const handlers = [map.scrollWheelZoom, ...(L.Browser.mobile ? [map.dragging] : [])];
  const allow = (wanted) => handlers.forEach((each) => each[wanted ? "enable" : "disable"]());
  allow(false);
  map.on("click focus", () => allow(true)).on("blur", () => allow(false));
};
