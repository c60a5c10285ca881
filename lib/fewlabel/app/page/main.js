// The page: which view is shown, and where each key goes.

import { Refusal, live, poll, save, subscribe } from "./api.js";
import { checkView } from "./check.js";
import { editClasses } from "./classes.js";
import { byId, fill, h, onPress } from "./dom.js";
import { finishView } from "./finish.js";
import { drawHeader, toast } from "./header.js";
import { labelView } from "./label.js";
import { Palette } from "./palette.js";
import { reviewView } from "./review.js";

const palette = new Palette((label) => view.answer?.(label), () => editClasses((outcome) => view.changed?.(outcome)));
const prompt = () => { palette.prompt = view.prompt(); };
/** @type {Record<string, View>} */
const views = { label: labelView(), review: reviewView(prompt), check: checkView(prompt), finish: finishView() };
const holder = h("div", "holder");
let view = views.label;

function navigate() {
  const [hash, options] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(views, hash) ? hash : "label";
  view = views[name];
  document.body.dataset.view = name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.getAttribute("href") === `#${name}` ? "page" : null;
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  fill(holder, view.element);
  prompt();
  view.enter(new URLSearchParams(options));
}

/** @param {"undo" | "redo"} step */
async function reverse(step) {
  const outcome = live.state[step] && !live.saving && (await save(step));
  if (!outcome) return;
  toast(`${step === "undo" ? "Undone" : "Redone"}: ${outcome.title}`);
  view.changed?.(outcome);
}

/** @param {KeyboardEvent} event Returns whether it was used. */
function press(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const typing = target instanceof HTMLInputElement && !(palette.element.contains(target) && !target.value);
  const command = event.ctrlKey || event.metaKey;
  if (event.defaultPrevented || typing || target.closest("dialog, select") || event.altKey) return false;
  if (target.closest("button, a") && (event.key === "Enter" || event.key === " ")) return event.repeat;
  if (command && ["z", "y"].includes(event.key.toLowerCase())) {
    reverse(event.shiftKey || event.key === "y" ? "redo" : "undo");
    return true;
  }
  if (target instanceof HTMLInputElement) { // The palette's empty box: characters go into it, and so may a held Backspace.
    return event.key.length > 1 && event.key !== "Backspace" && Boolean(view.key?.(event));
  }
  if (command) return event.key === "a" && Boolean(view.key?.(event));
  return Boolean(view.key?.(event)) || palette.key(event);
}

function begin() {
  fill(/** @type {HTMLElement} */ (document.querySelector("main")), palette.element, holder);
  const keys = /** @type {HTMLDialogElement} */ (byId("keys"));
  onPress(byId("undo"), () => reverse("undo"));
  onPress(byId("redo"), () => reverse("redo"));
  onPress(byId("help"), () => keys.showModal());
  onPress(byId("close-keys"), () => keys.close());
  addEventListener("hashchange", navigate);
  addEventListener("keydown", (event) => press(event) && event.preventDefault());
  addEventListener("beforeunload", (event) => live.saving && event.preventDefault());
  navigate();
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  if (live.connected) toast(event.reason.message);
});

let wasConnected = true;
subscribe((state, before) => {
  if (!holder.isConnected) begin();
  else if (live.connected && !wasConnected) navigate();
  wasConnected = live.connected;
  drawHeader(state);
  palette.draw();
  view.update?.(state, before);
});
poll();
