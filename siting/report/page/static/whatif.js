// Other numbers of units, and sites and a radius of the reader's own. `data` is whatif.py's.
Siting.WhatIf = class {
  constructor(view, data, form) {
    Object.assign(this, { view, data, plan: view.plan });
    this.part = (name) => form.querySelector(`[data-part="${name}"]`);
    this.form = form;
    this.editor = data.geometry && { move: this.move.bind(this), remove: this.remove.bind(this) };
    const on = (name, event, act) => this.part(name)?.addEventListener(event, act);
    on("step", "input", ({ target }) => this.step(target.valueAsNumber));
    on("radius", "input", ({ target }) => this.setRadius(target));
    on("add", "click", () => this.add());
    on("reset", "click", () => this.step(data.planStep));
    on("download", "click", () => this.download());
    view.home = () => this.scene;
    this.step(data.planStep);
    // Get ready once the page is up, so that the first drag is as quick as the rest.
    // With thousands of sites that would freeze the page for a reader who may never drag.
    if (this.editor && view.dots.length * this.sites.length < 3e7)
      setTimeout(() => this.measure.serve(this.sites) && this.measure.figures(0), 200);
  }

  /** Made when first needed, so that the page opens without waiting for it. */
  get measure() {
    return (this.measurer ??= new Siting.Measure(this.view.dots, this.data.geometry));
  }

  /** Show a plan that was measured in Python, and drop any edits. */
  step(index) {
    const { data, plan, editor } = this;
    const { units, metrics, lonlat, ids, names, capacities } = data.steps[index];
    Object.assign(this, { units, radius: data.radius });
    if (this.part("radius")) this.part("radius").value = data.radius?.amount ?? "";
    if (this.part("step")) {
      this.part("step").value = index;
      this.part("step").setAttribute("aria-valuetext", `${units} new units`);
    }
    this.sites = plan.sites.map((site) => ({ ...site, capacity: site.figures.capacity }));
    if (index === data.planStep)
      return this.present("plan", { ...plan, sites: this.sites }, metrics);
    this.sites = this.sites.filter((site) => site.existing);
    this.sites.forEach((site) => (site.figures = null));
    const numbers = Siting.unpack(lonlat);
    for (let row = 0; 2 * row < numbers.length; row++) {
      const site = this.append(ids[row], names[row]);
      Object.assign(site, {
        lon: numbers[2 * row],
        lat: numbers[2 * row + 1],
        capacity: capacities[row],
      });
    }
    const scene = editor ? this.measured().scene : this.sketched();
    this.present("tried", { ...scene, status: "Another plan tried" }, metrics);
  }

  append(id = "", name = "") {
    let number = this.sites.length + 1;
    const taken = (site) => Number(site.id) === number || Number(site.label) === number;
    while (this.sites.some(taken)) number++;
    id ||= `${number}`;
    const label = id.length <= 4 ? id : `${number}`;
    this.sites.push({ id, label, name: name || `Unit ${id}`, existing: false });
    return this.sites.at(-1);
  }

  /** Where the page cannot measure: colours only if travel is straight, and never a figure. */
  sketched() {
    const { unit, ringM, words } = this.plan;
    const site = this.data.nearest ? this.view.nearest(this.sites) : null;
    return { unit, ringM, words, sites: this.sites, site };
  }

  measured() {
    const { sites, radius, measure } = this;
    const { perM, delay } = this.data.geometry;
    const site = measure.serve(sites);
    const { metrics, each, state } = measure.figures(radius?.value ?? null);
    sites.forEach((one, row) => (one.figures = each[row]));
    const ringM = radius && (radius.value - delay) / perM;
    const text = `${radius?.amount} ${this.data.radiusUnit.symbol}`;
    const named = { radius: text, covered: `Within ${text}`, missed: `Beyond ${text}` };
    const words = { ...this.plan.words, ...named };
    const scene = { ...this.plan, areas: null, closed: null, sites, site, state, ringM, words };
    return { scene, metrics };
  }

  edited() {
    const { scene, metrics } = this.measured();
    this.present("edited", { ...scene, status: "Edited: not the plan" }, metrics);
  }

  /** Positions are rounded as the download writes them, so that the figures hold for it. */
  move(site, { lng, lat }) {
    const { centre = [lng, 0], half = [180, 90] } = this.data.geometry.plane ?? {};
    const inside = (value, axis) =>
      Math.max(centre[axis] - half[axis], Math.min(centre[axis] + half[axis], value));
    const lon = Siting.sphere.unwrap(inside(Siting.sphere.unwrap(lng, centre[0]), 0), 0);
    [site.lon, site.lat] = [lon, inside(lat, 1)].map((value) => Number(value.toFixed(7)));
    site.note = "Moved";
    this.edited();
  }

  /** A new site starts at the accident that is farthest from any. */
  add() {
    const { measure, view } = this;
    measure.serve(this.sites);
    const travel = measure.travel.map((value, dot) => (view.dots.weight[dot] ? value : -1));
    const worst = travel.reduce((best, value, dot) => (value > travel[best] ? dot : best), 0);
    const site = this.append();
    this.move(site, { lng: view.dots.lon[worst], lat: view.dots.lat[worst] });
    site.note = "Added";
    view.markers.focus(site);
  }

  remove(site) {
    if (this.sites.length === 1) return;
    this.sites = this.sites.filter((other) => other !== site);
    this.edited();
    this.view.map.getContainer().focus({ preventScroll: true });
  }

  setRadius({ value, valueAsNumber: amount }) {
    if (value && !(amount > 0)) return;
    const exact = Number((amount * this.data.radiusUnit.scale).toPrecision(15));
    this.radius = value ? { amount, value: exact } : null;
    this.edited();
  }

  present(mode, scene, metrics) {
    const { data, part, radius } = this;
    const { format } = Siting;
    this.scene = { ...scene, editor: this.editor };
    this.metrics = metrics;
    this.view.show(this.scene);
    this.form.dataset.mode = mode;
    part("mode").textContent = { plan: "The plan", tried: "Another plan tried", edited: "Edited" }[
      mode
    ];
    part("reset").disabled = mode === "plan";
    const added = this.sites.filter((site) => !site.existing && !site.moved).length;
    const units = mode === "edited" ? added : this.units;
    const planned = {
      ...data.steps[data.planStep].metrics,
      units: data.steps[data.planStep].units,
    };
    for (const row of this.form.querySelectorAll("[data-figure]")) {
      const name = row.dataset.figure;
      const travel = (value) => format.travel(value, scene.unit);
      const write =
        { units: format.number, covered: format.share, unreachable: format.share }[name] ?? travel;
      const value = name === "units" ? units : metrics[name];
      row.hidden = value === null;
      row.querySelector(".now").textContent = write(value);
      row.querySelector(".planned").textContent =
        planned[name] === null ? "" : write(planned[name]);
    }
    part("within").textContent = scene.words.covered;
    if (radius?.value !== data.radius?.value && data.radius) {
      part("within").parentNode.querySelector(".planned").append(` at ${this.plan.words.radius}`);
    }
    const typed = radius ? ` --radius ${radius.amount}${data.radiusUnit.symbol}` : "";
    if (part("command")) part("command").textContent = data.command + typed;
  }

  download() {
    const column = this.data.capacityColumn;
    const features = this.sites.map(({ id, name, existing = false, lon, lat, capacity = null }) => ({
      type: "Feature",
      properties: { id, name, existing, ...(column && { [column]: capacity }) },
      geometry: { type: "Point", coordinates: [lon, lat] },
    }));
    const text = JSON.stringify({ type: "FeatureCollection", features });
    const href = URL.createObjectURL(new Blob([text], { type: "application/geo+json" }));
    Siting.element("a", { href, download: this.data.file }).click();
    this.part("command").parentNode.hidden = false;
  }
};
