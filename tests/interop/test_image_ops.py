"""Resampling, colours, crops and non-maximum suppression, against TensorFlow."""

import itertools
import struct
import unittest

import numpy as np
from agreement import RANDOM, agree, both_refuse, raw, tf, tf1, uniform
from support import TARGET

IMAGES = uniform(2, 9, 7, 3)
SIZES = [4, 3], [13, 20], [9, 1]
CENTRES = uniform(60, 2)
BOXES = np.hstack([CENTRES - 0.3 * uniform(60, 2), CENTRES + 0.3 * uniform(60, 2)])
BOXES[:5] = BOXES[:5, [2, 3, 0, 1]]
SCORES = uniform(60).round(1)


class Resampling(unittest.TestCase):
    def test_filters(self):
        methods = ["bilinear", "bicubic", "lanczos3", "lanczos5", "gaussian", "mitchellcubic"]
        for method, smooths, size in itertools.product(methods, [False, True], SIZES):
            agree(lambda x: tf.image.resize(x, size, method, antialias=smooths), IMAGES, by=[0])

    def test_older_alignments(self):
        pixels = (IMAGES * 255).astype("uint8")
        for aligns, size in itertools.product([False, True], SIZES):
            agree(lambda x: tf1.image.resize_bicubic(x, size, aligns), IMAGES, by=[0])
            agree(lambda x: tf1.image.resize_area(x, size, aligns), pixels)

    def test_translating(self):
        for kernel in "box", "lanczos1", "triangle":
            options = {"size": [8, 8], "translation": [2.43, -1.1], "kernel_type": kernel}
            agree(
                lambda x, s: raw.ScaleAndTranslate(images=x, scale=s, **options), IMAGES, [0.6, 1.4]
            )

    def test_crops(self):
        boxes = np.vstack([BOXES[:8], [[0, 0, 1, 1]]]).astype("float32")
        which = RANDOM.integers(0, 2, 9).astype("int32")
        for size in SIZES:
            agree(
                lambda *x: tf.image.crop_and_resize(*x, size, "nearest", 7),
                IMAGES,
                boxes,
                which,
                by=[0],
            )
            values = IMAGES, boxes[:8], which[:8]
            agree(lambda *x: tf.image.crop_and_resize(*x, size), *values, by=[0, 1], tolerance=1e-3)
        both_refuse(
            lambda *x: tf.image.crop_and_resize(*x, [2, 2]),
            IMAGES,
            boxes,
            which + 1,
            error=tf.errors.OutOfRangeError,
        )

    def test_projective_transforms(self):
        transforms = np.float32(
            [[0.8, -1.6, -9, 1.7, 0.9, -20, 0.01, 0], [3, 0, 0.3, 0, 3, 5.2, 0, -0.25]]
        )
        modes = "CONSTANT", "NEAREST", "REFLECT", "WRAP"
        for mode, how, count in itertools.product(modes, ["NEAREST", "BILINEAR"], [1, 2]):
            options = {"output_shape": [11, 12], "fill_value": 0.5, "fill_mode": mode}
            agree(
                lambda x, t: raw.ImageProjectiveTransformV3(
                    images=x, transforms=t, interpolation=how, **options
                ),
                IMAGES,
                transforms[:count],
                tolerance=1e-4,
            )


class Colours(unittest.TestCase):
    def test_conversions_and_adjustments(self):
        images = IMAGES.copy()
        images[0, 0, :4] = [[0, 0, 0], [0.5, 0.5, 0.5], [1, 1, 0], [0, 1, 1]]
        agree(lambda x: [tf.image.rgb_to_hsv(x), tf.image.hsv_to_rgb(x)], images)
        agree(tf.image.rgb_to_hsv, IMAGES, by=[0], tolerance=1e-3)
        for amount in -0.7, 0.0, 0.4:
            agree(tf.image.adjust_hue, images, amount)
            agree(tf.image.adjust_saturation, images, 1 + 2 * amount)
            agree(tf.image.adjust_contrast, images, 3 * amount)

    def test_jpeg(self):
        image = (IMAGES[0].repeat(4, 0).repeat(4, 1) * 255).astype("uint8")
        for options in {}, {"quality": 30, "chroma_downsampling": False}, {"progressive": True}:
            agree(lambda x: tf.io.decode_jpeg(tf.io.encode_jpeg(x, **options)), image)
        for pixels in image, image[..., :1]:
            agree(tf.image.adjust_jpeg_quality, pixels, 40)


class Suppression(unittest.TestCase):
    def test_one_class(self):
        for most, overlap, least in itertools.product([0, 7, 99], [0.0, 0.3], [-np.inf, 0.5]):
            values = BOXES, SCORES, most, overlap, least
            agree(tf.image.non_max_suppression, *values)
            agree(lambda *x: tf.image.non_max_suppression_with_scores(*x, 0.2), *values)
            names = ["boxes", "scores", "max_output_size", "iou_threshold", "score_threshold"]
            agree(
                lambda *x: raw.NonMaxSuppressionV4(
                    **dict(zip(names, x, strict=True)), pad_to_max_output_size=True
                ),
                *values,
            )
            agree(tf.image.non_max_suppression_overlaps, uniform(60, 60), *values[1:])
        both_refuse(tf.image.non_max_suppression, BOXES, SCORES, 3, 1.5)

    def test_many_classes(self):
        scores = uniform(2, 10, 3)
        for variants, pads, clips in itertools.product([1, 3], [False, True], [False, True]):
            boxes = BOXES.reshape(2, 10, 3, 4)[:, :, :variants]
            options = {"pad_per_class": pads, "clip_boxes": clips, "score_threshold": 0.3}
            agree(
                lambda *x: tf.image.combined_non_max_suppression(*x, 4, 14, 0.2, **options),
                boxes,
                scores,
            )


def gif(frames, palette, interlaced=False):
    """Each frame is (left, top, indices, transparent index). The first fills the screen."""
    height, width = frames[0][2].shape
    file = b"GIF89a" + struct.pack("<HHBBB", width, height, 0xF6, 0, 0) + palette.tobytes()
    for left, top, indices, transparent in frames:
        file += struct.pack("<3sBHBB", b"!\xf9\4", transparent is not None, 0, transparent or 0, 0)
        file += struct.pack("<c4HBB", b",", left, top, *indices.shape[::-1], 64 * interlaced, 7)
        passes = [(0, 8), (4, 8), (2, 4), (1, 2)] if interlaced else [(0, 1)]
        for row in np.concatenate([indices[first::step] for first, step in passes]):
            # A code that clears the table keeps each other code one byte long.
            file += bytes([len(row) + 1, 128, *row])
        file += bytes([1, 129, 0])
    return file + b";"


def bmp(pixels, bits, palette=b"", top_down=False):
    rows = [row.tobytes() for row in (pixels if top_down else pixels[::-1])]
    raster = b"".join(row + bytes(-len(row) % 4) for row in rows)
    start, height = 54 + len(palette), -len(rows) if top_down else len(rows)
    width = len(rows[0]) * 8 // bits
    header = struct.pack(
        "<2s4I2i2H", b"BM", start + len(raster), 0, start, 40, width, height, 1, bits
    )
    return header + bytes(24) + palette + raster


class Files(unittest.TestCase):
    def test_gif(self):
        palette = RANDOM.integers(0, 256, (128, 3), "uint8")
        whole, part = (RANDOM.integers(0, 4, shape) for shape in ((11, 6), (3, 4)))
        frames = [(0, 0, whole, 2), (1, 2, part, 1), (4, 9, part, None)]
        for file in gif(frames, palette), gif(frames, palette, interlaced=True):
            agree(tf.io.decode_gif, file)
            for dtype, expands in itertools.product(["uint8", "uint16", "float32"], [False, True]):
                agree(lambda x: tf.io.decode_image(x, 0, dtype, expand_animations=expands), file)
        agree(tf.io.decode_png, gif(frames[:1], palette))
        both_refuse(tf.io.decode_gif, gif(frames, palette)[:420])

    def test_bmp(self):
        for channels, top_down in itertools.product([1, 3, 4], [False, True]):
            pixels = RANDOM.integers(0, 256, (3, 5, channels), "uint8")
            file = bmp(pixels, 8 * channels, top_down=top_down)
            for wanted in 0, 3, 4:
                agree(lambda x: tf.io.decode_bmp(x, wanted), file)
        both_refuse(tf.io.decode_bmp, file[:-9])

    def test_a_palette_gives_its_colours(self):
        # TensorFlow ignores a BMP's palette, so it decodes the same picture without one.
        palette = RANDOM.integers(0, 256, (16, 4), "uint8")
        indices = RANDOM.integers(0, 16, (3, 6), "uint8")
        packed = bmp(indices[:, ::2] << 4 | indices[:, 1::2], 4, palette.tobytes())
        expected = tf.io.decode_bmp(bmp(palette[indices][..., :3], 24)).numpy()
        with tf.Graph().as_default(), tf1.Session(f"grpc://{TARGET}") as session:
            np.testing.assert_array_equal(session.run(tf.io.decode_bmp(packed)), expected)

    def test_a_jpegs_shape_comes_from_its_header(self):
        pixels = RANDOM.integers(0, 256, (24, 32, 3), "uint8")
        gray, color = (tf.io.encode_jpeg(x).numpy() for x in (pixels[..., :1], pixels))
        # TensorFlow writes no CMYK, so this is a bare frame and the start of a scan.
        frame = struct.pack(">HHBHHB", 0xFFC0, 20, 8, 5, 7, 4)
        frame += b"".join(bytes([ink, 0x11, 0]) for ink in range(4))
        inks = b"\xff\xd8" + frame + struct.pack(">HH6B", 0xFFDA, 8, 1, 0, 0, 0, 63, 0)
        for file in gray, color, color[:-200], inks:
            agree(lambda x: [tf.io.extract_jpeg_shape(x, t) for t in ("int32", "int64")], file)
        for file in b"", color[:20], tf.io.encode_png(pixels).numpy():
            both_refuse(tf.io.extract_jpeg_shape, file)

    def test_other_types_and_windows(self):
        pixels = RANDOM.integers(0, 256, (24, 32, 3), "uint8")
        png, jpeg = tf.io.encode_png(pixels).numpy(), tf.io.encode_jpeg(pixels[..., :1]).numpy()
        for file in png, jpeg:
            agree(lambda x: [tf.io.decode_image(x, dtype=t) for t in ("uint16", "float32")], file)
        agree(tf.io.decode_gif, png)
        agree(tf.io.decode_and_crop_jpeg, jpeg, np.int32([3, 9, 10, 20]))
        both_refuse(tf.io.decode_and_crop_jpeg, jpeg, np.int32([3, 9, 30, 20]))
