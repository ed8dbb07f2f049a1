// The fields, each with its symbol, its meaning and its own message.

const inputOf = (name) => byId(`field-${name}`);

function addField(state, name) {
  const { tex, meaning } = BOUNDS.fields[name];
  const start = startingText(state, name);
  const field = add(byId(isConstant(name) ? "constants" : "symbols"), "div", { class: "field" });
  const symbol = add(field, "label", { for: `field-${name}`, class: "symbol" });
  addFormula(symbol, isConstant(name) ? `\\class{constant is-${name}}{${tex}}` : tex);
  add(field, "input", {
    id: `field-${name}`,
    name,
    value: state.typed[name] ?? start,
    placeholder: start,
    spellcheck: "false",
    autocapitalize: "off",
    "aria-describedby": `meaning-${name} message-${name}`,
  });
  const about = add(field, "span", { id: `meaning-${name}`, class: "meaning" });
  const isElsewhere = isConstant(name) && !(name in shownVersion(state).constants);
  addWords(about, meaning + (isElsewhere ? ", in another version" : ""));
  add(about, "span", { class: "was" }, ` (was\u00a0${start})`);
  add(field, "p", { id: `message-${name}`, class: "message", "aria-live": "polite" });
  if (name === "rate") add(field, "button", { id: "tangent", type: "button" });
}

function layOutFields(state) {
  ["constants", "symbols"].forEach(emptied);
  fieldNames(state).forEach((name) => addField(state, name));
  byId("constants").parentNode.hidden = !byId("constants").children.length;
}

// What a changed field breaks: in the version on show, or else in another that held before.
function messageFor(name, { typed, rows, shown }) {
  if (!(name in typed)) return {};
  if (typed[name].fault) return { words: typed[name].fault, isInvalid: true };
  for (const row of [shown, ...rows].filter((x) => x.after)) {
    const { version, before, after } = row;
    const who = row === shown ? "The bound" : `“${version.label}”`;
    const broken = after.failed
      .filter((x) => x.fields.includes(name) && (row === shown || !before.failed.includes(x)))
      .sort((a, b) => a.fields.length - b.fields.length); // the plainest reason first
    if (broken.length) return { words: `${who} needs $${broken[0].tex}$.`, isInvalid: row === shown };
    if (after.chance >= 1 && ["delta", "m"].includes(name)) {
      return { words: `${who} promises nothing unless $${version.chance.tex}<1$.`, isInvalid: row === shown };
    }
  }
  return {};
}

// A new slope may need a new intercept. We offer it, and never take it unasked.
function offerTangent({ rows }) {
  const { version, after } = rows.find((row) => row.version.tangent) ?? {};
  const least = after && after.values.rate > 0 && after.values.rate < 1 ? version.tangent(after.values) : 0;
  const button = byId("tangent");
  button.hidden = !(least > after?.values.intercept * (1 + 1e-14));
  if (button.hidden) return;
  button.value = asFraction(least);
  button.textContent = `Raise the intercept to ${button.value}`;
}

function showFields(found) {
  for (const input of byId("panel").querySelectorAll("input")) {
    const { words = "", isInvalid = false } = messageFor(input.name, found);
    input.ariaInvalid = String(isInvalid);
    input.parentNode.classList.toggle("changed", input.name in found.typed);
    setWords(byId(`message-${input.name}`), words);
  }
  if (byId("tangent")) offerTangent(found);
  byId("undo").ariaDisabled = String(!found.isChanged);
}
