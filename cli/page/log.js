// The records of one thread or of all, a page more whenever the reader nears the end.

const PAGE = 100;

class LogPane {
  #pane = part("log");
  /** @type {?() => Promise<void>} */
  #more = null;
  #turn = 0;

  /**
   * @param {(site: Site) => void} chooseSite
   * @param {(thread: number) => void} chooseThread
   */
  constructor(chooseSite, chooseThread) {
    this.chooseSite = chooseSite;
    this.chooseThread = chooseThread;
    this.#pane.onscroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = this.#pane;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.#more?.();
    };
  }

  /**
   * @param {Contents} contents
   * @param {[number, number]} range
   * @param {Entry[]} first The first page of it.
   * @param {?Grid} grid To name each record's thread, when they differ.
   */
  show(contents, [start, end], first, grid) {
    const turn = ++this.#turn;
    this.#pane.replaceChildren();
    this.#pane.scrollTop = 0;
    if (start === end) {
      this.#pane.append(make("p", "empty", `This ${grid ? "dispatch" : "thread"} printed nothing.`));
    }
    /** @type {(entries: Entry[], from: number) => void} */
    const append = (entries, from) => {
      if (turn !== this.#turn) return;
      this.#pane.append(...entries.map((entry) => this.#row(entry, grid)));
      const next = from + entries.length;
      this.#more = next === end ? null : async () => {
        this.#more = null;
        append(await contents.entries(next, Math.min(next + PAGE, end)), next);
      };
    };
    append(first, start);
  }

  /**
   * @param {Entry} entry
   * @param {?Grid} grid
   * @returns {HTMLElement}
   */
  #row({ thread, site, message }, grid) {
    const row = make("div", `record ${site.level}`, make("span", "level", site.level));
    if (grid) {
      const who = row.appendChild(make("span", "who", grid.name(thread)));
      who.onclick = () => this.chooseThread(thread);
    }
    row.append(make("span", "message", message), make("span", "place", place(site)));
    row.tabIndex = 0;
    row.onfocus = () => {
      this.#pane.querySelector(".chosen")?.classList.remove("chosen");
      row.classList.add("chosen");
      this.chooseSite(site);
    };
    return row;
  }
}
