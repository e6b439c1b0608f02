#include "core/formats/checkpoints/slices.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "base/errors.h"

namespace tensorweir {
namespace {

// Encodes `value` so that the bytes sort as the numbers do: as many one bits as it has bytes, and
// then the number.
void AppendOrdered(int64_t value, std::string& key) {
  const int bytes = std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value)) / 7 + 1;
  const __int128 coded =
      static_cast<__int128>(value) ^ (((__int128{1} << bytes) - 1) << (7 * bytes));
  for (int i = bytes; i-- > 0;) key += static_cast<char>(coded >> (8 * i));
}

}  // namespace

absl::StatusOr<TensorSlice> TensorSlice::Of(const Dims& whole,
                                            const compat::TensorSliceProto& proto) {
  if (proto.extent_size() != std::ssize(whole)) {
    return InvalidArgument("a slice of rank ", proto.extent_size(), " cannot be of shape ",
                           ShapeString(whole));
  }
  TensorSlice slice{whole, {}, {}, proto};
  for (int axis = 0; axis < proto.extent_size(); ++axis) {
    const auto& extent = proto.extent(axis);
    const int64_t start = slice.start.emplace_back(extent.start());
    const int64_t size =
        slice.size.emplace_back(extent.has_length() ? extent.length() : whole[axis]);
    if (start < 0 || size < 0 || start > whole[axis] || size > whole[axis] - start) {
      return InvalidArgument("a slice of ", size, " from ", start, " on is outside dimension ",
                             axis, " of shape ", ShapeString(whole));
    }
  }
  return slice;
}

absl::StatusOr<TensorSlice> TensorSlice::Parse(std::string_view text) {
  std::vector<std::string_view> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
  bool is_valid = words.size() > 1;
  Dims whole;
  compat::TensorSliceProto proto;
  for (size_t i = 0; i + 1 < words.size(); ++i)
    is_valid &= absl::SimpleAtoi(words[i], &whole.emplace_back());
  for (std::string_view range : absl::StrSplit(is_valid ? words.back() : "", ':')) {
    auto& extent = *proto.add_extent();
    if (range == "-") continue;
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(range, absl::MaxSplits(',', 1));
    int64_t start = 0;
    int64_t length = 0;
    is_valid &= absl::SimpleAtoi(parts.first, &start) && absl::SimpleAtoi(parts.second, &length);
    extent.set_start(start);
    extent.set_length(length);
  }
  if (!is_valid)
    return InvalidArgument(Quote(text), " is not a shape and a slice, as in '4 5 0,2:-'");
  RETURN_IF_ERROR(CheckShape(DType::kUint8, whole));
  return Of(whole, proto);
}

std::string TensorSlice::Key(std::string_view name) const {
  using namespace std::string_view_literals;
  std::string key = absl::StrCat(
      "\0"sv, absl::StrReplaceAll(name, {{"\0"sv, "\0\xff"sv}, {"\xff", "\xff\0"sv}}), "\0\1"sv);
  key += whole.empty() ? std::string(1, 0) : std::string{1, static_cast<char>(whole.size())};
  for (const auto& extent : proto.extent()) {
    AppendOrdered(extent.start(), key);
    AppendOrdered(extent.has_length() ? extent.length() : -1, key);
  }
  return key;
}

Dims TensorSlice::Overlap(const TensorSlice& other) const {
  Dims shape;
  for (size_t i = 0; i < size.size(); ++i) {
    const int64_t end = std::min(start[i] + size[i], other.start[i] + other.size[i]);
    shape.push_back(std::max<int64_t>(0, end - std::max(start[i], other.start[i])));
  }
  return shape;
}

void CopyOverlap(const TensorSlice& from_slice, const Tensor& from, const TensorSlice& to_slice,
                 Tensor& to) {
  const Dims shape = from_slice.Overlap(to_slice);
  const auto position = [&](const TensorSlice& slice, int64_t flat) {
    int64_t offset = 0;
    int64_t stride = 1;
    for (size_t i = shape.size(); i-- > 0; flat /= shape[i], stride *= slice.size[i]) {
      const int64_t first = std::max(from_slice.start[i], to_slice.start[i]);
      offset += (first - slice.start[i] + flat % shape[i]) * stride;
    }
    return offset;
  };
  const int64_t row = shape.empty() ? 1 : shape.back();
  VisitElement(from.dtype(), [&]<typename T>(const T&) {
    for (int64_t flat = 0, size = NumElements(shape); flat < size; flat += row) {
      std::copy_n(from.elements<T>().data() + position(from_slice, flat), row,
                  to.mutable_elements<T>().data() + position(to_slice, flat));
    }
  });
}

}  // namespace tensorweir
