// Read and write numbers. What the reader types is matched against a pattern, and never evaluated.

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

// The value of a decimal or a fraction, or what is wrong with it.
function readNumber(text, { isWhole, isPositive }) {
  const parts = text.replaceAll("−", "-").split("/").map((part) => part.trim());
  const value = parts.length === 2 ? parts[0] / parts[1] : Number(parts[0]);
  if (parts.length > 2 || !parts.every((part) => DECIMAL.test(part)) || !Number.isFinite(value)) {
    return { fault: "This must be a finite number, such as 0.08 or 2/25." };
  }
  if (value < 0 || (isPositive && value === 0) || (isWhole && !Number.isInteger(value))) {
    return { fault: `This must be a ${isPositive ? "positive" : "non-negative"} ${isWhole ? "whole " : ""}number.` };
  }
  return { value, text: parts.join("/") };
}

const powerOfTen = (power) => `10${[...`${power}`].map((c) => (c === "-" ? "⁻" : "⁰¹²³⁴⁵⁶⁷⁸⁹"[c])).join("")}`;

function written(x) {
  if (!Number.isFinite(x)) return "undefined";
  const size = Math.abs(x);
  if (x === 0 || (size >= 1e-4 && size < 1e6)) {
    const digits = size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
    return x.toLocaleString("en", digits).replace("-", "−");
  }
  const [digits, power] = x.toExponential(2).split("e");
  return `${Number(digits)}\u00a0×\u00a0${powerOfTen(Number(power))}`.replace("-", "−");
}

// Near 1 it takes more digits, so that a small effect does not read as none.
function writtenRatio(x) {
  if (!Number.isFinite(x)) return "—";
  if (x === 1 || x < 0.1 || x >= 10) return `×\u00a0${written(x)}`;
  return `×\u00a0${x.toFixed(Math.abs(x - 1) < 0.005 ? 5 : 3)}`;
}

function asFraction(x) {
  for (let below = 1; below <= 20000; below++) {
    const above = Math.round(x * below);
    if (Math.abs(above / below - x) <= 1e-15 * x) return `${above}/${below}`;
  }
  return String(x);
}
