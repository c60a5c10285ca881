// A blind check: a random sample of the pipeline's guesses, answered without seeing them.

import { ask, live, save } from "./api.js";
import { button, count, fill, h, saidChip } from "./dom.js";
import { JobLog, canRun, jobChanged, start } from "./job.js";
import { Photo, loadPicture } from "./photo.js";
import { askStanding, sharesCard, stepButton, summaryCard } from "./verdict.js";

const SAMPLE = 100;

/**
 * @param {() => void} promptChanged
 * @returns {View}
 */
export function checkView(promptChanged) {
  /** @type {{id: number, path: string, said: string}[]} */
  let sample = [];
  let at = 0;
  let turn = 0;

  const photo = new Photo();
  const log = new JobLog();
  const cards = h("div", "cards");
  const page = h("div", "page", h("h1", "", "Check the result"), log.element, cards);
  const progress = h("progress", { ariaLabel: "Answered" });
  const place = h("span", "tally");
  const back = button("", () => show(at - 1), "← Back");
  const asking = h("div", { className: "asking", hidden: true }, photo.element,
    h("footer", "", back, progress, place, button("", () => load(false), "Verdict so far")));
  const element = h("section", "view check", page, asking);

  const firstOpen = () => sample.findIndex((image) => !image.said);

  /** @param {boolean} resume Whether to go on with a check that has images left. */
  async function load(resume) {
    const mine = ++turn;
    setAsking(false);
    log.draw(live.state.job);
    if (live.state.job.status === "running") return void fill(cards);
    const standing = await askStanding(cards);
    sample = standing.current ? await ask("check/sample") : [];
    if (mine !== turn) return;
    if (resume && firstOpen() >= 0) return show(firstOpen());
    const verdict = standing.current && standing.verdict;
    const action = (/** @type {Step} */ step) =>
      step.kind === "answer" ? button("primary", () => show(firstOpen()), "Carry on") : stepButton(step);
    fill(cards, standing.current ? summaryCard(standing, action) : introduction(standing), verdict && sharesCard(verdict));
  }

  /** @param {number} index */
  async function show(index) {
    if (!sample[index]) return;
    const mine = ++turn;
    const { id, said } = sample[index];
    photo.hold();
    const image = await loadPicture(id);
    if (mine !== turn) return;
    at = index;
    photo.show(id, sample[at].path, image);
    Object.assign(progress, { max: sample.length, value: sample.filter((other) => other.said).length });
    fill(place, said && saidChip(said), `${count(at + 1)} of ${count(sample.length)}`);
    back.disabled = at === 0;
    setAsking(true);
    if (sample[at + 1]) loadPicture(sample[at + 1].id);
  }

  /** @param {boolean} on */
  function setAsking(on) {
    [asking.hidden, page.hidden] = [!on, on];
    if (!on) photo.hold();
    promptChanged();
  }

  /** @param {string} label */
  async function answer(label) {
    if (!photo.ready) return;
    photo.hold();
    const image = sample[at];
    const outcome = await save("check/answer", [image.id, image.said, label]);
    if (!outcome) return photo.release();
    image.said = label;
    return outcome.refused || firstOpen() < 0 ? load(true) : show(firstOpen());
  }

  return {
    element,
    enter: () => load(true),
    prompt: () => (asking.hidden ? "" : "This image is"),
    answer,
    key({ key, repeat }) {
      if (asking.hidden) return false;
      if (key === "ArrowLeft") photo.ready && show(at - 1);
      else if (key === "ArrowRight") photo.ready && sample[at].said && show(at + 1); // A gap would count as a mistake.
      else if (key === "Backspace" || key === "Delete") !repeat && answer("");
      else if (key === "+" || key === "=" || key === " ") photo.toggleZoom();
      else return false;
      return true;
    },
    update(state, before) {
      log.draw(state.job);
      if (jobChanged(state, before)) load(true);
    },
    changed: () => load(true),
  };
}

/** @param {Standing} standing */
function introduction({ fresh, verdict }) {
  const { embedding } = live.state.model;
  const begin = button("primary", () => start({ kind: "check", count: SAMPLE }),
    fresh ? `Check ${SAMPLE} images` : `Run the pipeline, then check ${SAMPLE}`);
  begin.disabled = !fresh && !canRun();
  return h("div", "card", h("h2", "", "A blind check"),
    h("p", "", "The expected accuracy is only an estimate. Answer a random sample without seeing our guesses, and you get a range that holds with 95% confidence."),
    verdict && h("p", "note", `The last check (${verdict.range}) is out of date, as the labels or the predictions have changed.`),
    h("div", "next", h("p", "note",
      fresh ? "It takes a few minutes."
        : begin.disabled ? "Label images of at least two classes first."
          : `It checks the result that you will take away, so the pipeline runs first${embedding ? ", and embeds the rest of the images" : ""}. New labels after that call for a new check.`),
    begin));
}
