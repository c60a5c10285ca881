// One image in its own proportions, with zoom.

import { fill, h, keepPixels, pictureAddress } from "./dom.js";

const SIDE = 1600;
const FULL_SIDE = 16384;
const MOST_ZOOM = 16;
/** Nobody sees an image and answers in fewer milliseconds. Such a key was meant for the one before. */
const GLANCE = 150;

/** @type {(id: number, side?: number) => Promise<HTMLImageElement | null>} */
export async function loadPicture(id, side = SIDE) {
  const image = h("img", { src: pictureAddress(id, side), draggable: false });
  return image.decode().then(() => image, () => null);
}

export class Photo {
  #frame = h("div", "frame");
  #caption = h("figcaption");
  element = h("figure", "photo", this.#frame, this.#caption);
  #zoom = 1;
  #timer = 0;
  /** @type {(() => unknown) | null} */
  #sharpen = null;

  constructor() {
    this.#frame.onclick = () => this.toggleZoom();
    this.#frame.onwheel = (event) => {
      event.preventDefault();
      this.#setZoom(this.#zoom * 2 ** (-event.deltaY / 300));
    };
    this.#frame.onpointermove = (event) => {
      const box = this.#frame.getBoundingClientRect();
      const [x, y] = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
      this.#frame.style.setProperty("--origin", `${100 * x}% ${100 * y}%`);
    };
  }

  /** Whether an answer now would be about the image on screen. */
  get ready() {
    return "ready" in this.element.dataset;
  }

  hold() {
    clearTimeout(this.#timer);
    delete this.element.dataset.ready;
  }

  release() {
    this.hold();
    this.#timer = setTimeout(() => { this.element.dataset.ready = ""; }, GLANCE);
  }

  /** @type {(id: number, path: string, image: HTMLImageElement | null) => void} */
  show(id, path, image) {
    this.#setZoom(1);
    fill(this.#frame, image ?? h("p", "note", "This file can't be read as an image."));
    this.#caption.textContent = this.#caption.title = path;
    this.#sharpen = null;
    if (image) {
      image.alt = path;
      keepPixels(image);
      if (Math.max(image.naturalWidth, image.naturalHeight) === SIDE) {
        this.#sharpen = async () => { image.src = (await loadPicture(id, FULL_SIDE))?.src ?? image.src; };
      }
    }
    this.release();
  }

  toggleZoom() {
    this.#setZoom(this.#zoom > 1 ? 1 : 3);
  }

  /** @param {number} zoom */
  #setZoom(zoom) {
    this.#zoom = Math.min(Math.max(zoom, 1), MOST_ZOOM);
    this.#frame.style.setProperty("--zoom", String(this.#zoom));
    this.#frame.classList.toggle("zoomed", this.#zoom > 1);
    if (this.#zoom > 1) {
      this.#sharpen?.();
      this.#sharpen = null;
    }
  }
}
