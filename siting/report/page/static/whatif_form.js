// The what-if's controls, figures and command, drawn from the state.
Siting.whatIfForm = function (whatIf, form) {
  const { format, element } = Siting;
  const { data, store, plan, view } = whatIf;
  const part = Siting.partsOf(form);
  const on = (name, event, act) => part(name)?.addEventListener(event, act);
  const put = (name, properties) => Object.assign(part(name) ?? {}, properties);
  const say = (name, text) =>
    part(name) && part(name).textContent !== text && put(name, { textContent: text });
  const MODES = { plan: "The plan", edited: "Edited" };
  const { compare } = new Intl.Collator("en", { numeric: true });
  const listed = part("spare")
    ? [...plan.closed, ...whatIf.spare].sort((a, b) => compare(a.name, b.name))
    : [];
  const chosen = () => listed[part("spare").selectedIndex - 1];

  on("step", "input", ({ target }) => whatIf.change({ step: target.valueAsNumber }, "step"));
  on("radius", "input", ({ target }) => whatIf.setRadius(target.value));
  on("add", "click", () => whatIf.add());
  on("undo", "click", () => whatIf.undo());
  on("reset", "click", () => whatIf.reset());
  on("download", "click", () => {
    const { text, name } = Siting.editedSites(whatIf);
    Siting.save(new Blob([text], { type: "application/geo+json" }), name);
    store.set({ saved: [...store.state.saved, name] });
  });
  on("open", "click", () => whatIf.open(chosen()));
  on("spare", "change", () => {
    const key = chosen()?.key;
    store.set({ layers: { ...store.state.layers, spare: true }, overlay: null, selected: null });
    if (key) view.popup.open({ key });
  });
  addEventListener("keydown", ({ key, ctrlKey, metaKey, shiftKey, target }) => {
    if (key === "z" && (ctrlKey || metaKey) && !shiftKey && target !== part("radius"))
      whatIf.undo();
  });
  part("spare")?.append(
    ...listed.map(({ name, named, where }) =>
      element("option", { value: name }, named || !where ? name : `${name}: ${where}`),
    ),
  );

  function figures({ metrics, units, scene, amount }) {
    const own = data.steps[data.planStep];
    const planned = { ...own.metrics, units: own.units };
    for (const row of form.querySelectorAll("[data-figure]")) {
      const name = row.dataset.figure;
      const travel = (value) => format.travel(value, scene.unit);
      const write =
        { units: format.number, covered: format.share, unreachable: format.share }[name] ?? travel;
      const value = name === "units" ? units : metrics?.[name];
      row.hidden =
        name === "covered" ? amount === null : name === "unreachable" && !value && !planned[name];
      row.querySelector(".now").textContent = value === undefined ? "?" : write(value);
      const was = planned[name] === null ? "" : write(planned[name]);
      const otherRadius = name === "covered" && was && amount !== whatIf.start.radius;
      row.querySelector(".planned").textContent = otherRadius
        ? `${was} at ${plan.words.radius}`
        : was;
    }
    say("within", scene.words.covered);
    put("unknown", { hidden: Boolean(metrics) });
  }

  /** Edits that belong to another plan than the one shown, each with a way back to them. */
  const keptEdits = Siting.remembered((steps) => {
    const button = (step) => {
      const onclick = () => whatIf.change({ step: Number(step) });
      const { units } = data.steps[step];
      return element("button", { onclick }, `Show your edits to the plan of ${units}`);
    };
    part("kept").replaceChildren(...(steps ? steps.split(",") : []).map(button));
  });

  function command({ amount }, saved) {
    put("saved", { hidden: !saved.length });
    if (!saved.length) return;
    const { name } = Siting.editedSites(whatIf);
    const radius = amount === null ? "" : ` --radius ${amount}${data.radiusUnit.symbol}`;
    const current = saved.includes(name);
    say("command", current ? `${data.command} --sites ${name}${radius}` : "");
    put("fresh", { hidden: !current });
    put("stale", { hidden: current });
  }

  store.watch((state) => {
    const { shown } = whatIf;
    const { typed } = state.overlay ? whatIf.start : state;
    const { fault } = whatIf.readRadius(typed);
    form.dataset.mode = shown.mode;
    say("mode", MODES[shown.mode] ?? shown.scene.status);
    put("step", { value: shown.step, ariaValueText: `${data.steps[shown.step].units} new` });
    if (part("radius")?.value !== typed) put("radius", { value: typed });
    put("radius", { ariaInvalid: Boolean(fault) });
    const inForce =
      shown.amount === null ? "" : ` The figures are still for ${shown.scene.words.radius}.`;
    say("fault", fault ? fault + inForce : "");
    put("undo", { disabled: !state.past.length });
    put("reset", { disabled: shown.mode === "plan" && !state.overlay && !fault });
    const open = new Set(shown.sites.map((site) => site.place));
    listed.forEach((site, row) => (part("spare").options[row + 1].disabled = open.has(site.place)));
    const picked = listed.findIndex(
      (site) => site.key === state.selected?.key && !open.has(site.place),
    );
    put("spare", { selectedIndex: picked + 1 });
    put("open", { disabled: picked < 0 });
    keptEdits(
      `${Object.keys(state.edits).filter((step) => state.overlay || Number(step) !== shown.step)}`,
    );
    figures(shown);
    command(shown, state.saved);
  });
};
