// Tie the plan's page together: the what-if, the charts and tables that point at the map, panels.
Siting.startPlanPage = async function (view, panels) {
  const { store, plan, dots } = view;
  const data = Siting.read("what-if-data");
  let travel = data.excerpt && (await Siting.Excerpt.read(data.excerpt));
  if (data.geometry) {
    let lines; // made when first needed, so that the page opens without waiting
    travel = {
      serve: (sites) => (lines ??= new Siting.StraightLines(dots, data.geometry)).serve(sites),
    };
    // Get ready once the page is up, so that the first drag is as quick as the rest.
    // With thousands of sites that would freeze the page for a reader who may never drag.
    const warmUp = () =>
      lines || Siting.measure(dots, travel.serve(plan.sites), plan.sites.length, 0);
    if (dots.length * plan.sites.length < 3e7) setTimeout(warmUp, 200);
  }
  const whatIf = (Siting.whatIf = new Siting.WhatIf(view, data, travel));
  Siting.whatIfForm(whatIf, document.getElementById("what-if"));

  /** Tables are about the plan, so what they point at is shown on it, with any edits to it. */
  function toPlan() {
    if (store.state.overlay || whatIf.shown.step !== data.planStep)
      whatIf.change({ step: data.planStep });
    view.scrollTo();
  }
  const sites = new Map(plan.sites.map((site) => [site.id, site]));
  for (const pin of document.querySelectorAll("table .pin")) {
    const site = sites.get(pin.dataset.site);
    pin.disabled = !site;
    if (!site) continue;
    pin.style.setProperty("--colour", Siting.PALETTE[site.colour]);
    pin.addEventListener("click", () => {
      toPlan();
      if (view.scene.sites.some(({ key }) => key === site.key)) view.markers.focus(site.key);
      view.popup.open({ key: site.key }, true);
    });
  }
  view.followSpots(toPlan);
  for (const point of document.querySelectorAll("#units [data-x]")) {
    const step = data.steps.findIndex(({ units }) => units === Number(point.dataset.x));
    point.addEventListener("click", () => {
      if (step >= 0) whatIf.change({ step });
      view.scrollTo();
    });
  }
  for (const [id, start] of panels)
    start(document.getElementById(id), Siting.read(`${id}-data`), view);
  Siting.finishPage([view]);
};
