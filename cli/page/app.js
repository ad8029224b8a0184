// What is chosen, and keeping the panes in step with it.

class App {
  map = new HeatMap();
  #source = new SourcePane();
  #log = new LogPane(
    (site) => this.#source.show(site, this.#remarks),
    (thread) => this.chooseThread(thread),
  );
  dispatch = 0;
  contents = new Contents(INDEX.dispatches[0]);
  grid = new Grid([1, 1, 1]);
  /** @type {Choice[]} */
  choices = [];
  choice = 0;
  /** The map that was last asked for by name, which stays across dispatches that have it. */
  wanted = "";
  /** @type {?number} */
  thread = null;
  /** @type {?Layer} */
  layer = null;
  /** @type {Remark[]} */
  #remarks = [];
  #range = "";
  #turn = 0;

  /** @param {number} index */
  chooseDispatch(index) {
    const dispatch = INDEX.dispatches[index];
    if (!dispatch) return;
    const name = this.thread === null ? "" : this.grid.name(this.thread);
    this.dispatch = index;
    this.contents = new Contents(dispatch);
    this.grid = new Grid(dispatch.size, dispatch.sized);
    this.thread = this.grid.parse(name);
    this.map.slice = Math.min(this.map.slice, dispatch.size[2] - 1);
    this.choices = choicesOf(this.contents);
    this.choice = Math.max(0, this.choices.findIndex(({ name }) => name === this.wanted));

    const select = element("layer", HTMLSelectElement);
    select.replaceChildren();
    for (const label of new Set(this.choices.map(({ group }) => group))) {
      const options = this.choices.filter(({ group }) => group === label).map(({ name }) => new Option(name));
      select.append(Object.assign(make("optgroup", "", ...options), { label }));
    }
    this.update();
  }

  /** @param {number} choice */
  chooseLayer(choice) {
    this.choice = choice;
    this.wanted = this.choices[choice].name;
    this.update();
  }

  /** @param {?number} thread */
  chooseThread(thread) {
    this.thread = thread;
    if (thread !== null) this.map.slice = this.grid.cell(thread)[2];
    this.update();
  }

  /** @param {number} slice */
  chooseSlice(slice) {
    if (slice < 0 || slice >= this.grid.size[2]) return;
    this.map.slice = slice;
    const [column, row] = this.grid.cell(this.thread ?? 0);
    this.chooseThread(this.thread === null ? null : this.grid.thread(column, row, slice));
  }

  /** @param {(value: number) => boolean} test */
  goToNext(test) {
    this.chooseThread(this.layer?.next(this.thread, test) ?? this.thread);
  }

  /** Loads what the choices need, and shows it unless they have changed meanwhile. */
  async update() {
    const turn = ++this.#turn;
    document.body.ariaBusy = "true";
    const { contents, grid, thread, choices } = this;
    const watches = thread === null ? [] : choices.filter(({ site }) => site?.level === "watch");
    const [layer, range, ...watched] = await Promise.all([
      choices[this.choice].load(),
      contents.range(thread),
      ...watches.map((watch) => watch.load()),
    ]);
    const entries = await contents.entries(range[0], Math.min(range[0] + PAGE, range[1]));
    if (turn !== this.#turn) return;

    this.#showControls(range[1] - range[0]);
    this.#showMap(layer);
    this.#log.show(contents, range, entries, thread === null ? grid : null);
    this.#remarks = [...this.#showWatches(watches, watched, thread ?? 0), ...(thread === null ? [] : entries)];
    const [worst] = ["panic", "error", "warn"].flatMap((level) => entries.filter((it) => it.site.level === level));
    const mapped = choices[this.choice].site;
    const site = thread === null ? (mapped ?? entries[0]?.site) : ((worst ?? entries[0])?.site ?? mapped);
    this.#source.show(site ?? null, this.#remarks);
    document.body.ariaBusy = "false";
  }

  /** @param {Layer} layer */
  #showMap(layer) {
    const range = element("range", HTMLSelectElement).value;
    if (layer !== this.layer || range !== this.#range) {
      [this.layer, this.#range] = [layer, range];
      const scale = new Scale(layer, range);
      showLegend(layer, scale, this.grid, (test) => this.goToNext(test));
      this.map.show(this.grid, layer, scale);
    }
    this.map.chosen = this.thread;
    if (this.thread !== null) this.map.reveal(this.thread);
    this.map.draw();
  }

  /**
   * @param {Choice[]} watches
   * @param {Layer[]} layers
   * @param {number} thread
   * @returns {Remark[]} One for each call site.
   */
  #showWatches(watches, layers, thread) {
    /** @type {Map<Site, string[]>} */
    const bySite = new Map();
    const buttons = watches.map(({ name, site: firstSite }, index) => {
      const [value, site] = [layers[index].textOf(thread), layers[index].siteOf(thread) ?? firstSite];
      if (site && value !== null) bySite.set(site, [...(bySite.get(site) ?? []), `${name} = ${value}`]);
      const button = make("button", "", name, make("b", /NaN|inf/.test(value ?? "") ? "bad" : "", value ?? "none"));
      return Object.assign(button, { ariaPressed: String(index === this.choice), onclick: () => this.chooseLayer(index) });
    });
    part("watches").replaceChildren(...buttons);
    return [...bySite].map(([site, texts]) => ({ site, message: texts.join(", ") }));
  }

  /** @param {number} records */
  #showControls(records) {
    const name = this.thread === null ? "" : this.grid.name(this.thread);
    const depth = this.grid.size[2];
    element("dispatch", HTMLSelectElement).selectedIndex = this.dispatch;
    element("layer", HTMLSelectElement).selectedIndex = this.choice;
    element("earlier", HTMLButtonElement).disabled = this.dispatch === 0;
    element("later", HTMLButtonElement).disabled = this.dispatch === INDEX.dispatches.length - 1;
    element("next-log", HTMLButtonElement).disabled = this.contents.dispatch.records === 0;
    Object.assign(part("thread"), { value: name, ariaInvalid: "false" });
    Object.assign(part("slice"), { max: depth - 1, value: this.map.slice });
    part("slices").hidden = depth === 1;
    part("slice-number").textContent = String(this.map.slice);
    part("status").textContent = counted(records, "record");
    const map = this.choices[this.choice].name;
    location.replace(`#${new URLSearchParams({ dispatch: String(this.dispatch), map, thread: name })}`);
  }
}
