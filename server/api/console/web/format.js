// Spells numbers for people. A value that is missing or undefined, such as 0 / 0, is a dash.
/** @import {Numeric} from "./types.js" */

const NONE = "–";

/** @param {Numeric} value */
export function count(value) {
  return Number(value).toLocaleString("en");
}

/**
 * @param {Numeric | undefined} value
 * @param {number} digits How many are significant.
 */
export function number(value, digits = 4) {
  if (typeof value !== "number") return value ?? NONE;
  if (!Number.isFinite(value)) return NONE;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) return value.toExponential(digits - 1);
  return value.toLocaleString("en", { maximumSignificantDigits: digits });
}

/** @param {number} share */
export function percent(share) {
  return Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : NONE;
}

/** @param {number} size */
export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  return `${number(size / 1024 ** power, power === 0 ? 4 : 3)} ${units[power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (!Number.isFinite(seconds)) return NONE;
  if (seconds === 0) return "0 s";
  if (seconds < 1e-3) return `${number(seconds * 1e6, 3)} µs`;
  if (seconds < 1) return `${number(seconds * 1e3, 3)} ms`;
  if (seconds <= 60) return `${number(seconds, 3)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  return `${count(Math.floor(minutes / 60))} h ${minutes % 60} min`;
}

/** @param {number} micros Since 1970. */
export function moment(micros) {
  return new Date(micros / 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}
