// Groups a graph's nodes into nested layers, and folds each closed layer into one box.
/** @import {GraphNode} from "./types.js" */

/**
 * @typedef {object} Layer
 * @property {string} name It includes the names of the layers around it.
 * @property {Map<string, Layer>} parts
 * @property {number} size How many nodes it has, with those of its parts.
 *
 * @typedef {object} Box
 * @property {Layer | undefined} layer A box without one is a single node.
 * @property {GraphNode[]} nodes
 * @property {Set<Box>} sources
 */

// A name may have any number of scopes, but the deeper ones make no layers.
const MAX_DEPTH = 12;

/**
 * Returns the scopes of a name. A number stays with the word before it, as in "layer.0".
 * @param {string} name
 * @param {RegExp} separator
 */
function scopesOf(name, separator) {
  return name.split(separator).slice(0, -1).filter(Boolean).slice(0, MAX_DEPTH);
}

/**
 * Finds layers by the names of weights. Nodes between two weights go in the layer that has both.
 * @param {GraphNode[]} nodes
 */
function pathsByWeights(nodes) {
  const paths = nodes.map(({ weight }) => scopesOf(weight, /[./](?!\d)/));
  let last = -1;
  for (let next = 0; next <= nodes.length; ++next) {
    if (next < nodes.length && !nodes[next].weight && nodes[next].op !== "Output") continue;
    const [before = [], after = []] = [paths[last], paths[next]];
    const differs = before.findIndex((scope, i) => scope !== after[i]);
    const shared = differs < 0 ? before : before.slice(0, differs);
    const first = nodes.slice(last + 1, next).find(({ op }) => op !== "Input");
    // Three or more of them are folded, under the name of the first.
    const fold = first && next - last > 3 ? [`${first.name.split("/").at(-1)} …`] : [];
    paths.fill([...shared, ...fold], last + 1, next);
    last = next;
  }
  return paths;
}

/**
 * Returns for each node the names of the layers that it is in, from the outermost. They are its
 * name's scopes, unless those tell few weights apart.
 * @param {GraphNode[]} nodes
 */
function pathsOf(nodes) {
  const byNames = nodes.map(({ name }) => scopesOf(name, /\/(?!\d+\/)/));
  const byWeights = pathsByWeights(nodes);
  const layersIn = (/** @type {string[][]} */ paths) =>
    new Set(paths.filter((_, i) => nodes[i].weight).map((path) => path.join("/"))).size;
  const paths = layersIn(byWeights) >= 2 * Math.max(layersIn(byNames), 1) ? byWeights : byNames;
  return paths.map((path, i) => (["Input", "Output"].includes(nodes[i].op) ? [] : path));
}

export class LayeredGraph {
  /** @param {GraphNode[]} nodes */
  constructor(nodes) {
    this.nodes = nodes;
    /** @type {Layer} */
    const whole = { name: "", parts: new Map(), size: 0 };
    /** This has, for each node, the layers that it is in. */
    this.layers = pathsOf(nodes).map((path) => {
      let layer = whole;
      return path.map((scope) => {
        const name = layer.name ? `${layer.name}/${scope}` : scope;
        const part = layer.parts.get(scope) ?? { name, parts: new Map(), size: 0 };
        layer.parts.set(scope, part);
        part.size += 1;
        layer = part;
        return part;
      });
    });
    // At first, the layers that have over half of the graph are open.
    this.opened = new Set(this.layers.flat().filter(({ size }) => 2 * size > nodes.length));
  }

  /**
   * Opens a layer, and any that is all of its contents.
   * @param {Layer} layer
   */
  open(layer) {
    this.opened.add(layer);
    for (const part of layer.parts.values()) if (part.size === layer.size) this.open(part);
  }

  /** Returns the boxes, in the order of their last nodes. */
  boxes() {
    /** @type {Map<Layer | GraphNode, Box>} */
    const boxes = new Map();
    /** @type {Box[]} */
    const boxOf = [];
    for (const [i, node] of this.nodes.entries()) {
      const layer = this.layers[i].find((each) => !this.opened.has(each));
      const key = layer ?? node;
      /** @type {Box} */
      const box = boxes.get(key) ?? { layer, nodes: [], sources: new Set() };
      boxes.delete(key);
      boxes.set(key, box);
      boxOf.push(box);
      box.nodes.push(node);
      for (const input of node.inputs) if (boxOf[input] !== box) box.sources.add(boxOf[input]);
    }
    return [...boxes.values()];
  }
}
