// Two maps that move together, each showing the plan chosen above it.
Siting.startComparison = function (maps, { map: data, others, shown }) {
  const section = document.getElementById("maps");
  const [both, change] = ["both", "change"].map((part) => section.querySelector(`[data-part=${part}]`));
  const choices = [...section.querySelectorAll("select")];
  const views = (Siting.views = maps.map((map) => new Siting.MapView(map, data)));
  const scenes = [views[0].plan];

  const show = (side) => {
    const [view, row] = [views[side], choices[side].selectedIndex];
    const scene = (scenes[row] ??= view.sceneOf(others[row - 1]));
    view.show(scene);
    if (change.checked && scene.change) view.recolour(Siting.unpack(scene.change.codes), scene.change.keys);
  };

  let following = false;
  const follow = (leader, follower) => () => {
    if (following || !both.checked) return;
    following = true;
    follower.setView(leader.getCenter(), leader.getZoom(), { animate: false });
    following = false;
  };

  const layOut = () => {
    section.classList.toggle("single", !both.checked);
    for (const view of both.checked ? views : [views[1]]) view.map.invalidateSize({ animate: false });
    views[1].fit();
  };

  views.forEach((view, side) => {
    view.plan = { ...view.plan, sites: [data.plan, ...others].flatMap((plan) => plan.sites) }; // what `fit` takes in
    view.on.areas = false;
    view.legend.signature = null; // so that its ticks are drawn again
    choices[side].selectedIndex = side && shown;
    choices[side].onchange = () => show(side);
    view.map.on("moveend", follow(view.map, maps[1 - side]));
    Siting.wheelOnFocus(view.map);
    show(side);
  });
  change.onchange = () => views.forEach((_, side) => show(side));
  both.onchange = layOut;
  both.checked = innerWidth > 860;
  layOut();
  document.body.dataset.ready = performance.now();
};
