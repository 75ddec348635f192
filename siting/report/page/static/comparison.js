// One plan set against another: on two maps that move together, and wherever the page has an
// element with `data-base` or `data-other`, which shows only for the plan of that number.
Siting.startComparison = function (maps, { map: data, others, names, changes, shown }) {
  const section = document.getElementById("maps");
  const part = Siting.partsOf(section);
  const store = new Siting.Store({
    pair: [0, shown], // the base, and the plan that is set against it
    both: innerWidth > 860,
    byChange: true,
    layers: { areas: false },
  });
  const views = (Siting.views = maps.map((map) => new Siting.MapView(map, data, store)));
  const scenes = [views[0].plan, ...others.map((plan) => views[0].sceneOf(plan))];
  const pattern = Siting.unpack(changes.pattern);

  const coloured = Siting.remembered((base, other) => {
    const pair = changes.pairs.findIndex((each) => each.includes(base) && each.includes(other));
    const [kinds, last] = [Siting.unpack(changes.kinds[pair]), changes.keys.length - 1];
    const site = pattern.map((each) => (base < other ? kinds[each] : last - kinds[each]));
    const present = [...new Set(site)].sort();
    const keys = present.map((kind) => changes.keys[kind]);
    const status = `Change from ${names[base]}`;
    const key = site.map((kind) => present.indexOf(kind));
    return { ...scenes[other], site: key, keys, state: null, status };
  });

  let following = false;
  const follow = (leader, follower) => () => {
    if (following || Siting.printing || !store.state.both) return;
    following = true;
    follower.setView(leader.getCenter(), leader.getZoom(), { animate: false });
    following = false;
  };

  scenes.forEach((scene, row) => (scene.title = names[row]));
  views[0].source = ({ pair }) => scenes[pair[0]];
  views[1].source = ({ pair, byChange }) => (byChange ? coloured(...pair) : scenes[pair[1]]);
  const choices = [...document.querySelectorAll("select[data-side]")];
  for (const choice of choices) {
    // Choosing the plan that the other side has exchanges the two.
    choice.onchange = () => {
      const [side, pair] = [Number(choice.dataset.side), [...store.state.pair]];
      if (pair[1 - side] === choice.selectedIndex) pair.reverse();
      store.set({ pair: pair.with(side, choice.selectedIndex), selected: null });
    };
  }
  part("swap").onclick = () => store.set({ pair: store.state.pair.toReversed(), selected: null });
  part("both").onchange = ({ target }) => store.set({ both: target.checked });
  part("change").onchange = ({ target }) => store.set({ byChange: target.checked });
  views.forEach((view, side) => {
    view.framed = scenes.flatMap((scene) => scene.sites);
    view.map.on("moveend", follow(view.map, maps[1 - side]));
  });

  const layOut = Siting.remembered((both) => {
    section.classList.toggle("single", !both);
    for (const view of both ? views : [views[1]]) view.map.invalidateSize({ animate: false });
    views[1].fit();
  });
  store.watch(({ pair, both, byChange }) => {
    for (const choice of choices) choice.selectedIndex = pair[choice.dataset.side];
    [part("both").checked, part("change").checked] = [both, byChange];
    section
      .querySelectorAll("figcaption")
      .forEach((title, side) => (title.textContent = names[pair[side]]));
    for (const element of document.querySelectorAll("[data-base], [data-other]")) {
      const { base = pair[0], other = pair[1] } = element.dataset;
      element.hidden = Number(base) !== pair[0] || Number(other) !== pair[1];
    }
    layOut(both);
  });
  store.set({});
  views[1].followSpots();
  Siting.finishPage(views);
};
