// Turns a picture into the pixels that a model takes.
/** @import {Tensor} from "./types.js" */
/** @import {Dims} from "./tensors.js" */

/**
 * @typedef {object} Layout
 * @property {number[]} shape
 * @property {number} height
 * @property {number} width
 * @property {number} channels
 * @property {boolean} isChannelsFirst
 */

// A side that the model leaves free gets the size that most networks were trained on.
const USUAL_SIDE = 224;
const IMAGENET_MEAN = [0.485, 0.456, 0.406];
const IMAGENET_DEVIATION = [0.229, 0.224, 0.225];

/** @type {Record<string, (level: number, channel: number) => number>} */
const SCALES = {
  "0 to 1": (level) => level / 255,
  "−1 to 1": (level) => level / 127.5 - 1,
  "0 to 255": (level) => Math.round(level),
  "As for ImageNet": (level, i) => (level / 255 - IMAGENET_MEAN[i]) / IMAGENET_DEVIATION[i],
};

/**
 * Says how a batch of one picture fits these dimensions, if it can.
 * @param {Dims} dims
 * @returns {Layout | undefined}
 */
export function layoutOf(dims) {
  if (!dims || Math.abs(dims[0]) !== 1) return undefined;
  const shape = dims.map((size, axis) => (axis === 0 ? 1 : size < 0 ? USUAL_SIDE : size));
  const [, a, b, c] = shape;
  const gray = { shape, channels: 1, isChannelsFirst: false };
  if (dims.length === 4 && (c === 1 || c === 3))
    return { ...gray, height: a, width: b, channels: c };
  if (dims.length === 4 && (a === 1 || a === 3))
    return { shape, height: b, width: c, channels: a, isChannelsFirst: true };
  if (dims.length === 3 && dims[1] >= 8 && dims[2] >= 8) return { ...gray, height: a, width: b };
  const side = Math.sqrt(dims[1]);
  if (dims.length === 2 && side >= 8 && Number.isInteger(side))
    return { ...gray, height: side, width: side };
  return undefined;
}

/**
 * Returns the names of the ways to scale pixels, with the likeliest first.
 * @param {string} dtype
 * @param {Layout} layout
 */
export function scalesFor(dtype, { channels, isChannelsFirst }) {
  if (dtype.includes("INT")) return ["0 to 255"];
  const plain = ["0 to 1", "−1 to 1", "0 to 255"];
  if (channels === 1) return plain;
  return isChannelsFirst ? ["As for ImageNet", ...plain] : [...plain, "As for ImageNet"];
}

/**
 * Resizes the picture to the layout, without cropping it. What is transparent becomes white.
 * @param {File} file
 * @param {string} dtype
 * @param {Layout} layout
 * @param {string} scale
 * @returns {Promise<Tensor>}
 */
export async function pixelsOf(file, dtype, layout, scale) {
  const { shape, height, width, channels, isChannelsFirst } = layout;
  const picture = await createImageBitmap(file).catch(() => {
    throw new Error(`"${file.name}" is not a picture that this browser can read`);
  });
  const canvas = new OffscreenCanvas(width, height).getContext("2d");
  if (!canvas) throw new Error(`a picture of ${width} × ${height} is too large`);
  canvas.fillStyle = "white";
  canvas.fillRect(0, 0, width, height);
  canvas.imageSmoothingQuality = "high";
  canvas.drawImage(picture, 0, 0, width, height);
  const { data } = canvas.getImageData(0, 0, width, height);
  const area = width * height;
  const values = new Array(area * channels);
  for (let pixel = 0; pixel < area; ++pixel) {
    const [red, green, blue] = data.subarray(4 * pixel);
    const levels =
      channels === 1 ? [0.299 * red + 0.587 * green + 0.114 * blue] : [red, green, blue];
    for (const [i, level] of levels.entries())
      values[isChannelsFirst ? i * area + pixel : pixel * channels + i] = SCALES[scale](level, i);
  }
  return { dtype, shape, values };
}

/**
 * Shows the file in the canvas, or hides the canvas if the file is no picture.
 * @param {File | undefined} file
 * @param {HTMLCanvasElement} canvas
 */
export async function preview(file, canvas) {
  const small = { resizeHeight: 128, resizeQuality: /** @type {const} */ ("high") };
  const picture = file && (await createImageBitmap(file, small).catch(() => undefined));
  canvas.hidden = !picture;
  if (!picture) return;
  [canvas.width, canvas.height] = [picture.width, picture.height];
  canvas.getContext("2d")?.drawImage(picture, 0, 0);
}
