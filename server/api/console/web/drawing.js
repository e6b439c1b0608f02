// Draws a signature's graph from top to bottom, with a box for each layer. A click opens a layer.
import { html, svg } from "./dom.js";
import { count, sum } from "./format.js";
import { LayeredGraph } from "./layers.js";
import { card, note } from "./widgets.js";

/** @import {Box} from "./layers.js" */
/** @import {GraphNode} from "./types.js" */
/** @typedef {{x: number, row: number}} Place `x` is the box's middle. */

const [WIDTH, HEIGHT, COLUMN, ROW] = [204, 42, 218, 62];
const MAX_BOXES = 2000;
const MAX_LETTERS = 30;
// An edge that skips rows passes at most this far from them.
const MAX_BOW = 90;
// A drawing that would have to shrink further to fit is scrolled instead.
const MIN_SCALE = 0.7;

/**
 * Puts each box in the row below its lowest source, and near the middle of its sources.
 * @param {Box[]} boxes
 */
function layOut(boxes) {
  /** @type {Map<Box, Place>} */
  const places = new Map();
  /** @type {Box[][]} */
  const rows = [];
  // Two layers may feed each other. The edge from the later one then counts for nothing here.
  const above = (/** @type {Box} */ box) => [...box.sources].flatMap((s) => places.get(s) ?? []);
  for (const box of boxes) {
    const row = above(box).reduce((lowest, source) => Math.max(lowest, source.row + 1), 0);
    places.set(box, { x: 0, row });
    rows[row] ??= [];
    rows[row].push(box);
  }
  for (const [row, members] of rows.entries()) {
    const pull = (/** @type {Box} */ box) =>
      sum(above(box).map(({ x }) => x)) / box.sources.size || 0;
    members.sort((a, b) => pull(a) - pull(b));
    for (const [i, box] of members.entries())
      places.set(box, { x: (i - (members.length - 1) / 2) * COLUMN, row });
  }
  return { places, reaches: rows.map((members) => ((members.length - 1) * COLUMN + WIDTH) / 2) };
}

/**
 * Returns an edge's path. An edge that skips rows goes around them, further out the more they are.
 * @param {Place} from
 * @param {Place} to
 * @param {number[]} reaches How far each row reaches from the middle.
 */
function edgePath(from, to, reaches) {
  const [start, end, gap] = [from.row * ROW + HEIGHT, to.row * ROW, ROW - HEIGHT];
  const curve = (/** @type {number[]} */ ...[x1, y1, x2, y2]) =>
    `C${x1} ${(y1 + y2) / 2} ${x2} ${(y1 + y2) / 2} ${x2} ${y2}`;
  if (to.row === from.row + 1) return `M${from.x} ${start}${curve(from.x, start, to.x, end)}`;
  const passed = reaches.slice(Math.min(from.row + 1, to.row), Math.max(from.row + 1, to.row));
  const side = from.x + to.x < 0 ? -1 : 1;
  const lane = side * (Math.max(...passed) + Math.min(8 + 6 * passed.length, MAX_BOW));
  const [out, back] = [from.x + (side * WIDTH) / 3, to.x + (side * WIDTH) / 3];
  const leave = curve(out, start, lane, start + gap);
  return `M${out} ${start}${leave}V${end - gap}${curve(lane, end - gap, back, end)}`;
}

/** @param {string} text */
function shortened(text) {
  return text.length > MAX_LETTERS ? `…${text.slice(1 - MAX_LETTERS)}` : text;
}

/**
 * @param {Box} box
 * @param {Place} place
 * @param {() => void} open
 */
function boxShape({ layer, nodes }, { x, row }, open) {
  const { name, op, type, weight } = nodes[nodes.length - 1];
  const isEnd = op === "Input" || op === "Output";
  const kind = nodes.length > 1 ? `${count(nodes.length)} ops` : isEnd ? op.toLowerCase() : op;
  const [title, detail] = [layer?.name ?? name, [kind, type].filter(Boolean).join(" · ")];
  const shape = svg(
    "g",
    { class: isEnd ? "box end" : "box", transform: `translate(${x} ${row * ROW})` },
    svg("title", {}, [title, detail, nodes.length === 1 && weight].filter(Boolean).join("\n")),
    svg("rect", { x: -WIDTH / 2, width: WIDTH, height: HEIGHT, rx: isEnd ? HEIGHT / 2 : 7 }),
    svg("text", { y: 18 }, shortened(title)),
    svg("text", { y: 33, class: "detail" }, detail.length > MAX_LETTERS + 6 ? kind : detail),
  );
  if (nodes.length === 1) return shape;
  shape.classList.add("layer");
  shape.role = "button";
  shape.tabIndex = 0;
  shape.addEventListener("click", open);
  shape.addEventListener("keydown", (event) => event.key === "Enter" && open());
  return shape;
}

/**
 * @param {LayeredGraph} graph
 * @param {HTMLElement} frame
 */
function draw(graph, frame) {
  const boxes = graph.boxes();
  if (boxes.length > MAX_BOXES)
    return frame.replaceChildren(note(`${count(boxes.length)} boxes are too many to draw.`));
  const { places, reaches } = layOut(boxes);
  const picture = svg("svg", {});
  for (const [box, place] of places) {
    for (const source of box.sources)
      picture.prepend(svg("path", { d: edgePath(places.get(source) ?? place, place, reaches) }));
    const open = () => {
      if (box.layer) graph.open(box.layer);
      draw(graph, frame);
    };
    picture.append(boxShape(box, place, open));
  }
  frame.replaceChildren(picture);
  const { x, width, height } = picture.getBBox();
  const scale = Math.max(MIN_SCALE, Math.min(frame.clientWidth / (width + 4), 1));
  picture.setAttribute("viewBox", `${x - 2} -2 ${width + 4} ${height + 4}`);
  picture.setAttribute("width", `${Math.floor(scale * (width + 4))}`);
  frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2;
}

/** @param {Promise<{nodes: GraphNode[]}>} graph */
export function graphCard(graph) {
  const advice = html("div", { class: "row" });
  const frame = html("div", { class: "drawing" });
  graph.then(
    ({ nodes }) => {
      const reset = html("button", { class: "quiet" }, "Close the layers");
      reset.addEventListener("click", () => draw(new LayeredGraph(nodes), frame));
      draw(new LayeredGraph(nodes), frame);
      if (frame.querySelector(".layer"))
        advice.append(note("Click a blue layer to open it."), reset);
    },
    (error) => advice.append(note(`There is no drawing: ${error.message}`)),
  );
  return card("Graph", advice, frame);
}
