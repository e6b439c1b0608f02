// The field for one of a signature's inputs, which offers the editors that suit its type.
import { html } from "./dom.js";
import { layoutOf, pixelsOf, preview, scalesFor } from "./pictures.js";
import { dimsOf, leastSize, parseNumbers, parseTexts, typeText } from "./tensors.js";
import { note, select } from "./widgets.js";

/** @import {Tensor, TensorDescription} from "./types.js" */
/** @import {Dims} from "./tensors.js" */

/**
 * @typedef {object} Editor
 * @property {HTMLElement} element
 * @property {() => Promise<Tensor | undefined>} read It gives nothing if nothing was entered.
 */

/**
 * @param {string} key
 * @param {string} placeholder
 * @param {(text: string) => Tensor | undefined} parse
 * @returns {Editor}
 */
function textEditor(key, placeholder, parse) {
  const element = html("textarea", {
    rows: 3,
    placeholder,
    "aria-label": key,
    spellcheck: "false",
  });
  return { element, read: async () => parse(element.value) };
}

/**
 * @param {string} key
 * @param {(file: File) => Promise<Tensor>} convert
 * @param {HTMLElement[]} settings
 * @returns {Editor}
 */
function fileEditor(key, convert, ...settings) {
  const chooser = html("input", { type: "file", "aria-label": key });
  const canvas = html("canvas", { hidden: "" });
  chooser.addEventListener("change", () => preview(chooser.files?.[0], canvas));
  return {
    element: html("div", { class: "picture" }, chooser, ...settings, canvas),
    read: async () => chooser.files?.[0] && convert(chooser.files[0]),
  };
}

/** @param {File} file */
async function base64Of(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/**
 * Returns editors by their names, with the likeliest first.
 * @param {string} key
 * @param {Dims} dims
 * @returns {Record<string, Editor>}
 */
function stringEditors(key, dims) {
  const one = { dtype: "DT_STRING", shape: dims?.map(() => 1) ?? [1] };
  const Text = textEditor(key, "A text", (text) => ({ ...one, strings: [text] }));
  const Picture = fileEditor(key, async (file) => ({ ...one, blobs: [await base64Of(file)] }));
  const List = textEditor(key, '["one text", "another"]', (text) => parseTexts(text, dims));
  if (leastSize(dims ?? []) > 1) return { List };
  return /image|img|picture|photo/i.test(key) ? { Picture, Text, List } : { Text, List, Picture };
}

/**
 * Does the same for an input of numbers.
 * @param {string} key
 * @param {string} dtype
 * @param {Dims} dims
 * @returns {Record<string, Editor>}
 */
function numberEditors(key, dtype, dims) {
  const hint = "Numbers with commas or spaces, and a line for each row";
  const Numbers = textEditor(key, hint, (text) =>
    text.trim() ? parseNumbers(text.trim(), dtype, dims) : undefined,
  );
  const layout = dtype === "DT_BOOL" ? undefined : layoutOf(dims);
  const shape = layout?.shape ?? dims?.map(Math.abs) ?? [1];
  const Ones = {
    element: note(`A ${typeText(dtype, shape)} of ones, which is enough for a profile.`),
    read: async () => parseNumbers("1 ".repeat(leastSize(shape)), dtype, shape),
  };
  if (!layout) return { Numbers, Ones };
  const scale = select("Scale of the pixels", scalesFor(dtype, layout));
  const Picture = fileEditor(key, (file) => pixelsOf(file, dtype, layout, scale.value), scale);
  return shape.length === 4 ? { Picture, Numbers, Ones } : { Numbers, Picture, Ones };
}

/**
 * @param {string} key
 * @param {TensorDescription} description
 * @returns {Editor}
 */
export function inputField(key, description) {
  const [dtype, dims] = [description.dtype, dimsOf(description)];
  const editors =
    dtype === "DT_STRING" ? stringEditors(key, dims) : numberEditors(key, dtype, dims);
  const kind = select(`How to give ${key}`, Object.keys(editors));
  const place = html("div", {}, editors[kind.value].element);
  kind.addEventListener("change", () => place.replaceChildren(editors[kind.value].element));
  const title = html("div", { class: "row" }, html("code", {}, key), kind);
  return {
    element: html("div", { class: "field" }, title, place),
    read: () =>
      editors[kind.value].read().catch((error) => {
        throw new Error(`Input "${key}": ${error.message}.`);
      }),
  };
}
