// Shapes, known or partly known: their limits, merging and broadcasting.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/ir/layout.h"

namespace tensorweir {

inline constexpr int kMaxRank = 254;
inline constexpr int64_t kUnknown = -1;

// Returns text such as "[2, 3]".
std::string ShapeString(std::span<const int64_t> shape);

// Refuses a shape that no tensor of `dtype` can have: a negative size, too high a rank, or more
// bytes than the server may hold. Arithmetic on the sizes of a shape that passes cannot overflow.
absl::Status CheckShape(DType dtype, std::span<const int64_t> shape);

// The rank of a partial shape, or any of its sizes, may be kUnknown.
class PartialShape {
 public:
  PartialShape() = default;  // The rank is unknown.
  // NOLINTNEXTLINE(google-explicit-constructor): every shape is a partial one.
  PartialShape(Dims dims) : has_rank_(true), dims_(std::move(dims)) {}
  static PartialShape OfRank(int64_t rank);

  bool has_rank() const { return has_rank_; }
  int rank() const { return has_rank_ ? static_cast<int>(dims_.size()) : kUnknown; }
  // Returns no sizes if the rank is unknown.
  const Dims& dims() const { return dims_; }
  // Returns kUnknown if the rank is unknown. A negative axis counts from the end.
  int64_t dim(int axis) const {
    return has_rank_ ? dims_[axis < 0 ? axis + rank() : axis] : kUnknown;
  }
  bool is_known() const;
  // Returns the number of elements, or kUnknown unless every size is known.
  int64_t size() const { return is_known() ? NumElements(dims_) : kUnknown; }
  // Returns whether one tensor could have both shapes.
  bool IsCompatible(const PartialShape& other) const;

  bool operator==(const PartialShape&) const = default;
  std::string ToString() const;  // Returns text such as "[?, 3]".
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const PartialShape& shape) {
    sink.Append(shape.ToString());
  }

 private:
  bool has_rank_ = false;
  Dims dims_;
};

// Applies CheckShape to what is known of a shape.
absl::Status CheckPartialShape(DType dtype, const PartialShape& shape);

inline bool DimsAgree(int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; }

// Returns all that is known of a tensor that has both shapes.
absl::StatusOr<PartialShape> MergeShapes(const PartialShape& a, const PartialShape& b);

// Broadcasts by NumPy's rule.
absl::StatusOr<PartialShape> BroadcastShapes(const PartialShape& a, const PartialShape& b);

}  // namespace tensorweir
