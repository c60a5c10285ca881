// An image with what is known of it: the label or our guess, the runners-up, and the nearest labelled images.

import { ask, live, save } from "./api.js";
import { NONE, button, fill, h, saidChip, spoken, thumbnail } from "./dom.js";
import { Photo, loadPicture } from "./photo.js";

export class Inspector {
  photo = new Photo();
  #details = h("div", "details");
  element = h("div", "inspector", this.photo.element, this.#details);
  /** @type {About | null} */
  about = null;
  #turn = 0;

  /** @param {(outcome: Outcome, label: string) => unknown} answered */
  constructor(answered) {
    this.answered = answered;
  }

  /** @param {number} id */
  async show(id) {
    this.close();
    const turn = this.#turn;
    const [about, image] = await Promise.all([ask(`about/${id}`), loadPicture(id)]);
    if (turn !== this.#turn) return;
    this.about = about;
    this.photo.show(id, about.path, image);
    this.#draw(about);
  }

  close() {
    this.#turn++;
    this.about = null;
    this.photo.hold();
  }

  /** A guess on screen never changes, or Enter could confirm one that the user has not seen. */
  async update() {
    const [turn, shown] = [this.#turn, this.about];
    if (!shown) return;
    const about = /** @type {About} */ (await ask(`about/${shown.id}`));
    const stands = shown.guess && about.said === shown.said && live.state.classes.some(({ name }) => name === shown.guess);
    if (turn !== this.#turn || shown !== this.about || stands || live.saving) return;
    this.about = about;
    this.#draw(about);
  }

  /** @param {string} label */
  async answer(label) {
    const [turn, about] = [this.#turn, this.about];
    if (!about || !this.photo.ready || (!label && !about.said)) return;
    this.photo.hold();
    const outcome = await save("answers", [[about.id, about.said, label]]);
    if (turn !== this.#turn) return;
    if (!outcome) this.photo.release();
    else if (outcome.refused) await this.show(about.id);
    else await this.answered(outcome, label);
  }

  /** @param {KeyboardEvent} event */
  key({ key, repeat }) {
    const guess = this.about?.guess;
    if (key === "+" || key === "=" || key === " ") this.photo.toggleZoom();
    else if (key === "Enter") !repeat && guess && this.answer(guess);
    else if (key === "Backspace" || key === "Delete") !repeat && this.answer("");
    else return false;
    return true;
  }

  /** @param {About} about */
  #draw({ id, said, guess, contenders, nearest }) {
    const offers = guess === NONE ? [{ name: NONE, percent: -1 }, ...contenders.slice(0, 3)] : contenders;
    const [first, ...others] = offers.map(({ name, percent }, place) =>
      button(place ? "offer" : "offer first", () => this.answer(name), h("span", "name", `${spoken(name)}?`),
        percent >= 0 && h("small", "", percent ? `${percent}%` : "<1%"), !place && h("kbd", "", "Enter")));
    const { guessing, embedding } = live.state.model;
    const waiting = embedding ? "Guesses come as the images are embedded. You can label meanwhile."
      : guessing ? "On its way." : "None yet. Label an image of each of two classes.";
    fill(this.#details,
      said
        ? h("section", "verdict", h("h2", "", "You said"), h("p", "mine", saidChip(said), button("quiet", () => this.answer(""), "Clear")))
        : h("section", "verdict", h("h2", "", "Our guess"), guess ? first : h("p", "note", waiting)),
      others.length > 0 && h("section", "runners", h("h2", "", "Runners-up"), ...others),
      nearest.length > 0 && h("section", "nearest", h("h2", "", "Nearest that you labelled"),
        h("div", "", ...nearest.map((other) => h("figure", "", thumbnail(other.id), saidChip(other.said))))),
      h("a", { href: `#review?kind=similar&of=${id}` }, "Find images like this"));
  }
}
