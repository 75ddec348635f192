// Names of towns, to find one's way by while there is no street map.
Siting.paintTowns = function (context, frame, view) {
  const MOST = 40; // of those in view, the largest
  const { ratio, width, height } = frame;
  const place = (spot) => L.point(frame.x(view.latLng(spot).lng), frame.y(spot.lat));
  const around = (middle, ...half) => L.bounds(middle.subtract(half), middle.add(half));
  const whole = L.bounds([0, 0], [width, height]);
  const taken = [...view.markers.markers].map(([site, marker]) => {
    const half = (marker.getElement().dataset.room === "none" ? 3 : 12) * ratio;
    return around(place(site), half, half);
  });
  taken.push(L.bounds([0, 0], [48 * ratio, 120 * ratio])); // the zoom buttons
  Object.assign(context, {
    font: `italic 600 ${11.5 * ratio}px sans-serif`,
    textBaseline: "middle",
    lineJoin: "round",
    lineWidth: 3 * ratio,
    fillStyle: "#3d4a59",
    strokeStyle: "#ffffffe0",
  });
  for (const town of view.towns.filter((each) => whole.contains(place(each))).slice(0, MOST)) {
    const [at, half] = [place(town), context.measureText(town.name).width / 2];
    const label = [5, -5, 18, -18] // beside its place, if need be past a marker that stands there
      .map((gap) => around(at.add([gap * ratio + Math.sign(gap) * half, 0]), half, 6 * ratio))
      .find((box) => whole.contains(box) && !taken.some((other) => other.intersects(box)));
    if (!label) continue;
    taken.push(around(label.getCenter(), half + 12 * ratio, 12 * ratio));
    context.strokeText(town.name, label.min.x, at.y);
    context.fillText(town.name, label.min.x, at.y);
    context.strokeRect(at.x - 1.5 * ratio, at.y - 1.5 * ratio, 3 * ratio, 3 * ratio);
    context.fillRect(at.x - 1.5 * ratio, at.y - 1.5 * ratio, 3 * ratio, 3 * ratio);
  }
};
