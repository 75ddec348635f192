// The details of whatever the state has selected: a site, open or not, or a position.
Siting.Popup = class {
  static REACH_PX = 12; // a click this near a place that has no marker picks it

  constructor(view) {
    this.view = view;
    view.map.on("click", ({ containerPoint }) => {
      const key = this.unmarkedAt(containerPoint)?.key;
      if (key !== undefined) this.open({ key });
      else if (this.popup) view.store.set({ selected: null });
    });
    view.map.on("mousemove", ({ containerPoint }) => {
      view.map.getContainer().style.cursor = this.unmarkedAt(containerPoint) ? "pointer" : "";
    });
    const onKey = ({ key }) => key === "Escape" && this.popup && this.close();
    addEventListener("keydown", onKey, true);
  }

  /** Places that are drawn but not open. */
  get shut() {
    const { closed = [], spare = [] } = this.view.scene;
    return [...closed.filter(({ to }) => to < 0), ...(this.view.isOn("spare") ? spare : [])];
  }

  unmarkedAt(point) {
    const { view } = this;
    let [nearest, least] = [undefined, Siting.Popup.REACH_PX];
    for (const place of this.shut) {
      const gap = view.map.latLngToContainerPoint(view.latLng(place)).distanceTo(point);
      if (gap < least) [nearest, least] = [place, gap];
    }
    return nearest;
  }

  /** `what` is {key} or {spot: {lon, lat, name, note}}. The map moves to show it, this once. */
  open(what, withKeyboard = false) {
    const { map, store, name } = this.view;
    store.set({ selected: { map: name, ...what }, loose: null });
    const element = this.popup?.getElement();
    if (!element) return;
    const [across, up] = [element.offsetWidth / 2 + 8, element.offsetHeight + 40];
    const margins = { paddingTopLeft: [across + 44, up], paddingBottomRight: [across, 40] };
    map.panInside(this.popup.getLatLng(), { ...margins, animate: false });
    if (withKeyboard) this.content.focus({ preventScroll: true });
  }

  close() {
    const { store, markers, map } = this.view;
    const [{ key }, inside] = [store.state.selected, this.content.closest(".leaflet-popup")];
    const hadKeyboard = inside?.contains(document.activeElement);
    store.set({ selected: null });
    const opener = markers.byKey.get(key)?.getElement() ?? map.getContainer();
    if (hadKeyboard) opener.focus({ preventScroll: true });
  }

  update() {
    const { map, scene, store, name } = this.view;
    const { key, spot } = store.state.selected?.map === name ? store.state.selected : {};
    const open = scene.sites.find((site, row) => (site.key ?? row) === key);
    const subject = spot ?? open ?? (key !== undefined && this.shut.find((p) => p.key === key));
    if (!subject) {
      const { popup } = this;
      this.popup = null;
      return popup?.remove();
    }
    if (!this.popup) {
      this.content = Siting.element("div", { className: "details", tabIndex: -1 });
      const passive = { autoPan: false, closeOnClick: false, closeOnEscapeKey: false };
      this.popup = L.popup({ ...passive, minWidth: 190, offset: [0, -3] }).setContent(this.content);
      this.popup.on("remove", () => this.popup && this.close()); // by its own button
    }
    this.content.replaceChildren(...this.details(subject, open, spot).filter(Boolean));
    this.popup.setLatLng(this.view.latLng(subject)).openOn(map).update();
  }

  details(site, open, spot) {
    const { element, format } = Siting;
    const { store, scene } = this.view;
    const { editor, sites, unit, words, status, weighted } = scene;
    const figures = (open && site.figures) || {};
    const amount = (value) => value.toLocaleString("en-US");
    const rows = [
      ["Vehicles", figures.vehicles, format.number],
      ["Busy", figures.busy, format.share],
      [words.served, figures.accidents, format.number],
      ["Their weight", weighted ? figures.weight : null, amount],
      ["Load", figures.load, amount],
      ["Capacity", figures.capacity, amount],
      ["Cost", figures.cost, amount],
      [words.covered, figures.covered, format.share],
      ["Mean", figures.mean, (value) => format.travel(value, unit)],
      [words.worst, figures.max, (value) => format.travel(value, unit)],
    ].filter(([term, value]) => term && value !== null && value !== undefined);
    const list = rows.flatMap(([term, value, write]) => [
      element("dt", {}, term),
      element("dd", {}, write(value)),
    ]);
    const kind = site.note ?? (site.existing ? words.existing : words.note);
    const notes = spot ? [site.note] : [open ? kind : "Not open", status];
    const button = (text, onclick, className = "") =>
      element("button", { onclick, className }, text);
    const removable = open && editor && sites.length > 1;
    const loosen = () => store.set({ loose: site.key, selected: null });
    return [
      element("strong", {}, site.name),
      site.where && element("p", {}, site.where),
      element("p", {}, notes.filter(Boolean).join(" · ")),
      element("dl", {}, ...list),
      open && editor?.move && button("Move this site", loosen, "for-touch"),
      removable && button("Remove this site", () => editor.remove(site.key)),
      !open && !spot && editor && button("Open this site", () => editor.open(site)),
    ];
  }
};
