// Shows what a trial of a model gives: its outputs, or its profile.
import { html } from "./dom.js";
import { count, duration, percent, sum } from "./format.js";
import { elementsOf, leastSize, typeText } from "./tensors.js";
import { bar, note, table } from "./widgets.js";

/** @import {Profile, Tensor} from "./types.js" */

const SHOWN_ELEMENTS = 60;
const SHOWN_CLASSES = 5;
const SHOWN_NODES = 12;

/**
 * Returns the likeliest classes, if the tensor is one row of probabilities.
 * @param {Tensor} tensor
 */
function classesTable({ shape, values = [] }) {
  const shares = values.map(Number);
  const isRow = shares.length > 1 && shares.length === shape.at(-1);
  if (!isRow || shares.some((share) => share < 0) || !(Math.abs(sum(shares) - 1) < 1e-3))
    return undefined;
  const likeliest = [...shares.entries()].sort(([, a], [, b]) => b - a).slice(0, SHOWN_CLASSES);
  return table(likeliest, [
    ["Class", ([index]) => `${index}`],
    ["Probability", ([, share]) => bar(share, percent(share))],
  ]);
}

/**
 * Returns the first elements, with a line for each row.
 * @param {Tensor} tensor
 */
function elementsText(tensor) {
  const width = tensor.dtype === "DT_STRING" ? 1 : (tensor.shape.at(-1) ?? 1);
  const shown = elementsOf(tensor).slice(0, SHOWN_ELEMENTS);
  const words = shown.map((element, i) => {
    const isFraction = typeof element === "number" && !Number.isInteger(element);
    const separator = i === 0 ? "" : i % width === 0 ? "\n" : ", ";
    return separator + (isFraction ? Number(element.toPrecision(6)) : element);
  });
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
      return html("div", { class: "field" }, title, classesTable(tensor) ?? elementsText(tensor));
    });
}

/** @param {Profile} profile */
export function profileView({ nodes, total_nanos }) {
  const busy = sum(nodes.map((node) => node.nanos));
  const listed = nodes.length > SHOWN_NODES ? `the slowest ${SHOWN_NODES} of its` : "its";
  return [
    note(`The run took ${duration(total_nanos / 1e9)}. These are ${listed} ${nodes.length} nodes.`),
    table(nodes.slice(0, SHOWN_NODES), [
      [
        "Node",
        (row) => html("span", { title: `${row.results} on ${row.device}` }, row.node),
        "code",
      ],
      ["Kernel", (row) => row.kind],
      ["Time", (row) => duration(row.nanos / 1e9), "number"],
      ["Share", (row) => bar(row.nanos / busy, percent(row.nanos / busy))],
    ]),
  ];
}
