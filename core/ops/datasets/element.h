// The elements of tf.data's datasets, and the queues in which they wait.
#pragma once

#include <deque>
#include <vector>

#include "base/account.h"
#include "core/ops/support/host_call.h"

namespace tensorweir::tf_data {

// An element has one value for each component, and at least one. Its tensors are on the host.
using Element = std::vector<Value>;
// This is the next element, or an empty one if there are no more.
using NextElement = absl::StatusOr<Element>;

// Holds elements at the tenant's expense. Their tensors are paid for already, but a row that only
// points into another tensor takes memory too.
class ElementQueue {
 public:
  // Keeps the element even if the quota is passed, so that the refusal loses nothing.
  absl::Status Push(Element element);
  // Removes any element, and moves the first into its place.
  Element Take(int64_t position = 0);
  void Clear();

  bool empty() const { return elements_.empty(); }
  int64_t size() const { return std::ssize(elements_); }
  const Element& operator[](int64_t position) const { return elements_[position]; }
  auto begin() const { return elements_.begin(); }
  auto end() const { return elements_.end(); }

 private:
  std::deque<Element> elements_;
  int64_t bytes_ = 0;
  Charge charge_;
};

// Returns whether a failure is the run's and not the element's, so that another run may get it.
bool IsInterruption(const absl::Status& status);

// This OUT_OF_RANGE is marked, since a training step that meets NaN has the same code.
absl::Status EndOfData();
bool IsEndOfData(const absl::Status& status);

// Fails unless the element fits the node's `output_types` and `output_shapes`.
absl::Status CheckElement(const Node& node, const Element& element);

// Returns how many rows all the components have. Each is a tensor or a vector of variants.
absl::StatusOr<int64_t> CountRows(std::span<const Value> components);
// Returns one of those rows, without a copy.
Element RowOf(std::span<const Value> components, int64_t row);

}  // namespace tensorweir::tf_data
