// Puts the page together, and keeps it in step with the server.

import { Detail } from "./detail.js";
import { byId, element, showFailure } from "./dom.js";
import { linkViews } from "./following.js";
import { bindKeys } from "./keys.js";
import { ContactList } from "./list.js";
import { Plan } from "./plan.js";
import { get, newestOnly } from "./server.js";
import { Store } from "./store.js";
import { Tools } from "./tools.js";
import { Waterfall } from "./waterfall.js";

const STATUS_INTERVAL_MS = 1000;

addEventListener("unhandledrejection", (event) => showFailure(event.reason));
byId("failure").lastElementChild.onclick = () => (byId("failure").hidden = true);

const survey = await get("survey");
document.title = `Review of ${survey.name}`;
byId("name").textContent = survey.name;
byId("line").append(...survey.lines.map((line, value) => element("option", { value }, line.name)));
byId("palette").append(...survey.palettes.map((name) => element("option", {}, name)));
byId("doubtful").parentElement.title = `Under a confidence of ${survey.threshold} (T)`;

const store = new Store();
const list = new ContactList(store);
const plan = new Plan(survey);
const waterfall = new Waterfall(survey);
const detail = new Detail(store, list, survey, showSighting);
const tools = new Tools(store, detail, plan, waterfall);
const showInWaterfall = linkViews(plan, waterfall);
let shownSighting = null;
let status = { has_current_files: true, problems: [] };

function showSighting(sighting) {
  shownSighting = sighting?.key;
  if (sighting) waterfall.showSighting(sighting);
}

function nextSighting() {
  const sightings = store.selected?.sightings ?? [];
  showSighting(sightings[(sightings.findIndex((each) => each.key === shownSighting) + 1) % sightings.length]);
}

function drawContacts() {
  plan.showContacts(list.shown, store.selected);
  if (waterfall.line) waterfall.showContacts(list.shown, store.selected);
}

function drawStatus() {
  const hasCurrentFiles = status.has_current_files && status.version === store.version;
  const files = hasCurrentFiles ? "files are up to date" : status.problems.length ? "some files are not" : "writing files…";
  byId("saving").textContent = status.failure ? "Not connected" : store.unsaved ? "Saving…" : `Saved, ${files}`;
  byId("standing").textContent = [status.failure, ...status.problems, ...survey.problems].filter(Boolean).join("\n");
  byId("standing").hidden = !byId("standing").textContent;
  byId("undo").disabled = !store.done.length;
  byId("redo").disabled = !store.undone.length;
}

const checkStatus = newestOnly(async () => {
  status = await get("status").catch((error) => ({ failure: error.message, problems: [] }));
  if (!status.failure && status.version !== store.version && !store.unsaved) await store.refresh();
  drawStatus();
});

const refreshOutlines = newestOnly(async () => {
  if (waterfall.line) await waterfall.fetchOutlines();
  drawContacts();
});

list.addEventListener("drawn", drawContacts);
store.addEventListener("changed", drawStatus);
store.addEventListener("loaded", () => (store.edition === survey.edition ? refreshOutlines() : location.reload()));
store.addEventListener("selected", ({ detail: source }) => {
  const contact = store.selected;
  if (!contact) return;
  if (source !== "plan" && contact.latitude !== null) plan.centreOn(contact.latitude, contact.longitude, true);
  if (source !== "waterfall") showSighting(contact.sightings[0]);
});

let hasChosen = false; // A click on an outline reaches its map too.
for (const [view, name] of [[plan, "plan"], [waterfall, "waterfall"]]) {
  view.onChosen = (key) => {
    if (tools.tool) return;
    hasChosen = true;
    setTimeout(() => (hasChosen = false));
    store.select(key, name);
  };
  view.onClicked = (place) => {
    view.onPointed(place); // A finger does not hover.
    if (tools.tool) tools.mark(view, place);
    else if (view === plan && !hasChosen) showInWaterfall(place);
  };
}
waterfall.onOpened = () => {
  tools.clear();
  drawContacts();
};

byId("line").onchange = () => waterfall.open(Number(byId("line").value)).then(() => waterfall.onMoved());
byId("raw").onchange = () => waterfall.open();
byId("overlay").onchange = drawContacts;
byId("gain").oninput = byId("palette").onchange = () => [plan, waterfall].forEach((view) => view.retone());
byId("undo").onclick = () => store.undo();
byId("redo").onclick = () => store.redo();
byId("show-keys").onclick = () => byId("keys").showModal();
addEventListener("beforeunload", (event) => (store.unsaved || detail.isTyping) && event.preventDefault());

await store.refresh();
const first = list.shown.find((contact) => !contact.verdict) ?? list.shown[0];
await waterfall.open(first?.sightings[0]?.line ?? 0);
if (first) store.select(first.key);
bindKeys({ survey, store, list, detail, tools, waterfall, nextSighting });
setInterval(checkStatus, STATUS_INTERVAL_MS);
await checkStatus();
document.body.classList.add("ready");
