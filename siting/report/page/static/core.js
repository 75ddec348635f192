// What every other script uses: the page's data, numbers as text, and elements.
window.Siting = {
  /** The JSON block with this id. */
  read: (id) => JSON.parse(document.getElementById(id).textContent),

  /** An array that map/packing.py packed. */
  unpack({ length, least, scale, bits, bytes, floats }) {
    const stream = Siting.decode(floats ?? bytes);
    if (floats) return new Float64Array(stream.buffer);
    const values = new Float64Array(length);
    for (let row = 0, at = 0; row < length; row++) {
      let whole = 0;
      for (let worth = 1, end = at + bits; at < end; ) {
        const taken = Math.min(8 - (at & 7), end - at); // as many as this byte holds
        whole += ((stream[at >> 3] >> (at & 7)) & ((1 << taken) - 1)) * worth;
        worth *= 1 << taken;
        at += taken;
      }
      values[row] = (least + whole) / scale;
    }
    return values;
  },

  /** Packed rows of longitude and latitude, each as {lon, lat}. */
  unpackPlaces(packed) {
    const numbers = Siting.unpack(packed);
    const place = (_, row) => ({ lon: numbers[2 * row], lat: numbers[2 * row + 1] });
    return Array.from({ length: numbers.length / 2 }, place);
  },

  /** What map/shapes.py packed: for each shape its rings of [lon, lat], or a gap if it has none. */
  unpackShapes(packed) {
    const [lon, lat, sizes] = [packed.lon, packed.lat, packed.sizes].map(Siting.unpack);
    const shapes = [];
    let at = 0;
    Siting.unpack(packed.shapes).forEach((shape, ring) => {
      (shapes[shape] ??= []).push(Array.from({ length: sizes[ring] }, () => [lon[at], lat[at++]]));
    });
    return shapes;
  },

  decode(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return bytes;
  },

  /** Whole numbers that map/packing.py deflated. */
  async inflate(text) {
    const zipped = new Blob([Siting.decode(text)]);
    const stream = zipped.stream().pipeThrough(new DecompressionStream("deflate"));
    const planes = new Uint8Array(await new Response(stream).arrayBuffer());
    const values = new Int32Array(planes.length / 4);
    for (let row = 0, n = values.length; row < n; row++) {
      const folded =
        planes[row] |
        (planes[n + row] << 8) |
        (planes[2 * n + row] << 16) |
        (planes[3 * n + row] << 24);
      values[row] = (folded >>> 1) ^ -(folded & 1);
    }
    return values;
  },

  /** A new element. Text among the children stays text. */
  element(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter((child) => child));
    return element;
  },

  /** A function that finds the element in `root` with a given `data-part`. */
  partsOf: (root) => (name) => root.querySelector(`[data-part="${name}"]`),

  /** A checkbox. Like every control, it is kept from the browser's own memory of forms. */
  tick: (name, switchTo) =>
    Siting.element("input", {
      type: "checkbox",
      name,
      autocomplete: "off",
      onchange: ({ target }) => switchTo(target.checked),
    }),

  save(blob, download) {
    Siting.element("a", { href: URL.createObjectURL(blob), download }).click();
  },
};

// The twins of words/formats.py.
Siting.format = {
  number: (value, decimals = 0) =>
    value.toLocaleString("en-US", {
      minimumFractionDigits: decimals,
      maximumFractionDigits: decimals,
    }),

  /** Python's rounding: of the exact value, and ties to even. */
  fixed(value, decimals) {
    const tie = (value * 2 ** (decimals + 1)) % 2 === 1;
    const down = Math.floor(value * 10 ** decimals);
    return tie ? (down + (down % 2)) / 10 ** decimals : Number(value.toFixed(decimals));
  },

  share(share) {
    if (share === null) return "n/a";
    if (share === 0 || share === 1) return `${100 * share}%`;
    let shown;
    for (let decimals = 1; decimals <= 4; decimals++) {
      shown = Siting.format.fixed(share * 100, decimals);
      const flatters = (shown % 5 === 0 || shown === 99) && shown > share * 100 + 1e-10;
      if (shown > 0 && shown < 100 && !flatters) return `${shown.toFixed(decimals)}%`;
    }
    return `${Math.max(shown - 1e-4, 1e-4).toFixed(4)}%`;
  },

  travel(value, unit) {
    const { number, fixed } = Siting.format;
    const write = (amount, decimals) => number(fixed(amount, decimals), decimals);
    if (value === null) return "n/a";
    if (unit === "min") return `${write(value, 1)} min`;
    if (unit === "m" && value < 999.5) return `${write(value, 0)} m`;
    const [scale, symbol] = unit === "mi" ? [1609.344, "mi"] : [1000, "km"];
    return `${write(value / scale, value < 9.995 * scale ? 2 : 1)} ${symbol}`;
  },
};

Siting.sphere = {
  RADIUS_M: 6371008.8,
  RADIANS: Math.PI / 180,

  /** A position as a point in space, in metres. */
  embed(lon, lat) {
    const { RADIUS_M, RADIANS } = Siting.sphere;
    const across = RADIUS_M * Math.cos(lat * RADIANS);
    return [
      across * Math.cos(lon * RADIANS),
      across * Math.sin(lon * RADIANS),
      RADIUS_M * Math.sin(lat * RADIANS),
    ];
  },

  lengthM(chordM) {
    const diameter = 2 * Siting.sphere.RADIUS_M;
    return diameter * Math.asin(Math.min(chordM / diameter, 1));
  },

  /** The [lon, lat] of points all `metres` from a position. */
  circle(lon, lat, metres, steps = 90) {
    const { RADIUS_M, RADIANS } = Siting.sphere;
    const [sinLat, cosLat] = [Math.sin(lat * RADIANS), Math.cos(lat * RADIANS)];
    const [sinArc, cosArc] = [Math.sin(metres / RADIUS_M), Math.cos(metres / RADIUS_M)];
    return Array.from({ length: steps + 1 }, (_, step) => {
      const bearing = (2 * Math.PI * step) / steps;
      const up = sinLat * cosArc + cosLat * sinArc * Math.cos(bearing);
      const turn = Math.atan2(Math.sin(bearing) * sinArc * cosLat, cosArc - sinLat * up);
      return [lon + turn / RADIANS, Math.asin(up) / RADIANS];
    });
  },

  /** The same longitude, within half a turn of `middle`. */
  unwrap: (lon, middle) => lon + 360 * Math.round((middle - lon) / 360),
};
