#include "server/api/kserve/classification.h"

#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "base/errors.h"

namespace tensorweir::kserve {
namespace {

template <typename T>
auto Widen(T score) {
  if constexpr (std::is_integral_v<T>) {
    return +score;
  } else {
    return Convert<double>(score);
  }
}

// Puts the indices of the highest scores first in `order`. A NaN is the lowest, and equal scores
// keep their order.
template <typename T>
void Rank(std::span<const T> scores, int64_t count, std::span<int64_t> order) {
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + count, std::greater(), [&](int64_t index) {
    const auto score = Widen(scores[index]);
    const bool is_number = !std::isnan(score);
    return std::tuple(is_number, is_number ? score : 0, -index);
  });
}

template <typename T>
std::string Describe(T score, int64_t index, std::span<const std::string> labels) {
  std::string text;
  if constexpr (std::is_integral_v<T>) {
    text = absl::StrCat(Widen(score), ":", index);
  } else {
    text = absl::StrFormat("%f:%d", Widen(score), index);
  }
  if (index < std::ssize(labels) && !labels[index].empty())
    absl::StrAppend(&text, ":", labels[index]);
  return text;
}

}  // namespace

absl::StatusOr<Tensor> Classify(const Tensor& scores, int64_t count, bool has_batch,
                                std::span<const std::string> labels) {
  if (!kNumberTypes.contains(scores.dtype()))
    return InvalidArgument("`classification` needs numbers, but it is ", scores.type());
  has_batch = has_batch && !scores.shape().empty();
  const int64_t rows = has_batch ? scores.shape()[0] : 1;
  const int64_t classes =
      NumElements(Dims(scores.shape().begin() + (has_batch ? 1 : 0), scores.shape().end()));
  count = std::min(count, classes);
  ASSIGN_OR_RETURN(Tensor result,
                   Tensor::Allocate({DType::kString, has_batch ? Dims{rows, count} : Dims{count}}));
  if (result.size() == 0) return result;
  ASSIGN_OR_RETURN(Tensor indices, Tensor::Allocate({DType::kInt64, {classes}}));
  const std::span<int64_t> order = indices.mutable_elements<int64_t>();
  std::string* next = result.mutable_elements<std::string>().data();
  VisitPlain(scores.dtype(), [&]<typename T>(T) {
    for (int64_t row = 0; row < rows; ++row) {
      const std::span<const T> own = scores.elements<T>().subspan(row * classes, classes);
      Rank(own, count, order);
      for (const int64_t index : order.first(count)) *next++ = Describe(own[index], index, labels);
    }
  });
  RETURN_IF_ERROR(result.ChargeForText());
  return result;
}

}  // namespace tensorweir::kserve
