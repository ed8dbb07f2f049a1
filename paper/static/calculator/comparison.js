// The numbers before and after a change: for the version on show, and in a table for all.

function figuresOf({ before, after }) {
  const said = (found) => (found ? (found.obstacle ?? written(found.total)) : "—");
  const hasRatio = after && !before.obstacle && !after.obstacle;
  return { before: said(before), after: said(after), ratio: writtenRatio(hasRatio ? after.total / before.total : NaN) };
}

function showAnswer({ shown, isChanged }) {
  for (const [name, text] of Object.entries(figuresOf(shown))) {
    byId(name).textContent = text;
    byId(name).classList.toggle("words", Boolean(shown[name]?.obstacle));
  }
  byId("before-label").textContent = shown.version.kind === "printed" ? "As printed" : "Before";
  byId("answer").classList.toggle("changed", isChanged);
}

function commandFor({ version, after }, typed) {
  const word = ([name, x]) => `${name}=${x === typed[name]?.value ? typed[name].text : x}`;
  return `metats bound ${version.name} --reading ${version.reading} ${Object.entries(after.used).map(word).join(" ")}`;
}

function addRow(body, label, note, cells) {
  const line = add(body, "tr", { "data-label": label });
  const head = add(line, "th", { scope: "row" });
  const key = add(head, "span", { class: "key" });
  add(head, "span", {}, label);
  add(head, "small", { class: note }, note);
  for (const [name, text] of Object.entries(cells)) add(line, "td", { "data-figure": name }, text);
  return { line, key: key.appendChild(document.createElementNS(byId("plot").namespaceURI, "svg")) };
}

function showComparison(state, found) {
  const body = emptied("rows");
  for (const row of found.rows) {
    const verdict = hasOwnConstants(row) ? verdictOn(row.version).statement : "changed";
    const { line, key } = addRow(body, row.version.label, verdict, figuresOf(row));
    line.classList.toggle("shown", row === found.shown);
    add(key, "path", { d: "M0 6H28", ...penFor(row, found) });
  }
  const regret = found.isPreset && simulatedRegret(state);
  if (regret) {
    const { key } = addRow(body, "Real regret", "simulated", { before: regret.text, after: regret.text, ratio: "" });
    add(key, "circle", { cx: 14, cy: 6, r: 4, class: "regret" });
  }
  byId("before-head").textContent = found.isChanged ? "Before" : "Value";
  byId("comparison").classList.toggle("changed", found.isChanged);
  byId("command").textContent = found.shown.after ? commandFor(found.shown, found.typed) : "";
  byId("command").dataset.value = found.shown.after?.total;
}
