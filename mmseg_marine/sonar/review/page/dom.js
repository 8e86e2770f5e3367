// Elements and words. Users' text only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const press = (button, isPressed) => button.setAttribute("aria-pressed", isPressed);

export const listed = (...parts) => parts.filter(Boolean).join(" · ");

export function position(latitude, longitude) {
  const east = ((((longitude + 180) % 360) + 360) % 360) - 180;
  return `${Math.abs(latitude).toFixed(6)}° ${latitude < 0 ? "S" : "N"}, ${Math.abs(east).toFixed(6)}° ${east < 0 ? "W" : "E"}`;
}

export const standingOf = (contact) => contact.verdict ?? (contact.is_listed ? "unreviewed" : "doubtful");

const colours = getComputedStyle(document.documentElement);
export const colourOf = (name) => colours.getPropertyValue(`--${name}`).trim();

export function showFailure(error) {
  byId("failure").firstElementChild.textContent = error.message;
  byId("failure").hidden = false;
}
