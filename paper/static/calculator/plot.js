// Every version against one field, with a slider along the axis.

const PLOT = { height: 290, left: 58, right: 14, top: 10, bottom: 26, steps: 60 };
const LINEAR_AXES = { rate: [0.05, 0.95], gain: [0.05, 0.95], intercept: [1, 1.5], power: [0.25, 1.25], s: [1, 20] };

function penFor({ version }, { rows, shown }) {
  const kind = version.name === "trivial" ? "trivial" : version.kind;
  const isSecond = rows.find((row) => row.version.kind === version.kind).version !== version;
  const classes = ["curve", kind, isSecond && kind !== "trivial" && "second", version === shown.version && "shown"];
  return { class: classes.filter(Boolean).join(" ") };
}

// The axis stays put while the slider moves. It widens only for a value that lies beyond it.
function axisFor(state, current) {
  const name = state.along;
  const start = startingValue(state, name) || 1;
  const { isWhole } = BOUNDS.fields[name];
  const isLinear = name in LINEAR_AXES;
  let [low, high] = LINEAR_AXES[name] ?? [start / 10, start * 10];
  if (isWhole) low = Math.max(1, Math.round(low));
  if (current > 0) [low, high] = [Math.min(low, current), Math.max(high, current)];
  const [warp, unwarp] = isLinear ? [(x) => x, (x) => x] : [Math.log10, (x) => 10 ** x];
  const share = (x) => (warp(x) - warp(low)) / (warp(high) - warp(low));
  const rounded = (x) => (isWhole ? Math.round(x) : Number(x.toPrecision(3)));
  const at = (i) => rounded(unwarp(warp(low) + ((warp(high) - warp(low)) * i) / PLOT.steps));
  const stops = Array.from({ length: PLOT.steps + 1 }, (_, i) => at(i));
  const inner = stops.filter((x) => x > low && x < high);
  const points = [...new Set([low, ...inner, high, start, current])].filter((x) => x >= low && x <= high);
  return { share, points: points.sort((a, b) => a - b), ticks: [low, at(PLOT.steps / 2), high] };
}

function drawGrid(svg, axis, { low, high, across, up, width }) {
  for (let y = low; y <= high; y += Math.ceil((high - low) / 7)) {
    add(svg, "path", { d: `M${PLOT.left} ${up(y)}H${width - PLOT.right}`, class: "grid" });
    add(svg, "text", { x: PLOT.left - 8, y: up(y) + 4, "text-anchor": "end" }, low < -2 || high > 4 ? powerOfTen(y) : written(10 ** y));
  }
  axis.ticks.forEach((x, i) => {
    add(svg, "text", { x: across(x), y: PLOT.height - 6, "text-anchor": ["start", "middle", "end"][i] }, written(x));
  });
}

function showPlot(state, found) {
  const svg = emptied("plot");
  const name = state.along;
  const current = found.given[name] ?? startingValue(state, name);
  const width = svg.parentNode.clientWidth;
  svg.setAttribute("viewBox", `0 0 ${width} ${PLOT.height}`);
  svg.ariaLabel = `Each bound against ${byId("along").selectedOptions[0].text}, on a logarithmic scale.`;
  byId("slider").disabled = !found.shown.after;
  const say = (words) => add(svg, "text", { x: width / 2, y: PLOT.height / 2, "text-anchor": "middle" }, words);
  if (!found.shown.after) return say("One of the fields cannot be read.");

  const axis = axisFor(state, current);
  showSlider(axis, current);
  const heightOf = ({ obstacle, total }) => (obstacle ? NaN : Math.log10(total));
  const at = (version, x) => evaluate(version, found.rows[0].version, { ...found.given, [name]: x });
  const curves = found.rows.map(({ version }) => axis.points.map((x) => heightOf(at(version, x))));
  const regret = found.isPreset && simulatedRegret(state);
  const heights = [...curves.flat(), Math.log10(regret?.mean)].filter(Number.isFinite);
  if (!heights.length) return say("No bound applies in this range.");

  const [low, high] = [Math.floor(Math.min(...heights)), Math.floor(Math.max(...heights)) + 1];
  const across = (x) => PLOT.left + (width - PLOT.left - PLOT.right) * axis.share(x);
  const up = (y) => PLOT.top + ((PLOT.height - PLOT.top - PLOT.bottom) * (high - y)) / (high - low);
  drawGrid(svg, axis, { low, high, across, up, width });
  found.rows.forEach((row, i) => {
    const ys = curves[i];
    const move = (y, j) => (Number.isFinite(y) ? `${Number.isFinite(ys[j - 1]) ? "L" : "M"}${across(axis.points[j])} ${up(y)}` : "");
    add(svg, "path", { d: ys.map(move).join(""), ...penFor(row, found) });
  });

  if (!axis.points.includes(current)) return; // zero has no place on the axis
  const x = across(current);
  add(svg, "path", { d: `M${x} ${PLOT.top}V${up(low)}`, class: "here" });
  const height = heightOf(found.shown.after);
  if (Number.isFinite(height)) add(svg, "circle", { cx: x, cy: up(height), r: 4, ...penFor(found.shown, found) });
  if (!regret) return;
  const y = up(Math.log10(regret.mean));
  const side = x > width / 2 + 60 ? -1 : 1;
  add(svg, "circle", { cx: x, cy: y, r: 4, class: "regret" });
  add(svg, "text", { x: x + 9 * side, y: y + 4, "text-anchor": side > 0 ? "start" : "end", class: "regret" }, "real regret");
}

function showSlider({ points, share }, current) {
  const slider = byId("slider");
  slider.points = points;
  slider.shares = points.map(share);
  slider.current = points.indexOf(current);
  slider.value = Math.max(0, share(current));
  slider.ariaValueText = written(current);
}

// The point nearest the thumb. An arrow key, whose step is tiny, moves to the next point.
function slidTo() {
  const { points, shares, current, valueAsNumber: place } = byId("slider");
  const gaps = shares.map((share) => Math.abs(share - place));
  const nearest = gaps.indexOf(Math.min(...gaps));
  const isNudge = gaps[current] < 0.002 && !byId("slider").matches(":active");
  return points[isNudge ? current + Math.sign(place - shares[current]) : nearest] ?? points[nearest];
}
