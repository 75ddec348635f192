// A table that goes on beyond its frame fades at that edge, so that a reader knows to scroll.
for (const frame of document.querySelectorAll(".scroll")) {
  const mark = () =>
    frame.classList.toggle("more", frame.scrollLeft + frame.clientWidth < frame.scrollWidth - 1);
  frame.addEventListener("scroll", mark);
  new ResizeObserver(mark).observe(frame);
}
