// The buttons, the pointer and the keys, and the start.

/** @param {App} app */
function connectControls(app) {
  const { map } = app;
  const [dispatches, layers] = ["dispatch", "layer"].map((id) => element(id, HTMLSelectElement));
  const [thread, slice] = ["thread", "slice"].map((id) => element(id, HTMLInputElement));
  dispatches.onchange = () => app.chooseDispatch(dispatches.selectedIndex);
  layers.onchange = () => app.chooseLayer(layers.selectedIndex);
  slice.oninput = () => app.chooseSlice(slice.valueAsNumber);
  part("range").onchange = () => app.update();
  thread.onkeydown = ({ key }) => {
    if (key !== "Enter") return;
    const chosen = app.grid.parse(thread.value);
    if (chosen === null && !/^\s*(all)?\s*$/.test(thread.value)) {
      thread.ariaInvalid = "true";
      part("status").textContent = `Threads go from ${app.grid.name(0)} to ${app.grid.name(app.grid.length - 1)}.`;
      return;
    }
    app.chooseThread(chosen);
    map.canvas.focus();
  };

  const flagged = INDEX.dispatches.flatMap(({ flags }, index) => (flags.length > 0 ? [index] : []));
  part("flagged").hidden = flagged.length === 0;
  /** @type {(columns: number, rows: number) => void} */
  const move = (columns, rows) => {
    const [column, row] = app.thread === null ? [-columns, -rows] : app.grid.cell(app.thread);
    app.chooseThread(app.grid.thread(column + columns, row + rows, map.slice) ?? app.thread);
  };
  const nextLog = async () => {
    const threads = await app.contents.threads(app.contents.dispatch);
    app.chooseThread(threads[lowerBound(threads, (app.thread ?? -1) + 1)] ?? threads[0] ?? app.thread);
  };
  /** @type {[keys: string, button: ?string, action: () => void][]} */
  const actions = [
    ["[", "earlier", () => app.chooseDispatch(app.dispatch - 1)],
    ["]", "later", () => app.chooseDispatch(app.dispatch + 1)],
    ["f", "flagged", () => app.chooseDispatch(flagged.find((index) => index > app.dispatch) ?? flagged[0])],
    ["+ =", "zoom-in", () => map.zoom(2)],
    ["-", "zoom-out", () => map.zoom(0.5)],
    ["0", "fit", () => map.fit()],
    ["escape", "all", () => app.chooseThread(null)],
    ["l", "next-log", nextLog],
    ["n", null, () => app.goToNext((value) => !Number.isFinite(value))],
    ["m", null, () => app.chooseLayer((app.choice + 1) % app.choices.length)],
    ["t", null, () => (thread.focus(), thread.select())],
    ["arrowleft", null, () => move(-1, 0)],
    ["arrowright", null, () => move(1, 0)],
    ["arrowup", null, () => move(0, -1)],
    ["arrowdown", null, () => move(0, 1)],
    ["pageup", null, () => app.chooseSlice(map.slice - 1)],
    ["pagedown", null, () => app.chooseSlice(map.slice + 1)],
  ];
  for (const [, button, action] of actions) if (button) part(button).onclick = action;
  document.onkeydown = (event) => {
    const key = event.key.toLowerCase();
    const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    const moves = key.startsWith("arrow") || key.startsWith("page");
    const taken = moves ? "input, select, #log, #source" : "#thread";
    if (modified || (event.target instanceof Element && event.target.closest(taken))) return;
    const action = actions.find(([keys]) => keys.split(" ").includes(key))?.[2];
    if (!action) return;
    event.preventDefault();
    action();
  };
}

/** @param {App} app */
function connectPointer(app) {
  const { map } = app;
  const { canvas } = map;
  const hover = part("hover");
  /** @type {(event: MouseEvent) => [number, number]} */
  const point = ({ clientX, clientY }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  let dragged = 0;
  canvas.onpointerdown = ({ pointerId }) => {
    dragged = 0;
    canvas.setPointerCapture(pointerId);
  };
  canvas.onpointermove = (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) {
      dragged += Math.hypot(event.movementX, event.movementY);
      if (dragged > 4) map.pan(event.movementX, event.movementY);
    }
    const thread = map.threadAt(...point(event));
    hover.hidden = thread === null;
    if (thread !== null) hover.textContent = `${map.grid.name(thread)}: ${app.layer?.textOf(thread) ?? "none"}`;
  };
  canvas.onpointerleave = () => (hover.hidden = true);
  canvas.onpointerup = (event) => {
    if (dragged <= 4 && event.button === 0) app.chooseThread(map.threadAt(...point(event)) ?? app.thread);
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    map.zoom(2 ** (-event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 200 : 6)), point(event));
  };
  new ResizeObserver(() => map.draw()).observe(canvas);
}

/** @param {string[]} notes */
function showNotes(notes) {
  Object.assign(part("notes"), { textContent: notes.join("\n"), hidden: notes.length === 0 });
}

/** @returns {App} */
function start() {
  const { name, notes, dispatches } = INDEX;
  document.title = `${name} · warpscope`;
  part("name").textContent = name;
  showNotes(notes);
  onunhandledrejection = ({ reason }) => showNotes([...notes, `Part of this page cannot be read: ${reason}`]);
  const records = dispatches.reduce((sum, { records }) => sum + records, 0);
  part("totals").textContent = `${counted(dispatches.length, "dispatch")}, ${counted(records, "record")}`;
  const select = part("dispatch");
  for (const { title, flags } of dispatches) {
    select.append(new Option(flags.length > 0 ? `${title}  ⚠ ${flags.join(", ")}` : title));
  }

  const app = new App();
  connectControls(app);
  connectPointer(app);
  // The address keeps the choices, so that a reload or a link shows the same.
  const saved = new URLSearchParams(location.hash.slice(1));
  const firstFlagged = Math.max(0, dispatches.findIndex(({ flags }) => flags.length > 0));
  const dispatch = Number(saved.get("dispatch") ?? NaN);
  app.wanted = saved.get("map") ?? "";
  app.chooseDispatch(dispatch in dispatches ? dispatch : firstFlagged);
  app.chooseThread(app.grid.parse(saved.get("thread") ?? ""));
  return app;
}

const APP = start();
