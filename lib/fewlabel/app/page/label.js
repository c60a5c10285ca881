// One image at a time: the one that helps the model most.

import { ask } from "./api.js";
import { button, counted, fill, h, saidChip, thumbnail } from "./dom.js";
import { Inspector } from "./inspector.js";
import { loadPicture } from "./photo.js";

const STRIP = 14;

/** @returns {View} */
export function labelView() {
  /** @type {{id: number, said: string}[]} The images shown so far. */
  let trail = [];
  let at = -1;
  /** Loaded ahead, so that it appears at once. */
  let upcoming = -1;
  let moving = false;

  const inspector = new Inspector((_, label) => {
    trail[at].said = label;
    return go(label ? at + 1 : at);
  });
  const end = h("div", { className: "empty", hidden: true });
  const strip = h("div", "strip");
  const back = button("", () => go(at - 1), "← Back");
  const skip = button("", () => go(at + 1), "Skip →");
  const element = h("section", "view label", inspector.element, end, h("footer", "", back, strip, skip));

  const passed = () => trail.filter((step) => !step.said).map((step) => step.id);
  /** @returns {Promise<number[]>} */
  const queue = () => ask("queue", passed());

  /** @param {number} place */
  async function go(place) {
    if (moving || place < 0) return;
    moving = true;
    inspector.close();
    try {
      if (place >= trail.length) {
        const ids = await queue();
        if (ids.length) trail.push({ id: ids.includes(upcoming) ? upcoming : ids[0], said: "" });
        place = trail.length - (ids.length ? 1 : 0);
      }
      at = place;
      if (trail[at]) await inspector.show(trail[at].id);
      if (inspector.about) trail[at].said = inspector.about.said;
      draw();
    } finally {
      moving = false;
    }
    [upcoming = -1] = await queue();
    if (upcoming >= 0) loadPicture(upcoming);
  }

  function draw() {
    inspector.element.hidden = skip.disabled = !trail[at];
    end.hidden = Boolean(trail[at]);
    back.disabled = at < 1;
    const left = passed().length;
    fill(end, h("h2", "", left ? `Only the ${counted(left, "image")} that you skipped to go` : "Every image has an answer"),
      left ? button("", again, "Show them again") : h("a", { href: "#finish" }, "Take the result away"));
    const first = Math.max(0, Math.min(at, trail.length - STRIP));
    fill(strip, ...trail.slice(first, first + STRIP).map(({ id, said }, offset) => {
      const step = button(first + offset === at ? "step here" : "step", () => go(first + offset), thumbnail(id), said && saidChip(said));
      return Object.assign(step, { tabIndex: -1, ariaLabel: said ? `Back to an image labelled ${said}` : "An image with no label" });
    }).reverse());
  }

  function again() {
    trail = trail.filter((step) => step.said);
    return go(trail.length);
  }

  return {
    element,
    enter: () => go(Math.max(at, 0)),
    prompt: () => "This image is",
    answer: (label) => inspector.answer(label),
    key(event) {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step && (inspector.photo.ready || !trail[at])) go(at + step);
      return Boolean(step) || inspector.key(event);
    },
    update(state, before) {
      if (state.model.revision !== before.model.revision || state.revision !== before.revision) inspector.update();
    },
    changed({ kind, changed }) {
      if (kind === "check") return;
      const labels = new Map(changed);
      for (const step of trail) step.said = labels.get(step.id) ?? step.said;
      const place = kind === "labels" && changed.length === 1 ? trail.findLastIndex((step) => labels.has(step.id)) : -1;
      go(place < 0 ? at : place);
    },
  };
}
