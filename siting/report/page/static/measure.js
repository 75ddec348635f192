// Straight-line travel from any sites to the dots: the twin of planning/measure.py.
Siting.Measure = class {
  /** `geometry` is whatif.py's: travel is metres * perM + delay, on the sphere or its `plane`. */
  constructor(dots, { perM, delay, plane }) {
    const length = plane ? (chord) => chord : Siting.sphere.lengthM;
    this.cost = (squared) => length(Math.sqrt(squared)) * perM + delay;
    this.embed = plane ? Siting.Measure.onPlane(plane) : Siting.sphere.embed;
    this.dots = dots;
    this.points = new Float64Array(3 * dots.length);
    for (let dot = 0; dot < dots.length; dot++) {
      this.points.set(this.embed(dots.lon[dot], dots.lat[dot]), 3 * dot);
    }
    this.site = new Int32Array(dots.length).fill(-1);
    this.squared = new Float64Array(dots.length);
    this.travel = new Float64Array(dots.length);
    this.places = [];
  }

  /** A projection, from the polynomials in longitude and latitude that were fitted to it. */
  static onPlane({ centre, half, x, y }) {
    const horner = (terms, at) => terms.reduceRight((sum, term) => sum * at + term, 0);
    return (lon, lat) => {
      const u = (Siting.sphere.unwrap(lon, centre[0]) - centre[0]) / half[0];
      const v = (lat - centre[1]) / half[1];
      const value = (rows) => rows.reduceRight((sum, row) => sum * u + horner(row, v), 0);
      return [value(x), value(y), 0];
    };
  }

  /** Each dot's nearest site. One whose site has stayed put looks only at those that moved. */
  serve(sites) {
    const { points, site, squared, travel } = this;
    const places = sites.map(({ lon, lat }) => `${lon} ${lat}`);
    const spots = Float64Array.from(sites.flatMap(({ lon, lat }) => this.embed(lon, lat)));
    const rowAt = new Map(places.map((place, row) => [place, row]).reverse());
    const stayed = this.places.map((place) => rowAt.get(place) ?? -1);
    const [all, kept] = [Int32Array.from(sites.keys()), new Set(stayed)];
    const moved = all.filter((row) => !kept.has(row));
    for (let dot = 0; dot < site.length; dot++) {
      const x = points[3 * dot],
        y = points[3 * dot + 1],
        z = points[3 * dot + 2];
      const before = site[dot] < 0 ? -1 : stayed[site[dot]];
      const rivals = before < 0 ? all : moved;
      let best = before;
      let least = before < 0 ? Infinity : squared[dot];
      for (let at = 0; at < rivals.length; at++) {
        const row = rivals[at];
        const dx = spots[3 * row] - x,
          dy = spots[3 * row + 1] - y,
          dz = spots[3 * row + 2] - z;
        const gap = dx * dx + dy * dy + dz * dz;
        if (gap > least || (gap === least && row > best)) continue;
        best = row;
        least = gap;
      }
      if (before < 0 || best !== before) travel[dot] = best < 0 ? Infinity : this.cost(least);
      site[dot] = best;
      squared[dot] = least;
    }
    this.places = places;
    return site;
  }

  /** The figures of the sites last served, overall and for each. `radius` may be null. */
  figures(radius) {
    const { site, travel } = this;
    const { weight, count } = this.dots;
    const tally = () => ({ accidents: 0, weight: 0, beyond: 0, sum: 0, max: null });
    const [whole, each] = [tally(), this.places.map(tally)];
    const state = new Uint8Array(site.length);
    const add = (to, dot) => {
      to.accidents += count[dot];
      if (!weight[dot]) return;
      to.weight += weight[dot];
      to.beyond += weight[dot] * state[dot];
      to.sum += weight[dot] * travel[dot];
      to.max = Math.max(to.max, travel[dot]);
    };
    for (let dot = 0; dot < site.length; dot++) {
      state[dot] = radius !== null && travel[dot] > radius ? 1 : 0;
      add(whole, dot);
      add(each[site[dot]], dot);
    }
    const finish = ({ accidents, weight, beyond, sum, max }) => {
      const share = beyond ? Math.min((weight - beyond) / weight, 1 - 2 ** -53) : 1;
      const covered = radius === null || !weight ? null : Math.max(share, 0);
      return { accidents, weight, covered, mean: weight ? sum / weight : null, max };
    };
    const [median, p90] = this.percentiles([0.5, 0.9], whole);
    const metrics = { ...finish(whole), median, p90, unreachable: 0 };
    return { metrics, each: each.map(finish), state };
  }

  /** The least travel within which each share of the weight lies. Only one bin is sorted. */
  percentiles(shares, whole) {
    const [travel, weight, scale] = [this.travel, this.dots.weight, 4095 / (whole.max || 1)];
    const bins = new Float64Array(4096);
    for (let dot = 0; dot < travel.length; dot++) {
      if (weight[dot]) bins[Math.floor(travel[dot] * scale)] += weight[dot];
    }
    return shares.map((share) => {
      let [wanted, bin] = [whole.weight * (share - 1e-12), 0];
      while (bins[bin] < wanted) wanted -= bins[bin++];
      const held = [];
      for (let dot = 0; dot < travel.length; dot++) {
        if (weight[dot] && Math.floor(travel[dot] * scale) === bin) held.push(dot);
      }
      held.sort((a, b) => travel[a] - travel[b]);
      return travel[held.find((dot) => (wanted -= weight[dot]) <= 0) ?? held.at(-1)];
    });
  }
};
