// The selected contact: its sightings side by side, its measurements, and the verdict, kind and note.

import { byId, element, listed, position, press } from "./dom.js";
import { address } from "./server.js";

const TYPING_PAUSE_MS = 700;

export class Detail {
  #draft = null; // A note that is being typed: its contact, and the text that it replaces.
  #timer = null;
  #pictured = null;

  constructor(store, list, survey, showSighting) {
    Object.assign(this, { store, list, survey, showSighting });
    byId("accept").onclick = () => this.#toggle("accepted");
    byId("reject").onclick = () => this.#toggle("rejected");
    byId("erase").onclick = () => this.erase();
    const kinds = survey.kinds.map((kind, index) => element("button", { title: index + 1, onclick: () => this.name(kind) }, kind));
    byId("kinds").append(...kinds);
    byId("note").maxLength = survey.longest_note;
    byId("note").oninput = () => this.#typed();
    byId("note").onblur = () => this.#saveNote();
    store.addEventListener("leaving", () => this.#saveNote());
    for (const name of ["changed", "selected"]) store.addEventListener(name, () => this.#draw());
  }

  get isTyping() {
    return this.#draft !== null;
  }

  judge(verdict) {
    const contact = this.store.selected;
    if (!contact) return;
    const next = verdict && this.list.neighbour(1);
    // The same verdict again takes in the sightings that are newer than it.
    const hasNews = verdict && contact.sightings.some((sighting) => sighting.is_new);
    if (contact.verdict !== verdict || hasNews) this.store.change(contact.key, { verdict });
    if (next) this.store.select(next);
  }

  name(kind) {
    const contact = this.store.selected;
    if (contact) this.store.change(contact.key, { kind: contact.kind === kind ? null : kind });
  }

  erase() {
    const contact = this.store.selected;
    if (!contact?.drawn) return;
    this.store.change(contact.key, contact.is_added ? { drawn: null, verdict: null, kind: null, note: "" } : { drawn: null });
  }

  addToNote(text) {
    const contact = this.store.selected;
    if (contact) this.store.change(contact.key, { note: [contact.note, text].filter(Boolean).join("\n") });
  }

  #toggle(verdict) {
    const contact = this.store.selected;
    const isSettled = contact?.verdict === verdict && !contact.sightings.some((sighting) => sighting.is_new);
    this.judge(isSettled ? null : verdict);
  }

  #typed() {
    const contact = this.store.selected;
    if (!contact) return;
    this.#draft ??= { key: contact.key, replaces: contact.note };
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#saveNote(), TYPING_PAUSE_MS);
  }

  async #saveNote() {
    if (!this.#draft) return;
    const { key, replaces } = this.#draft;
    const note = byId("note").value;
    this.#draft = null;
    const refusal = await this.store.change(key, { note }, { note: replaces });
    const contact = this.store.withKey(key);
    if (!refusal || !contact) return;
    if (refusal.isConflict) {
      // Another tab wrote one too, and both are kept.
      const own = note.startsWith(replaces) ? note.slice(replaces.length).trim() : note;
      if (!(await this.store.change(key, { note: [contact.note, own].filter(Boolean).join("\n") }))) byId("failure").hidden = true;
    } else if (contact === this.store.selected && !this.#draft) {
      this.#draft = { key, replaces };
      byId("note").value = note;
    }
  }

  #draw() {
    const contact = this.store.selected;
    byId("detail").classList.toggle("none", !contact);
    if (!contact) return;
    byId("title").textContent = contact.id ? `Contact ${contact.id}` : contact.is_added ? "New contact" : "Doubtful";
    press(byId("accept"), contact.verdict === "accepted");
    press(byId("reject"), contact.verdict === "rejected");
    for (const button of byId("kinds").children) press(button, button.textContent === contact.kind);
    byId("erase").hidden = !contact.drawn;
    byId("erase").textContent = contact.is_added ? "Delete" : "Erase outline";
    byId("facts").textContent = contact.is_unmeasured ? "" : factsOf(contact);
    if (!this.#draft && byId("note").value !== contact.note) byId("note").value = contact.note;
    const pictured = JSON.stringify(contact.sightings);
    if (pictured !== this.#pictured) byId("sightings").replaceChildren(...contact.sightings.map((each) => this.#figure(each)));
    this.#pictured = pictured;
  }

  #figure(sighting) {
    const caption = listed(
      sighting.is_new && "since the decision",
      sighting.confidence?.toFixed(2) ?? "not marked by the model",
      sighting.ping !== null && `ping ${sighting.ping}, ${sighting.side}`,
      this.survey.lines[sighting.line].name,
    );
    return element(
      "figure",
      { title: caption, onclick: () => this.showSighting(sighting) },
      element("img", { src: address("sighting.jpg", { key: sighting.key }), alt: caption }),
      element("figcaption", { className: sighting.is_new ? "new" : "" }, caption),
    );
  }
}

function factsOf(contact) {
  const metres = (value, words) => value !== null && words.replace("#", `${value.toFixed(1)} m`);
  return listed(
    contact.latitude !== null && position(contact.latitude, contact.longitude),
    metres(contact.width_m, `${contact.length_m?.toFixed(1)} × #${contact.is_cut ? " or more" : ""}`),
    metres(contact.height_m, "# high"),
    metres(contact.highest_m, `highest point #${contact.highest_is_lower_bound ? " or more" : ""}`),
    metres(contact.depth_m, "in # of water"),
    contact.orientation_deg !== null && `lies ${contact.orientation_deg.toFixed(0)}°`,
    contact.sightings.length === 0 && `${contact.file} is no longer in the survey`,
  );
}
