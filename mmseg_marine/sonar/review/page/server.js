// Asking the server. Addresses are relative, so they carry the secret part of the page's own.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.isConflict = status === 409;
  }
}

export const address = (path, query = {}) => `${path}?${new URLSearchParams(query)}`;

async function answer(url, options) {
  const response = await fetch(url, options).catch(() => null);
  if (!response || response.status === 403) {
    throw new Refusal("The review has stopped. Run `mmseg-marine review` again, and open the address that it prints.");
  }
  const body = await response.json().catch(() => ({ error: `The server refused that (${response.status}).` }));
  if (!response.ok) throw new Refusal(body.error, response.status);
  return body;
}

export const get = (path, query) => answer(address(path, query));

export function post(path, body) {
  return answer(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

// For what follows the pointer: one question at a time, and of those that wait only the newest.
export function newestOnly(task) {
  let waiting = null;
  let isBusy = false;
  return async (...values) => {
    waiting = values;
    if (isBusy) return;
    isBusy = true;
    while (waiting) {
      const next = waiting;
      waiting = null;
      // The status check reports a server that has gone.
      await task(...next).catch((error) => error instanceof Refusal || reportError(error));
    }
    isBusy = false;
  };
}
