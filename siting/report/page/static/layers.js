// The layers that every map has, from the bottom up. panel.py says what a layer is.
Siting.mapLayers = function (view) {
  const { paint, sphere, PALETTE, MapView } = Siting;
  const { dots, data } = view;
  const OVER_ROADS = "#4a2d6b";
  const HEAT = ["#fde7a9", "#fdc875", "#f89a52", "#e2653f", "#b5364a", "#701f57"];
  const COASTS_TO_ZOOM = 9; // closer in, they would put the shore's accidents in the sea
  const swatches = (kind, keys) => keys.map(({ label, colour }) => [kind, label, colour]);
  const side = dots.cellM < 1000 ? `${dots.cellM} m` : `${dots.cellM / 1000} km`;
  // Across a continent, areas would spread over seas and other countries.
  const vast = view.bounds().getSouthWest().distanceTo(view.bounds().getNorthEast()) > 2e6;
  // Two scales of colour at once cannot be read, so dots over coloured roads all look alike.
  const overRoads = ({ roads, keys }) => roads && !keys && !dots.cellDeg && view.isOn("reach");

  const coasts = data.land && Siting.unpackShapes(data.land.shapes).flat();

  function dotRadius({ width, height, ratio }, count, least) {
    const room = Math.sqrt(width * height) / ratio;
    return ratio * Math.max(least, Math.min(4, room / 46 / count ** 0.25));
  }

  const land = {
    ground: true,
    applies: () => data.land,
    paint(context, frame) {
      if (view.beneath?.shown || view.map.getZoom() > COASTS_TO_ZOOM) return;
      const rings = paint.path(frame, coasts);
      const [west, south, east, north] = data.land.box;
      const [x, y] = [frame.x(west), frame.y(north)];
      context.beginPath(); // the land is cut at this box, whose edge is no coast
      context.rect(x + 2, y + 2, frame.x(east) - x - 4, frame.y(south) - y - 4);
      context.clip();
      context.fillStyle = "#dde7ee";
      context.fill();
      Object.assign(context, { fillStyle: "#f7f6f2", strokeStyle: "#9aa5b1", lineJoin: "round" });
      context.lineWidth = 0.8 * frame.ratio;
      context.fill(rings);
      context.stroke(rings);
      frame.land = rings;
    },
  };

  const areas = {
    name: "areas",
    ground: true,
    on: !data.plan.roads && !vast,
    applies: (scene) => scene.areas,
    keys: () => [["area", "Service areas"]],
    paint(context, frame, { areas, sites }) {
      Object.assign(context, { lineWidth: frame.ratio, lineJoin: "round" });
      context.strokeStyle = "#14202e38";
      if (frame.land) context.clip(frame.land);
      const offSeam = new Path2D(); // areas are cut at the 180th meridian, which is no border
      offSeam.rect(0, 0, frame.width, frame.height);
      const seam = frame.x(sphere.unwrap(180, view.middle));
      offSeam.rect(seam - frame.ratio, 0, 2 * frame.ratio, frame.height);
      areas.forEach((rings, row) => {
        const path = paint.path(frame, rings);
        context.fillStyle = `${PALETTE[sites[row].colour]}17`;
        context.fill(path, "evenodd");
        context.save();
        context.clip(offSeam, "evenodd");
        context.stroke(path);
        context.restore();
      });
    },
  };

  const density = {
    name: "density",
    ground: true,
    on: false,
    replaces: "accidents",
    applies: () => dots.length,
    keys: () => [["heat", "Density"]],
    paint: (context, frame) => paint.density(context, frame, dots, HEAT),
  };

  const roads = {
    name: "reach",
    ground: true,
    applies: (scene) => scene.roads,
    keys: ({ roads }) => swatches("road", roads.keys),
    paint: (context, frame, { roads }) => paint.roads(context, frame, roads),
  };

  const reached = {
    name: "accidents",
    applies: () => dots.length,
    keys(scene) {
      const all = dots.cellM ? `Accidents in ${side} cells` : "Accidents";
      if (scene.keys) return swatches("dot", scene.keys);
      if (overRoads(scene)) return [["dot", all, OVER_ROADS]];
      return [scene.site ? ["dots", `${all}, by ${scene.words.noun}`] : ["dot", all]];
    },
    paint(context, frame, scene) {
      const { site, state, sites, keys } = scene;
      const colours = keys?.map((key) => key.colour) ?? sites.map((each) => PALETTE[each.colour]);
      frame.byState = paint.byState(frame, dots, state);
      if (dots.cellDeg) {
        return paint.cells(context, frame, dots, (dot) => colours[site?.[dot]] ?? MapView.PLAIN);
      }
      const inView = frame.byState.reduce((sum, { count }) => sum + count, 0);
      const [rgbs, plain] = [colours.map(paint.rgb), paint.rgb(MapView.PLAIN)];
      const dark = overRoads(scene) && paint.rgb(OVER_ROADS);
      const radius = dotRadius(frame, inView * (dark ? 8 : 1), 0.7);
      const mark = paint.mark("dot", radius, inView > 30000 ? 0.45 : 0.8);
      paint.imprint(context, frame.byState[0], mark, (dot) => dark || (rgbs[site?.[dot]] ?? plain));
    },
  };

  const rings = {
    name: "reach",
    applies: (scene) => scene.ringM > 0,
    keys: ({ words }) => [["radius", `${words.radius} radius`]],
    paint(context, frame, { ringM, sites }) {
      const many = sites.length > 30;
      context.lineWidth = frame.ratio;
      context.strokeStyle = many ? "#14202e40" : "#14202e80";
      context.setLineDash(many ? [] : [4 * frame.ratio, 3 * frame.ratio]);
      for (const site of sites) {
        const { lng, lat } = view.latLng(site);
        context.stroke(paint.path(frame, [sphere.circle(lng, lat, ringM, many ? 36 : 120)]));
      }
    },
  };

  const spare = {
    name: "spare",
    on: false,
    applies: (scene) => scene.spare?.length,
    keys: () => [["spare", "Places that could open"]],
    paint(context, frame, { spare }) {
      Object.assign(context, { fillStyle: "#fff", strokeStyle: MapView.INK, lineWidth: 1.3 });
      const diamond = new Path2D("M0-5.5L5.5 0L0 5.5L-5.5 0z");
      for (const site of spare) {
        context.setTransform(frame.ratio, 0, 0, frame.ratio, ...frame.place(site));
        context.fill(diamond);
        context.stroke(diamond);
      }
    },
  };

  const units = {
    keys: ({ sites, closed, words }) => [
      sites.some((site) => !site.existing) && ["new", words.site],
      sites.some((site) => site.existing) && ["existing", words.existing],
      closed?.some(({ to }) => to < 0) && ["closed", words.closes ?? "Closes"],
      closed?.some(({ to }) => to >= 0) && ["move", "Moves"],
    ],
    paint(context, frame, { sites, closed }) {
      for (const unit of closed ?? []) {
        paint.departure(context, frame, unit, sites[unit.to]);
      }
      context.lineWidth = frame.ratio;
      for (const site of view.markers.unmarked) {
        const [[x, y], half] = [frame.place(site), 2 * frame.ratio];
        context.beginPath();
        context.roundRect(x - half, y - half, 2 * half, 2 * half, site.existing ? 0 : half);
        context.fillStyle = site.existing ? "#fff" : MapView.INK;
        context.strokeStyle = site.existing ? MapView.INK : "#fff";
        context.fill();
        context.stroke();
      }
    },
  };

  const names = { id: "names", paint: (context, frame) => Siting.paintNames(context, frame, view) };

  // Above the names, so that none hides them.
  const missed = {
    name: "accidents",
    applies: (scene) => dots.length && scene.state,
    keys({ state, words }) {
      const named = (text) => (dots.cellM ? `${text}, some or all` : text);
      return [
        state.includes(1) && ["cross", named(words.missed)],
        state.includes(2) && ["ring", named(words.unreachable)],
      ];
    },
    paint(context, frame) {
      const [[, beyond, cutOff], ink] = [frame.byState, paint.rgb(MapView.INK)];
      const cross = dotRadius(frame, 5 * beyond.count, 1); // thousands would hide all the rest
      const ring = dotRadius(frame, cutOff.count, 2);
      const opacity = beyond.count > 3000 ? 0.4 : 1;
      paint.imprint(context, beyond, paint.mark("cross", cross, opacity), () => ink);
      paint.imprint(context, cutOff, paint.mark("ring", ring, 1), () => ink);
    },
  };

  return [land, areas, density, roads, reached, rings, names, missed, spare, units];
};
