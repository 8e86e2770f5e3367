// One line's waterfall. A point is [x, y] in the pixels that were searched, and a log runs up the page.

import { drawAxes } from "./axes.js";
import { byId, colourOf } from "./dom.js";
import { SeabedMap } from "./map.js";
import { get, newestOnly } from "./server.js";

const NARROWEST_PX = 32;
const CONTACT_SHARE = 0.35; // Of the view.

export class Waterfall extends SeabedMap {
  number = null;
  line = null;
  isRaw = false;
  outlines = [];
  onOpened = () => {};
  #axis = [];
  #turn = Promise.resolve();
  #wanted = null;

  constructor(survey) {
    super("waterfall", { crs: L.CRS.Simple, minZoom: -16, maxZoom: 5 });
    this.survey = survey;
    this.bottom = L.polyline([], { color: colourOf("chosen"), weight: 1.5, interactive: false }).addTo(this.map);
    const fetchAxis = newestOnly(() => this.#fetchAxis());
    this.map.on("move resize", () => {
      drawAxes(this, this.#axis);
      fetchAxis();
    });
  }

  get query() {
    return { edition: this.survey.edition, line: this.number, view: this.isRaw ? "raw" : "ground" };
  }

  placeOf([x, y]) {
    return L.latLng((y + 0.5) * (this.line.is_log ? 1 : -1), x + 0.5);
  }

  pointOf(place) {
    return [place.lng - 0.5, place.lat * (this.line.is_log ? 1 : -1) - 0.5];
  }

  // Shows a line, or the same one again, in the view that is asked for. One opens after another.
  open(number) {
    this.#turn = this.#turn.catch(() => {}).then(() => this.#open(number ?? this.number));
    return this.#turn;
  }

  async #open(number) {
    const wantsRaw = byId("raw").checked;
    const isAnother = number !== this.number;
    if (!isAnother && (wantsRaw && this.line.is_log) === this.isRaw) return;
    const query = { ...this.query, line: number, view: wantsRaw ? "raw" : "ground" };
    const [line, outlines] = await Promise.all([get("line", query), get("outlines", query)]);
    Object.assign(this, { number, line, outlines, isRaw: wantsRaw && line.is_log });
    byId("line").value = number;
    byId("line").title = line.notes.join("\n");
    byId("raw").disabled = !line.is_log;
    if (isAnother) this.#frame();
    this.retone();
    this.map.fire("move");
    this.onOpened();
  }

  retone() {
    if (this.line) this.showImagery("waterfall.png", this.query, this.extent);
  }

  async fetchOutlines() {
    const query = this.query;
    const outlines = await get("outlines", query);
    if (query.line === this.number && query.view === this.query.view) this.outlines = outlines;
  }

  showContacts(contacts, selected) {
    const byKey = new Map(contacts.map((contact) => [contact.key, contact]));
    const shown = byId("overlay").checked ? this.outlines.filter((outline) => byKey.has(outline.contact)) : [];
    // The reviewer's outline takes the place of the model's.
    const redrawn = new Set(shown.filter((outline) => !outline.by_model).map((outline) => outline.contact));
    const shapes = shown
      .filter((outline) => !(outline.by_model && redrawn.has(outline.contact)))
      .map((outline) => ({ contact: byKey.get(outline.contact), places: outline.points.map((point) => this.placeOf(point)) }));
    this.showOutlines(shapes, selected);
  }

  async showSighting(sighting) {
    this.#wanted = sighting;
    await this.open(sighting.line);
    const withKey = () => this.outlines.find((outline) => outline.sighting === sighting.key);
    if (this.#wanted === sighting && !withKey()) await this.fetchOutlines();
    if (this.#wanted !== sighting || !withKey()) return;
    const box = L.latLngBounds(withKey().points.map((point) => this.placeOf(point)));
    const length = Math.max(box.getEast() - box.getWest(), box.getNorth() - box.getSouth());
    const { x, y } = this.map.getSize();
    const zoom = Math.min(Math.log2((CONTACT_SHARE * Math.min(x, y)) / length), 2);
    this.led(() => this.map.setView(box.getCenter(), zoom, { animate: false }));
  }

  centreOn(point) {
    this.led(() => this.map.panTo(this.placeOf(point), { animate: false }));
  }

  page(direction) {
    this.map.panBy([0, 0.85 * direction * this.map.getSize().y], { animate: false });
  }

  // The whole width, from the start of the line.
  #frame() {
    const { width, height, is_log: isLog } = this.line;
    const size = this.map.getSize();
    this.#axis = [];
    this.showOutlines([]);
    this.extent = L.latLngBounds(this.placeOf([-0.5, -0.5]), this.placeOf([width - 0.5, height - 0.5]));
    const zoom = Math.floor(Math.log2(Math.min(size.x / width, isLog ? Infinity : size.y / height)));
    const middle = this.placeOf([width / 2, Math.min(height, size.y / 2 ** zoom) / 2]);
    this.imagery?.remove();
    this.imagery = null;
    this.led(() => {
      this.map.options.minZoom = Math.min(Math.floor(Math.log2(NARROWEST_PX / Math.min(width, height))), zoom);
      this.map.setView(middle, zoom, { animate: false });
    });
  }

  async #fetchAxis() {
    const { query, line } = this;
    if (!line) return;
    const view = this.map.getBounds().pad(0.5);
    const axis = line.is_log ? await get("axis", { ...query, top: view.getSouth(), bottom: view.getNorth() }) : [];
    if (query.line !== this.number) return;
    this.#axis = axis;
    const side = (sign) => axis.map(([y, , range]) => this.placeOf([line.width / 2 - 0.5 + sign * range, y]));
    this.bottom.setLatLngs(this.isRaw ? [side(-1), side(1)] : []);
    drawAxes(this, axis);
  }
}
