// False colour, and its legend.

/** Viridis, at even steps. */
const RAMP = [
  [68, 1, 84], [71, 45, 123], [59, 82, 139], [44, 114, 142], [33, 145, 140],
  [40, 174, 128], [94, 201, 98], [173, 220, 48], [253, 231, 37],
];
/** In the order of `Layer.odd`. */
const ODD = [
  { name: "NaN", rgb: [255, 0, 255] },
  { name: "+∞", rgb: [255, 0, 0] },
  { name: "−∞", rgb: [0, 255, 255] },
];
const NOTHING = "#88888830";

/**
 * @param {number[]} rgb
 * @returns {number} As `ImageData` holds it.
 */
function pixel([red, green, blue]) {
  return (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;
}

const ODD_PIXELS = ODD.map(({ rgb }) => pixel(rgb));
const RAMP_PIXELS = Uint32Array.from({ length: 256 }, (_, shade) => {
  const at = (shade / 256) * (RAMP.length - 1);
  const [from, to] = [RAMP[Math.floor(at)], RAMP[Math.floor(at) + 1]];
  return pixel(from.map((channel, i) => channel + (to[i] - channel) * (at % 1)));
});

/** Gives each value of a layer its colour, evenly or by rank. */
class Scale {
  /**
   * @param {Layer} layer
   * @param {boolean} ranked
   */
  constructor({ values, least, most, finite }, ranked) {
    this.low = values[least];
    this.high = values[most];
    /** @type {?Float64Array} The least value of each shade. */
    this.ranks = null;
    if (!ranked || finite === 0) return;
    // An odd step, so that the sample does not follow one column of the map.
    const step = Math.floor(values.length / 50_000) | 1;
    const sample = [this.low, this.high];
    for (let i = 0; i < values.length; i += step) if (Number.isFinite(values[i])) sample.push(values[i]);
    const sorted = Float64Array.from(sample).sort();
    this.ranks = Float64Array.from({ length: 256 }, (_, i) => sorted[Math.round((i / 255) * (sorted.length - 1))]);
  }

  /**
   * @param {number} value
   * @returns {number}
   */
  pixel(value) {
    if (!Number.isFinite(value)) return ODD_PIXELS[oddKind(value)];
    if (this.low === this.high) return RAMP_PIXELS[128];
    if (this.ranks) return RAMP_PIXELS[lowerBound(this.ranks, value)];
    // In halves, since the whole span can overflow.
    return RAMP_PIXELS[Math.round(((value / 2 - this.low / 2) / (this.high / 2 - this.low / 2)) * 255)];
  }

  /**
   * @param {number} share From 0 to 1, along the ramp.
   * @returns {number}
   */
  valueAt(share) {
    return this.ranks ? this.ranks[Math.round(share * 255)] : this.low * (1 - share) + this.high * share;
  }
}

/**
 * @param {Layer} layer
 * @param {Scale} scale
 * @param {Grid} grid
 * @param {(test: (value: number) => boolean) => void} goToNext
 */
function showLegend(layer, scale, grid, goToNext) {
  const flat = scale.low === scale.high;
  const ramp = new ImageData(256, 1);
  new Uint32Array(ramp.data.buffer).set(flat ? RAMP_PIXELS.map(() => RAMP_PIXELS[128]) : RAMP_PIXELS);
  element("ramp", HTMLCanvasElement).getContext("2d")?.putImageData(ramp, 0, 0);
  const shares = flat ? [0, 1] : [0, 0.25, 0.5, 0.75, 1];
  part("ticks").replaceChildren(...shares.map((share) => make("span", "", rounded(scale.valueAt(share)))));
  part("scale").hidden = layer.finite === 0;

  /** @type {HTMLElement[]} */
  const facts = [];
  /** @type {(name: string, value: string, colour: ?string, test: ?((value: number) => boolean)) => void} */
  const add = (name, value, colour, test) => {
    const fact = make("button", "", name, make("b", "", value));
    if (colour) {
      const swatch = make("span", "swatch");
      swatch.style.background = colour;
      fact.prepend(swatch);
    }
    fact.disabled = !test;
    if (test) Object.assign(fact, { title: "Go to the next such thread", onclick: () => goToNext(test) });
    facts.push(fact);
  };
  if (layer.finite > 0) {
    add("min", rounded(scale.low), null, (value) => value === scale.low);
    add("mean", rounded(layer.mean), null, null);
    add("max", rounded(scale.high), null, (value) => value === scale.high);
  }
  ODD.forEach(({ name, rgb }, kind) => {
    /** @type {(value: number) => boolean} */
    const test = (value) => !Number.isFinite(value) && oddKind(value) === kind;
    add(name, layer.odd[kind].toLocaleString("en"), `rgb(${rgb})`, layer.odd[kind] > 0 ? test : null);
  });
  const without = grid.length - layer.values.length;
  if (without > 0) add("none", without.toLocaleString("en"), NOTHING, null);
  part("facts").replaceChildren(...facts);
  part("shape").textContent = grid.describe();
}
