// The classes, to answer with by mouse, by key or by name.

import { live, save } from "./api.js";
import { NONE, UNSURE, button, count, fill, h, spoken, thumbnail } from "./dom.js";

const MOST_SHOWN = 200;

export class Palette {
  /** @type {Map<string, {row: HTMLButtonElement, look: string}>} */
  #rows = new Map();
  #highlight = 0;
  #heading = h("h2");
  #list = h("div", "classes");
  #others = h("div", "classes others");
  #more = h("p", "note");
  #input = h("input", { placeholder: "Type a class", ariaLabel: "Class", autocomplete: "off", spellcheck: false });
  #create = button("class new", () => this.#choose(this.#typed));

  /**
   * @param {(label: string) => unknown} answer
   * @param {() => unknown} edit
   */
  constructor(answer, edit) {
    this.answer = answer;
    const top = h("div", "top", this.#heading, button("quiet", edit, "Edit classes"));
    this.element = h("aside", "palette", top, this.#input, h("div", "choices", this.#list, this.#more, this.#others));
    this.#input.oninput = () => { this.#highlight = 0; this.draw(); };
    this.#input.onkeydown = (event) => this.#typeKey(event);
  }

  /** @param {string} text */
  set prompt(text) {
    this.#heading.textContent = text;
    this.element.hidden = !text;
  }

  /** @param {KeyboardEvent} event Returns whether it was a class's key. Other characters start a name. */
  key(event) {
    if (event.key.length !== 1 || event.key === " " || this.element.hidden) return false;
    const entry = live.state.classes.find((candidate) => this.#keyOf(candidate) === event.key);
    if (entry && !event.repeat) this.answer(entry.name);
    if (!entry) this.#input.focus();
    return Boolean(entry) || event.key === "/";
  }

  draw() {
    const options = this.#options();
    const rows = options.slice(0, MOST_SHOWN).map((entry) => (entry ? this.#row(entry) : this.#create));
    fill(this.#create, h("span", "name", `New class “${this.#typed}”`));
    rows.forEach((row, place) => row.classList.toggle("highlight", Boolean(this.#typed) && place === this.#highlight));
    place(this.#list, rows);
    place(this.#others, this.#typed ? [] : live.state.classes.slice(-2).map((entry) => this.#row(entry)));
    this.#more.textContent = options.length > MOST_SHOWN ? `Type to find the other ${count(options.length - MOST_SHOWN)}.`
      : options.length ? "" : "No classes yet. Type a name for this image, and press Enter.";
  }

  get #typed() {
    return this.#input.value.trim();
  }

  /** What was typed comes first, as a class or as null for a new one, so that no completion takes its place. */
  #options() {
    const typed = this.#typed.toLowerCase();
    if (!typed) return live.state.classes.slice(0, -2);
    const at = (/** @type {ClassEntry} */ entry) => entry.name.toLowerCase().indexOf(typed);
    const exact = live.state.classes.find((entry) => entry.name.toLowerCase() === typed) ?? null;
    const others = live.state.classes.filter((entry) => entry !== exact && at(entry) >= 0);
    return [exact, ...others.sort((a, b) => at(a) - at(b))];
  }

  /** @param {ClassEntry} entry Once a longer name begins with a digit, digits only type. */
  #keyOf(entry) {
    return /\d/.test(entry.key) && live.state.classes.some(({ name }) => /^\d./.test(name)) ? "" : entry.key;
  }

  /** @param {ClassEntry} entry */
  #row(entry) {
    const { name, example, said, guessed } = entry;
    const kept = this.#rows.get(name) ?? { row: button("class", () => this.#choose(name), h("span"), h("span")), look: "" };
    this.#rows.set(name, kept);
    const look = JSON.stringify([example, this.#keyOf(entry)]);
    if (look !== kept.look) {
      const picture = example !== null && name !== NONE && name !== UNSURE && thumbnail(example, 64);
      fill(kept.row, h("kbd", "", this.#keyOf(entry)), h("span", "example", picture), h("span", "name", spoken(name)),
        h("span", "counts", h("b"), h("small")));
      Object.assign(kept.row, { value: name, ariaLabel: spoken(name) });
      kept.look = look;
    }
    const [mine, ours] = /** @type {Element} */ (kept.row.lastElementChild).children;
    mine.textContent = said ? count(said) : "";
    ours.textContent = guessed ? `${count(guessed)}?` : "";
    kept.row.title = `${name}: ${count(said)} labelled by you, ${count(guessed)} guessed`;
    return kept.row;
  }

  /** @param {KeyboardEvent} event */
  #typeKey(event) {
    if (event.isComposing) return;
    const options = this.#options().slice(0, MOST_SHOWN);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") {
      this.#clear();
    } else if (event.key === "Enter" && this.#typed) {
      this.#choose(options[this.#highlight]?.name ?? this.#typed);
    } else if (step && this.#typed) {
      this.#highlight = (this.#highlight + step + options.length) % options.length;
      this.draw();
      this.#list.children[this.#highlight].scrollIntoView({ block: "nearest" });
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {string} name */
  async #choose(name) {
    const known = live.state.classes.map((entry) => entry.name);
    if (live.saving) return;
    if (!known.includes(name) && document.body.dataset.view !== "check") { // There, the answer itself names the class.
      const outcome = await save("classes", { new: name });
      if (!outcome) return;
      name = outcome.state.classes.at(-3)?.name ?? name; // As the server spells it.
    }
    this.#clear();
    this.answer(name);
  }

  #clear() {
    this.#input.value = "";
    this.#input.blur();
    this.draw();
  }
}

/**
 * To put the same rows in again would take the focus from one.
 * @param {HTMLElement} list
 * @param {HTMLElement[]} rows
 */
function place(list, rows) {
  if (rows.length !== list.children.length || rows.some((row, index) => list.children[index] !== row)) fill(list, ...rows);
}
