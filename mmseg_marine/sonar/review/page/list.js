// The list of contacts, and its filters.

import { byId, element, listed, standingOf } from "./dom.js";

export class ContactList extends EventTarget {
  shown = [];
  #rows = new Map();

  constructor(store) {
    super();
    this.store = store;
    for (const id of ["filter", "search", "shortest", "doubtful"]) byId(id).addEventListener("input", () => this.#draw());
    store.addEventListener("changed", () => this.#draw());
    store.addEventListener("selected", () => {
      this.#draw();
      byId("list").querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
    });
  }

  // The key of the contact that is one step up or down, or undefined at the end.
  neighbour(step) {
    const index = this.shown.indexOf(this.store.selected);
    return this.shown[index < 0 ? 0 : index + step]?.key;
  }

  #passes(contact) {
    const verdict = byId("filter").value;
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const text = [contact.kind, contact.note, contact.file].join(" ").toLowerCase();
    const hasWords = words.every((word) => (/^\d+$/.test(word) ? Number(word) === contact.id : text.includes(word)));
    const isLongEnough = contact.length_m === null || contact.length_m >= Number(byId("shortest").value);
    const isSureEnough = contact.is_listed || byId("doubtful").checked;
    return hasWords && isLongEnough && isSureEnough && ["all", contact.verdict ?? "unreviewed"].includes(verdict);
  }

  #draw() {
    const { contacts, selected } = this.store;
    // The selected one stays, so that it does not vanish under the reviewer's hands.
    this.shown = contacts.filter((contact) => contact === selected || this.#passes(contact));
    const rows = this.shown.map((contact) => this.#row(contact, contact === selected));
    const list = byId("list");
    if (rows.length !== list.children.length || rows.some((row, index) => row !== list.children[index])) {
      list.replaceChildren(...rows);
    }
    byId("empty").hidden = rows.length > 0;
    const count = (standing) => contacts.filter((contact) => standingOf(contact) === standing).length;
    byId("tally").textContent = listed(...["unreviewed", "accepted", "rejected"].map((name) => `${count(name)} ${name}`));
    byId("doubtful-count").textContent = `(${count("doubtful")})`;
    this.dispatchEvent(new Event("drawn"));
  }

  #row(contact, isSelected) {
    if (!this.#rows.has(contact.key)) {
      const cells = ["b", "span", "span", "span"].map((tag) => element(tag));
      this.#rows.set(contact.key, element("li", { role: "option", onclick: () => this.store.select(contact.key) }, ...cells));
    }
    const row = this.#rows.get(contact.key);
    const length = contact.length_m === null ? `${contact.length_px.toFixed(0)} px` : `${contact.length_m.toFixed(0)} m`;
    const hasNews = contact.sightings.some((sighting) => sighting.is_new);
    const words = listed(standingOf(contact), hasNews && "seen again", contact.kind, contact.note);
    [String(contact.id || "–"), contact.confidence?.toFixed(2) ?? "–", length, words].forEach((text, index) => {
      if (row.children[index].textContent !== text) row.children[index].textContent = text;
    });
    if (row.className !== standingOf(contact)) row.className = standingOf(contact);
    if (row.ariaSelected !== String(isSelected)) row.ariaSelected = String(isSelected);
    return row;
  }
}
