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
    (side == 0 ? sliding.before : sliding.after) = Sliding::Pair{sizes[1], sizes[2]};
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Sliding::Pair> Sliding::Spatial(const Node& node, const Dims& listed,
                                               std::string_view name) {
  const auto is_valid = [](int64_t value) { return value > 0 && value <= kMaxSetting; };
  REQUIRE(listed.size() == 4 && std::ranges::all_of(listed, is_valid), "'", name,
          "' must be 4 positive numbers, but is ", ShapeString(listed));
  const Dims values = ImageFormat(node).Canonical(listed);
  if (values[0] != 1 || values[3] != 1)
    return InvalidArgument("'", name, "' must be 1 for the batch and the channels, but is ",
                           ShapeString(listed));
  return Pair{values[1], values[2]};
}

absl::StatusOr<Sliding> Sliding::Make(const Node& node, Dims image, Pair size, Pair strides,
                                      Pair dilations) {
  Sliding sliding{std::move(image), size, strides, dilations};
  const auto& padding = node.attr<std::string>("padding");
  if (padding == "EXPLICIT") RETURN_IF_ERROR(ReadExplicitPadding(node, sliding));
  for (int i : {0, 1}) {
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

absl::Status Sliding::CheckPatches() const {
  return CheckPartialShape(DType::kBool,
                           Dims{image[0], result[0], result[1], size[0], size[1], image[3]});
}

Array Sliding::Patches(const Array& x, const Array& padding) const {
  Array patches = Pad(x, {0, before[0], before[1], 0}, {0, after[0], after[1], 0}, padding);
  for (int i : {0, 1})
    patches = SlidingWindows(patches, i + 1, result[i], strides[i], size[i], dilations[i]);
  return MoveAxis(patches, 3, 5);
}

Array Sliding::SumPatches(const Array& patches) const {
  const Array all =
      BroadcastTo(patches, {image[0], result[0], result[1], size[0], size[1], image[3]});
  const auto tiles = [&](int i) {
    return size[i] == strides[i] && dilations[i] == 1 && before[i] == 0 &&
           result[i] * size[i] == image[i + 1];
  };
  if (tiles(0) && tiles(1)) return Reshape(Transpose(all, {0, 1, 3, 2, 4, 5}), image);
  const Dims grid = WithSize(image, 3, 1);
  const Array pixels = Reshape(Iota(*all.emitter, DType::kInt64, NumElements(grid)), grid);
  const Array targets = Reshape(Patches(pixels, ScalarLike(pixels, -1)), Head(all.shape(), 5));
  return Reshape(Scatter(Full(*all.emitter, all.dtype, {pixels.size(), image[3]}, 0), targets, all,
                         ir::Fn::kAdd),
                 image);
}

OpDef& WithPadding(OpDef& op, bool may_be_explicit) {
  op.Required<std::string>("padding");
  return may_be_explicit
             ? op.OneOf({"SAME", "VALID", "EXPLICIT"}).Optional("explicit_paddings", Dims{})
             : op.OneOf({"SAME", "VALID"});
}

}  // namespace tensorweir
