// Windows over images [n, image_y, image_x, channels], which give [n, result_y, result_x,
// features]. Neighbouring work-items take neighbouring channels.
#pragma OPENCL FP_CONTRACT ON

index_t quotient_up(index_t n, axis_t axis) { return n > 0 ? quotient(n - 1, axis) + 1 : 0; }

// The range of a window's taps that are inside the image, where its first is at `start`.
index2 taps_inside(index_t start, axis_t taps, axis_t gap, axis_t image_axis) {
  return (index2)(quotient_up(-start, gap),
                  min(SIZE(taps), quotient_up(SIZE(image_axis) - start, gap)));
}

#define PIXEL(n, y, x) ((((n) * SIZE(image_y) + (y)) * SIZE(image_x) + (x)) * SIZE(channels))
#define WINDOW(n, y, x) ((((n) * SIZE(result_y) + (y)) * SIZE(result_x) + (x)) * SIZE(features))
#define TAP(y, x, input) ((((y) * SIZE(taps_x) + (x)) * SIZE(group_inputs) + (input)) * SIZE(features))

// Opens a kernel with a work-item for each element of the result.
#define TAKE_WINDOW                                                   \
  TAKE_ITEM;                                                          \
  index_t n = item;                                                   \
  const index_t feature = take(&n, features);                         \
  const index_t left = take(&n, result_x) * SIZE(stride_x) - pad_x;   \
  const index_t top = take(&n, result_y) * SIZE(stride_y) - pad_y;    \
  const index2 down = taps_inside(top, taps_y, gap_y, image_y);       \
  const index2 across = taps_inside(left, taps_x, gap_x, image_x)
#define EACH_TAP                                \
  for (index_t ty = down.x; ty < down.y; ++ty) \
    for (index_t tx = across.x; tx < across.y; ++tx)
#define UNDER_TAP PIXEL(n, top + ty * SIZE(gap_y), left + tx * SIZE(gap_x))

// Opens a kernel with a work-item for each element of the image. Its coordinates count the padding.
#define TAKE_PIXEL                               \
  TAKE_ITEM;                                     \
  index_t n = item;                              \
  const index_t channel = take(&n, channels);    \
  const index_t px = take(&n, image_x) + pad_x;  \
  const index_t py = take(&n, image_y) + pad_y
// The windows that span a coordinate along one axis.
#define EACH_WINDOW(w, at, axis)                                                               \
  for (index_t w = quotient_up(at - (SIZE(taps_##axis) - 1) * SIZE(gap_##axis), stride_##axis); \
       w < SIZE(result_##axis) && w * SIZE(stride_##axis) <= at; ++w)

#ifdef KERNEL_convolve
KERNEL convolve(PARAMETERS) {
  TAKE_WINDOW;
  const index_t first = quotient(feature, group_outputs) * SIZE(group_inputs);
  float sum = 0;
  EACH_TAP {
    for (index_t c = 0; c < SIZE(group_inputs); ++c)
      sum += image[UNDER_TAP + first + c] * filter[TAP(ty, tx, c) + feature];
  }
  out[item] = EPILOGUE(sum, item, feature);
}
#endif

// The gradient for the image.
#ifdef KERNEL_convolve_back
KERNEL convolve_back(PARAMETERS) {
  TAKE_PIXEL;
  index_t group = channel;
  const index_t input = take(&group, group_inputs);
  const index_t first = group * SIZE(group_outputs);
  float sum = 0;
  EACH_WINDOW(wy, py, y) {
    index_t ty = py - wy * SIZE(stride_y);
    if (take(&ty, gap_y) != 0) continue;
    EACH_WINDOW(wx, px, x) {
      index_t tx = px - wx * SIZE(stride_x);
      if (take(&tx, gap_x) != 0) continue;
      for (index_t f = first; f < first + SIZE(group_outputs); ++f)
        sum += result[WINDOW(n, wy, wx) + f] * filter[TAP(ty, tx, input) + f];
    }
  }
  out[item] = sum;
}
#endif

// The gradient for the filter, over one part of the result's pixels.
#ifdef KERNEL_correlate
KERNEL correlate(PARAMETERS) {
  TAKE_ITEM;
  index_t part = item;
  const index_t feature = take(&part, features);
  const index_t channel =
      quotient(feature, group_outputs) * SIZE(group_inputs) + take(&part, group_inputs);
  const index_t dx = take(&part, taps_x) * SIZE(gap_x) - pad_x;
  const index_t dy = take(&part, taps_y) * SIZE(gap_y) - pad_y;
  float sum = 0;
  for (index_t p = part * part_pixels; p < min((part + 1) * part_pixels, pixels); ++p) {
    index_t n = p;
    const index_t px = take(&n, result_x) * SIZE(stride_x) + dx;
    const index_t py = take(&n, result_y) * SIZE(stride_y) + dy;
    if (py >= 0 && py < SIZE(image_y) && px >= 0 && px < SIZE(image_x))
      sum += image[PIXEL(n, py, px) + channel] * result[p * SIZE(features) + feature];
  }
  out[item] = sum;
}
#endif

#ifdef KERNEL_max_pool
KERNEL max_pool(PARAMETERS) {
  TAKE_WINDOW;
  float best = -INFINITY;
  EACH_TAP {
    const float value = image[UNDER_TAP + feature];
    if (value > best || value != value) best = value;
  }
  out[item] = best;
}
#endif

// Finds where each window's first maximum is in the image, or -1 if its value is dropped.
#ifdef KERNEL_find_maxima
KERNEL find_maxima(PARAMETERS) {
  TAKE_WINDOW;
  float best = -INFINITY;
  index_t winner = -1;
  EACH_TAP {
    const index_t position = UNDER_TAP + feature;
    const float value = image[position];
    if (value > best || winner < 0) winner = position;
    if (value > best) best = value;
  }
  winners[item] = only_positive && best <= 0 ? -1 : winner;
}
#endif

#ifdef KERNEL_max_unpool
KERNEL max_unpool(PARAMETERS) {
  TAKE_PIXEL;
  float sum = 0;
  EACH_WINDOW(wy, py, y) EACH_WINDOW(wx, px, x) {
    const index_t window = WINDOW(n, wy, wx) + channel;
    if (winners[window] == item) sum += values[window];
  }
  out[item] = sum;
}
#endif
