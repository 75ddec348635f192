// Tie the plan's page together: the what-if, the charts and tables that point at the map, panels.
Siting.startPlanPage = function (view, panels) {
  const form = document.getElementById("what-if");
  const whatIf = (Siting.whatIf = new Siting.WhatIf(view, Siting.read("what-if-data"), form));
  const toMap = () => view.map.getContainer().scrollIntoView({ block: "center" });
  const colours = new Map(view.plan.sites.map(({ id, colour }) => [id, Siting.PALETTE[colour]]));

  for (const pin of document.querySelectorAll("table .pin")) {
    const id = pin.dataset.site;
    pin.disabled = !colours.has(id);
    if (pin.disabled) continue;
    pin.style.setProperty("--colour", colours.get(id));
    pin.addEventListener("click", () => {
      const shown = () => whatIf.sites.find((site) => site.id === id);
      if (form.dataset.mode === "tried" || !shown()) whatIf.step(whatIf.data.planStep);
      view.reset();
      toMap();
      view.markers.focus(shown())?.openPopup();
    });
  }
  for (const point of document.querySelectorAll("#units [data-x]")) {
    point.addEventListener("click", () => {
      whatIf.step(whatIf.data.steps.findIndex(({ units }) => units === Number(point.dataset.x)));
      toMap();
    });
  }
  Siting.wheelOnFocus(view.map);
  for (const [id, start] of panels)
    start(document.getElementById(id), Siting.read(`${id}-data`), view);
  document.body.dataset.ready = performance.now();
};
