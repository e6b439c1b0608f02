// Makes tensors of what people type, and reads those that the server returns.
/** @import {Tensor, TensorDescription} from "./types.js" */

/** @typedef {number[] | undefined} Dims A size is -1 if unknown. So is the rank, if undefined. */

const TYPE_NAMES = new Map([
  ["DT_FLOAT", "float32"],
  ["DT_DOUBLE", "float64"],
  ["DT_HALF", "float16"],
]);

/**
 * @param {TensorDescription} description
 * @returns {Dims}
 */
export function dimsOf({ shape }) {
  return shape && !shape.unknown_rank ? shape.dim.map(({ size }) => size) : undefined;
}

/**
 * Returns text such as "float32[?, 3]".
 * @param {string} dtype
 * @param {Dims} dims
 */
export function typeText(dtype, dims) {
  const name = TYPE_NAMES.get(dtype) ?? dtype.slice("DT_".length).toLowerCase();
  return dims ? `${name}[${dims.map((size) => (size < 0 ? "?" : size)).join(", ")}]` : name;
}

/**
 * Returns the number of elements when each unknown size is 1.
 * @param {number[]} dims
 */
export function leastSize(dims) {
  return dims.reduce((product, size) => product * Math.abs(size), 1);
}

/**
 * Returns the shape and the elements of nested lists.
 * @param {unknown} nested
 */
function flatten(nested) {
  const shape = [];
  let elements = [nested];
  while (elements.some(Array.isArray)) {
    const size = Array.isArray(elements[0]) ? elements[0].length : -1;
    if (!elements.every((list) => Array.isArray(list) && list.length === size))
      throw new Error("its rows have different lengths");
    shape.push(size);
    elements = elements.flat();
  }
  return { shape, elements };
}

/**
 * @param {string} text
 * @param {Dims} dims
 */
function parseLists(text, dims) {
  let nested;
  try {
    nested = JSON.parse(text);
  } catch {
    throw new Error("it is not a list as JSON has them, such as [[1, 2], [3, 4]]");
  }
  const { shape, elements } = flatten(nested);
  // One example may be typed without the axis of its batch.
  return { shape: dims?.length === shape.length + 1 ? [1, ...shape] : shape, elements };
}

/**
 * Reads a row from each line, and gives all the numbers the shape that `dims` allows.
 * @param {string} text
 * @param {Dims} dims
 */
function parseRows(text, dims) {
  if (text.includes(",") && /[;\t]/.test(text))
    throw new Error("it has commas beside other separators; write decimals with a point");
  if (/^ *[,;]|[,;\t] *[,;\t] *[^\s,;]/m.test(text)) throw new Error("a number is left out");
  const rows = text.split(/[\r\n]+/).map((line) => line.match(/[^\s,;]+/g) ?? []);
  const { shape: typed, elements } = flatten(rows.filter((row) => row.length > 0));
  if (!dims) return { shape: typed[0] === 1 ? typed.slice(1) : typed, elements };
  const shape = dims.map(Math.abs);
  const [first, last] = [dims.indexOf(-1), dims.lastIndexOf(-1)];
  if (first < last) shape[first] = typed[0];
  const needed = leastSize(shape);
  if (last >= 0) shape[last] = Math.floor(elements.length / needed);
  if (leastSize(shape) === elements.length) return { shape, elements };
  const wanted = last >= 0 ? `a multiple of ${needed}` : needed;
  throw new Error(`it has ${elements.length} numbers, but needs ${wanted}`);
}

/** @param {string} word */
function toDouble(word) {
  if (/^nan$/i.test(word)) return "NaN";
  const value = Number(word.replace(/inf(inity)?$/i, "Infinity"));
  if (Number.isNaN(value)) throw new Error(`"${word}" is not a number`);
  return Number.isFinite(value) ? value : `${value}`;
}

/** @param {string} word */
function toBool(word) {
  if (!/^(true|false|0|1)$/i.test(word)) throw new Error(`"${word}" is neither true nor false`);
  return /^(true|1)$/i.test(word);
}

/**
 * Reads numbers in nested brackets, or in lines with commas, semicolons, tabs or spaces.
 * @param {string} text It must be trimmed.
 * @param {string} dtype
 * @param {Dims} dims
 * @returns {Tensor}
 */
export function parseNumbers(text, dtype, dims) {
  // Each number stays a string, since a double cannot hold every int64.
  const { shape, elements } = text.startsWith("[")
    ? parseLists(text.replace(/[^\s,[\]]+/g, '"$&"'), dims)
    : parseRows(text, dims);
  const words = elements.map(String);
  // A complex number may be typed as a pair [real, imaginary].
  if (dtype.includes("COMPLEX") && dims?.length === shape.length - 1 && shape.at(-1) === 2)
    shape.pop();
  if (dtype === "DT_BOOL") return { dtype, shape, bools: words.map(toBool) };
  if (dtype.includes("INT") && words.every((word) => /^-?\d+$/.test(word)))
    return dtype === "DT_UINT64" ? { dtype, shape, uints: words } : { dtype, shape, ints: words };
  return { dtype, shape, values: words.map(toDouble) };
}

/**
 * Reads a JSON list of texts.
 * @param {string} text
 * @param {Dims} dims
 * @returns {Tensor}
 */
export function parseTexts(text, dims) {
  const { shape, elements } = parseLists(text, dims);
  if (!elements.every((element) => typeof element === "string"))
    throw new Error("each text must be in double quotes");
  return { dtype: "DT_STRING", shape, strings: elements };
}

/** @type {Record<string, {new (bytes: ArrayBuffer): Iterable<number | bigint>} | undefined>} */
const PACKED_TYPES = {
  DT_FLOAT: Float32Array,
  DT_DOUBLE: Float64Array,
  DT_COMPLEX64: Float32Array,
  DT_COMPLEX128: Float64Array,
  DT_BOOL: Uint8Array,
  DT_INT8: Int8Array,
  DT_INT16: Int16Array,
  DT_INT32: Int32Array,
  DT_INT64: BigInt64Array,
  DT_UINT8: Uint8Array,
  DT_UINT16: Uint16Array,
  DT_UINT32: Uint32Array,
  DT_UINT64: BigUint64Array,
};

/**
 * Returns a reply's elements. Of a large tensor, which comes packed, it gives only the first, and
 * none if JavaScript has no array of the type. A complex number comes as its two parts.
 * @param {Tensor} tensor
 * @returns {(number | bigint | string | boolean)[]}
 */
export function elementsOf({ dtype, values, ints, uints, bools, strings, blobs, data }) {
  const Packed = PACKED_TYPES[dtype];
  // In base64, 32 letters are 24 bytes, which hold whole elements of any type.
  const head = Uint8Array.from(atob(data?.slice(0, 32 * 32) ?? ""), (byte) => byte.charCodeAt(0));
  const sizes = blobs?.map((blob) => `${atob(blob).length} bytes`);
  const lists = [
    values,
    ints,
    uints,
    bools,
    strings,
    sizes,
    Packed && [...new Packed(head.buffer)],
  ];
  return lists.find((list) => list?.length) ?? [];
}
