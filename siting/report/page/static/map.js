// A plan on a Leaflet map. `data` is what map/data.py's `map_data` makes.
//
// A scene is what the map shows: {sites, site, state} (for each dot its site's row, and 0 when
// reached, 1 beyond the radius, 2 unreachable), with the plan's words and unit. It may have ringM,
// areas, roads, closed, spare, keys (then `site` picks a key's colour), an editor (whatif.js), and,
// when it is not the plan, a status that says what it is.
Siting.MapView = class {
  static INK = "#14202e";
  static PLAIN = "#8793a1";

  /** `source(state)` gives the scene, while no overlay takes its place. */
  constructor(map, data, store = new Siting.Store()) {
    Object.assign(this, { map, data, store, middle: data.middle, name: map.getContainer().id });
    this.dots = this.readDots(data.dots, data.middle);
    this.plan = this.scene = this.sceneOf(data.plan);
    this.source = () => this.plan;
    this.framed = [...this.plan.sites, ...this.plan.closed]; // besides the scene's own sites
    this.overlays = {};
    map.getContainer().classList.add("siting-map");
    map.attributionControl.setPrefix('<a href="https://leafletjs.com">Leaflet</a>');
    data.credits.forEach((credit) => map.attributionControl.addAttribution(credit));
    this.fit();
    this.paper = new Siting.Paper(this);
    this.base = new Siting.BaseMap(map, data, () => {
      if (this.base.shown) this.paper.prepare();
      this.draw();
    });
    this.layers = Siting.mapLayers(this);
    this.sheets = [true, false].map(
      (ground) => new Siting.Sheet(map, (context, frame) => this.paint(context, frame, ground)),
    );
    this.markers = new Siting.Markers(this);
    this.popup = new Siting.Popup(this);
    this.legend = new Siting.Legend(this);
    map.on("moveend", () => this.draw());
    store.watch(() => this.update());
  }

  readDots({ cellM, cellDeg, ...packed }, middle) {
    const [count, weight, lat] = [packed.count, packed.weight, packed.lat].map(Siting.unpack);
    const lon = Siting.unpack(packed.lon).map((value) => Siting.sphere.unwrap(value, middle));
    const [x, y] = [lon.map(Siting.mercator.x), lat.map(Siting.mercator.y)];
    return { length: lon.length, lon, lat, x, y, count, weight, cellM, cellDeg };
  }

  /** The scene of what map/data.py's `plan_data` makes. */
  sceneOf({ site, state, areas, roads, closed = [], figures = {}, ...plan }) {
    for (const [name, packed] of Object.entries(figures)) {
      Siting.unpack(packed).forEach((value, row) => {
        if (!Number.isNaN(value)) (plan.sites[row].figures ??= {})[name] = value;
      });
    }
    Siting.colourSites(plan.sites);
    for (const unit of [...plan.sites, ...closed]) unit.key = unit.id;
    for (const { key, to } of closed) if (to >= 0) plan.sites[to].from = key;
    if (roads) {
      const x = Siting.unpack(roads.lon).map(Siting.mercator.x);
      const y = Siting.unpack(roads.lat).map(Siting.mercator.y);
      roads = { x, y, band: Siting.unpack(roads.band), keys: roads.keys };
    }
    [site, state] = [site, state].map((packed) => packed && Siting.unpack(packed));
    return { ...plan, closed, areas: areas && Siting.unpackShapes(areas), roads, site, state };
  }

  /** See panel.py. It lies above the other layers of its sheet, and beneath names. */
  addLayer({ applies = (scene) => !scene.status, ...layer }) {
    const names = this.layers.findIndex((each) => each.id === "names");
    this.layers.splice(names, 0, { applies, ...layer });
    this.sameGround = null;
    this.update();
  }

  /** `sceneAt(at)` is shown in place of the plan while the state's overlay is {name, at}. */
  addOverlay(name, sceneAt) {
    const { words, unit } = this.plan;
    const scene = (at) => ({ words, unit, ...sceneAt(at), overlay: name });
    this.overlays[name] = Siting.remembered(scene);
  }

  isOn(name) {
    const { on = true } = this.layers.find((layer) => layer.name === name);
    return this.store.state.layers[name] ?? on;
  }

  update() {
    const { state } = this.store;
    const { overlay, layers, wide } = state;
    const scene = overlay ? this.overlays[overlay.name](overlay.at) : this.source(state);
    Siting.colourSites(scene.sites);
    this.scene = scene;
    if (wide !== Boolean(this.wide)) {
      this.wide = wide;
      this.fit();
    }
    const ground = [scene.areas, scene.roads, scene.status, overlay, layers];
    this.legend.update();
    this.draw(this.sameGround?.every((part, at) => part === ground[at]));
    this.sameGround = ground;
    this.popup.update();
  }

  draw(sameGround = false) {
    this.markers.update();
    this.sheets.slice(sameGround ? 1 : 0).forEach((sheet) => sheet.draw());
  }

  /** The street map that lies beneath the layers now, if any. */
  get beneath() {
    return Siting.printing ? this.paper.base : this.withoutBase ? null : this.base;
  }

  /** The layers that the scene has something for, whether on or off. */
  get offered() {
    return this.layers.filter(({ applies }) => !applies || applies(this.scene));
  }

  paint(context, frame, ground) {
    frame.place = (spot) => [frame.x(this.latLng(spot).lng), frame.y(spot.lat)];
    for (const layer of this.offered) {
      if (Boolean(layer.ground) !== ground || (layer.name && !this.isOn(layer.name))) continue;
      context.save();
      layer.paint(context, frame, this.scene);
      context.restore();
    }
  }

  /** Each dot's nearest site on the sphere: for colours, not for figures. */
  nearest(sites) {
    this.straight ??= new Siting.StraightLines(this.dots, { perM: 1, delay: 0 });
    return this.straight.serve(sites).site.slice();
  }

  dock(controls) {
    document.querySelector(".dock").append(controls);
  }

  scrollTo() {
    this.map.getContainer().scrollIntoView({ block: "center" });
  }

  /** Make each button with `data-at="lon,lat"` lead to that spot, after `prepare()`. */
  followSpots(prepare = () => {}) {
    for (const button of document.querySelectorAll("[data-at]")) {
      const [lon, lat] = button.dataset.at.split(",").map(Number);
      button.addEventListener("click", () => {
        prepare();
        this.scrollTo();
        this.popup.open({ spot: { lon, lat, name: `Accident ${button.textContent}` } }, true);
      });
    }
  }

  latLng({ lon, lat }) {
    return L.latLng(lat, Siting.sphere.unwrap(lon, this.middle));
  }

  /** Of these sites, those on the mainland and the rest. Idle units would only shrink the map. */
  nearAndFar(sites) {
    const { box, mainland } = this.data.frame;
    const near = mainland && Siting.boundsOf(mainland.box).pad(0.05);
    const groups = [[], []];
    for (const site of sites) {
      const idle = box && site.existing && !site.figures?.accidents && site.to === undefined;
      if (!idle) groups[near && !near.contains(this.latLng(site)) ? 1 : 0].push(site);
    }
    return groups;
  }

  bounds() {
    const { box, mainland } = this.data.frame;
    const bounds = Siting.boundsOf(mainland && !this.wide ? mainland.box : box);
    const [near, far] = this.nearAndFar([...this.framed, ...this.scene.sites]);
    for (const site of this.wide ? [...near, ...far] : near) bounds.extend(this.latLng(site));
    return bounds.isValid() ? bounds : bounds.extend([0, this.middle]);
  }

  /** The margins keep accidents from under the buttons, the status and the credits. */
  fit(map = this.map) {
    if (!map.getSize().x) return;
    const margins = { paddingTopLeft: [46, 44], paddingBottomRight: [20, 44] };
    map.fitBounds(this.bounds(), { ...margins, maxZoom: 15, animate: false });
  }
};

/** From [west, south, east, north], if there is a box. */
Siting.boundsOf = (box) => L.latLngBounds(box && [[box[1], box[0]], [box[3], box[2]]]);
