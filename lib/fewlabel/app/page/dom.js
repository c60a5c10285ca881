// Building elements. Text is only ever set as text.

export const NONE = "(none)";
export const UNSURE = "(unsure)";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Partial<HTMLElementTagNameMap[K]>} properties A string is the class name.
 * @param {...Child} children
 */
export function h(tag, properties = "", ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  return fill(element, ...children);
}

/**
 * @template {HTMLElement} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  return element;
}

/**
 * The second click of a double click does nothing. A click leaves the focus alone, so that Enter still confirms.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {() => unknown} action
 */
export function onPress(element, action) {
  element.addEventListener("mousedown", (event) => {
    event.preventDefault();
    if (document.activeElement instanceof HTMLElement && !element.closest("dialog")) document.activeElement.blur();
  });
  element.addEventListener("click", (event) => event.detail < 2 && action());
  return element;
}

/** @type {(className: string, action: () => unknown, ...children: Child[]) => HTMLButtonElement} */
export const button = (className, action, ...children) =>
  onPress(h("button", { className, type: "button" }, ...children), action);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {number} number */
export const count = (number) => number.toLocaleString("en");

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string} label */
export const spoken = (label) => (label === NONE ? "None of these" : label === UNSURE ? "Can't tell" : label);

/** @param {string} label What a person said: always solid. */
export const saidChip = (label) => h("span", { className: "chip said", title: `You said: ${label}` }, spoken(label));

/**
 * Our guess: always dashed, and with a question mark.
 * @param {string} label
 * @param {number} percent Below 0 if it is not known.
 */
export const guessChip = (label, percent = -1) =>
  h("span", { className: "chip guess", title: `Our guess: ${label}` },
    h("span", "", `${spoken(label)}?`), percent >= 0 && h("small", "", `${percent}%`));

/** @type {(id: number, side: number) => string} */
export const pictureAddress = (id, side) => `picture/${id}?side=${side}`;

/** @type {(id: number, side?: number) => HTMLImageElement} */
export function thumbnail(id, side = 192) {
  const image = h("img", { alt: "", draggable: false, decoding: "async", loading: "lazy" });
  image.onload = () => keepPixels(image);
  image.src = pictureAddress(id, side);
  return image;
}

/** @param {HTMLImageElement} image A browser would blur a tiny one. */
export const keepPixels = (image) =>
  image.classList.toggle("tiny", Math.max(image.naturalWidth, image.naturalHeight) <= 32);
