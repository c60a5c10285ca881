// Many images at once. A grid keeps its order and its guesses until it is refreshed, so nothing moves under the hand.

import { Refusal, ask, live, save } from "./api.js";
import { button, count, counted, fill, guessChip, h, saidChip, thumbnail } from "./dom.js";
import { drawFilters, openQuery, readQuery } from "./filters.js";
import { toast } from "./header.js";
import { Inspector } from "./inspector.js";
import { Tiles, between } from "./tiles.js";

/** @type {Grid} */
const EMPTY = { words: [], total: 0, ids: [], said: [], guess: [], percent: [] };
const NOTHING_HERE = {
  suspect: "None of your labels looks wrong.",
  unknown: "No image seems to lie outside your classes.",
};

/**
 * @param {() => void} promptChanged
 * @returns {View}
 */
export function reviewView(promptChanged) {
  let query = readQuery(new URLSearchParams());
  let grid = EMPTY;
  /** @type {string[]} Each tile's label, as far as this tab knows. */
  let said = [];
  let loadedAt = -1;
  let turn = 0;

  const filters = h("div", "filters");
  const empty = h("div", { className: "empty", hidden: true });
  const tally = h("span", "tally");
  const newer = Object.assign(button("quiet", load, "Refresh"), { title: "The model has newer guesses" });
  const selectAll = button("quiet", () => tiles.select(tiles.selected.size ? [] : everything()));
  const clear = button("", () => answer(""), "Clear");
  const confirm = button("primary", () => (tiles.selected.size ? confirmSelected() : confirmScreen()));
  const size = h("input", { type: "range", min: "80", max: "320", value: "116", ariaLabel: "Size of the images" });
  const tiles = new Tiles(makeTile, open, drawActions);
  const inspector = new Inspector((outcome, label) => {
    take(outcome);
    return open(label && tiles.cursor < said.length - 1 ? tiles.cursor + 1 : tiles.cursor);
  });
  const viewer = h("div", { className: "viewer", hidden: true }, inspector.element,
    h("footer", "", button("", close, "Back to the grid", h("kbd", "", "Esc"))));
  const element = h("section", "view review", filters, tiles.element, empty,
    h("footer", "", tally, newer, size, selectAll, clear, confirm), viewer);
  size.oninput = () => tiles.resize(Number(size.value));
  size.onpointerup = () => size.blur();

  const everything = () => (said.length ? between(0, said.length - 1) : []);
  /** @param {number} index */
  const guessOf = (index) => grid.words[grid.guess[index]] ?? "";
  /** @param {number} index */
  const confirmable = (index) => !said[index] && Boolean(guessOf(index));

  async function load() {
    const mine = ++turn;
    const revision = live.state.model.revision;
    let [found, fault] = [EMPTY, ""];
    try {
      found = await ask(`grid?${new URLSearchParams(query)}`);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fault = error.message;
    }
    if (mine !== turn) return;
    [grid, loadedAt] = [found, revision];
    said = grid.said.map((code) => grid.words[code] ?? "");
    drawFilters(filters, query, grid.clusters ?? 0);
    const nothing = live.state.model.guessing && Object.entries(NOTHING_HERE).find(([kind]) => kind === query.kind)?.[1];
    fill(empty, h("p", "", fault || nothing || "There are no such images."));
    empty.hidden = said.length > 0;
    tiles.element.hidden = !said.length;
    tiles.reset(said.length);
    drawActions();
  }

  /** @param {number} index */
  function makeTile(index) {
    const zoom = Object.assign(button("open", () => open(index), "⤢"), { tabIndex: -1, ariaLabel: "Open", title: "Open" });
    const image = thumbnail(grid.ids[index], Number(size.value) * devicePixelRatio > 180 ? 512 : 256);
    image.loading = "eager";
    return caption(index, h("div", "tile", image, zoom, h("p")));
  }

  /** @type {(index: number, tile: HTMLElement) => HTMLElement} */
  function caption(index, tile) {
    const [mine, guess] = [said[index], guessOf(index)];
    const doubted = query.kind === "suspect" && mine === grid.words[grid.said[index]];
    fill(/** @type {HTMLElement} */ (tile.lastElementChild),
      mine && saidChip(mine), guess && (!mine || doubted) && guessChip(guess, grid.percent[index]));
    return tile;
  }

  function drawActions() {
    const chosen = [...tiles.selected];
    const sure = (chosen.length ? chosen : tiles.onScreen().map(([index]) => index)).filter(confirmable).length;
    tally.textContent = chosen.length ? `${count(chosen.length)} selected`
      : grid.total > said.length ? `The first ${count(said.length)} of ${count(grid.total)}` : counted(said.length, "image");
    fill(confirm, `Confirm ${count(sure)} ${chosen.length ? "selected" : "on screen"}`, h("kbd", "", chosen.length ? "Enter" : "⇧ Enter"));
    confirm.disabled = !sure;
    selectAll.textContent = chosen.length ? "Select none" : "Select all";
    clear.hidden = !chosen.some((index) => said[index]);
    newer.hidden = loadedAt === live.state.model.revision || !live.state.model.guessing;
    promptChanged();
  }

  /** @type {(indices: number[], labelOf: (index: number) => string) => Promise<boolean>} */
  async function give(indices, labelOf) {
    if (!indices.length || live.saving) return false;
    const outcome = await save("answers", indices.map((index) => [grid.ids[index], said[index], labelOf(index)]));
    if (!outcome) return false;
    toast(outcome.title);
    tiles.select([]);
    if (outcome.refused) await load();
    else take({ ...outcome, changed: indices.map((index) => [grid.ids[index], labelOf(index)]) });
    return !outcome.refused;
  }

  /** @param {Outcome} outcome */
  function take({ changed }) {
    const labels = new Map(changed);
    said = said.map((label, index) => labels.get(grid.ids[index]) ?? label);
    for (const [index, tile] of tiles.made()) caption(index, tile);
    drawActions();
  }

  const confirmSelected = () => give([...tiles.selected].filter(confirmable), guessOf);

  /** Only once every picture is there: nobody has looked at one that is not. */
  async function confirmScreen() {
    const shown = tiles.onScreen();
    if (!shown.every(([, tile]) => tile.querySelector("img")?.complete)) return;
    const indices = shown.map(([index]) => index);
    if (await give(indices.filter(confirmable), guessOf)) tiles.scrollTo(Math.max(...indices) + 1);
  }

  /** @param {string} label */
  function answer(label) {
    if (!viewer.hidden) return inspector.answer(label);
    if (tiles.selected.size) return give([...tiles.selected], () => label);
    return label && openQuery({ kind: "class", of: label, order: "sure" });
  }

  /** @type {(index: number) => Promise<void> | undefined} */
  function open(index) {
    if (index < 0 || index >= said.length) return;
    tiles.cursor = index;
    viewer.hidden = false;
    promptChanged();
    return inspector.show(grid.ids[index]);
  }

  function close() {
    viewer.hidden = true;
    inspector.close();
    promptChanged();
  }

  /** @param {KeyboardEvent} event */
  function viewerKey(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) open(tiles.cursor + step);
    else if (event.key === "Escape") close();
    else return inspector.key(event);
    return true;
  }

  /** @param {KeyboardEvent} event */
  function gridKey(event) {
    const { key, repeat, shiftKey } = event;
    if (key === "a" && (event.ctrlKey || event.metaKey)) tiles.select(everything());
    else if (key === "Enter") !repeat && (shiftKey ? confirmScreen() : confirmSelected());
    else if (key === "Backspace" || key === "Delete") answer("");
    else if (key === "+" || key === "=") open(tiles.cursor);
    else return tiles.key(event);
    return true;
  }

  return {
    element,
    enter(options) {
      query = readQuery(options);
      close();
      return load();
    },
    prompt: () => !viewer.hidden ? "This image is" : tiles.selected.size ? `Label ${count(tiles.selected.size)} as` : "Show a class",
    answer,
    key: (event) => (viewer.hidden ? gridKey(event) : viewerKey(event)),
    update(state, before) {
      if (state.model.revision === before.model.revision) return;
      if (said.length || filters.contains(document.activeElement)) drawActions();
      else load();
    },
    changed(outcome) {
      if (outcome.kind === "classes") load();
      if (outcome.kind === "labels") take(outcome);
      if (!viewer.hidden) open(tiles.cursor);
    },
  };
}
