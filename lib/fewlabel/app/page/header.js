// The bar at the top, and the notices under it.

import { ask, live } from "./api.js";
import { button, byId, count, counted, fill, h } from "./dom.js";

let shownBanners = "";
let toastTimer = 0;

/** @param {State} state */
export function drawHeader(state) {
  document.title = `${state.name} · fewlabel`;
  byId("name").textContent = state.name;
  const saved = live.saving ? "Saving…" : live.unsaved ? "Not saved" : live.connected ? "Saved" : "Offline";
  Object.assign(byId("saved"), { className: live.unsaved || !live.connected ? "bad" : "", title: `In ${state.sheet}` });
  if (byId("saved").textContent !== saved) byId("saved").textContent = saved;
  for (const step of /** @type {const} */ (["undo", "redo"])) {
    Object.assign(byId(step), { disabled: !state[step], title: state[step] ?? "" });
  }
  const { embedding, embedded, learning } = state.model;
  Object.assign(byId("embedding"), { hidden: !embedding, value: embedded });
  byId("model").className = learning || embedding ? "busy" : "";
  byId("model").textContent = [`${count(state.answered)} of ${count(state.images)} labelled`, ...modelNotes(state)].join(" · ");
  byId("model").title = byId("model").textContent ?? "";
  drawBanners(state);
}

/** @param {State} state */
function* modelNotes({ model }) {
  if (model.embedding) yield `embedding ${Math.floor(100 * model.embedded)}%`;
  if (model.looking !== null) yield `second model ${Math.floor(100 * model.looking)}%`;
  // Beside the pipeline's own figures, the live model's estimate would only confuse.
  if (["check", "finish"].includes(document.body.dataset.view ?? "")) return;
  if (model.estimate) yield `expected accuracy ${model.estimate}${model.hopeless ? ", hardly above chance" : ""}`;
  else if (!model.guessing && !model.embedding && !model.learning) yield "label two classes to get guesses";
  if (model.unreadable) yield `${count(model.unreadable)} unreadable`;
}

/** @param {State} state */
function drawBanners({ fault, overruled, model }) {
  const shown = JSON.stringify([live.connected, live.unsaved, fault, overruled, model.fault]);
  if (shown === shownBanners) return;
  shownBanners = shown;
  const dismiss = button("quiet", () => { live.unsaved = ""; drawHeader(live.state); }, "Dismiss");
  fill(byId("banners"),
    !live.connected && h("p", "bad",
      "The server is gone, so nothing new can be saved. Your saved labels are safe. Run fewlabel label again."),
    live.unsaved && h("p", "bad", h("span", "", `Not saved. ${live.unsaved}`), dismiss),
    fault && h("p", "bad", `The sheet can't be used until this is put right: ${fault}`),
    overruled > 0 && h("p", "",
      h("span", "", `The sheet was saved from an older copy. Its edits are in, and ${counted(overruled, "newer answer")} put back.`),
      button("", () => ask("settle", { theirs: false }), "Good"),
      button("quiet", () => ask("settle", { theirs: true }), "Use the copy as it was saved")),
    model.fault && h("p", "", `The model can't learn, but you can carry on labelling. ${model.fault}`));
}

/** @param {string} text */
export function toast(text) {
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => { byId("toast").hidden = true; }, 3000);
}
