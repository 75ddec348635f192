// Play the rounds of k-means on the map. `data` is what explain.py's `_rounds` makes.
function startPlayback(section, data, view) {
  const { format, paint, sphere } = Siting;
  const box = section.querySelector(".playback");
  const [play, slider, running, story, chart, close] = "play round running story chart close"
    .split(" ")
    .map((name) => box.querySelector(`[data-part="${name}"]`));
  const last = data.rounds.length - 1;
  const sites = view.plan.sites.map((site) => ({ ...site, figures: null, note: "Centre" }));
  let lonlat, scene, changed, timer, cursor;

  function centres(index) {
    const first = 2 * index * sites.length;
    return sites.map((_, row) => ({ lon: lonlat[first + 2 * row], lat: lonlat[first + 2 * row + 1] }));
  }

  /** Done when first asked for, so that the page opens without waiting. */
  function prepare() {
    lonlat = Siting.unpack(data.lonlat);
    chart.append(section.querySelector("figure").cloneNode(true));
    cursor = document.createElementNS("http://www.w3.org/2000/svg", "circle");
    cursor.setAttribute("class", "now");
    cursor.setAttribute("r", 8);
    chart.querySelector("svg").append(cursor);
    view.sheets.push(new Siting.Sheet(view.map, paintMoves));
  }

  function show(index) {
    if (!lonlat) prepare();
    const round = data.rounds[index];
    const next = index > 0 && data.rounds[index - 1].number + 1 === round.number;
    const before = index ? (scene?.index === index - 1 ? scene.site : view.nearest(centres(index - 1))) : null;
    centres(index).forEach((centre, row) => Object.assign(sites[row], centre));
    const site = view.nearest(sites);
    changed = before && site.map((now, dot) => now !== before[dot]);
    const title = `Round ${format.number(round.number)} of ${format.number(data.rounds[last].number)}`;
    scene = { index, sites, site, status: title + (round.swapped ? ": a swap" : "") };
    view.show(scene);
    running.hidden = false;
    slider.value = index;
    slider.setAttribute("aria-valuetext", scene.status);
    story.replaceChildren(Siting.element("b", {}, `${title}. `), `${tell(index, next)} WCSS: ${round.wcss}.`);
    const { x, y } = chart.querySelector("polyline").points[round.number - 1];
    cursor.setAttribute("cx", x);
    cursor.setAttribute("cy", y);
  }

  function tell(index, next) {
    if (!index) return "The first guess. Each accident takes the colour of its nearest centre.";
    if (index === last && data.converged) return "No accident changes sides any more, so the centres stay.";
    const count = changed.reduce((sum, moved, dot) => sum + moved * view.dots.count[dot], 0);
    const exact = data.onSphere && !view.dots.cellM;
    const number = `${exact ? "" : "about "}${format.number(count)} accident${count === 1 ? "" : "s"}`;
    const effect = `${count ? `${number} (in black)` : "no accident"} changed sides${next ? "" : " since the last round shown"}`;
    if (data.rounds[index].swapped) return `A swap: centres were moved to new ground, and ${effect}.`;
    return `The centres moved to the middle of their accidents, and ${effect}.`;
  }

  /** The accidents that have just changed sides, and each centre's path; a swap's is dashed. */
  function paintMoves(context, frame) {
    if (view.scene !== scene) return stop(true);
    if (changed && view.on.accidents) {
      const ink = paint.rgb(Siting.MapView.INK);
      const mark = paint.mark("dot", frame.ratio * (view.dots.length > 20000 ? 1 : 2.2), 1);
      paint.stamp(context, frame, view.dots, [{ mark, rgb: (dot) => changed[dot] && ink }]);
    }
    const place = ({ lon, lat }) => [frame.x(sphere.unwrap(lon, view.middle)), frame.y(lat)];
    Object.assign(context, { lineWidth: 2 * frame.ratio, strokeStyle: Siting.MapView.INK });
    let from = centres(scene.index);
    for (let index = scene.index; index > 0; index--) {
      const [to, { swapped }] = [centres(index - 1), data.rounds[index]];
      if (swapped && index < scene.index) break;
      context.setLineDash(swapped ? [6 * frame.ratio, 4 * frame.ratio] : []);
      context.beginPath();
      from.forEach((centre, row) => {
        context.moveTo(...place(centre));
        context.lineTo(...place(to[row]));
      });
      context.stroke();
      if (swapped) break;
      from = to;
    }
  }

  /** Linger on the start and on swaps, and hurry through long runs. */
  function advance(index) {
    show(index);
    if (index === last) return stop();
    const linger = !index || data.rounds[index].swapped;
    timer = setTimeout(advance, linger ? 1500 : Math.max(60, Math.min(700, 15000 / last)), index + 1);
  }

  function start(index) {
    stop();
    play.textContent = "Pause";
    view.map.getContainer().classList.add("playing");
    advance(index);
  }

  function stop(closed = false) {
    clearTimeout(timer);
    timer = null;
    play.textContent = "Play";
    view.map.getContainer().classList.remove("playing");
    if (closed) running.hidden = true;
  }

  play.onclick = () => (timer ? stop() : start(slider.valueAsNumber === last ? 0 : slider.valueAsNumber));
  slider.oninput = () => {
    stop();
    show(slider.valueAsNumber);
  };
  close.onclick = () => {
    view.reset();
    play.focus();
  };
  section.querySelector('[data-part="watch"]').onclick = () => {
    view.map.getContainer().scrollIntoView({ block: "center" });
    play.focus({ preventScroll: true });
    start(0);
  };
  box.hidden = false;
  view.dock(box);
}
