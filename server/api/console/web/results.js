// Shows what a trial of a model gives: its outputs, or its profile.
import { html } from "./dom.js";
import { count, duration, number, percent, sum } from "./format.js";
import { elementsOf, leastSize, typeText } from "./tensors.js";
import { bar, note, table } from "./widgets.js";

/** @import {Profile, Tensor} from "./types.js" */

const SHOWN_ELEMENTS = 30;
const SHOWN_CLASSES = 5;
const SHOWN_NODES = 10;

/**
 * Returns the likeliest classes, if the output is one row of probabilities or of logits.
 * @param {string} key
 * @param {Tensor} tensor
 */
function classesTable(key, { dtype, shape, values = [] }) {
  if (dtype.includes("COMPLEX")) return undefined;
  const scores = values.map(Number);
  const isRow = scores.length > 1 && scores.length === shape.at(-1);
  if (!isRow || !scores.every(Number.isFinite)) return undefined;
  const areShares = scores.every((score) => score >= 0) && Math.abs(sum(scores) - 1) < 1e-3;
  if (!areShares && !/logit/i.test(key)) return undefined;
  const likeliest = [...scores.entries()].sort(([, a], [, b]) => b - a).slice(0, SHOWN_CLASSES);
  return table(likeliest, [
    ["Class", ([index]) => `${index}`],
    areShares
      ? ["Probability", ([, share]) => bar(share, percent(share))]
      : ["Logit", ([, logit]) => number(logit), "number"],
  ]);
}

/**
 * Returns the first elements, with a line for each row.
 * @param {Tensor} tensor
 */
function elementsText(tensor) {
  const width = tensor.dtype === "DT_STRING" ? 1 : (tensor.shape.at(-1) ?? 1);
  const parts = elementsOf(tensor)
    .slice(0, 2 * SHOWN_ELEMENTS)
    .map((part) => {
      const isFraction = typeof part === "number" && !Number.isInteger(part);
      return `${isFraction ? Number(part.toPrecision(6)) : part}`;
    });
  const elements = tensor.dtype.includes("COMPLEX")
    ? parts.flatMap((part, i) => (i % 2 === 0 ? [] : `${parts[i - 1]}+${part}i`.replace("+-", "-")))
    : parts;
  const shown = elements.slice(0, SHOWN_ELEMENTS);
  const words = shown.map((word, i) => (i === 0 ? "" : i % width === 0 ? "\n" : ", ") + word);
  const size = leastSize(tensor.shape);
  return html("pre", {}, words.join(""), size > shown.length && ` … ${count(size)} in all`);
}

/** @param {Record<string, Tensor>} outputs */
export function outputsView(outputs) {
  return Object.keys(outputs)
    .sort()
    .map((key) => {
      const tensor = outputs[key];
      const type = html("code", { class: "muted" }, typeText(tensor.dtype, tensor.shape));
      const title = html("div", { class: "row" }, html("code", {}, key), type);
      return html(
        "div",
        { class: "field" },
        title,
        classesTable(key, tensor) ?? elementsText(tensor),
      );
    });
}

/**
 * @param {Profile} profile
 * @param {Map<string, string>} weights A node's weight often says more than its own name.
 */
export function profileView({ nodes, total_nanos }, weights) {
  const busy = sum(nodes.map((node) => node.nanos));
  const listed = nodes.length > SHOWN_NODES ? `the slowest ${SHOWN_NODES} of its` : "its";
  return [
    note(`The run took ${duration(total_nanos / 1e9)}. These are ${listed} ${nodes.length} nodes.`),
    table(nodes.slice(0, SHOWN_NODES), [
      ["Node", (row) => row.node, "code"],
      ["Weight", (row) => weights.get(row.node), "code"],
      ["Result", (row) => row.results.join(", "), "code"],
      ["Kernel", (row) => html("span", { title: row.device }, row.kind)],
      ["Time", (row) => duration(row.nanos / 1e9), "number"],
      ["Share", (row) => bar(row.nanos / busy, percent(row.nanos / busy))],
    ]),
  ];
}
