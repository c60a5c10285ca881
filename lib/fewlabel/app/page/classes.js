// The dialog in which classes are added, renamed, merged and removed.

import { live, save } from "./api.js";
import { button, counted, fill, h } from "./dom.js";

/** @param {(outcome: Outcome) => unknown} changed */
export function editClasses(changed) {
  const list = h("div", "rows");
  const fault = h("p", { className: "bad", role: "alert" });
  const fresh = h("input", { placeholder: "A new class", ariaLabel: "A new class" });
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { ariaLabel: "Classes" }, h("h2", "", "Classes"),
    h("p", "note", "Change a name to rename the class. Give it another class's name to merge the two. Undo takes any of this back."),
    list, form(() => change("", fresh.value), fresh, h("button", "", "Add")), fault,
    button("primary", () => dialog.close(), "Done"));

  /** @type {(old: string, name: string) => Promise<void>} */
  async function change(old, name) {
    const outcome = await save("classes", { old, new: name.trim() });
    fault.textContent = live.unsaved;
    live.unsaved = "";
    if (!outcome) return;
    fresh.value = "";
    draw();
    changed(outcome);
  }

  /** @param {ClassEntry} entry */
  function row({ name, said }) {
    const input = h("input", { value: name, ariaLabel: `Name of ${name}` });
    const apply = h("button", { hidden: true });
    const remove = button("quiet", () => change(name, ""), "Remove");
    remove.title = `Remove ${name} and its ${counted(said, "label")}`;
    input.oninput = () => {
      const typed = input.value.trim();
      apply.textContent = live.state.classes.some((other) => other.name === typed) ? "Merge" : "Rename";
      apply.hidden = !typed || typed === name;
      remove.hidden = !apply.hidden;
    };
    return form(() => apply.hidden || change(name, input.value), input, h("span", "note", counted(said, "label")), apply, remove);
  }

  const draw = () => fill(list, ...live.state.classes.slice(0, -2).map(row));
  draw();
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  fresh.focus();
}

/** @type {(submit: () => unknown, ...children: HTMLElement[]) => HTMLElement} */
const form = (submit, ...children) =>
  h("form", { onsubmit: (event) => { event.preventDefault(); submit(); } }, ...children);
