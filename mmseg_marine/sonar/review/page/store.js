// The contacts, the selection, and changes with their undo. A change shows at once, and is sent in order.

import { showFailure } from "./dom.js";
import { get, post } from "./server.js";

const NO_DECISION = { verdict: null, kind: null, note: "", drawn: null };
const UNMEASURED = { ...NO_DECISION, is_listed: true, is_added: true, is_unmeasured: true, latitude: null, length_m: 0 };

export class Store extends EventTarget {
  contacts = [];
  selectedKey = null;
  version = null;
  unsaved = 0;
  done = [];
  undone = [];
  #queue = Promise.resolve();
  #changes = 0;

  get selected() {
    return this.withKey(this.selectedKey);
  }

  withKey(key) {
    return (
      this.contacts.find((contact) => contact.key === key) ??
      this.contacts.find((contact) => contact.sightings.some((sighting) => sighting.key === key))
    );
  }

  select(key, source = "list") {
    this.#announce("leaving");
    this.selectedKey = key;
    this.#announce("selected", source);
  }

  async refresh() {
    const changes = this.#changes;
    const answer = await get("contacts");
    if (!this.unsaved && changes === this.#changes) this.#adopt(answer);
  }

  // `before` is what the reviewer saw. Resolves to the refusal, if there is one.
  change(key, after, before = this.#valuesOf(key, after), prepared = null) {
    const step = { key, before, after };
    const last = this.done.at(-1);
    const isMoreTyping = last?.key === key && [last.after, after].every((values) => Object.keys(values).join() === "note");
    const undoable = isMoreTyping ? { ...step, before: this.done.pop().before } : step;
    this.done.push(undoable);
    this.undone = [];
    return this.#send(step, () => (this.done = this.done.filter((each) => each !== undoable)), prepared);
  }

  // An outline, which the server must first turn into a place. A new contact is there at once, so that keys reach it.
  draw(key, marks) {
    const isNew = !this.withKey(key);
    if (isNew) this.contacts.push({ ...UNMEASURED, key, sightings: [] });
    const after = isNew ? { drawn: null, verdict: "accepted" } : { drawn: null };
    const placed = post("place", marks).then((place) => (after.drawn = place));
    placed.catch(() => {}); // The change reports it.
    this.change(key, after, undefined, placed);
  }

  undo() {
    this.#reverse("done", "undone");
  }

  redo() {
    this.#reverse("undone", "done");
  }

  #reverse(from, to) {
    this.#announce("leaving");
    const step = this[from].pop();
    if (!step) return;
    const reverse = { key: step.key, before: step.after, after: step.before };
    this[to].push(reverse);
    if (!this.withKey(step.key) && step.before.drawn) this.contacts.push({ ...UNMEASURED, key: step.key, sightings: [] });
    this.#send(reverse, () => (this[to] = this[to].filter((each) => each !== reverse)));
    this.select(step.key);
  }

  #valuesOf(key, after) {
    const contact = this.withKey(key) ?? UNMEASURED;
    return Object.fromEntries(Object.keys(after).map((name) => [name, contact[name]]));
  }

  #send(step, forget, prepared) {
    const number = this.withKey(step.key)?.id;
    Object.assign(this.withKey(step.key) ?? {}, step.after);
    this.unsaved += 1;
    this.#changes += 1;
    this.#announce("changed");
    this.#queue = this.#queue.then(async () => {
      let refusal = null;
      let answer = null;
      try {
        await prepared;
        answer = await post("change", step);
      } catch (error) {
        refusal = error;
        forget();
        const note = step.after.note ? `\nThe note was: ${step.after.note}` : "";
        showFailure({ message: `${number ? `Contact ${number}` : "A contact"} was not saved. ${error.message}${note}` });
        Object.assign(this.withKey(step.key) ?? {}, step.before);
        answer = await get("contacts").catch(() => null);
      }
      this.unsaved -= 1;
      if (answer && !this.unsaved) this.#adopt(answer);
      else this.#announce("changed");
      return refusal;
    });
    return this.#queue;
  }

  #adopt({ contacts, version, edition }) {
    Object.assign(this, { contacts, version, edition });
    this.#announce("changed");
    this.#announce("loaded");
  }

  #announce(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
