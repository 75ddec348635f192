// Other numbers of units, and sites and a radius of the reader's own. `data` is whatif.py's.
//
// In the state:
//   step     which of the plans that were tried is shown
//   edits    {step: sites}, for each that the reader has edited
//   radius   the amount in force, or null; `typed` is what the field holds, good or bad
//   past     the earlier values of those, for Undo
//   saved    the files that have been downloaded, by name
Siting.WhatIf = class {
  /** `travel` serves dots from sites, if the page can: see straight.js and excerpt.js. */
  constructor(view, data, travel) {
    Object.assign(this, { view, data, travel, store: view.store, plan: view.plan });
    const [amount, { plan }] = [data.radius?.amount ?? null, this];
    this.start = { step: data.planStep, edits: {}, radius: amount, typed: `${amount ?? ""}` };
    const carried = data.excerpt ? [...plan.sites, ...plan.closed] : [];
    carried.forEach((site, place) => (site.place = place));
    const { lonlat, ids, names, wheres } = data.excerpt?.spare ?? {};
    this.spare = (lonlat ? Siting.unpackPlaces(lonlat) : []).map((at, row) => {
      const [id, where, named] = [ids[row], wheres[row], Boolean(names[row])];
      const name = names[row] || (id ? `Site ${id}` : `Place ${row + 1}`);
      return { ...at, key: `spare ${row}`, id, name, named, where, place: carried.length + row };
    });
    this.today = [...plan.sites.filter((site) => site.existing), ...plan.closed];
    const [remove, open, move] = [this.remove, this.open, this.move].map((act) => act.bind(this));
    this.editor = travel && { remove, open, move: data.geometry && move };
    this.tried = { [data.planStep]: plan.sites };
    this.work = Siting.remembered(this.work.bind(this));
    view.source = () => this.shown.scene;
    this.store.set({ ...this.start, past: [], saved: [] });
  }

  /** What the map and the figures show. An overlay is about the plan itself. */
  get shown() {
    const { step, edits, radius } = this.store.state.overlay ? this.start : this.store.state;
    return this.work(step, edits[step], radius);
  }

  work(step, edited, amount) {
    const { data, plan, editor, view } = this;
    const given = this.sitesOf(step);
    const [sites, ownRadius] = [edited ?? given, amount !== this.start.radius];
    const mode = edited || ownRadius ? "edited" : step === data.planStep ? "plan" : "tried";
    const taken = new Set(sites.map((site) => site.place));
    const closed = edited ? this.closed(given, sites) : plan.closed;
    closed.forEach((unit) => taken.add(unit.place));
    const spare = this.spare.filter((site) => !taken.has(site.place));
    const origins = new Set(closed.map((unit) => unit.key));
    const added = sites.filter((site) => !site.existing && !origins.has(site.from)).length;
    const shown = { step, mode, sites, amount, units: edited ? added : data.steps[step].units };
    if (mode !== "edited") shown.metrics = data.steps[step].metrics;
    if (mode === "plan") return { ...shown, scene: { ...plan, spare, editor } };

    const radius = ownRadius ? this.radiusOf(amount) : (data.radius?.value ?? null);
    const text = `${amount} ${data.radiusUnit.symbol}`;
    const words = { ...plan.words, closes: edited && "Closed or removed" };
    if (ownRadius)
      Object.assign(words, { radius: text, covered: `Within ${text}`, missed: `Beyond ${text}` });
    const { stage } = data.steps[step];
    const other = stage ? `After stage ${stage}` : "Another plan tried";
    const status = mode === "edited" ? "Edited: not the plan" : other;
    const scene = { ...plan, words, status, closed, spare, editor, roads: null, state: null };
    if (sites !== plan.sites) scene.areas = null;
    if (data.geometry) scene.ringM = radius && (radius - data.geometry.delay) / data.geometry.perM;
    Siting.colourSites(sites);
    const served = this.travel?.serve(sites);
    const found = served && Siting.measure(view.dots, served, sites.length, radius);
    scene.sites = sites.map((site, row) => ({ ...site, figures: found?.each[row] }));
    // Where the page cannot measure: colours only if travel is straight, and never a figure.
    scene.site = served?.site ?? (data.nearest ? view.nearest(sites) : null);
    scene.state = found?.state;
    return { metrics: found?.metrics, ...shown, scene };
  }

  radiusOf(amount) {
    return amount && Number((amount * this.data.radiusUnit.scale).toPrecision(15));
  }

  /** The sites of a plan that was measured in Python. */
  sitesOf(step) {
    if (this.tried[step]) return this.tried[step];
    const { lonlat, ids, names, capacities, places, later } = this.data.steps[step];
    if (later) return (this.tried[step] = this.plan.sites.filter(({ id }) => !later.includes(id)));
    const sites = this.plan.sites.filter((site) => site.existing);
    Siting.unpackPlaces(lonlat).forEach((at, row) => {
      const own = { id: ids[row], name: names[row], place: places?.[row] ?? undefined };
      const [key, figures] = [`step ${step} ${row}`, { capacity: capacities[row] }];
      sites.push(this.numbered({ ...own, ...at, key, figures }, sites));
    });
    return (this.tried[step] = sites);
  }

  /** A site that has no id, or no name, goes by the first number that none of `others` has. */
  numbered(site, others) {
    let number = others.length + 1;
    const taken = ({ id, label }) => Number(id) === number || Number(label) === number;
    while (others.some(taken)) number++;
    const id = site.id || `${number}`;
    const [label, noun] = [id.length <= 4 ? id : `${number}`, this.plan.words.unit];
    const named = site.named ?? Boolean(site.name);
    return { ...site, id, label, named, name: site.name || `${noun} ${id}` };
  }

  /** Today's units and the plan's that `sites` lack, each with the row that it moved to, or -1. */
  closed(given, sites) {
    const open = new Set(sites.filter((site) => site.from !== site.key).map((site) => site.key));
    return [...this.today, ...given.filter((site) => !site.existing)]
      .filter((unit) => !open.has(unit.key))
      .map((unit) => ({ ...unit, to: sites.findIndex((site) => site.from === unit.key) }));
  }

  /** Changes of one `gesture`, such as a drag, are undone together. */
  change(changes, gesture = null) {
    const { step, edits, radius, past, overlay } = this.store.state;
    const before = { step, edits, radius, typed: `${radius ?? ""}` };
    const goesOn = gesture !== null && gesture === this.gesture;
    this.gesture = gesture;
    // Under an overlay the controls showed the plan, and it is from there that they move.
    const from = overlay && { ...this.start, edits };
    this.store.set({ ...from, ...changes, overlay: null, past: goesOn ? past : [...past, before] });
  }

  undo() {
    const { past } = this.store.state;
    this.gesture = null;
    if (past.length) this.store.set({ ...past.at(-1), overlay: null, past: past.slice(0, -1) });
  }

  /** The edits of the other plans that were tried stay. */
  reset() {
    const { [this.shown.step]: _, [this.start.step]: __, ...edits } = this.store.state.edits;
    this.change({ ...this.start, edits });
  }

  /** Existing units come first and in their order, as for `evaluate`, since that settles ties. */
  edit(sites, gesture, more) {
    const order = new Map(this.today.map((unit, row) => [unit.key, row]));
    const rank = (site) => (site.existing ? order.get(site.key) : order.size);
    const { edits, layers } = this.store.state;
    const edited = { ...edits, [this.shown.step]: sites.toSorted((a, b) => rank(a) - rank(b)) };
    const offer = this.spare.length &&
      !("spare" in layers) && { layers: { ...layers, spare: true } };
    this.change({ edits: edited, ...offer, ...more }, gesture);
  }

  /** Positions are rounded as the download writes them, so that the figures hold for it. */
  position({ lng, lat }) {
    const { unwrap } = Siting.sphere;
    const { centre = [lng, 0], half = [180, 90] } = this.data.geometry.plane ?? {};
    const inside = (value, axis) =>
      Math.max(centre[axis] - half[axis], Math.min(centre[axis] + half[axis], value));
    const rounded = (value) => Number(value.toFixed(7));
    return {
      lon: rounded(unwrap(inside(unwrap(lng, centre[0]), 0), 0)),
      lat: rounded(inside(lat, 1)),
    };
  }

  move(key, latLng, gesture) {
    const moved = (site) => ({
      ...site,
      ...this.position(latLng),
      ...(site.existing && { existing: false, from: key }),
      note: site.note ?? "Moved",
      named: false,
      where: null,
    });
    const sites = this.shown.sites.map((site) => (site.key === key ? moved(site) : site));
    this.edit(sites, gesture);
  }

  remove(key) {
    const others = this.shown.sites.filter((site) => site.key !== key);
    if (!others.length) return;
    this.edit(others, null, { selected: null });
    this.view.map.getContainer().focus({ preventScroll: true });
  }

  /** Open a closed or spare site, or any {lon, lat, name} that the page can measure from. */
  open({ to: _, ...site }) {
    const { sites, scene } = this.shown;
    const here = ({ lon, lat }) => lon === site.lon && lat === site.lat;
    if (site.key === undefined)
      site = { ...[...scene.closed, ...this.spare].find(here), ...site, to: undefined };
    site.key ??= `added ${Math.random()}`;
    if (!site.label) {
      const others = [...sites, ...scene.closed];
      const id = others.some((other) => other.id === site.id) ? "" : site.id;
      site = { ...this.numbered({ ...site, id }, others), note: "Added" };
    }
    if (!sites.some(({ key }) => key === site.key))
      this.edit([...sites, site], null, { selected: null });
    this.view.markers.focus(site.key);
  }

  /** The plan with a place instead of one of its sites. False if the page cannot measure that. */
  swap(id, place) {
    const spare = this.spare.find(({ lon, lat }) => lon === place.lon && lat === place.lat);
    if (!this.travel || !(spare || this.data.geometry)) return false;
    const others = this.plan.sites.filter((site) => site.id !== id);
    const site = { ...place, ...spare, key: spare?.key ?? `instead of ${id}`, note: "Runner-up" };
    this.change({ ...this.start, edits: this.store.state.edits }, site);
    this.edit([...others, this.numbered(site, this.plan.sites)], site, { selected: null });
    return true;
  }

  /** A new site starts at the accident that is farthest from any. */
  add() {
    const { lon, lat, weight } = this.view.dots;
    const travel = this.travel
      .serve(this.shown.sites)
      .travel.map((t, dot) => (weight[dot] ? t : -1));
    const worst = travel.reduce((best, value, dot) => (value > travel[best] ? dot : best), 0);
    this.open(this.position({ lng: lon[worst], lat: lat[worst] }));
  }

  /** The amount that `typed` means, or what is wrong with it. */
  readRadius(typed) {
    const { radius, radiusUnit } = this.data;
    const { symbol, step, delay } = radiusUnit;
    const text = typed
      .trim()
      .replace(RegExp(`\\s*${symbol}$`, "i"), "")
      .replace(/,(?!\d{3})/, ".");
    if (!text && !radius) return { amount: null };
    const amount = /^\d{0,9}(\.\d{0,6})?$/.test(text) && Number(text);
    if (!amount)
      return { fault: `Type a number of ${symbol} above 0, such as ${radius?.amount ?? 8}.` };
    if (this.radiusOf(amount) <= delay)
      return { fault: "The radius must be longer than the delay." };
    const offStep =
      step &&
      amount !== radius?.amount &&
      Math.abs(amount / step - Math.round(amount / step)) > 1e-6;
    return offStep ? { fault: `This page measures in steps of ${step} ${symbol}.` } : { amount };
  }

  setRadius(typed) {
    const { amount, fault } = this.readRadius(typed);
    this.change(fault ? { typed } : { typed, radius: amount }, "radius");
  }
};
