// A tf.data dataset, which is a node with the values of its inputs. A Cursor reads it.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/mutex.h"
#include "core/ops/datasets/element.h"
#include "core/ops/support/op.h"

namespace tensorweir::tf_data {

class Dataset;
class Reader;
struct Cursor;

// A cardinality is a number of elements, or one of these.
inline constexpr int64_t kInfinite = -1;
inline constexpr int64_t kUncounted = -2;

// Holds the code of an op that makes datasets.
struct DatasetKind {
  NextElement (*next)(Reader& reader, Cursor& cursor);
  // Checks the values of the inputs, and returns the cardinality. Without it that is kUncounted.
  absl::StatusOr<int64_t> (*measure)(const Dataset& dataset) = nullptr;
};

// Declares an op whose output is a dataset. `head` is its signature up to the arrow. Inputs that
// are datasets come first.
OpDef& AddDatasetOp(OpRegistry& ops, const std::string& head, DatasetKind kind);
// Declares `output_types` and `output_shapes`, of which only an op with elements for outputs needs
// the first.
OpDef& WithElementTypes(OpDef& op, bool are_required = false);
// Declares a function, and the types of the values that it captures.
OpDef& WithFunction(OpDef& op, const char* function = "f", std::string types = "Targuments");

// Any thread may use a dataset, but only in runs of its node's session.
class Dataset final : public Object {
 public:
  static constexpr std::string_view kNoun = "a dataset";
  // Datasets may be made of others, or have others for elements, to this depth.
  static constexpr int kMaxDepth = 500;

  // All passes over a dataset share this.
  struct Shared {
    uint64_t seed = 0;  // It stands in for seeds that were not given.
    int64_t passes = 0;
    std::shared_ptr<const ElementQueue> cached;
  };

  // Checks the inputs, which it moves to the host.
  static absl::StatusOr<std::shared_ptr<Dataset>> Make(const Node& node, std::vector<Value> inputs);
  // Makes a window: a dataset that has no inputs, and these elements in its cache.
  static absl::StatusOr<std::shared_ptr<Dataset>> Of(const Node& node, ElementQueue elements);
  // Returns the dataset in `value`, or INVALID_ARGUMENT.
  static absl::StatusOr<std::shared_ptr<Dataset>> In(const Value& value);

  explicit Dataset(const Node& node) : node_(node) {}

  DType dtype() const override { return DType::kVariant; }
  // One that has captured an iterator can be held by nothing else, so that there is no cycle.
  int nesting() const override { return holds_iterator_ ? kMaxNesting : depth_; }
  int depth() const { return depth_; }

  const Node& node() const { return node_; }
  const DatasetKind& kind() const { return kind_; }
  int64_t cardinality() const { return cardinality_; }
  std::span<const Value> inputs() const { return inputs_; }
  // Returns the values of the op's argument with this name, or none if it has no such argument.
  std::span<const Value> inputs(std::string_view name) const;
  // Returns an input that the op declares as a variant.
  const Dataset& source(int position = 0) const {
    return static_cast<const Dataset&>(*inputs_[position].object);
  }
  // These return a scalar input, or else 0 or "". A bool counts as an integer.
  int64_t Integer(std::string_view name) const;
  std::string_view Text(std::string_view name) const;
  // Fails if a scalar input is less than `minimum`.
  absl::Status RequireAtLeast(std::string_view name, int64_t minimum) const;
  // Returns an attribute that is a bool, or `fallback` if the op has no such attribute.
  bool Flag(std::string_view name, bool fallback) const;

  Shared shared() const;
  void Share(absl::FunctionRef<void(Shared&)> change);

 private:
  absl::Status Admit(const Value& value);

  const Node& node_;
  DatasetKind kind_ = {};
  std::vector<Value> inputs_;
  int64_t cardinality_ = kUncounted;
  int depth_ = 1;
  bool holds_iterator_ = false;
  Charge charge_;
  mutable Mutex mutex_;
  Shared shared_ ABSL_GUARDED_BY(mutex_);
};

// This is the `measure` of an op that has one element for each of its source's.
inline absl::StatusOr<int64_t> AsManyAsSource(const Dataset& dataset) {
  return dataset.source().cardinality();
}

// Gives the next of a dataset's cached elements. The first counter is its position.
NextElement NextCached(Reader& reader, Cursor& cursor);

}  // namespace tensorweir::tf_data
