// A grid of any length, with a selection. Only the tiles on screen exist.

import { h } from "./dom.js";

const GAP = 8;
const CAPTION = 26;
const SPARE_ROWS = 2;

export class Tiles {
  #sheet = h("div", "sheet");
  element = h("div", { className: "tiles", tabIndex: 0, role: "listbox", ariaLabel: "Images", ariaMultiSelectable: "true" }, this.#sheet);
  /** @type {Map<number, HTMLElement>} */
  #tiles = new Map();
  /** @type {Set<number>} */
  selected = new Set();
  cursor = 0;
  #anchor = 0;
  #count = 0;
  #size = 116;
  #columns = 1;
  #width = 0;
  /** @type {{before: Set<number>, adding: boolean} | null} */
  #drag = null;

  /**
   * @param {(index: number) => HTMLElement} make
   * @param {(index: number) => unknown} open
   * @param {() => unknown} changed Called when the selection or what is on screen changes.
   */
  constructor(make, open, changed) {
    this.make = make;
    this.changed = changed;
    new ResizeObserver(() => this.#layOut()).observe(this.element);
    this.element.onscroll = () => this.#draw();
    this.#sheet.onmousedown = (event) => this.#at(event, (index) => this.#press(index, event));
    this.#sheet.onmouseover = (event) => event.buttons === 1 && this.#at(event, (index) => this.#dragTo(index));
    this.#sheet.ondblclick = (event) => this.#at(event, open);
    addEventListener("mouseup", () => { this.#drag = null; });
  }

  /** @param {number} count */
  reset(count) {
    this.#count = count;
    this.cursor = this.#anchor = this.element.scrollTop = 0;
    this.selected = new Set();
    this.#keep(0, 0);
    this.#layOut();
  }

  /** @param {number} size */
  resize(size) {
    this.#size = size;
    this.#layOut();
  }

  /** @param {Iterable<number>} indices */
  select(indices) {
    this.selected = new Set(indices);
    this.#draw();
  }

  /** The tiles that are wholly on screen. */
  onScreen() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.ceil((scrollTop - GAP) / this.#rowHeight) * this.#columns;
    const last = Math.floor((scrollTop + clientHeight + GAP) / this.#rowHeight) * this.#columns;
    return [...this.#tiles].filter(([index]) => index >= first && index < last);
  }

  made() {
    return [...this.#tiles];
  }

  /** @param {number} index */
  scrollTo(index) {
    this.element.scrollTop = Math.floor(index / this.#columns) * this.#rowHeight;
    this.cursor = this.#anchor = Math.min(index, this.#count - 1);
    this.#draw();
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.#columns, ArrowDown: this.#columns }[event.key];
    if (!this.#count) return false;
    if (step) {
      this.cursor = Math.min(Math.max(this.cursor + step, 0), this.#count - 1);
      this.element.classList.add("keyed");
      this.element.focus();
      this.#reveal();
      if (!event.shiftKey) this.#anchor = this.cursor;
      this.select(event.shiftKey ? between(this.#anchor, this.cursor) : this.selected);
    } else if (event.key === " ") {
      if (!this.selected.delete(this.cursor)) this.selected.add(this.cursor);
      this.#draw();
    } else if (event.key === "Escape") {
      this.select([]);
    } else {
      return false;
    }
    return true;
  }

  get #rowHeight() {
    return this.#width + CAPTION + GAP;
  }

  #layOut() {
    if (!this.#sheet.clientWidth) return;
    const room = this.#sheet.clientWidth + GAP;
    const size = room < 500 ? this.#size * 0.8 : this.#size;
    this.#columns = Math.max(1, Math.floor(room / (size + GAP)));
    this.#width = Math.floor(room / this.#columns) - GAP;
    this.#sheet.style.height = `${Math.ceil(this.#count / this.#columns) * this.#rowHeight}px`;
    this.#sheet.style.setProperty("--tile", `${this.#width}px`);
    this.#draw();
  }

  #draw() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / this.#rowHeight) - SPARE_ROWS) * this.#columns;
    const last = Math.min(this.#count, (Math.ceil((scrollTop + clientHeight) / this.#rowHeight) + SPARE_ROWS) * this.#columns);
    this.#keep(first, last);
    for (let index = first; index < last; index++) {
      const tile = this.#tiles.get(index) ?? this.#sheet.appendChild(this.make(index));
      this.#tiles.set(index, tile);
      Object.assign(tile, { role: "option", ariaSelected: String(this.selected.has(index)) });
      tile.dataset.index = String(index);
      tile.classList.toggle("cursor", index === this.cursor);
      const [row, column] = [Math.floor(index / this.#columns), index % this.#columns];
      tile.style.translate = `${column * (this.#width + GAP)}px ${row * this.#rowHeight}px`;
    }
    this.changed();
  }

  /** @type {(first: number, last: number) => void} */
  #keep(first, last) {
    for (const [index, tile] of this.#tiles) {
      if (index >= first && index < last) continue;
      tile.querySelector("img")?.removeAttribute("src"); // Drops its request, so that a long scroll leaves no queue.
      tile.remove();
      this.#tiles.delete(index);
    }
  }

  #reveal() {
    const top = Math.floor(this.cursor / this.#columns) * this.#rowHeight;
    this.element.scrollTop = Math.min(top, Math.max(this.element.scrollTop, top + this.#rowHeight - this.element.clientHeight));
  }

  /** @type {(event: MouseEvent, action: (index: number) => unknown) => void} */
  #at(event, action) {
    const target = /** @type {HTMLElement} */ (event.target);
    const tile = /** @type {HTMLElement | null} */ (target.closest("[data-index]"));
    if (tile && !event.button && !target.closest("button")) action(Number(tile.dataset.index));
  }

  /** @type {(index: number, event: MouseEvent) => void} */
  #press(index, event) {
    this.element.classList.remove("keyed");
    if (!event.shiftKey) this.#anchor = index;
    this.#drag = { before: this.selected, adding: event.shiftKey || !this.selected.has(index) };
    this.#dragTo(index);
  }

  /** @param {number} index */
  #dragTo(index) {
    if (!this.#drag) return;
    const selected = new Set(this.#drag.before);
    for (const other of between(this.#anchor, index)) selected[this.#drag.adding ? "add" : "delete"](other);
    this.cursor = index;
    this.select(selected);
  }
}

/** @type {(a: number, b: number) => number[]} */
export const between = (a, b) => Array.from({ length: Math.abs(a - b) + 1 }, (_, step) => Math.min(a, b) + step);
