// The map's key, which also switches its layers, and the label on a scene that is not the plan.
Siting.Legend = class {
  static FIRST = [undefined, "accidents", "reach"]; // the other layers follow as they are drawn

  /** It goes in a `.legend` beside the map's element if there is one, else on the map. */
  constructor(view) {
    const { element } = Siting;
    const control = (content, position) => {
      L.DomEvent.disableClickPropagation(content);
      return Object.assign(L.control({ position }), { onAdd: () => content }).addTo(view.map);
    };
    this.view = view;
    this.box = view.map.getContainer().parentNode.querySelector(":scope > .legend");
    if (!this.box) control((this.box = element("div", { className: "legend" })), "bottomright");
    control((this.status = element("div", { className: "map-status" })), "topright");
    const fit = element("button", { title: "Show the whole plan", onclick: () => view.fit() }, "⤢");
    fit.setAttribute("aria-label", fit.title);
    control(element("div", { className: "leaflet-bar fit" }, fit), "topleft");
  }

  update() {
    const { view, box } = this;
    const { status = "", words } = view.scene;
    if (this.status.textContent !== status) this.status.textContent = status;
    const groups = this.groups();
    const outlying = view.data.frame.mainland && this.outlying();
    const signature = JSON.stringify([groups, words.withheld, outlying]);
    if (signature !== this.signature) {
      const focused = box.contains(document.activeElement) && document.activeElement.name;
      this.signature = signature;
      box.replaceChildren(...groups.map((group) => this.row(...group)));
      if (outlying) box.append(this.offerWide(outlying));
      if (words.withheld)
        box.append(Siting.element("p", { className: "withheld" }, words.withheld));
      if (focused) box.querySelector(`[name="${focused}"]`)?.focus();
    }
    for (const tick of box.querySelectorAll("input")) {
      tick.checked = tick.name === "wide" ? view.store.state.wide : view.isOn(tick.name);
    }
  }

  /** Each is [the layer's name, its keys]. */
  groups() {
    const groups = new Map(Siting.Legend.FIRST.map((name) => [name, []]));
    for (const { name, keys } of this.view.offered) {
      groups.set(name, [...(groups.get(name) ?? []), ...(keys?.(this.view.scene) ?? [])]);
    }
    return [...groups]
      .map(([name, keys]) => [name, keys.filter(Boolean)])
      .filter(([, keys]) => keys.length);
  }

  row(name, keys) {
    const { element, tick } = Siting;
    const { store, layers } = this.view;
    const { replaces } = layers.find((layer) => layer.name === name);
    const switchTo = (on) =>
      store.set({
        layers: { ...store.state.layers, [name]: on, ...(replaces && { [replaces]: !on }) },
      });
    const entries = keys.map(([kind, label, colour]) => {
      const swatch = element("i", { className: `key-${kind}` });
      if (colour) swatch.style.setProperty("--colour", colour);
      return element("span", {}, swatch, label);
    });
    return element(name ? "label" : "div", {}, name && tick(name, switchTo), ...entries);
  }

  outlying() {
    const { view } = this;
    const counts = {
      accident: view.data.frame.mainland.outside,
      site: view.nearAndFar(view.scene.sites)[1].length,
    };
    const far = Object.entries(counts)
      .filter(([, count]) => count)
      .map(([noun, count]) => `${Siting.format.number(count)} ${noun}${count > 1 ? "s" : ""}`);
    return `Far from the rest${view.wide ? "" : ", so the map is not fitted to them"}: ${far.join(" and ")}.`;
  }

  offerWide(said) {
    const { element, tick } = Siting;
    const wide = tick("wide", (wide) => this.view.store.set({ wide }));
    return element(
      "p",
      { className: "outlying" },
      said,
      element("label", {}, wide, element("span", {}, "Show them")),
    );
  }
};
