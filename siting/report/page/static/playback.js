// Play the rounds of k-means on the map. `data` is what explain.py's `_rounds` makes.
function startPlayback(section, data, view) {
  const { format, paint } = Siting;
  const chart = Siting.partsOf(section)("chart");
  const last = data.rounds.length - 1;
  const sites = view.plan.sites.map((site) => ({ ...site, figures: null, where: null }));
  const words = { ...view.plan.words, site: "Centre", note: "Centre", noun: "centre" };
  const positions = Siting.remembered(() => Siting.unpackPlaces(data.lonlat));
  const nearest = Siting.remembered((index) => view.nearest(centres(index)));
  const cursor = document.createElementNS("http://www.w3.org/2000/svg", "circle");

  function centres(index) {
    return sites.map((site, row) => ({ ...site, ...positions()[index * sites.length + row] }));
  }

  function sceneAt(index) {
    const [before, site] = [index && nearest(index - 1), nearest(index)];
    const changed = before && site.map((now, dot) => now !== before[dot]);
    const { number, swapped } = data.rounds[index];
    const round = `Round ${format.number(number)} of ${format.number(data.rounds[last].number)}`;
    const status = round + (swapped ? ": a swap" : "");
    return { index, round, sites: centres(index), site, changed, words, status };
  }

  function tell({ index, changed }) {
    const next = index > 0 && data.rounds[index - 1].number + 1 === data.rounds[index].number;
    if (!index) return "The first guess. Each accident takes the colour of its nearest centre.";
    if (index === last && data.converged)
      return "No accident changes sides any more, so the centres stay.";
    const count = changed.reduce((sum, moved, dot) => sum + moved * view.dots.count[dot], 0);
    const exact = data.onSphere && !view.dots.cellM;
    const number = `${exact ? "" : "about "}${format.number(count)} accident${count === 1 ? "" : "s"}`;
    const effect = `${count ? `${number} (in black)` : "no accident"} changed sides${next ? "" : " since the last round shown"}`;
    if (data.rounds[index].swapped)
      return `A swap: centres were moved to new ground, and ${effect}.`;
    return `The centres moved to the middle of their accidents, and ${effect}.`;
  }

  /** The accidents that have just changed sides, and each centre's path; a swap's is dashed. */
  function paintMoves(context, frame, scene) {
    const { changed } = scene;
    if (changed && view.isOn("accidents")) {
      const ink = paint.rgb(Siting.MapView.INK);
      const mark = paint.mark("dot", frame.ratio * (view.dots.length > 20000 ? 1 : 2.2), 1);
      paint.imprint(context, paint.byState(frame, view.dots, changed)[1], mark, () => ink);
    }
    Object.assign(context, { lineWidth: 2 * frame.ratio, strokeStyle: Siting.MapView.INK });
    let from = centres(scene.index);
    for (let index = scene.index; index > 0; index--) {
      const [to, { swapped }] = [centres(index - 1), data.rounds[index]];
      if (swapped && index < scene.index) break;
      context.setLineDash(swapped ? [6 * frame.ratio, 4 * frame.ratio] : []);
      context.beginPath();
      from.forEach((centre, row) => {
        context.moveTo(...frame.place(centre));
        context.lineTo(...frame.place(to[row]));
      });
      context.stroke();
      if (swapped) break;
      from = to;
    }
  }

  function markRound({ overlay }) {
    const { at, playing } = overlay?.name === "rounds" ? overlay : {};
    view.map.getContainer().classList.toggle("playing", Boolean(playing));
    if (at === undefined) return;
    if (!cursor.parentNode) {
      chart.append(section.querySelector("figure").cloneNode(true));
      chart.querySelector("svg").append(cursor);
    }
    const { x, y } = chart.querySelector("polyline").points[data.rounds[at].number - 1];
    Object.entries({ class: "now", r: 8, cx: x, cy: y }).forEach((pair) =>
      cursor.setAttribute(...pair),
    );
  }

  /** Linger on the start and on swaps, and hurry through long runs. */
  const waitMs = (at) =>
    !at || data.rounds[at].swapped ? 1500 : Math.max(60, Math.min(700, 15000 / last));

  addPlayer(section, view, {
    name: "rounds",
    last,
    sceneAt,
    tell(at) {
      const { scene } = view;
      return [scene.status, scene.round, `${tell(scene)} Score: ${data.rounds[at].wcss}.`];
    },
    next: (at) => [at + 1, waitMs(at)],
  });
  view.addLayer({ applies: (scene) => scene.overlay === "rounds", paint: paintMoves });
  view.store.watch(markRound);
}
