// The calculator's form. Its formulas are in bounds.js, which the build writes from SymPy.

const COLOURS = ["#CC79A7", "#E69F00", "#777777", "#0072B2", "#009E73"];
const DASHES = ["7 4", "2 3", "9 3 2 3", "", "12 4"];
const field = (id) => document.getElementById(id);

function element(tag, text = "", attributes = {}, parent = null) {
  const isDrawn = parent?.namespaceURI.endsWith("svg");
  const node = isDrawn ? document.createElementNS(parent.namespaceURI, tag) : document.createElement(tag);
  node.textContent = text;
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  parent?.append(node);
  return node;
}

function written(x) {
  if (!Number.isFinite(x)) return "not a real number";
  if (x === 0 || (Math.abs(x) >= 1e-4 && Math.abs(x) < 1e6)) {
    return x.toLocaleString("en", { maximumSignificantDigits: 4 });
  }
  const [digits, power] = x.toExponential(3).split("e");
  return `${Number(digits)} × 10${[...`${Number(power)}`].map((c) => (c === "-" ? "⁻" : "⁰¹²³⁴⁵⁶⁷⁸⁹"[c])).join("")}`;
}

// The value of a decimal or a fraction, or what is wrong with it. Nothing is evaluated.
function read(name, text) {
  const parts = text.replace("−", "-").split("/").map((part) => part.trim());
  const isNumber = (part) => /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(part);
  const value = parts.length === 2 ? parts[0] / parts[1] : Number(parts[0]);
  if (parts.length > 2 || !parts.every(isNumber) || !Number.isFinite(value)) {
    return { fault: `${name} must be a number or a fraction, such as 0.08 or 2/25.` };
  }
  const { whole, positive } = BOUNDS.symbols[name] ?? { positive: name === "gain" };
  if (value < 0 || (positive && value === 0) || (whole && !Number.isInteger(value))) {
    return { fault: `${name} must be a ${positive ? "positive" : "non-negative"} ${whole ? "whole " : ""}number.` };
  }
  return { value, text: parts.join("/") };
}

function holds([left, relation, right], values) {
  const [a, b] = [left(values), right(values)];
  const order = Math.abs(a - b) <= 1e-14 * Math.max(Math.abs(a), Math.abs(b)) ? 0 : a - b;
  return { "<=": order <= 0, "<": order < 0, ">=": order >= 0, ">": order > 0 }[relation];
}

// One column at the given values, with the same chance of failing as the first column.
function evaluate(column, first, given) {
  const used = Object.fromEntries(
    Object.entries(given).filter(([name]) => column.symbols.includes(name) || name in column.constants),
  );
  if (column.tangent && "rate" in used && !("intercept" in used)) used.intercept = column.tangent(used);
  if (column.chance && first.chance) {
    const ratio = first.chance(given) / column.chance(given);
    if (ratio !== 1) used.delta = Number((given.delta * ratio).toPrecision(14));
  }
  const values = { ...column.defaults, ...used };
  const each = (table) => Object.fromEntries(Object.entries(table).map(([name, f]) => [name, f(values)]));
  const terms = each(column.terms);
  const chance = column.chance?.(values);
  const failed = Object.keys(column.hypotheses).filter((name) => !holds(column.hypotheses[name], values));
  return { used, terms, chance, failed, where: each(column.where), total: Object.values(terms).reduce((a, b) => a + b) };
}

function showColumn(column, found, typed, index) {
  const card = element("section", "", { class: "calculated", style: `border-color: ${COLOURS[index]}` }, field("columns"));
  element("h3", column.label, {}, card);
  element("p", `The ${column.about} is at most`, {}, card);
  element("p", written(found.total), { class: "total", "data-value": found.total }, card);
  if (found.failed.length) element("p", `It does not apply. It needs: ${found.failed.join("; ")}.`, { class: "fault" }, card);
  if (found.chance >= 1) element("p", "It may fail with certainty, so it promises nothing.", { class: "fault" }, card);
  else if (found.chance !== undefined) element("p", `It may fail with probability ${written(found.chance)}.`, {}, card);
  const list = (pairs, parent) => {
    const terms = element("dl", "", {}, parent);
    for (const [name, value] of Object.entries(pairs)) {
      element("dt", name, {}, terms);
      element("dd", written(value), {}, terms);
    }
  };
  if (Object.keys(found.terms).length > 1) list(found.terms, card);
  if (Object.keys(found.where).length) {
    element("p", "On the way:", { class: "aside" }, card);
    list(found.where, element("div", "", { class: "aside" }, card));
  }
  const words = Object.entries(found.used).map(([name, x]) => `${name}=${x === typed[name]?.value ? typed[name].text : x}`);
  element("code", `metats bound ${column.name} --reading ${column.reading} ${words.join(" ")}`, {}, card);
}

function drawCurves(columns, given, name) {
  const isShare = name === "rate" || name === "gain";
  const centre = given[name] ?? columns.find((c) => name in c.constants).defaults[name];
  const steps = [...Array(61).keys()].map((i) => i / 60);
  const rounded = (x) => (BOUNDS.symbols[name]?.whole ? Math.max(1, Math.round(x)) : x);
  const xs = [...new Set(steps.map((u) => (isShare ? 0.05 + 0.92 * u : rounded((centre || 1) * 100 ** (u - 0.5)))))];
  const curves = columns.map((column) =>
    xs.map((x) => {
      const found = evaluate(column, columns[0], { ...given, [name]: x });
      return found.failed.length || found.chance >= 1 ? NaN : Math.log10(found.total);
    }),
  );
  const svg = field("curve");
  svg.replaceChildren();
  const [width, height] = [Math.min(svg.parentNode.clientWidth, 700), 280];
  svg.setAttribute("viewBox", `0 0 ${width} ${height + 18 * columns.length}`);
  svg.setAttribute("aria-label", `Each bound against ${name}, on a logarithmic scale.`);
  const heights = curves.flat().filter(Number.isFinite);
  if (!heights.length) return element("text", "No bound applies in this range.", { x: 10, y: 30 }, svg);
  const [low, high] = [Math.floor(Math.min(...heights)), Math.floor(Math.max(...heights)) + 1];
  const warp = isShare ? (x) => x : Math.log10;
  const across = (x) => 62 + ((width - 90) * (warp(x) - warp(xs[0]))) / (warp(xs.at(-1)) - warp(xs[0]));
  const up = (y) => 10 + ((height - 56) * (high - y)) / (high - low);
  for (let y = low; y <= high; y += Math.ceil((high - low) / 6)) {
    element("path", "", { d: `M62 ${up(y)}H${width - 28}`, class: "grid" }, svg);
    element("text", written(10 ** y).replace("1 × ", ""), { x: 56, y: up(y) + 4, "text-anchor": "end" }, svg);
  }
  for (const x of new Set([xs[0], centre || 1, xs.at(-1)])) {
    if (x < xs[0] || x > xs.at(-1)) continue;
    element("path", "", { d: `M${across(x)} 10V${up(low)}`, class: "grid" }, svg);
    element("text", written(x), { x: across(x), y: up(low) + 16, "text-anchor": "middle" }, svg);
  }
  element("text", name, { x: width / 2, y: height - 12, "text-anchor": "middle" }, svg);
  curves.forEach((ys, i) => {
    const pen = { stroke: COLOURS[i], "stroke-dasharray": DASHES[i], class: "line" };
    const moves = ys.map((y, j) => (Number.isFinite(y) ? `${Number.isFinite(ys[j - 1]) ? "L" : "M"}${across(xs[j])} ${up(y)}` : ""));
    element("path", "", { ...pen, d: moves.join("") }, svg);
    element("path", "", { ...pen, d: `M62 ${height + 18 * i + 6}h36` }, svg);
    element("text", `${columns[i].label}: ${written(evaluate(columns[i], columns[0], given).total)}`, { x: 106, y: height + 18 * i + 10 }, svg);
  });
}

function update() {
  const { columns } = BOUNDS.results[field("result").value];
  const [typed, faults] = [{}, []];
  for (const input of field("calculator").querySelectorAll("input")) {
    const isDefault = !(input.name in BOUNDS.symbols) && !input.value.trim();
    const found = isDefault ? {} : read(input.name, input.value);
    input.setAttribute("aria-invalid", Boolean(found.fault));
    input.parentNode.querySelector(".fault").textContent = found.fault ?? "";
    if (found.fault) faults.push(found.fault);
    else if (!isDefault) typed[input.name] = found;
  }
  field("message").textContent = faults.join(" ");
  field("answers").hidden = faults.length > 0;
  if (faults.length) return;
  const given = Object.fromEntries(Object.entries(typed).map(([name, x]) => [name, x.value]));
  field("columns").replaceChildren();
  columns.forEach((column, i) => showColumn(column, evaluate(column, columns[0], given), typed, i));
  drawCurves(columns, given, field("along").value);
}

function addInput(parent, name, hint, value) {
  const label = element("label", "", {}, parent);
  element("code", name, {}, label);
  element("input", "", { name, value, autocomplete: "off", spellcheck: "false" }, label);
  element("small", hint, {}, label);
  element("small", "", { class: "fault" }, label);
}

function layOut(kept = {}) {
  const { columns } = BOUNDS.results[field("result").value];
  const start = { ...BOUNDS.presets[field("preset").value], ...kept };
  const symbols = Object.keys(BOUNDS.symbols).filter((name) => columns.some((c) => c.symbols.includes(name)));
  const constants = [...new Set(columns.flatMap((column) => Object.keys(column.constants)))];
  const along = field("along").value;
  for (const id of ["symbols", "constants", "along"]) field(id).replaceChildren();
  for (const name of symbols) addInput(field("symbols"), name, BOUNDS.symbols[name].meaning, start[name]);
  for (const name of constants) {
    const own = columns.filter((c) => name in c.constants).map((c) => `${c.label.split(" ")[0].toLowerCase()}: ${c.constants[name]}`);
    addInput(field("constants"), name, [...new Set(own)].join("; "), start[name] ?? "");
  }
  field("constants").parentNode.hidden = !constants.length;
  const names = [...symbols, ...constants];
  for (const name of names) element("option", name, { value: name }, field("along"));
  field("along").value = [along, "n", "s", names[0]].find((name) => names.includes(name));
  update();
}

document.addEventListener("DOMContentLoaded", () => {
  const asked = Object.fromEntries(new URLSearchParams(location.search));
  for (const [name, { title }] of Object.entries(BOUNDS.results)) element("option", title, { value: name }, field("result"));
  for (const name of Object.keys(BOUNDS.presets)) element("option", name, { value: name }, field("preset"));
  field("result").value = Object.hasOwn(BOUNDS.results, asked.result) ? asked.result : "theorem-1";
  const form = field("calculator");
  field("result").addEventListener("change", () => layOut(Object.fromEntries([...form.querySelectorAll("input")].map((x) => [x.name, x.value]))));
  field("preset").addEventListener("change", () => layOut());
  field("along").addEventListener("change", update);
  form.addEventListener("input", (event) => event.target.matches("input") && update());
  form.addEventListener("submit", (event) => event.preventDefault());
  window.addEventListener("resize", update);
  layOut(asked);
});
