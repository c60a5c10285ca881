// Running the pipeline, and taking its result away.

import { live } from "./api.js";
import { button, fill, h } from "./dom.js";
import { JobLog, canRun, jobChanged, start } from "./job.js";
import { askStanding, stepButton, summaryCard } from "./verdict.js";

/** @returns {View} */
export function finishView() {
  const log = new JobLog();
  const cards = h("div", "cards");
  const element = h("section", "view", h("div", "page", h("h1", "", "Take the result away"), log.element, cards));
  const to = h("input", { value: "sorted", required: true });
  const cut = h("input", { type: "number", min: "0", max: "1", step: "any", value: "0" });
  const val = h("input", { type: "number", min: "0", max: "0.99", step: "any", value: "0" });
  let turn = 0;
  let cutTyped = false;
  cut.oninput = () => { cutTyped = true; };

  const sorting = h("form", {
    className: "card",
    onsubmit(event) {
      event.preventDefault();
      start({ kind: "sort", to: to.value, min_confidence: Number(cut.value), val: Number(val.value) });
    },
  }, h("h2", "", "Class folders"),
  h("p", "note", "Copies each image into a folder for its class. Unknown images, and guesses under the least confidence, are set apart. A manifest says which labels are yours."),
  h("div", "fields", h("label", "", "Folder, from the project's", to), h("label", "", "Least confidence", cut),
    h("label", "", "Share for validation", val), h("button", "", "Sort")));

  async function load() {
    const mine = ++turn;
    log.draw(live.state.job);
    if (live.state.job.status === "running") return void fill(cards);
    const standing = await askStanding(cards);
    if (mine !== turn) return;
    const { reported, current, verdict, aim, summary } = standing;
    const needsCut = current && verdict && summary?.step.kind === "done" && verdict.low < aim;
    if (!cutTyped) cut.value = String((needsCut && verdict.threshold.confidence) || 0);
    fill(cards, !reported && pipelineCard(standing), summaryCard(standing, (step) => step.kind !== "done" && stepButton(step)),
      reported && filesCard(), reported && sorting);
  }

  return {
    element,
    enter: load,
    prompt: () => "",
    update(state, before) {
      log.draw(state.job);
      if (jobChanged(state, before) || state.revision !== before.revision) load();
    },
    changed: load,
  };
}

/** @param {Standing} standing */
function pipelineCard({ fresh }) {
  const run = button("primary", () => start({ kind: "run" }), "Run the pipeline");
  run.disabled = !fresh && !canRun();
  return h("div", "card", h("h2", "", "The pipeline"), h("div", "next plain", h("p", "",
    fresh ? "The predictions and the report lack the latest answers to the check. Adding them is quick."
      : run.disabled ? "Label images of at least two classes first."
        : "It labels every image, trains a model for new ones, and records how. This is the same as dvc repro."), run));
}

function filesCard() {
  /** @type {(name: string, about: string) => HTMLElement} */
  const file = (name, about) => h("a", { className: "file", href: `download/${name}`, download: name }, h("b", "", name), about);
  return h("div", "card", h("h2", "", "Files"), h("div", "files",
    file("predictions.csv", "A label and a confidence for every image, and whether you gave it"),
    file("report.html", "One page to share, which needs no server")));
}
