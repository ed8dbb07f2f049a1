// Evaluate each version of a result, before and after the reader's changes.

function isTrue([left, relation, right], values) {
  const [a, b] = [left(values), right(values)];
  const order = Math.abs(a - b) <= 1e-14 * Math.max(Math.abs(a), Math.abs(b)) ? 0 : a - b;
  return { "<=": order <= 0, "<": order < 0, ">=": order >= 0, ">": order > 0 }[relation];
}

// A version that may fail gets the δ at which it does so as often as the first version.
function evaluate(version, first, given) {
  const isUsed = ([name]) => version.symbols.includes(name) || name in version.constants;
  const used = Object.fromEntries(Object.entries(given).filter(isUsed));
  if (version.chance && first.chance) {
    const ratio = first.chance.value(given) / version.chance.value(given);
    if (ratio !== 1) used.delta = Number((given.delta * ratio).toPrecision(14));
  }
  const values = { ...version.defaults, ...used };
  const total = version.terms.reduce((sum, term) => sum + term.value(values), 0);
  const chance = version.chance?.value(values);
  const failed = version.hypotheses.filter((hypothesis) => !isTrue(hypothesis.test, values));
  return { used, values, total, chance, failed, obstacle: obstacleTo(total, chance, failed) };
}

function obstacleTo(total, chance, failed) {
  if (failed.length) return "does not apply";
  if (!Number.isFinite(total)) return "undefined";
  return chance >= 1 ? "promises nothing" : null;
}

// Everything that the page shows. While a field cannot be read, no row has an "after".
function calculate(state) {
  const names = fieldNames(state).filter((name) => name in state.typed);
  const typed = Object.fromEntries(names.map((name) => [name, readNumber(state.typed[name], BOUNDS.fields[name])]));
  const isReadable = names.every((name) => !typed[name].fault);
  const start = BOUNDS.presets[state.preset].values;
  const given = { ...start, ...Object.fromEntries(names.map((name) => [name, typed[name].value])) };
  const versions = comparedVersions(state);
  const rows = versions.map((version) => ({
    version,
    before: evaluate(version, versions[0], start),
    after: isReadable ? evaluate(version, versions[0], given) : null,
  }));
  return {
    typed,
    given,
    rows,
    shown: rows.find((row) => row.version === shownVersion(state)),
    isChanged: names.length > 0,
    isPreset: Object.keys(start).every((name) => given[name] === start[name]),
  };
}

const hasOwnConstants = ({ version, after }) =>
  !after || Object.keys(version.constants).every((name) => after.values[name] === version.defaults[name]);

// The chapters' findings are written into the page by the build. A partial build may lack some.
function verdictOn(version) {
  const link = document.querySelector(`#findings [data-claim="${version.kind === "derived" ? "derived" : version.name}"]`);
  return { statement: "open", ...link?.dataset, address: link?.getAttribute("href") };
}

function simulatedRegret(state) {
  const { agent } = shownVersion(state);
  const quoted = document.querySelector(`#findings [data-regret="${state.preset} ${agent}"]`);
  const [mean, margin] = (quoted?.textContent ?? "").replaceAll(",", "").split("±").map(Number);
  return margin > 0 ? { text: quoted.textContent, mean, margin } : null;
}
