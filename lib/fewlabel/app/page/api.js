// Talking to the server, and the state that it last gave.

const POLL = 300;
const PATIENCE = 5000;

const tab = (sessionStorage.tab ??= crypto.randomUUID());

export const live = {
  state: /** @type {State} */ (/** @type {unknown} */ (null)),
  connected: true,
  /** Changes that are on their way to the disk. */
  saving: 0,
  /** Why the last change was not saved. */
  unsaved: "",
};

/** Counts the replies to changes, so that a state that was asked for before one can't replace the newer. */
let edits = 0;
/** @type {((state: State, before: State) => void)[]} */
const listeners = [];

/** @param {(state: State, before: State) => void} listener */
export const subscribe = (listener) => listeners.push(listener);

export class Refusal extends Error {}

function publish(state = live.state) {
  const before = live.state ?? state;
  live.state = state;
  if (state) for (const listener of listeners) listener(state, before);
}

/** @type {(path: string, body?: unknown, signal?: AbortSignal) => Promise<any>} */
export async function ask(path, body, signal) {
  const headers = { "X-Tab": tab, "Content-Type": "application/json" };
  const sending = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path, { headers, signal, ...sending }).catch(() => null);
  if (!response || response.status === 403) { // A new server has a new secret.
    live.connected = false;
    publish();
    throw new Refusal("The server can't be reached.");
  }
  if (response.ok) return response.json();
  const fault = await response.json().catch(() => ({}));
  throw new Refusal(fault.error ?? fault.detail?.[0]?.msg ?? "The server failed. Its terminal says why.");
}

/**
 * Make a change. It resolves once that is on the disk, or with null if it is not.
 * @type {(path: string, body?: unknown) => Promise<Outcome | null>}
 */
export async function save(path, body = {}) {
  live.saving++;
  publish();
  /** @type {Outcome | null} */
  let outcome = null;
  try {
    outcome = /** @type {Outcome} */ (await ask(path, body));
    live.unsaved = outcome.refused
      ? `${outcome.refused} of these had been changed in another tab or in the sheet, and stay as they are there.`
      : "";
  } catch (error) {
    live.unsaved = /** @type {Error} */ (error).message;
  }
  live.saving--;
  edits++;
  publish(outcome?.state);
  return outcome;
}

export async function refresh() {
  const before = edits;
  const state = await ask("state", undefined, AbortSignal.timeout(PATIENCE)).catch(() => null);
  if (!state) return;
  live.connected = true;
  if (before === edits) publish(state);
}

export async function poll() {
  await refresh();
  setTimeout(poll, POLL);
}
