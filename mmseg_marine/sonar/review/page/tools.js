// Drawing an outline, and measuring a length or a height, by marking points.

import { byId, colourOf, press } from "./dom.js";
import { post } from "./server.js";

const HINTS = {
  add: "Mark the corners of the missed contact in the waterfall, without its shadow.",
  correct: "Mark the corners of this contact in the waterfall, without its shadow.",
  length: "Mark two or more points, in either view.",
  height: "Mark where the shadow starts and where it ends.",
};

export class Tools {
  tool = null;
  #view = null;
  #places = [];
  #sketch = L.layerGroup();
  #result = null;

  constructor(store, detail, plan, waterfall) {
    Object.assign(this, { store, detail, plan, waterfall });
    for (const button of byId("tools").children) button.onclick = () => this.toggle(button.dataset.tool);
    byId("tool-finish").onclick = () => this.finish();
    byId("tool-close").onclick = () => this.start(null);
    // What is marked belongs to the contact that was selected.
    store.addEventListener("selected", () => this.start(null));
    waterfall.map.on("dblclick", () => this.#isOutline && this.finish());
  }

  get #isOutline() {
    return this.tool === "add" || this.tool === "correct";
  }

  toggle(tool) {
    this.start(tool === this.tool ? null : tool);
  }

  start(tool) {
    this.tool = tool === "correct" && !this.store.selected ? null : tool;
    for (const button of byId("tools").children) press(button, button.dataset.tool === this.tool);
    for (const { map } of [this.plan, this.waterfall]) {
      map.getContainer().classList.toggle("aiming", Boolean(this.tool));
      map.doubleClickZoom[this.tool ? "disable" : "enable"]();
    }
    this.clear();
  }

  clear() {
    this.#places = [];
    this.#draw();
  }

  mark(view, place) {
    if (view === this.plan && this.tool !== "length") return;
    if (view !== this.#view || (this.tool === "height" && this.#places.length === 2)) this.#places = [];
    this.#view = view;
    if (!this.#places.at(-1)?.equals(place)) this.#places.push(place);
    this.#draw();
  }

  unmark() {
    this.#places.pop();
    this.#draw();
  }

  finish() {
    if (byId("tool-finish").disabled) return;
    if (this.#isOutline) {
      const key = this.tool === "add" ? crypto.randomUUID() : this.store.selected.key;
      this.store.draw(key, this.#marked());
      this.store.select(key, "waterfall");
    } else {
      this.detail.addToNote(this.#result);
    }
    this.start(null);
  }

  #marked() {
    if (this.#view === this.plan) return { points: this.#places.map((place) => [place.lat, place.lng]) };
    return { ...this.waterfall.query, points: this.#places.map((place) => this.waterfall.pointOf(place)) };
  }

  async #draw() {
    const places = [...this.#places];
    const style = { color: colourOf("chosen"), weight: 2, fillOpacity: 0.1, interactive: false };
    this.#sketch.clearLayers().remove();
    if (places.length) {
      (this.#isOutline ? L.polygon : L.polyline)(places, style).addTo(this.#sketch);
      for (const place of places) L.circleMarker(place, { ...style, radius: 3 }).addTo(this.#sketch);
      this.#sketch.addTo(this.#view.map);
    }
    byId("tool").hidden = !this.tool;
    byId("tool-text").textContent = HINTS[this.tool] ?? "";
    byId("tool-finish").textContent = this.#isOutline ? "Finish" : "Add to note";
    byId("tool-finish").disabled = !this.#isOutline || places.length < 3;
    if (this.#isOutline || places.length < 2) return;

    const answer = await post("measure", { ...this.#marked(), tool: this.tool }).catch((error) => error);
    if (places.at(-1) !== this.#places.at(-1)) return;
    this.#result = answer.message ?? `Measured ${this.tool}: ${answer.value.toFixed(1)} ${answer.unit}`;
    byId("tool-text").textContent = this.#result;
    byId("tool-finish").disabled = Boolean(answer.message) || !this.store.selected;
  }
}
