// The controls that choose what a review shows. The address holds the choice, so that Back and reload keep it.

import { live } from "./api.js";
import { button, count, fill, h, spoken, thumbnail } from "./dom.js";

const DEFAULTS = { kind: "all", of: "", show: "guessed", order: "doubtful" };
/** @typedef {typeof DEFAULTS} Query */

/** @type {(options: URLSearchParams) => Query} */
export const readQuery = (options) => ({ ...DEFAULTS, ...Object.fromEntries(options) });

/** @param {Partial<Query>} query */
export function openQuery(query) {
  location.hash = `review?${new URLSearchParams(query)}`;
}

/**
 * @param {HTMLElement} element
 * @param {Query} query
 * @param {number} clusters
 */
export function drawFilters(element, query, clusters) {
  const { kind, of } = query;
  /** @type {(label: string, to: Partial<Query>) => HTMLElement} */
  const tab = (label, to) => Object.assign(button("", () => openQuery(to), label), { ariaPressed: String(to.kind === kind) });
  /** @type {(name: string, key: keyof Query, options: string[][]) => HTMLElement} */
  const menu = (name, key, options) => {
    const select = h("select", { ariaLabel: name }, ...options.map(([value, text]) => h("option", { value }, text)));
    return Object.assign(select, { value: query[key], onchange: () => openQuery({ ...query, [key]: select.value }) });
  };
  /** @type {(step: number, label: string) => HTMLElement} */
  const stepper = (step, label) => Object.assign(
    button("", () => openQuery({ ...query, of: String((Number(of) + step + clusters) % clusters) }), step < 0 ? "‹" : "›"),
    { ariaLabel: label });

  const names = live.state.classes.map(({ name }) => [name, spoken(name)]);
  const ranked = kind === "similar" || kind === "text";
  fill(element,
    h("div", "segments",
      tab("Doubtful", { kind: "all" }),
      tab("Class", { kind: "class", of: names[0][0], order: "sure" }),
      tab("Cluster", { kind: "cluster", of: "0", order: "sure" }),
      tab("Unknown", { kind: "unknown" }),
      tab("Suspect", { kind: "suspect" })),
    kind === "class" && menu("Which class", "of", names),
    kind === "cluster" && clusters > 0 && h("span", "subject",
      stepper(-1, "Previous cluster"), `${count(Number(of) + 1)} of ${count(clusters)}`, stepper(1, "Next cluster")),
    kind === "similar" && h("span", "subject", "Like", thumbnail(Number(of), 64)),
    kind !== "suspect" && menu("Show", "show", [["guessed", "Our guesses"], ["labelled", "Your labels"], ["both", "Both"]]),
    kind !== "suspect" && !ranked && query.show !== "labelled"
      && menu("Order", "order", [["doubtful", "Least sure first"], ["sure", "Surest first"]]),
    search(query));
}

/** @param {Query} query */
function search({ kind, of, show }) {
  const { searches } = live.state.model;
  const input = h("input", {
    type: "search",
    ariaLabel: "Search",
    placeholder: searches ? "Describe an image, or path:name" : "Find by file name",
    value: kind === "text" ? of : kind === "path" ? `${searches ? "path:" : ""}${of}` : "",
  });
  return h("form", {
    onsubmit(event) {
      event.preventDefault();
      const text = input.value.trim();
      const byPath = !live.state.model.searches || text.startsWith("path:");
      openQuery(text ? { kind: byPath ? "path" : "text", of: text.replace(/^path:\s*/, ""), show: byPath ? "both" : show } : {});
    },
  }, input);
}
