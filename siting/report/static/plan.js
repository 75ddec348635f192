// Tie the plan's page together: the what-if, the charts and tables that point at the map, panels.
Siting.startPlanPage = function (view, panels) {
  const form = document.getElementById("what-if");
  const whatIf = (Siting.whatIf = new Siting.WhatIf(view, Siting.read("what-if-data"), form));
  const toMap = () => view.map.getContainer().scrollIntoView({ block: "center" });

  for (const pin of document.querySelectorAll("table .pin")) {
    const row = Number(pin.dataset.site);
    pin.style.setProperty("--colour", Siting.PALETTE[view.plan.sites[row].colour]);
    pin.addEventListener("click", () => {
      const shown = () => whatIf.sites.find((site) => site.id === view.plan.sites[row].id);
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
  for (const [id, start] of panels) start(document.getElementById(id), Siting.read(`${id}-data`), view);
  document.body.dataset.ready = performance.now();
};
