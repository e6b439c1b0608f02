#include "core/formats/onnx/nn/image.h"

#include <algorithm>

namespace tensorweir::onnx_import {
namespace {

bool IsZero(const Size& size) { return size.Is(0); }

Size SamePadding(const Window& window, int axis, const Size& length) {
  const int64_t stride = window.strides[axis];
  if (stride == 1) return window.Reach(axis) - 1;
  return ((length - 1) / stride * stride + window.Reach(axis) - length).AtLeast(0);
}

}  // namespace

Expr ChannelsLast(const Expr& x, int axes) {
  return Transpose(x, Join({0}, AxisRange(2, axes + 2), {1}));
}

Expr ChannelsFirst(const Expr& x, int axes) {
  return Transpose(x, Join({0, axes + 1}, AxisRange(1, axes + 1)));
}

Expr PadImage(const Expr& image, const Sizes& before, const Sizes& after, const Expr& value) {
  if (std::ranges::all_of(before, IsZero) && std::ranges::all_of(after, IsZero)) return image;
  const int axes = static_cast<int>(before.size());
  Sizes margins = {0, 0};
  Sizes shape = DimsOf(image, 0, axes + 2);
  for (int i = 0; i < axes; ++i) {
    margins.insert(margins.end(), {before[i], after[i]});
    shape[i + 1] = shape[i + 1] + before[i] + after[i];
  }
  const Expr pairs = Reshape(Pack(image, Chain(margins, {0, 0})), Dims{axes + 2, 2});
  return Shaped(value ? Op("PadV2", {image, pairs, value}) : Op("Pad", {image, pairs}), shape);
}

Expr CropImage(const Expr& image, const Sizes& begin, const Sizes& size) {
  const int axes = static_cast<int>(begin.size());
  Sizes lacking;
  Sizes checked;
  for (int i = 0; i < axes; ++i) {
    lacking.push_back((begin[i] + size[i] - DimOf(image, i + 1)).AtLeast(0));
    // Slice would take -1 for all that is left, and refuses any lower number.
    checked.push_back(size[i] + (size[i] - size[i].AtLeast(0)));
  }
  const Expr part =
      Op("Slice", {PadImage(image, Sizes(axes, 0), lacking), Pack(image, Chain({0}, begin, {0})),
                   Pack(image, Chain({-1}, checked, {-1}))});
  return Shaped(part, Chain({DimOf(image, 0)}, size, {DimOf(image, axes + 1)}));
}

absl::StatusOr<Dims> ListedSizes(OnnxNode& n, std::string_view name, int count, int64_t least) {
  Dims listed = n.Ints(name);
  if (listed.empty()) return Dims(count, least);
  const auto is_valid = [&](int64_t value) { return value >= least && value <= INT32_MAX; };
  REQUIRE(std::ssize(listed) == count, "'", name, "' must have ", count, " numbers, but has ",
          listed.size());
  REQUIRE(std::ranges::all_of(listed, is_valid), "'", name, "' must have numbers from ", least,
          " to ", INT32_MAX, ", but is ", ShapeString(listed));
  return listed;
}

absl::StatusOr<int> SpatialAxes(const Expr& image) {
  ASSIGN_OR_RETURN(const int rank, RankOf(image, 3));
  if (rank - 2 > kMaxSpatialAxes)
    return Unimplemented("an image may have ", kMaxSpatialAxes, " spatial axes, not ", rank - 2);
  return rank - 2;
}

absl::StatusOr<Window> Window::Read(OnnxNode& n, Sizes kernel) {
  Window window{std::move(kernel)};
  const int axes = window.axes();
  ASSIGN_OR_RETURN(window.strides, ListedSizes(n, "strides", axes, 1));
  ASSIGN_OR_RETURN(window.dilations, ListedSizes(n, "dilations", axes, 1));
  ASSIGN_OR_RETURN(Dims pads, ListedSizes(n, "pads", 2 * axes, 0));
  const std::string mode = n.String("auto_pad");
  window.auto_pad = mode == "VALID"        ? AutoPad::kValid
                    : mode == "SAME_UPPER" ? AutoPad::kSameUpper
                    : mode == "SAME_LOWER" ? AutoPad::kSameLower
                                           : AutoPad::kNotSet;
  REQUIRE(window.auto_pad != AutoPad::kNotSet || mode.empty() || mode == "NOTSET", "'auto_pad' is ",
          Quote(mode), ", but must be NOTSET, VALID, SAME_UPPER or SAME_LOWER");
  if (window.auto_pad != AutoPad::kNotSet) std::ranges::fill(pads, 0);
  window.before = Sizes(pads.begin(), pads.begin() + axes);
  window.after = Sizes(pads.begin() + axes, pads.end());
  return window;
}

void Window::PadFor(const Expr& image) {
  for (int i = 0; i < axes() && pads_automatically(); ++i)
    Split(i, SamePadding(*this, i, DimOf(image, i + 1)));
}

void Window::Split(int axis, const Size& total) {
  before[axis] = (auto_pad == AutoPad::kSameUpper ? total : total + 1) / 2;
  after[axis] = total - before[axis];
}

Size Window::Count(int axis, const Size& length) const {
  return (length + before[axis] + after[axis] - Reach(axis)) / strides[axis] + 1;
}

bool Window::IsSame(const Expr& image) const {
  if (auto_pad == AutoPad::kSameUpper) return true;
  for (int i = 0; i < axes(); ++i) {
    const Size total = SamePadding(*this, i, DimOf(image, i + 1));
    if (!(before[i] - total / 2).Is(0) || !(before[i] + after[i] - total).Is(0)) return false;
  }
  return true;
}

std::optional<NamedAttrs> Window::ExplicitPadding() const {
  if (axes() > 2) return std::nullopt;
  Dims pairs(axes() == 1 ? 4 : 2, 0);
  for (int i = 0; i < axes(); ++i) {
    if (!before[i].is_known() || !after[i].is_known()) return std::nullopt;
    pairs.insert(pairs.end(), {before[i].number(), after[i].number()});
  }
  return NamedAttrs{{"padding", "EXPLICIT"}, {"explicit_paddings", Join(pairs, {0, 0})}};
}

}  // namespace tensorweir::onnx_import
