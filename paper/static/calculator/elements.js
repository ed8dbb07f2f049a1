// Make elements, and typeset mathematics in them.

const byId = (id) => document.getElementById(id);

function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function emptied(id) {
  byId(id).replaceChildren();
  return byId(id);
}

// It is made like the book's other formulas, so that fitFormulas can break it.
let inlineOptions;
function addFormula(parent, tex) {
  inlineOptions ??= { ...MathJax.getMetricsFor(byId("claim"), false), display: false };
  const formula = add(parent, "span", { class: "math" });
  formula.tex = tex;
  formula.append(MathJax.tex2chtml(tex, { ...inlineOptions }));
  return formula;
}

const curled = (words) => words.replaceAll("'", "’");

// Words of ours with $…$ in them. Nothing that the reader typed comes here.
function addWords(parent, words) {
  const formulas = [];
  words.split("$").forEach((piece, i) => (i % 2 ? formulas.push(addFormula(parent, piece)) : parent.append(curled(piece))));
  formulas.forEach(keepPunctuation);
  return parent;
}

// Typesetting is slow, and a screen reader would repeat a message, so words that stand are kept.
function setWords(node, words) {
  if (node.words === words) return;
  node.words = words;
  node.replaceChildren();
  addWords(node, words);
}

function finishFormulas() {
  const fresh = [...document.querySelectorAll("#bound-form .math")].filter((x) => !x.isFitted);
  if (!fresh.length) return;
  MathJax.startup.output.styleSheet(MathJax.startup.document); // they may need new characters
  fitFormulas();
  fresh.forEach((formula) => (formula.isFitted = true));
}
