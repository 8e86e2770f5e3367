// What the plan and the waterfall share: a Leaflet map with imagery, outlines, and the other view's cursor.

import { byId, colourOf, element, standingOf } from "./dom.js";
import { address } from "./server.js";

export const DENSITY = devicePixelRatio > 1.4 ? 2 : 1;
const NUMBER_PX = [40, 20]; // The room that one takes.

export class SeabedMap {
  onMoved = () => {}; // By the reviewer.
  onPointed = () => {};
  onClicked = () => {};
  onChosen = () => {};
  #isLed = false;
  #shapes = [];
  #drawn = new Map();

  constructor(id, options) {
    const fixed = { preferCanvas: true, attributionControl: false, zoomControl: false, keyboard: false };
    this.map = L.map(id, { ...fixed, fadeAnimation: false, renderer: L.canvas({ tolerance: 6 }), ...options });
    L.control.zoom({ position: "topright" }).addTo(this.map);
    this.numbers = L.layerGroup().addTo(this.map);
    this.ghost = L.marker([0, 0], { icon: L.divIcon({ className: "ghost", iconSize: 16 }), interactive: false, keyboard: false });
    this.map.on("mousemove", (event) => this.onPointed(event.latlng));
    this.map.on("mouseout", () => this.onPointed(null));
    this.map.on("click", (event) => this.onClicked(event.latlng));
    this.map.on("moveend", () => {
      this.#drawNumbers();
      if (!this.#isLed) this.onMoved();
    });
    new ResizeObserver(() => this.led(() => this.map.invalidateSize())).observe(byId(id));
  }

  // A move that the other view must not follow in turn.
  led(move) {
    this.#isLed = true;
    move();
    this.#isLed = false;
  }

  showImagery(path, query, bounds) {
    const tone = { gain: 2 ** byId("gain").value, palette: byId("palette").value, density: DENSITY };
    const url = `${address(path, { ...query, ...tone })}&z={z}&x={x}&y={y}`;
    const earlier = this.imagery;
    const limits = { minZoom: -16, maxZoom: 26, updateWhenIdle: false, updateWhenZooming: false, keepBuffer: 4 };
    this.imagery = L.tileLayer(url, { bounds, ...limits }).addTo(this.map);
    // The earlier picture stays until this one covers it.
    this.imagery.once("load remove", () => earlier?.remove());
  }

  showGhost(place) {
    if (place) this.ghost.setLatLng(place).addTo(this.map);
    else this.ghost.remove();
  }

  // Each shape has a `contact` and `places`. Only those that differ from last time are drawn again.
  showOutlines(shapes, selected) {
    const wanted = new Map();
    for (const { contact, places } of shapes) {
      const standing = standingOf(contact);
      const look = [contact.key, standing, contact === selected, places].join();
      wanted.set(look, this.#drawn.get(look) ?? this.#outline(contact.key, places, standing, contact === selected));
    }
    for (const [look, layer] of this.#drawn) if (!wanted.has(look)) layer.remove();
    this.#drawn = wanted;
    this.#shapes = shapes.map((shape) => ({ ...shape, isSelected: shape.contact === selected }));
    this.#drawNumbers();
  }

  #outline(key, places, standing, isSelected) {
    const dashArray = ["rejected", "doubtful"].includes(standing) ? "5 5" : null;
    const style = { color: colourOf(standing), weight: isSelected ? 2.5 : 1.5, fillOpacity: 0, dashArray };
    return L.polygon(places, style).on("click", () => this.onChosen(key)).addTo(this.map);
  }

  #drawNumbers() {
    this.numbers.clearLayers();
    if (this.map.getZoom() === undefined) return;
    const view = this.map.getBounds().pad(0.3);
    const visible = this.#shapes.filter(({ contact, places }) => contact.id && view.contains(places[0]));
    visible.sort((one, other) => other.isSelected - one.isSelected);
    const taken = [];
    for (const { contact, places, isSelected } of visible) {
      const corner = L.latLngBounds(places).getNorthEast();
      const { x, y } = this.map.latLngToContainerPoint(corner);
      if (taken.some((other) => Math.abs(other.x - x) < NUMBER_PX[0] && Math.abs(other.y - y) < NUMBER_PX[1])) continue;
      taken.push({ x, y });
      const className = `number ${standingOf(contact)}${isSelected ? " chosen" : ""}`;
      const icon = L.divIcon({ className, html: element("span", {}, contact.id), iconSize: null, iconAnchor: [-3, 20] });
      const marker = L.marker(corner, { icon, keyboard: false, zIndexOffset: isSelected * 1000 });
      marker.on("click", () => this.onChosen(contact.key)).addTo(this.numbers);
    }
  }
}
