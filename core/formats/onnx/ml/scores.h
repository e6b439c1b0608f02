// What the rules of classical models share: rows of features go in, and scores and labels come out.
// Where the standard is silent, these do as ONNX Runtime does.
#pragma once

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {

// Returns a vector of the elements of a list.
template <typename List>
Tensor VectorOf(const List& values) {
  return Tensor::Of<typename List::value_type>({std::ssize(values)}, values);
}

// Returns a constant of the type of `like`. The shape must have as many elements as `values`.
Expr Floats(const Expr& like, const std::vector<float>& values, Dims shape);
// Returns x as a matrix. A vector is one row.
absl::StatusOr<Expr> AsRows(const Expr& x);
// Returns the product of x with each of `count` vectors, which `values` lists one after another.
absl::StatusOr<Expr> Products(const Expr& x, const std::vector<float>& values, int64_t count);
// Returns the squared distance of each row of `a` from each of `b`, in float64.
Expr SquaredDistances(const Expr& a, const Expr& b);

// Returns a classifier's labels, which are in "classlabels_strings" or in the attribute `ints`.
absl::StatusOr<Tensor> ClassLabels(OnnxNode& n, std::string_view ints);
// Returns the position of each row's first maximum.
Expr BestColumn(const Expr& scores);
// Returns 1 for each row of a column that is above `threshold`, and else 0.
Expr IsAbove(const Expr& column, double threshold);
// Sets a classifier's outputs.
absl::Status SetClasses(OnnxNode& n, const Tensor& labels, const Expr& best, const Expr& scores);

// The numbers are ONNX's.
enum class PostTransform : uint8_t { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };

// Returns the position in `choices` of a name that the attribute `attr` has.
absl::StatusOr<int> PositionAmong(std::span<const std::string_view> choices, std::string_view name,
                                  std::string_view attr);
// Reads the attribute "post_transform" where it is a name.
absl::StatusOr<PostTransform> PostTransformOf(OnnxNode& n);
// Transforms a matrix with so many columns. Only kProbit changes a single column.
Expr Transformed(const Expr& scores, int64_t columns, PostTransform transform);
// Returns the scores of two classes from that of the second. The first class gets the complement of
// a probability, and the negation of anything else. A softmax is not applied.
Expr BothClasses(const Expr& column, bool is_probability, PostTransform transform);

}  // namespace tensorweir::onnx_import
