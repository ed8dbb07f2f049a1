// Small aids that the theme lacks. Every page reads without them.

function saveNotebook(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  link.download = name;
  link.click();
}

// From file://, a browser ignores a link's "download" and shows the notebook's JSON instead.
function offerDownload(link) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const script = document.createElement("script");
    script.src = `_static/notebooks/${link.href.split("/").pop()}.js`;
    script.onerror = () => location.assign(link.href);
    document.head.append(script);
  });
}

// On a phone a table's rows become cards, and each cell needs its column's name.
function labelCells(table) {
  const heads = [...table.querySelectorAll("thead th")].map((head) => head.textContent);
  if (heads.length < 3 || heads.some((head) => /\\[(a-z]/.test(head))) return;
  table.classList.add("cards");
  for (const row of table.querySelectorAll("tbody tr")) {
    [...row.cells].forEach((cell, i) => (cell.dataset.label = cell.textContent.trim() && heads[i]));
  }
}

function linkToFullSize(image) {
  const link = Object.assign(document.createElement("a"), { href: image.src, className: "enlarge" });
  image.replaceWith(link);
  link.append(image);
}

function addSkipToNext() {
  const next = document.querySelector("a.right-next");
  const skip = document.querySelector("#pst-skip-link");
  if (!next || !skip) return;
  const box = Object.assign(document.createElement("div"), { className: skip.className });
  box.append(Object.assign(document.createElement("a"), { href: next.href, textContent: "Go to the next page" }));
  skip.after(box);
}

// A browser would let the comma after a formula start the next line.
function keepPunctuation(formula) {
  const after = formula.nextSibling;
  const marks = after?.nodeType === Node.TEXT_NODE && after.data.match(/^[.,;:)’”]+/);
  if (!marks) return;
  after.splitText(marks[0].length);
  formula.append(after);
}

// A tick unfolds the evidence for its step.
function makeUnfoldable(tick) {
  const button = Object.assign(document.createElement("button"), { className: tick.className, textContent: tick.textContent });
  button.title = button.ariaLabel = "The evidence for this step";
  button.ariaExpanded = "false";
  button.addEventListener("click", () => {
    button.ariaExpanded = String(button.ariaExpanded !== "true");
    fitFormulas();
  });
  tick.replaceWith(button);
}

// Beside its paragraph a cell is open. Under it, the cell is folded.
const IS_WIDE = matchMedia("(min-width: 1200px)");
function makeFoldable(cells) {
  const fold = Object.assign(document.createElement("details"), { className: "beside", open: IS_WIDE.matches });
  fold.append(Object.assign(document.createElement("summary"), { textContent: "code" }), ...cells.childNodes);
  cells.append(fold);
  IS_WIDE.addEventListener("change", () => (fold.open = IS_WIDE.matches));
}

document.documentElement.dataset.code = localStorage.getItem("code") ?? "shown";
function addCodeSwitch(line) {
  const root = document.documentElement;
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: root.dataset.code === "shown" });
  box.addEventListener("change", () => {
    root.dataset.code = box.checked ? "shown" : "hidden";
    localStorage.setItem("code", root.dataset.code);
    fitFormulas();
  });
  const label = document.createElement("label");
  label.append(box, "Show the code");
  line.prepend(label);
}

// Typesetting moves everything, so the browser cannot itself return the reader to a place.
function keepThePlace() {
  const place = history.state?.place;
  if (place === undefined) document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
  else scrollTo({ top: place, behavior: "instant" });
  const remember = () => history.replaceState({ ...history.state, place: scrollY }, "");
  addEventListener("scrollend", remember);
  addEventListener("click", remember, true);
  addEventListener("beforeunload", remember);
}

window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  document.querySelectorAll("span.math").forEach(keepPunctuation);
  rememberSources();
  fitFormulas();
  const article = document.querySelector("article") ?? document.body;
  let width = article.clientWidth;
  new ResizeObserver(() => {
    if (width !== article.clientWidth) fitFormulas();
    width = article.clientWidth;
  }).observe(article);
  keepThePlace();
  document.body.dataset.ready = "";
});

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".download-line a.download").forEach(offerDownload);
  document.querySelectorAll(".download-line").forEach(addCodeSwitch);
  document.querySelectorAll("article table").forEach(labelCells);
  document.querySelectorAll("figure.exhibit > img").forEach(linkToFullSize);
  document.querySelectorAll("span.tick").forEach(makeUnfoldable);
  document.querySelectorAll(".cells").forEach(makeFoldable);
  addSkipToNext();
});
