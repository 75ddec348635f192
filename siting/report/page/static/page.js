// The last step of every page, once its maps are drawn.
Siting.finishPage = function (views) {
  // The wheel and one finger scroll the page until the reader has entered the map.
  for (const { map } of views) {
    const handlers = [map.scrollWheelZoom, ...(L.Browser.mobile ? [map.dragging] : [])];
    const allow = (wanted) => handlers.forEach((each) => each[wanted ? "enable" : "disable"]());
    allow(false);
    map.on("click focus", () => allow(true)).on("blur", () => allow(false));
  }
  // A table that goes on beyond its frame fades at that edge, so that a reader knows to scroll.
  for (const frame of document.querySelectorAll(".scroll")) {
    const mark = () =>
      frame.classList.toggle("more", frame.scrollLeft + frame.clientWidth < frame.scrollWidth - 1);
    frame.addEventListener("scroll", mark);
    new ResizeObserver(mark).observe(frame);
  }
  Siting.offerImages(views);
  views[0].store.keepInHistory();
  document.body.dataset.ready = performance.now();
};
