// The chosen version as a theorem: its verdict, its formula line by line, and its hypotheses.

function verdictWords(version, { statement, proof }) {
  if (version.kind === "derived") return "This is the paper’s argument with its arithmetic corrected. It keeps the steps that fail.";
  if (statement === "refuted") return "As printed, it is false in general.";
  if (statement !== "proved") return "This build of the book does not prove it.";
  return proof === "holds" ? "Its proof passes every check." : "The printed proof has faults, but they can be mended.";
}

function layOutVerdict(version) {
  const verdict = verdictOn(version);
  const line = emptied("verdict");
  add(line, "span", { class: `badge-${verdict.statement}` }, verdict.statement);
  line.append(" ", verdictWords(version, verdict), " ");
  const what = { proved: "See the proof.", refuted: "See why." }[verdict.statement] ?? "See the chapter.";
  if (verdict.address) add(line, "a", { href: verdict.address }, what);
}

function addLine(parent, tex, name = "") {
  const line = add(parent, "div", { class: "line" });
  addFormula(add(line, "div", { class: "formula" }), `\\displaystyle ${tex}`);
  const aside = add(line, "div", { class: "aside" });
  add(aside, "span", {}, name);
  add(aside, "span", { class: "number" });
}

function layOutTheorem(version) {
  layOutVerdict(version);
  const terms = emptied("terms");
  const isSum = version.terms.length > 1;
  version.terms.forEach(({ tex, name }, i) => addLine(terms, i ? `{}+${tex}` : tex, isSum ? name : ""));
  const where = emptied("where");
  if (version.where.length) add(where, "p", {}, "where");
  version.where.forEach(({ tex, name }) => addLine(where, `${name}=${tex}`));
  const hypotheses = emptied("hypotheses");
  for (const { tex, name } of version.hypotheses) {
    const item = add(hypotheses, "li", { "data-name": name });
    addFormula(item, tex);
    add(item, "span", { class: "outcome", role: "img" });
  }
}

// Only a proved bound, with its own constants, is stated as a fact.
function claimWords(row) {
  const { version } = row;
  const chance = version.chance ? `, except with probability $${version.chance.tex}$,` : "";
  const claim = `that${chance} ${version.subject} cannot exceed`;
  if (!hasOwnConstants(row)) return `With your constants, which the verdict does not cover, the claim is ${claim}`;
  if (verdictOn(version).statement === "proved") return `Under the hypotheses below${chance || ","} ${version.subject} is at most`;
  return `${version.kind === "printed" ? "The paper claims" : "The claim is"} ${claim}`;
}

function chanceWords({ after }, given) {
  if (after?.chance === undefined) return "";
  const likeForLike = `This version takes δ = ${written(after.values.delta)}, so that it fails as often as the printed one. `;
  const chance = after.chance >= 1 ? "It may fail with certainty, so it promises nothing." : `Its chance of failure is ${written(after.chance)}.`;
  return (after.values.delta === given.delta ? "" : likeForLike) + chance;
}

function showTheorem({ shown, given }) {
  const { version, after } = shown;
  setWords(byId("claim"), claimWords(shown));
  const lines = [...version.terms, ...version.where];
  byId("theorem").querySelectorAll(".number").forEach((number, i) => {
    number.textContent = after ? written(lines[i].value(after.values)) : "—";
  });
  byId("hypotheses").querySelectorAll(".outcome").forEach((mark, i) => {
    const outcome = !after ? "unknown" : after.failed.includes(version.hypotheses[i]) ? "fails" : "holds";
    mark.dataset.outcome = mark.ariaLabel = outcome;
    mark.textContent = { unknown: "?", fails: "✗", holds: "✓" }[outcome];
  });
  byId("chance").textContent = chanceWords(shown, given);
}

// Light up a constant wherever it stands, in the formula and on its field.
function lightUp(name) {
  byId("bound-form").querySelectorAll(".constant").forEach((x) => x.classList.toggle("lit", x.classList.contains(`is-${name}`)));
}
