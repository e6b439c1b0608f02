#include "core/ops/support/sliding.h"

namespace tensorweir {

namespace {

// This is far more than any image needs, and small enough that sums and products cannot overflow.
constexpr int64_t kMaxSetting = INT32_MAX;

absl::Status ReadExplicitPadding(const Node& node, Sliding& sliding) {
  const auto& listed = node.attr<Dims>("explicit_paddings");
  const auto is_valid = [](int64_t value) { return value >= 0 && value <= kMaxSetting; };
  REQUIRE(listed.size() == 8 && std::ranges::all_of(listed, is_valid),
          "'explicit_paddings' must be 8 sizes, but is ", ShapeString(listed));
  for (int side : {0, 1}) {
    const Dims sizes = ImageFormat(node).Canonical(
        Dims{listed[side], listed[2 + side], listed[4 + side], listed[6 + side]});
    REQUIRE(sizes[0] == 0 && sizes[3] == 0, "cannot pad the batch or the channels");
    (side == 0 ? sliding.before : sliding.after) = Dims{sizes[1], sizes[2]};
  }
  return absl::OkStatus();
}

}  // namespace

ImageFormat::ImageFormat(const Node& node) {
  if (node.op->FindAttr("data_format") < 0) return;
  const auto& format = node.attr<std::string>("data_format");
  rank_ = format.find('D') == std::string::npos ? 4 : 5;
  channels_first_ = format.starts_with("NC");
}

Dims ImageFormat::Canonical(const PartialShape& shape) const {
  Dims dims = shape.has_rank() ? shape.dims() : Dims(rank_, kUnknown);
  if (channels_first_) std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  return dims;
}

Dims ImageFormat::Native(const Dims& shape) const {
  Dims dims = shape;
  if (channels_first_) std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  return dims;
}

absl::StatusOr<Dims> Sliding::Spatial(const Node& node, const Dims& listed, std::string_view name) {
  const ImageFormat format(node);
  const auto is_valid = [](int64_t value) { return value > 0 && value <= kMaxSetting; };
  REQUIRE(std::ssize(listed) == format.rank() && std::ranges::all_of(listed, is_valid), "'", name,
          "' must be ", format.rank(), " positive numbers, but is ", ShapeString(listed));
  const Dims values = format.Canonical(listed);
  if (values.front() != 1 || values.back() != 1)
    return InvalidArgument("'", name, "' must be 1 for the batch and the channels, but is ",
                           ShapeString(listed));
  return Tail(Head(values, -1), 1);
}

absl::StatusOr<Sliding> Sliding::Make(const Node& node, Dims image, Dims size, Dims strides,
                                      Dims dilations) {
  const Dims none(size.size(), 0);
  dilations.resize(size.size(), 1);
  Sliding sliding{std::move(image), size, strides, dilations, none, none, none};
  const std::string padding =
      node.op->FindAttr("padding") < 0 ? "VALID" : node.attr<std::string>("padding");
  if (padding == "EXPLICIT") RETURN_IF_ERROR(ReadExplicitPadding(node, sliding));
  for (int i = 0; i < sliding.axes(); ++i) {
    const int64_t length = sliding.image[i + 1];
    int64_t& result = sliding.result[i];
    result = padding == "SAME" && length != kUnknown ? CeilDiv(length, strides[i]) : kUnknown;
    if (length == kUnknown || size[i] == kUnknown) continue;
    REQUIRE(size[i] > 0 && size[i] <= kMaxSetting, "a window cannot have size ", size[i]);
    const int64_t reach = (size[i] - 1) * dilations[i] + 1;
    if (padding == "SAME") {
      sliding.before[i] = std::max<int64_t>((result - 1) * strides[i] + reach - length, 0) / 2;
    } else {
      result = (length + sliding.before[i] + sliding.after[i] - reach + strides[i]) / strides[i];
      REQUIRE(result >= 0, "a window that spans ", reach, " does not fit in ", length);
    }
    sliding.after[i] =
        std::max<int64_t>((result - 1) * strides[i] + reach - length - sliding.before[i], 0);
  }
  return sliding;
}

ir::Window Sliding::window() const {
  const auto pair = [](const Dims& list) { return ir::Window::Pair{list[0], list[1]}; };
  return {pair(size), pair(strides), pair(dilations), pair(before)};
}

Array Sliding::Patches(const Array& x, const Array& padding) const {
  Array patches = Pad(x, Join({0}, before, {0}), Join({0}, after, {0}), padding);
  for (int i = 0; i < axes(); ++i)
    patches = SlidingWindows(patches, i + 1, result[i], strides[i], size[i], dilations[i]);
  return MoveAxis(patches, axes() + 1, patches.rank() - 1);
}

Array Sliding::SumPatches(const Array& patches) const {
  const Array all = BroadcastTo(patches, PatchesShape());
  const auto tiles = [&](int64_t i) {
    return size[i] == strides[i] && dilations[i] == 1 && before[i] == 0 &&
           result[i] * size[i] == image[i + 1];
  };
  if (std::ranges::all_of(AxisRange(0, axes()), tiles)) return JoinBlocks(all);
  const Dims grid = WithSize(image, axes() + 1, 1);
  const Array pixels = Reshape(Iota(*all.emitter, DType::kInt64, NumElements(grid)), grid);
  const Array targets = Reshape(Patches(pixels, ScalarLike(pixels, -1)), Head(all.shape(), -1));
  return Reshape(Scatter(Full(*all.emitter, all.dtype, {pixels.size(), channels()}, 0), targets,
                         all, ir::Fn::kAdd),
                 image);
}

Array JoinBlocks(const Array& blocks) {
  const int axes = blocks.rank() / 2 - 1;
  Dims order = {0};
  Dims image = {blocks.dim(0)};
  for (int i = 1; i <= axes; ++i) {
    order.insert(order.end(), {i, axes + i});
    image.push_back(blocks.dim(i) * blocks.dim(axes + i));
  }
  return Reshape(Transpose(blocks, Join(order, {blocks.rank() - 1})),
                 Join(image, {blocks.dim(-1)}));
}

OpDef& WithPadding(OpDef& op, bool may_be_explicit) {
  op.Required<std::string>("padding");
  return may_be_explicit
             ? op.OneOf({"SAME", "VALID", "EXPLICIT"}).Optional("explicit_paddings", Dims{})
             : op.OneOf({"SAME", "VALID"});
}

}  // namespace tensorweir
