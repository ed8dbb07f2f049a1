// The menus, and what each event does.

function fillMenus() {
  const [papers, ours] = ["In the paper", "In this book"].map((label) => add(byId("result"), "optgroup", { label }));
  for (const [value, { title, versions }] of Object.entries(BOUNDS.results)) {
    add(versions[0].kind === "printed" ? papers : ours, "option", { value }, title);
  }
  for (const [value, { title }] of Object.entries(BOUNDS.presets)) add(byId("preset"), "option", { value }, title);
}

function layOutVersions(state) {
  const group = emptied("versions");
  group.hidden = versionsOf(state).length < 2;
  for (const { reading, label } of versionsOf(state)) {
    const tab = add(group, "label");
    add(tab, "input", { type: "radio", name: "version", value: reading }).checked = reading === state.version;
    add(tab, "span", {}, label);
  }
}

// A menu cannot typeset, so it names each field by its meaning.
const PLAIN = { "\\Sigma_*^{-1}": "Σ*⁻¹", "\\Sigma_Q": "Σ_Q", "\\vartheta": "ϑ", "\\lambda": "λ", "\\Lambda": "Λ", "\\sum bb^\\top": "∑bbᵀ" };
const plainMeaning = (name) => BOUNDS.fields[name].meaning.replace(/\$(.*?)\$/g, (_, tex) => PLAIN[tex] ?? tex);

function layOut(state) {
  settle(state);
  const along = emptied("along");
  for (const value of fieldNames(state)) add(along, "option", { value }, plainMeaning(value));
  for (const menu of ["result", "preset", "along"]) byId(menu).value = state[menu];
  layOutTheorem(shownVersion(state));
  layOutFields(state);
}

function show(state) {
  const found = calculate(state);
  showTheorem(found);
  showAnswer(found);
  showFields(found);
  showComparison(state, found);
  showPlot(state, found);
  finishFormulas();
}

function choose(state, { name, value }) {
  state[name] = value;
  if (name === "result") {
    state.version = null;
    settle(state);
    layOutVersions(state);
  }
  if (name === "preset") state.typed = Object.fromEntries(Object.entries(state.typed).filter(([x]) => isConstant(x)));
  if (name !== "along") layOut(state);
}

function enter(state, name, text) {
  setField(state, name, text);
  if (inputOf(name)) inputOf(name).value = text;
  else layOut(state);
}

function listen(state) {
  const form = byId("bound-form");
  const on = (target, type, change) =>
    target.addEventListener(type, (event) => {
      if (change(event.target) === false) return;
      show(state);
      putInAddress(state);
    });
  on(form, "change", (target) => target.matches("select, [type=radio]") && choose(state, target));
  on(byId("panel"), "input", (target) => target.matches("input") && setField(state, target.name, target.value));
  on(byId("slider"), "input", () => enter(state, state.along, String(slidTo())));
  on(byId("panel"), "click", (target) => {
    if (target.id !== "tangent") return false;
    enter(state, "intercept", target.value);
    inputOf("intercept").focus();
  });
  on(byId("undo"), "click", () => {
    state.typed = {};
    layOut(state);
  });

  const constantAt = ({ target }) => target.closest(".constant")?.className.match(/is-(\w+)/)[1];
  byId("theorem").addEventListener("click", (event) => inputOf(constantAt(event))?.select());
  form.addEventListener("pointerover", (event) => lightUp(constantAt(event) ?? document.activeElement.name));
  form.addEventListener("focusin", ({ target }) => lightUp(target.name));
  form.addEventListener("focusout", () => lightUp());
  form.addEventListener("submit", (event) => event.preventDefault());
  new ResizeObserver(() => showPlot(state, calculate(state))).observe(byId("comparison"));
}

document.addEventListener("DOMContentLoaded", async () => {
  await MathJax.startup.promise;
  const state = stateInAddress();
  byId("bound-form").hidden = false;
  byId("rows").parentNode.classList.remove("cards"); // it fits a phone as it is
  fillMenus();
  layOutVersions(state);
  layOut(state);
  show(state);
  listen(state);
});
