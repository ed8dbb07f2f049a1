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

// A formula that is a little too wide shrinks. One that would then be too small scrolls.
function fitFormulas() {
  const formulas = [...document.querySelectorAll("article .math")];
  formulas.forEach((formula) => (formula.style.fontSize = ""));
  // Italic letters overhang even a short inline formula, which must keep its size.
  const isTight = (x) => x.matches("div") || (x.scrollWidth > x.clientWidth + 4 && x.clientWidth > 0.9 * x.closest("p, section").clientWidth);
  const scales = formulas.map((x) => (isTight(x) ? (x.clientWidth - 10) / x.querySelector("mjx-math")?.offsetWidth : 1));
  formulas.forEach((formula, i) => {
    if (scales[i] < 1) formula.style.fontSize = `${100 * Math.max(scales[i], 0.7)}%`;
  });
}

window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  document.querySelectorAll("span.math").forEach(keepPunctuation);
  fitFormulas();
  let width = innerWidth; // a phone also resizes when its address bar slides away
  window.addEventListener("resize", () => {
    if (width !== innerWidth) fitFormulas();
    width = innerWidth;
  });
  // Typesetting has moved the place that the address names.
  document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
  document.body.dataset.ready = "";
});

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".download-line a").forEach(offerDownload);
  document.querySelectorAll("article table").forEach(labelCells);
  document.querySelectorAll("figure.exhibit > img").forEach(linkToFullSize);
  addSkipToNext();
});
