// What a map can show: a number for some of the threads of a dispatch.

/**
 * @typedef {object} Choice
 * @property {string} group
 * @property {string} name
 * @property {?Site} site
 * @property {() => Promise<Layer>} load
 */

class Layer {
  /**
   * @param {Float64Array} threads Ascending.
   * @param {Float32Array | Float64Array} values
   * @param {?Uint32Array} sites Where each value comes from, if not all from one site.
   */
  constructor(threads, values, sites = null) {
    this.sites = sites;
    this.threads = threads;
    this.values = values;
    let [sum, finite, least, most] = [0, 0, -1, -1];
    /** How many values are NaN, +∞ and −∞. */
    this.odd = [0, 0, 0];
    for (let i = 0; i < values.length; i++) {
      const value = values[i];
      if (!Number.isFinite(value)) {
        this.odd[oddKind(value)]++;
        continue;
      }
      if (finite++ === 0) least = most = i;
      if (value < values[least]) least = i;
      if (value > values[most]) most = i;
      sum += value;
    }
    this.finite = finite;
    this.mean = sum / finite;
    /** The places of the extremes. */
    this.least = least;
    this.most = most;
  }

  /**
   * @param {number} thread
   * @returns {?string}
   */
  textOf(thread) {
    const at = lowerBound(this.threads, thread);
    return this.threads[at] === thread ? exact(this.values[at], this.values instanceof Float32Array) : null;
  }

  /**
   * @param {number} thread One that has a value.
   * @returns {?Site}
   */
  siteOf(thread) {
    return this.sites && INDEX.sites[this.sites[lowerBound(this.threads, thread)]];
  }

  /**
   * The next thread, round the end, whose value passes a test.
   * @param {?number} after
   * @param {(value: number) => boolean} test
   * @returns {?number}
   */
  next(after, test) {
    const start = after === null ? 0 : lowerBound(this.threads, after + 1);
    for (let step = 0; step < this.values.length; step++) {
      const at = (start + step) % this.values.length;
      if (test(this.values[at])) return this.threads[at];
    }
    return null;
  }
}

/**
 * @param {number} value Not finite.
 * @returns {number} Its place in `Layer.odd`.
 */
function oddKind(value) {
  return value > 0 ? 1 : value < 0 ? 2 : 0;
}

/**
 * @param {Contents} contents
 * @returns {Choice[]} Watches first.
 */
function choicesOf(contents) {
  /** @type {Choice[]} */
  const choices = [];
  /** @type {(group: string, name: string, site: ?Site, load: () => Promise<Layer>) => void} */
  const add = (group, name, site, load) => {
    /** @type {Promise<Layer> | undefined} */
    let loaded;
    choices.push({ group, name, site, load: () => (loaded ??= load()) });
  };
  /** @type {(group: string, watched: boolean) => void} */
  const addColumns = (group, watched) => {
    for (const column of contents.dispatch.columns) {
      const site = INDEX.sites[column.site];
      if ((site.level === "watch") !== watched) continue;
      add(group, watched ? column.name : `${column.name} · ${place(site)}`, site, async () => {
        const sites = column.sites === null ? null : contents.sites(column.sites);
        return new Layer(...(await Promise.all([contents.threads(column), contents.values(column), sites])));
      });
    }
  };
  addColumns("Watches", true);
  add("Records of each thread", "all records", null, () => countRecords(contents, null));
  for (const level of ["panic", "error", "warn"]) {
    if (!INDEX.sites.some((site) => site.level === level)) continue;
    add("Records of each thread", `${level} records`, null, () => countRecords(contents, level));
  }
  addColumns("Printed values", false);
  return choices;
}

/**
 * @param {Contents} contents
 * @param {?string} level
 * @returns {Promise<Layer>}
 */
async function countRecords(contents, level) {
  const [all, sites] = await Promise.all([contents.threads(contents.dispatch), contents.sites()]);
  const counts = INDEX.sites.map((site) => level === null || site.level === level);
  const [threads, values] = [new Float64Array(all.length), new Float64Array(all.length)];
  let length = 0;
  for (let i = 0; i < all.length; i++) {
    if (!counts[sites[i]]) continue;
    if (length === 0 || threads[length - 1] !== all[i]) threads[length++] = all[i];
    values[length - 1]++;
  }
  return new Layer(threads.subarray(0, length), values.subarray(0, length));
}
