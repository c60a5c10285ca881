const dialog = document.querySelector("dialog");
const pictures = [...document.querySelectorAll("img.picture, .plot img")];
let shown;

function show(picture) {
  shown = picture;
  Object.assign(dialog.querySelector("img"), { src: picture.src, alt: picture.alt });
  dialog.className = picture.matches(".picture") ? "" : "plot";
  dialog.querySelector("p").textContent = picture.title || picture.alt;
  if (!dialog.open) dialog.showModal();
}

for (const picture of pictures) {
  picture.tabIndex = 0;
  picture.addEventListener("click", () => show(picture));
  picture.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // It would go on to press the dialog's button.
    show(picture);
  });
}
dialog.addEventListener("click", () => dialog.close());
dialog.addEventListener("keydown", (event) => {
  const next = pictures[pictures.indexOf(shown) + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
  if (next) show(next);
});
