// The keyboard. index.html lists the keys for the reviewer.

import { byId } from "./dom.js";

export function bindKeys({ survey, store, list, detail, tools, waterfall, nextSighting }) {
  const step = (by) => list.neighbour(by) && store.select(list.neighbour(by));
  const actions = {
    j: () => step(1),
    k: () => step(-1),
    arrowdown: () => step(1),
    arrowup: () => step(-1),
    a: () => detail.judge("accepted"),
    r: () => detail.judge("rejected"),
    u: () => detail.judge(null),
    n: () => byId("note").focus(),
    z: (event) => (event.shiftKey ? store.redo() : store.undo()),
    s: nextSighting,
    d: () => tools.toggle("add"),
    c: () => tools.toggle("correct"),
    l: () => tools.toggle("length"),
    h: () => tools.toggle("height"),
    delete: () => detail.erase(),
    o: () => byId("overlay").click(),
    v: () => byId("raw").click(),
    t: () => byId("doubtful").click(),
    pageup: () => waterfall.page(-1),
    pagedown: () => waterfall.page(1),
    "+": () => waterfall.map.zoomIn(),
    "=": () => waterfall.map.zoomIn(),
    "-": () => waterfall.map.zoomOut(),
    "/": () => byId("search").focus(),
    "?": () => byId("keys").showModal(),
    ...Object.fromEntries(survey.kinds.map((kind, index) => [index + 1, () => detail.name(kind)])),
  };
  const whileMarking = { enter: () => tools.finish(), escape: () => tools.start(null), backspace: () => tools.unmark() };

  // A button that kept the focus after a click would take Space and Enter for the next contact.
  document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (byId("keys").open || event.isComposing) return;
    if (event.target.matches("textarea, input[type=search], input[type=number]")) {
      if (key === "escape" || (key === "enter" && !event.shiftKey)) {
        event.preventDefault();
        event.target.blur();
      }
      return;
    }
    const isTheControls = key.startsWith("arrow") && event.target.matches("select, input[type=range]");
    const isTheBrowsers = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
    const action = (tools.tool && whileMarking[key]) || actions[key];
    if (!action || isTheControls || isTheBrowsers) return;
    event.preventDefault();
    // A key that is held down must not judge contacts that nobody has seen.
    if (!(event.repeat && ["a", "r"].includes(key))) action(event);
  });
}
