// How good the result is, and the step that follows.

import { ask, save } from "./api.js";
import { button, fill, h, spoken } from "./dom.js";
import { toast } from "./header.js";
import { start } from "./job.js";

/** @param {number} share */
const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @type {(cards: HTMLElement) => Promise<Standing>} `cards` shows that it is on its way, or why it is not. */
export function askStanding(cards) {
  fill(cards, h("p", "note", "Looking at the result…"));
  return ask("standing").catch((error) => {
    fill(cards, h("p", "bad", error.message));
    throw error;
  });
}

/**
 * @param {Standing} standing
 * @param {(step: Step) => HTMLElement | false} action
 */
export function summaryCard({ summary, verdict, current, aim }, action = stepButton) {
  if (!summary) return null;
  const measured = current && verdict;
  return h("div", "card",
    h("h2", "", measured ? "Measured accuracy" : "Not checked yet"),
    measured && h("p", "figure", percent(verdict.accuracy), h("small", "", verdict.range)),
    measured && accuracyBar(verdict, aim),
    h("p", summary.state === "hopeless" ? "bad" : "", summary.headline),
    h("p", "note", [summary.size, ...summary.notes].join(" ")),
    h("div", "next", h("p", "", h("b", "", summary.step.kind === "done" ? "You can stop. " : `Next: ${summary.step.text}. `), summary.step.why),
      action(summary.step)));
}

/** @param {Step} step */
export function stepButton({ kind, count, text }) {
  const actions = {
    label: () => { location.hash = "label"; },
    answer: () => { location.hash = "check"; },
    done: () => { location.hash = "finish"; },
    check: async () => { await start({ kind: "check", count }); location.hash = "check"; },
    join: async () => {
      const outcome = await save("check/join");
      if (!outcome) return;
      toast(outcome.title);
      location.hash = "label";
    },
  };
  return button("primary", actions[kind], kind === "done" ? "Finish" : text);
}

/** @param {Verdict} verdict */
export function sharesCard({ shares }) {
  const rows = Object.entries(shares).sort(([, a], [, b]) => b.value - a.value);
  const most = Math.max(...rows.map(([, share]) => share.high));
  return h("div", "card", h("h2", "", "Class shares"),
    h("p", "note", "Of all images, corrected for the mistakes that the check found, with 95% ranges."),
    h("table", "", ...rows.map(([name, share]) => h("tr", "", h("th", "", spoken(name)), h("td", "wide", bar(share, 0, most)),
      h("td", "", percent(share.value)), h("td", "note", `${(100 * share.low).toFixed(1)} to ${percent(share.high)}`)))));
}

/** @type {(verdict: Verdict, aim: number) => HTMLElement} */
function accuracyBar({ accuracy, low, high }, aim) {
  const from = Math.max(0, Math.floor(10 * Math.min(low, aim)) / 10 - 0.1);
  const mark = h("span", "aim", `aim ${Math.round(1000 * aim) / 10}%`);
  mark.style.right = percent((1 - aim) / (1 - from));
  return h("div", "scale", mark, bar({ value: accuracy, low, high }, from, 1),
    h("p", "note", h("span", "", `${Math.round(100 * from)}%`), h("span", "", "100%")));
}

/** @type {(range: Range95, from: number, to: number) => HTMLElement} */
function bar(range, from, to) {
  const element = h("div", "range");
  for (const [name, value] of Object.entries(range)) element.style.setProperty(`--${name}`, percent((value - from) / (to - from)));
  return element;
}
