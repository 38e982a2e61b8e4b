// The page is whole without this. It adds a link to each figure's file, and highlights a group.
"use strict";

const buttons = [...document.querySelectorAll("#groups button")];
const looks = new CSSStyleSheet();
const BASE = 'svg { display: block; width: 100%; height: auto; } [id^="group-"] { cursor: pointer; }';
let chosen = null;

function choose(group) {
  chosen = group === chosen ? null : group;
  const others = `[id^="group-"]:not([id^="group-${chosen}-"]) { opacity: 0.12; }`;
  looks.replaceSync(chosen === null ? BASE : BASE + others);
  for (const button of buttons) button.setAttribute("aria-pressed", button.value === chosen);
}

function addLink(figure, image) {
  const link = document.createElement("a");
  link.href = image.src;
  link.download = `${figure.dataset.name}.svg`;
  link.textContent = "SVG";
  figure.querySelector(".take").append(link);
}

// Styles and clicks do not reach into an image. Each drawing gets a shadow root, which keeps its
// ids from those of the others.
function makeLive(image) {
  const bytes = Uint8Array.from(atob(image.src.split(",")[1]), (letter) => letter.charCodeAt(0));
  const drawing = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml");
  const host = document.createElement("div");
  host.style.width = image.style.width;
  host.setAttribute("role", "img");
  host.setAttribute("aria-label", image.alt);
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [looks];
  root.append(drawing.documentElement);
  root.addEventListener("click", (event) => {
    const mark = event.target.closest('[id^="group-"]');
    if (mark) choose(mark.id.split("-")[1]);
  });
  image.replaceWith(host);
}

looks.replaceSync(BASE);
for (const figure of document.querySelectorAll("figure")) {
  const image = figure.querySelector("img");
  addLink(figure, image);
  if (buttons.length) makeLive(image);
}
for (const button of buttons) button.addEventListener("click", () => choose(button.value));
document.querySelector("#groups")?.removeAttribute("hidden");
