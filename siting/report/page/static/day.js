// Play a day's calls on the map. `data` is what sections/fleet.py's `day` makes.
function startDay(section, data, view) {
  const { format } = Siting;
  const columns = Object.entries(data.calls).map(([name, packed]) => [name, Siting.unpack(packed)]);
  const calls = Array.from(columns[0][1], (_, row) => {
    const call = Object.fromEntries(columns.map(([name, values]) => [name, values[row]]));
    const leaves = call.at + call.wait;
    return { ...call, leaves, free: leaves + call.travel + call.job };
  });
  const COLOURS = { inTime: "#0072b2", late: "#d55e00", waiting: Siting.MapView.INK };
  const [LAST, STEP_MS] = [1439, 60];
  const clock = (at) => [at / 60, at % 60].map((n) => String(n | 0).padStart(2, "0")).join(":");

  function sceneAt(at) {
    const come = calls.filter((call) => call.at <= at);
    const open = come.filter((call) => at < call.free);
    return { sites: view.plan.sites, at, come, open, status: `${clock(at)}, ${data.name}` };
  }

  function tell({ at, come, open }) {
    const waiting = open.filter((call) => at < call.leaves).length;
    const late = come.filter((call) => call.late).length;
    return [
      `Out on the day's calls: ${open.length - waiting} of ${format.number(data.vehicles)} vehicles.`,
      waiting && `Waiting for one: ${waiting}.`,
      `Calls so far: ${format.number(come.length)}${late ? `, ${format.number(late)} of them late` : ""}.`,
    ].filter(Boolean);
  }

  /** Calls that are over stay as small dots. A vehicle's line grows as it drives. */
  function paintCalls(context, frame, { at, come, sites }) {
    context.fillStyle = "#ffffffb0"; // the day's calls must stand out from all the accidents
    context.fillRect(0, 0, frame.width, frame.height);
    context.lineWidth = 2.5 * frame.ratio;
    for (const call of come) {
      const [[x, y], over, waiting] = [frame.place(call), at >= call.free, at < call.leaves];
      const colour = COLOURS[waiting ? "waiting" : call.late ? "late" : "inTime"];
      Object.assign(context, { fillStyle: colour, strokeStyle: colour, globalAlpha: over ? 0.7 : 1 });
      Siting.paint.disc(context, frame, call, over ? 2.5 : 6);
      if (over || waiting) continue;
      const [fromX, fromY] = frame.place(sites[call.site]);
      const along = Math.min((at - call.leaves) / call.travel || 0, 1);
      context.beginPath();
      context.moveTo(fromX, fromY);
      context.lineTo(fromX + along * (x - fromX), fromY + along * (y - fromY));
      context.stroke();
    }
    context.globalAlpha = 1;
  }

  /** Time in which nothing is under way passes at once. */
  function next(at) {
    if (view.scene.open.length) return Math.min(at + 2, LAST);
    return Math.min(Math.ceil(calls.find((call) => call.at > at)?.at ?? LAST), LAST);
  }

  addPlayer(section, view, {
    name: "day",
    last: LAST,
    sceneAt,
    tell: (at) => [clock(at), clock(at), tell(view.scene).join(" ")],
    next: (at) => [next(at), STEP_MS],
  });
  view.addLayer({
    applies: (scene) => scene.overlay === "day",
    keys: () => [
      ["dot", view.plan.words.radius ? "Reached in time" : "Answered", COLOURS.inTime],
      view.plan.words.radius && ["dot", "Late", COLOURS.late],
      ["dot", "Waiting for a vehicle", COLOURS.waiting],
    ],
    paint: paintCalls,
  });
}
