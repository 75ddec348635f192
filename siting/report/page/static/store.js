// The page's one state. Controls only `set` it; the controls, maps, popups, figures and command
// all draw from it, so that they cannot disagree. It holds plain data, and is replaced, not changed.
//
//   layers    {name: on}, for the layers that the reader has switched
//   selected  null, or whose popup is open: {map, key} for a site, {map, spot} for a position
//   loose     the key of the site that a finger may drag, if any
//   overlay   null, or {name, at}: a scene of a panel's own in place of the plan
//   wide      whether the map takes in what lies far from the mainland
//
// whatif.js and comparison.js add their own.
Siting.Store = class {
  constructor(state = {}) {
    this.state = { layers: {}, selected: null, overlay: null, wide: false, ...state };
    this.watchers = [];
  }

  /** Call `draw(state)` now and after every change. It must not itself set the state. */
  watch(draw) {
    this.watchers.push(draw);
    draw(this.state);
  }

  set(changes) {
    this.state = { ...this.state, ...changes };
    this.watchers.forEach((draw) => draw(this.state));
  }

  /** Keep the state while the reader follows a link, unless the file is written again meanwhile. */
  keepInHistory() {
    const written = document.lastModified;
    const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
    if (cameBack && history.state?.written === written) this.set(history.state.kept);
    addEventListener("beforeunload", () => history.replaceState({ written, kept: this.state }, ""));
  }
};

/** `work`, done again only when an argument differs from the last call's. */
Siting.remembered = function (work) {
  let [given, result] = [null];
  return (...now) => {
    if (!given || now.some((value, at) => value !== given[at])) {
      [given, result] = [now, work(...now)];
    }
    return result;
  };
};
