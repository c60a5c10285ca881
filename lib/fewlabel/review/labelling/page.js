"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const pictures = new Map(data.pictures); // of the images to label, and of an example of each class
const labels = new Map(data.rows); // the whole sheet
const edits = []; // [position, the label it had], for undo
let names = []; // every class in the order first used, so that each keeps its digit
const answers = () => data.open.map((path) => [path, labels.get(path)]);
const unsaved = () => JSON.stringify(answers()) !== saved;
let saved = JSON.stringify(answers());
let position = 0;
let highlighted = 0;

// The sheet, with the formula escape of inputs/tables.py.
function sheetText() {
  const cell = (text) => `"${(/^'*[=+\-@\t\r]/.test(text) ? "'" + text : text).replaceAll('"', '""')}"`;
  return "path,label\n" + Array.from(labels, (row) => row.map(cell).join(",") + "\n").join("");
}

async function save() {
  const [text, saving] = [sheetText(), JSON.stringify(answers())];
  try {
    const handle = await showSaveFilePicker({ suggestedName: data.name, id: "fewlabel" });
    const file = await handle.createWritable();
    await file.write(text);
    await file.close();
  } catch (error) {
    if (error.name === "AbortError") return;
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" })); // Not every browser has the dialog.
    element("a", { href, download: data.name }).click();
  }
  saved = saving;
  draw();
  $("status").textContent = `Saved. Make sure that it replaces ${data.sheet}, then run dvc repro.`;
}

// Unsaved work is kept by path, so that it also outlives a new page for the same sheet.
const storageKey = `fewlabel:${data.sheet}`;

function remember() {
  try {
    localStorage.setItem(storageKey, JSON.stringify({ names, answers: answers() }));
  } catch {
    window.onbeforeunload = () => unsaved() || null; // No storage: ask before work is lost.
  }
}

function recall() {
  let kept;
  try {
    kept = JSON.parse(localStorage.getItem(storageKey));
  } catch {}
  const given = [...new Set(labels.values())].filter(Boolean).sort();
  const spelling = new Map([...(kept?.names ?? []), ...given].map((name) => [fold(name), name]));
  names = [...spelling.values()];
  for (const [path, label] of kept?.answers ?? []) {
    if (label && data.open.includes(path)) labels.set(path, spelling.get(fold(label)));
  }
}

// Classes that differ only by case are one class.
function fold(name) {
  return name.toLowerCase().toUpperCase();
}

function classCounts() {
  const counts = new Map(names.map((name) => [name, 0]));
  for (const label of labels.values()) if (label) counts.set(label, counts.get(label) + 1);
  return new Map([...counts].filter(([, count]) => count));
}

// A class named 7 gets the key 7. With one named 12, digits have to type.
function shortcuts() {
  const classes = [...classCounts().keys()];
  if (classes.some((name) => /^\d./.test(name))) return new Map();
  const free = [..."1234567890"].filter((digit) => !classes.includes(digit));
  return new Map(classes.map((name) => [name, /^\d$/.test(name) ? name : free.shift()]));
}

// The class as typed, then its completions, then a new class, then classes that hold the text.
function options() {
  const typed = $("name").value.replaceAll("\u00a0", " ").trim().normalize("NFC");
  const classes = [...classCounts().keys()];
  if (!typed) return classes;
  const having = (test) => classes.filter((name) => test(fold(name), fold(typed)));
  const same = having((name, text) => name === text);
  const completions = having((name, text) => name.startsWith(text));
  return [...new Set([...same, ...completions, same[0] ?? typed, ...having((name, text) => name.includes(text))])];
}

function label(name) {
  const path = data.open[position];
  edits.push([position, labels.get(path)]);
  setLabel(name);
  const next = data.open.findIndex((other, index) => index > position && !labels.get(other));
  go(name && next >= 0 ? next : position);
}

function undo() {
  if (!edits.length) return;
  let name;
  [position, name] = edits.pop();
  setLabel(name);
  go(position);
}

function setLabel(name) {
  if (name && !classCounts().has(name)) names = [...names.filter((other) => fold(other) !== fold(name)), name];
  labels.set(data.open[position], name);
  remember();
}

function go(to) {
  position = (to + data.open.length) % data.open.length;
  $("name").value = "";
  highlighted = -1;
  draw();
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function draw() {
  const path = data.open[position];
  const done = data.open.filter((other) => labels.get(other)).length;
  Object.assign($("progress"), { max: data.open.length, value: done });
  $("count").textContent = `${done} of ${data.open.length} labelled`;
  $("status").textContent = unsaved() ? "Not saved yet" : "";
  $("undo").disabled = !edits.length;
  $("picture").src = pictures.get(path);
  $("path").textContent = path;
  $("name").placeholder = labels.get(path) || "Type a class, then Enter";
  data.open.forEach((other, index) => {
    const tile = $("grid").children[index];
    tile.lastChild.textContent = labels.get(other);
    tile.classList.toggle("current", index === position);
  });
  $("grid").children[position].scrollIntoView({ block: "nearest" });
  drawOptions();
}

function drawOptions() {
  const [counts, keys, typing] = [classCounts(), shortcuts(), Boolean($("name").value)];
  const examples = new Map([...pictures].reverse().map(([path, picture]) => [labels.get(path), picture]));
  const option = (name, index) =>
    element(
      "button",
      { className: index === highlighted ? "current" : "", title: name, onclick: () => label(name) },
      !typing && keys.get(name) && element("kbd", { textContent: keys.get(name) }),
      examples.has(name) && element("img", { src: examples.get(name), alt: "" }),
      element("span", { textContent: name }),
      element("small", { textContent: counts.get(name) ?? "new class" }),
    );
  $("options").replaceChildren(...options().map(option));
  $("options").classList.toggle("typing", typing);
  $("options").children[highlighted]?.scrollIntoView({ block: "nearest" });
}

function highlight(index) {
  highlighted = Math.max(0, Math.min(index, options().length - 1));
  drawOptions();
}

// What a key does, or nothing if it should just type.
function action({ key, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey) return altKey ? null : { s: save, z: !$("name").value && undo }[key.toLowerCase()];
  if (key === "ArrowDown") return () => highlight(highlighted + 1);
  if (key === "ArrowUp") return () => highlight(highlighted - 1);
  if (key === "Escape") return () => go(position);
  if (key === "Enter") return () => (options()[highlighted] ? label(options()[highlighted]) : go(position + 1));
  if ($("name").value || altKey) return null;
  if (key === "ArrowRight") return () => go(position + 1);
  if (key === "ArrowLeft") return () => go(position - 1);
  if (key === "Delete") return () => label("");
  const [name] = [...shortcuts()].find(([, digit]) => digit === key) ?? [];
  return name && (() => label(name));
}

document.onkeydown = (event) => {
  const act = !event.isComposing && action(event);
  if (!event.ctrlKey && !event.metaKey) $("name").focus();
  if (!act) return;
  event.preventDefault();
  act();
};
$("name").oninput = () => {
  highlighted = $("name").value.trim() ? 0 : -1;
  drawOptions();
};
$("save").onclick = save;
$("undo").onclick = undo;
data.open.forEach((path, index) => {
  const picture = element("img", { src: pictures.get(path), alt: path });
  $("grid").append(element("button", { onclick: () => go(index) }, picture, element("span", {})));
});
recall();
go(Math.max(0, data.open.findIndex((path) => !labels.get(path))));
