// The state: three menus, a version, and what was typed. All of it is in the page's address.

const versionsOf = (state) => BOUNDS.results[state.result].versions;
const shownVersion = (state) => versionsOf(state).find((x) => x.reading === state.version);
const isConstant = (name) => BOUNDS.fields[name].isConstant;
const known = (table, name, fallback) => (Object.hasOwn(table, name) ? name : fallback);

// A result's versions, and the trivial bound if it speaks of the same thing.
function comparedVersions(state) {
  const versions = versionsOf(state);
  const hasTrivial = versions[0].isTotalRegret && state.result !== "trivial";
  return hasTrivial ? [...versions, ...BOUNDS.results.trivial.versions] : versions;
}

// A changed constant of another version keeps its field, so that no change is out of sight.
function fieldNames(state) {
  const versions = comparedVersions(state);
  const symbols = Object.keys(BOUNDS.fields).filter((name) => versions.some((x) => x.symbols.includes(name)));
  const changed = Object.keys(state.typed).filter((name) => versions.some((x) => name in x.constants));
  return [...new Set([...Object.keys(shownVersion(state).constants), ...changed, ...symbols])];
}

function startingText(state, name) {
  if (isConstant(name)) return [shownVersion(state), ...versionsOf(state)].find((x) => name in x.constants).constants[name];
  const value = BOUNDS.presets[state.preset].values[name];
  return value > 0 && value < 0.001 ? value.toExponential() : String(value);
}

const startingValue = (state, name) => readNumber(startingText(state, name), {}).value;

// An empty field, like one that holds its starting value, is no change.
function setField(state, name, text) {
  const isStart = !text.trim() || readNumber(text, {}).value === startingValue(state, name);
  if (isStart) delete state.typed[name];
  else state.typed[name] = text;
}

// Without a version of its own, the state gets the first that has its changed constants.
function settle(state) {
  const versions = versionsOf(state);
  const changed = Object.keys(state.typed).filter((name) => versions.some((x) => name in x.constants));
  const version =
    versions.find((x) => x.reading === state.version) ??
    versions.find((x) => changed.every((name) => name in x.constants)) ??
    versions[0];
  state.version = version.reading;
  const names = fieldNames(state);
  state.along = [state.along, ...changed, "s", "n"].find((name) => names.includes(name)) ?? names[0];
}

function stateInAddress() {
  const asked = new URLSearchParams(location.search);
  const state = {
    result: known(BOUNDS.results, asked.get("result"), "theorem-1"),
    version: asked.get("version"),
    preset: known(BOUNDS.presets, asked.get("preset"), "standard"),
    along: asked.get("along"),
    typed: Object.fromEntries([...asked].filter(([name, text]) => Object.hasOwn(BOUNDS.fields, name) && text.trim())),
  };
  settle(state);
  return state;
}

function putInAddress({ typed, ...menus }) {
  const query = String(new URLSearchParams({ ...menus, ...typed })).replaceAll("%2F", "/");
  history.replaceState(history.state, "", `?${query}${location.hash}`);
}
