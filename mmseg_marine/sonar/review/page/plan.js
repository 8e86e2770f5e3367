// The plan: the mosaic, what was searched and what was not, the tracks and the contacts.

import { byId, colourOf, element } from "./dom.js";
import { SeabedMap } from "./map.js";

const CONTACT_ZOOM = 18;

export class Plan extends SeabedMap {
  constructor(survey) {
    super("plan", { minZoom: 2, maxZoom: 24, zoomAnimationThreshold: 2 });
    this.survey = survey;
    this.hasPlaces = survey.areas.length > 0;
    byId("plan").hidden = !this.hasPlaces;
    byId("no-plan").hidden = this.hasPlaces;
    this.meridian = survey.areas[0]?.[0][0][0][1] ?? 0;
    this.led(() => this.map.setView([0, 0], 2));
    if (!this.hasPlaces) return;

    L.control.scale({ imperial: false }).addTo(this.map);
    const faint = { weight: 1, fill: false, interactive: false };
    const searched = L.polygon(this.near(survey.areas.flat()), { ...faint, color: colourOf("dim") }).addTo(this.map);
    const tracks = survey.lines.filter((line) => line.track).map((line) => this.near(line.track));
    L.polyline(tracks, { ...faint, color: colourOf("chosen") }).addTo(this.map);
    for (const { text, area } of survey.gaps.filter((gap) => gap.area.length)) {
      const gap = L.polygon(this.near(area), { weight: 1, color: colourOf("rejected"), fillOpacity: 0.4 });
      gap.bindTooltip(element("span", {}, text), { sticky: true }).addTo(this.map);
    }
    for (const { text, place } of survey.water_column) {
      L.circleMarker(this.near(place), { radius: 6, color: "#fff" }).bindTooltip(element("span", {}, text)).addTo(this.map);
    }
    this.led(() => this.map.fitBounds(searched.getBounds(), { animate: false }));
    this.retone();
  }

  // Places, nested to any depth, on this survey's side of the date line.
  near(places) {
    if (Array.isArray(places[0])) return places.map((part) => this.near(part));
    return [places[0], places[1] - 360 * Math.round((places[1] - this.meridian) / 360)];
  }

  retone() {
    if (this.hasPlaces) this.showImagery("plan.png", { edition: this.survey.edition });
  }

  showContacts(contacts, selected) {
    const placed = contacts.filter((contact) => contact.outline);
    this.showOutlines(placed.map((contact) => ({ contact, places: this.near(contact.outline) })), selected);
  }

  centreOn(latitude, longitude, isContact = false) {
    const zoom = Math.max(this.map.getZoom(), isContact ? CONTACT_ZOOM : 0);
    this.led(() => this.map.setView(this.near([latitude, longitude]), zoom, { animate: false }));
  }
}
