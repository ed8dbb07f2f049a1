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
    [...row.cells].forEach((cell, i) => (cell.dataset.label = heads[i]));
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

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".download-line a").forEach(offerDownload);
  document.querySelectorAll("article table").forEach(labelCells);
  document.querySelectorAll("figure.exhibit > img").forEach(linkToFullSize);
  addSkipToNext();
});
