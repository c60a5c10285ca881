// A long command, such as the pipeline: starting it, and showing what it prints.

import { ask, live, refresh } from "./api.js";
import { button, h } from "./dom.js";

/** @type {Record<string, string>} */
const DOING = { run: "Running the pipeline", check: "Preparing the check", sort: "Sorting" };

/** @param {{kind: string} & Record<string, unknown>} task */
export async function start(task) {
  await ask("job", task);
  await refresh();
}

/** The pipeline needs two classes, beside the two answers that are none. */
export const canRun = () => live.state.classes.length >= 4;

/** @type {(state: State, before: State) => boolean} */
export const jobChanged = ({ job }, { job: old }) => job.number !== old.number || job.status !== old.status;

export class JobLog {
  #title = h("h2");
  #lines = h("pre");
  #stop = button("", () => ask("job/stop", {}), "Stop");
  element = h("div", { className: "card job", hidden: true }, h("div", "top", this.#title, this.#stop), this.#lines);

  /** @param {Job} job */
  draw({ kind, status, lines }) {
    this.element.hidden = !status || (status === "done" && kind !== "sort");
    this.#stop.hidden = status !== "running";
    this.#title.textContent = status === "running" ? `${DOING[kind]}…` : `${DOING[kind]}: ${status}`;
    this.#title.className = status === "failed" ? "bad" : status === "running" ? "busy" : "";
    const text = lines.join("\n");
    if (this.#lines.textContent === text) return;
    this.#lines.textContent = text;
    this.#lines.scrollTop = this.#lines.scrollHeight;
  }
}
