// Break the formulas that are too wide for their column, which MathJax 3 cannot do.

const TOKENS = /\\begin\{\w+\}|\\end\{\w+\}|\\[a-zA-Z]+|\\.|./gs;
const OPENS = /^(\{|\\left$|\\begin)/;
const CLOSES = /^(\}|\\right$|\\end)/;
const BETWEEN_TERMS = /^([-+=<>]|\\(le|ge|leq|geq|preceq|succeq|qquad|quad))$/;
const BETWEEN_FACTORS = /^\\(cdot|times|,)$/;
const SMALLEST = 0.6;

// Cut the TeX before each token that the test accepts, outside all groups.
function cut(tex, isBreak) {
  const pieces = [""];
  let depth = 0;
  let last = "";
  for (const [token] of tex.matchAll(TOKENS)) {
    if (depth === 0 && !/^[_^]$/.test(last) && isBreak(token, last)) pieces.push("");
    pieces[pieces.length - 1] += token;
    depth += OPENS.test(token) - CLOSES.test(token);
    if (token.trim()) last = token;
  }
  return pieces;
}

function linesOf(tex) {
  const aligned = tex.match(/^\s*(?:\\begin\{split\})?\s*\\begin\{aligned\}(.*)\\end\{aligned\}\s*(?:\\end\{split\})?\s*$/s);
  const body = aligned?.[1] ?? tex.replace(/^\s*\\begin\{split\}(.*)\\end\{split\}\s*$/s, "$1");
  const lines = cut(body, (token) => token === "\\\\").map((line) => line.replace(/^\\\\(\[.*?\])?/, ""));
  return lines.map((line) => cut(line.replaceAll("&&", "\\quad "), (token) => token === "&").map((x) => x.replace(/^&/, "")).join(""));
}

function piecesOf(line, before = BETWEEN_TERMS) {
  const isBreak = (token, last) => (before.test(token) && !/^[([]$/.test(last)) || (last === "," && token.trim());
  return cut(line, isBreak).filter((piece) => piece.replace(/\\displaystyle|[{}\s]/g, ""));
}

// Brackets of a fixed size may be parted, unlike those that stretch.
function withFixedBrackets(tex) {
  let depth = 0;
  return tex.replace(TOKENS, (token) => {
    depth += OPENS.test(token) - CLOSES.test(token);
    if (token === "\\left" && depth === 1) return "\\Bigl";
    return token === "\\right" && depth === 0 ? "\\Bigr" : token;
  });
}

// Nor can a root be parted, unless it is written as a power.
function withOpenRoot(tex) {
  const hasScript = cut(tex, (token) => /^[_^]$/.test(token)).length > 1;
  return hasScript ? tex : tex.replace(/^(\s*\\,)?\s*\\sqrt\{(.*)\}\s*$/s, "$1\\Bigl[$2\\Bigr]^{1/2}");
}

function typeset(tex, style, line) {
  const spaced = tex.replace(/^\s*\\q?quad/, "\\quad");
  const piece = MathJax.tex2chtml(`${style}{}${spaced}`, { display: false });
  piece.style.fontSize = line.nextElementSibling.style.fontSize; // that of the whole formula
  return piece;
}

const widthOf = (node) => node.querySelector("mjx-math")?.offsetWidth ?? 0;

function roomFor(formula) {
  let box = formula.matches("div") ? formula : formula.parentElement;
  while (getComputedStyle(box).display === "inline") box = box.parentElement;
  if (box.closest("td, th") && innerWidth >= 700) return Infinity;
  return box.clientWidth ? box.clientWidth - parseFloat(getComputedStyle(box).paddingLeft) : Infinity;
}

// A term that is still too wide is parted at its factors, then within brackets and roots, and last shrinks.
function addPiece(line, tex, style, room) {
  const piece = line.appendChild(typeset(tex, style, line));
  MathJax.startup.output.styleSheet(MathJax.startup.document); // it may need new characters
  if (widthOf(piece) <= room) return;
  const opened = withFixedBrackets(withOpenRoot(tex));
  const ways = [piecesOf(tex, BETWEEN_FACTORS), piecesOf(opened), piecesOf(opened, BETWEEN_FACTORS)];
  const smaller = ways.find((pieces) => pieces.length > 1);
  if (smaller && widthOf(piece) > 1.15 * room) {
    piece.remove();
    smaller.forEach((part) => addPiece(line, part, style, room));
  } else {
    piece.style.zoom = Math.max(room / widthOf(piece), SMALLEST);
  }
}

function breakUp(formula, room) {
  const original = formula.querySelector("mjx-container");
  const style = formula.matches("div") || formula.tex.includes("\\displaystyle") ? "\\displaystyle" : "";
  original.style.display = "none";
  formula.classList.add("broken");
  for (const tex of linesOf(formula.tex)) {
    const line = Object.assign(document.createElement("span"), { className: "formula-line" });
    original.before(line);
    piecesOf(tex).forEach((piece) => addPiece(line, piece, style, room - 28));
  }
}

function fitFormulas() {
  const formulas = [...document.querySelectorAll("article .math")].filter((x) => x.tex);
  for (const formula of formulas.filter((x) => x.matches(".broken"))) {
    formula.querySelectorAll(".formula-line").forEach((line) => line.remove());
    formula.querySelector("mjx-container").style.display = "";
    formula.classList.remove("broken");
  }
  const rooms = formulas.map(roomFor);
  const tooWide = formulas.map((x, i) => widthOf(x) > rooms[i] + 1);
  formulas.forEach((formula, i) => tooWide[i] && breakUp(formula, rooms[i]));
}

function rememberSources() {
  for (const item of window.MathJax?.startup?.document?.math ?? []) {
    const formula = item.typesetRoot?.closest(".math");
    if (formula) formula.tex = item.math;
  }
}
