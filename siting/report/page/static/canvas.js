// Drawing on canvases over the map, which is quick for 200,000 things where markers are not.

/** Web Mercator, with the world from 0 to 1. */
Siting.mercator = {
  x: (lon) => lon / 360 + 0.5,
  y: (lat) => {
    const clamped = Math.max(-89.9, Math.min(89.9, lat));
    return 0.5 - Math.atanh(Math.sin(clamped * Siting.sphere.RADIANS)) / (2 * Math.PI);
  },
};
L.Projection.SphericalMercator.MAX_LATITUDE = 89.9; // Leaflet would stop at 85

/** One canvas over the view. `paint(context, frame)` fills it, in device pixels. */
Siting.Sheet = class {
  constructor(map, paint) {
    Object.assign(this, { map, paint, canvas: document.createElement("canvas") });
    this.overlay = L.svgOverlay(this.canvas, map.getBounds()).addTo(map);
  }

  draw() {
    const { map, canvas } = this;
    const ratio = Math.min(Math.max(devicePixelRatio, Siting.sharp ? 2 : 1), 2);
    const [size, corner] = [map.getSize().multiplyBy(ratio).ceil(), map.getPixelBounds().min];
    if (!size.x || !size.y) return;
    this.overlay.setBounds(map.getBounds());
    const frame = {
      ratio,
      width: size.x,
      height: size.y,
      scale: 256 * 2 ** map.getZoom() * ratio,
      left: corner.x * ratio,
      top: corner.y * ratio,
    };
    frame.x = (lon) => Siting.mercator.x(lon) * frame.scale - frame.left;
    frame.y = (lat) => Siting.mercator.y(lat) * frame.scale - frame.top;
    // Painted off the page: Chromium prints a cleared canvas as white, hiding what lies beneath.
    const picture = new OffscreenCanvas(size.x, size.y);
    this.paint(picture.getContext("2d", { willReadFrequently: true }), frame);
    if (canvas.width !== size.x || canvas.height !== size.y) {
      Object.assign(canvas, { width: size.x, height: size.y });
    }
    canvas.getContext("bitmaprenderer").transferFromImageBitmap(picture.transferToImageBitmap());
  }
};

Siting.paint = {
  rgb: (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)),

  /** One path through these lines of [lon, lat]. */
  path(frame, lines) {
    const path = new Path2D();
    for (const line of lines) {
      line.forEach(([lon, lat], at) => path[at ? "lineTo" : "moveTo"](frame.x(lon), frame.y(lat)));
    }
    return path;
  },

  disc(context, frame, place, radiusPx) {
    context.beginPath();
    context.arc(...frame.place(place), radiusPx * frame.ratio, 0, 2 * Math.PI);
    context.fill();
  },

  /** A mark as the pixels it covers: across, down and opacity, over and over. */
  mark(shape, radius, opacity) {
    const depth = {
      dot: (x, y) => radius - Math.hypot(x, y),
      ring: (x, y) => radius / 3.5 - Math.abs(radius - Math.hypot(x, y)),
      cross: (x, y) =>
        Math.min(
          radius / 4.5 - Math.abs(Math.abs(x) - Math.abs(y)) / Math.SQRT2,
          radius * 1.25 - Math.hypot(x, y),
        ),
    }[shape];
    const [pixels, reach] = [[], Math.ceil(radius * 1.4)];
    for (let y = -reach; y <= reach; y++) {
      for (let x = -reach; x <= reach; x++) {
        const cover = Math.min(depth(x, y) + 0.5, 1);
        if (cover > 0.1) pixels.push(x, y, Math.round(256 * cover * opacity));
      }
    }
    return Int16Array.from(pixels);
  },

  /** The dots in view by their state, each as its number and then its pixel. */
  byState({ width, height, scale, left, top }, dots, state) {
    const groups = [0, 1, 2].map(() => ({
      count: 0,
      length: 0,
      pairs: new Int32Array(2 * dots.length),
    }));
    const piled = new Uint8Array(width * height); // for each state, two bits that count to three
    for (let dot = 0; dot < dots.length; dot++) {
      const x = Math.floor(dots.x[dot] * scale - left);
      const y = Math.floor(dots.y[dot] * scale - top);
      if (x < 0 || x >= width || y < 0 || y >= height) continue;
      const kind = state ? state[dot] | 0 : 0;
      const group = groups[kind];
      group.count++;
      if (((piled[y * width + x] >> (2 * kind)) & 3) === 3) continue; // a fourth would not show
      piled[y * width + x] += 1 << (2 * kind);
      group.pairs[group.length++] = dot;
      group.pairs[group.length++] = y * width + x;
    }
    return groups;
  },

  /** Put `mark` at each dot of a group, in the colour `rgb(dot)`. */
  imprint(context, { pairs, length }, mark, rgb) {
    if (!length) return;
    const { width, height } = context.canvas;
    const image = context.getImageData(0, 0, width, height);
    const pixels = new Uint8Array(image.data.buffer);
    for (let pair = 0; pair < length; pair += 2) {
      const colour = rgb(pairs[pair]);
      const centre = pairs[pair + 1];
      const x = centre % width;
      for (let part = 0; part < mark.length; part += 3) {
        const across = x + mark[part];
        const at = 4 * (centre + mark[part + 1] * width + mark[part]);
        if (across < 0 || across >= width || at < 0 || at >= pixels.length) continue;
        const opacity = mark[part + 2];
        const together = opacity + ((pixels[at + 3] * (256 - opacity)) >> 8);
        const share = ((opacity << 8) / together) | 0;
        pixels[at] += ((colour[0] - pixels[at]) * share) >> 8;
        pixels[at + 1] += ((colour[1] - pixels[at + 1]) * share) >> 8;
        pixels[at + 2] += ((colour[2] - pixels[at + 2]) * share) >> 8;
        pixels[at + 3] = together > 255 ? 255 : together;
      }
    }
    context.putImageData(image, 0, 0);
  },

  /** Cells of the grid, darker where they hold more accidents. */
  cells(context, frame, dots, colourOf) {
    const [halfWidth, halfHeight] = dots.cellDeg.map((side) => side / 2);
    const most = Math.log1p(dots.count.reduce((a, b) => Math.max(a, b), 1));
    for (let dot = 0; dot < dots.length; dot++) {
      const [lon, lat] = [dots.lon[dot], dots.lat[dot]];
      const [x, y] = [Math.round(frame.x(lon - halfWidth)), Math.round(frame.y(lat + halfHeight))];
      if (x > frame.width || y > frame.height) continue;
      const width = Math.round(frame.x(lon + halfWidth)) - x;
      const height = Math.round(frame.y(lat - halfHeight)) - y;
      const gap = width > 8 ? 1 : 0;
      context.fillStyle = colourOf(dot);
      context.globalAlpha = 0.2 + (0.7 * Math.log1p(dots.count[dot])) / most;
      context.fillRect(x, y, Math.max(width - gap, 1), Math.max(height - gap, 1));
    }
    context.globalAlpha = 1;
  },

  /** The weight in view, smoothed, along a ramp of colours. */
  density(context, frame, dots, ramp) {
    const [grain, reach] = [3 * frame.ratio, 10]; // cells beyond the view keep the blur's edges out
    const [width, height] = [frame.width, frame.height].map(
      (n) => Math.ceil(n / grain) + 2 * reach,
    );
    let heat = new Float32Array(width * height);
    for (let dot = 0; dot < dots.length; dot++) {
      const x = Math.floor((dots.x[dot] * frame.scale - frame.left) / grain) + reach;
      const y = Math.floor((dots.y[dot] * frame.scale - frame.top) / grain) + reach;
      if (x >= 0 && x < width && y >= 0 && y < height) heat[y * width + x] += dots.weight[dot];
    }
    for (let pass = 0; pass < 2 * reach; pass++) {
      const [from, step] = [heat, pass % 2 ? width : 1];
      heat = new Float32Array(from.length);
      for (let at = step; at < from.length - step; at++) {
        heat[at] = from[at - step] + from[at] + from[at + step];
      }
    }
    const [most, colours] = [heat.reduce((a, b) => Math.max(a, b)), ramp.map(this.rgb)];
    const image = new ImageData(width, height);
    heat.forEach((value, at) => {
      const level = Math.sqrt(value / most);
      if (!(level > 0.04)) return;
      image.data.set(colours[Math.ceil(level * colours.length) - 1], 4 * at);
      image.data[4 * at + 3] = Math.min(215, 1400 * level);
    });
    const small = new OffscreenCanvas(width, height);
    small.getContext("2d").putImageData(image, 0, 0);
    context.drawImage(small, -reach * grain, -reach * grain, width * grain, height * grain);
  },

  /** Where a unit stood: struck out if it closes, else with an arrow to its destination. */
  departure(context, { ratio, place }, unit, destination, shortPx = 15) {
    const [[x, y], to] = [place(unit), destination && place(destination)];
    const shape = new Path2D("M-7-7h14v14h-14z");
    const length = to ? Math.max(Math.hypot(to[0] - x, to[1] - y) / ratio - shortPx, 8) : 0;
    const stroke = new Path2D(to ? `M0 0H${length}m-8-5l8 5l-8 5` : "M-7-7L7 7M7-7L-7 7");
    context.setTransform(ratio, 0, 0, ratio, x, y);
    Object.assign(context, { fillStyle: "#fff", strokeStyle: "#a01b1b", lineWidth: 2 });
    context.fill(shape);
    context.stroke(shape);
    if (to) context.rotate(Math.atan2(to[1] - y, to[0] - x));
    context.stroke(stroke);
    context.resetTransform();
  },

  /** Straight pieces of road, a colour for each band of travel. */
  roads(context, frame, { x, y, band, keys }) {
    const { scale, left, top } = frame;
    const metresPerPixel = (4e7 * frame.ratio) / frame.scale;
    context.lineWidth = frame.ratio * Math.max(1, Math.min(3, 10 / Math.sqrt(metresPerPixel)));
    keys.forEach(({ colour }, wanted) => {
      context.strokeStyle = colour;
      for (let first = 0; first < band.length; first += 200) {
        context.beginPath(); // short paths are stroked far faster than one long one
        for (let piece = first; piece < first + 200; piece++) {
          if (band[piece] !== wanted) continue;
          context.moveTo(x[2 * piece] * scale - left, y[2 * piece] * scale - top);
          context.lineTo(x[2 * piece + 1] * scale - left, y[2 * piece + 1] * scale - top);
        }
        context.stroke();
      }
    });
  },
};
