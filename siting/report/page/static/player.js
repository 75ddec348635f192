/** The controls of a section's `.playback` box, which play an overlay from 0 to `last`.
 *
 * `tell(at)` gives the slider's spoken value, and a heading and a sentence for beneath it.
 * `next(at)` gives the step that follows, and the milliseconds to wait for it.
 */
function addPlayer(section, view, { name, last, sceneAt, tell, next }) {
  const { store } = view;
  const box = section.querySelector(".playback");
  const slider = box.querySelector("input");
  const part = Siting.partsOf(section);
  const [play, running, story, close] = ["play", "running", "story", "close"].map(part);
  const show = (at, playing) => store.set({ overlay: { name, at, playing: playing && at < last } });
  let timer;

  play.onclick = () => {
    const at = slider.valueAsNumber;
    if (store.state.overlay?.playing) show(at, false);
    else show(at === last ? 0 : at, true);
  };
  slider.oninput = () => show(slider.valueAsNumber, false);
  close.onclick = () => {
    store.set({ overlay: null });
    play.focus();
  };
  part("watch").onclick = () => {
    view.scrollTo();
    play.focus({ preventScroll: true });
    show(0, true);
  };
  box.hidden = false;
  view.dock(box);
  view.addOverlay(name, sceneAt);
  store.watch(({ overlay }) => {
    const { at, playing } = overlay?.name === name ? overlay : {};
    clearTimeout(timer);
    running.hidden = at === undefined;
    slider.value = at ?? 0;
    play.textContent = playing ? "Pause" : "Play";
    if (running.hidden) return;
    const [spoken, heading, sentence] = tell(at);
    slider.setAttribute("aria-valuetext", spoken);
    story.replaceChildren(Siting.element("b", {}, `${heading}. `), sentence);
    if (!playing) return;
    const [following, waitMs] = next(at);
    timer = setTimeout(show, waitMs, following, true);
  });
}
