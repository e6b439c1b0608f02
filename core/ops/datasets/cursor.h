// A pass over a dataset, and the calls with which an op's code takes it further.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/ops/datasets/dataset.h"

namespace tensorweir::tf_data {

// A cursor is plain data, so that one piece of code can save any. The dataset's op gives its fields
// their meanings. Durable sessions store them, so those must stay the same in later releases.
//
// After an interruption a cursor has all that it had taken from its inputs, and goes on from there.
// Any other failure drops the element that it was making, as in TensorFlow.
struct Cursor {
  explicit Cursor(std::shared_ptr<Dataset> dataset) : dataset(std::move(dataset)) {}

  const std::shared_ptr<Dataset> dataset;
  std::array<int64_t, 4> counters = {};  // None is ever negative.
  ElementQueue buffer;
  std::vector<std::unique_ptr<Cursor>> inputs;  // One that is null has not begun.
  bool has_ended = false;
  // This is not saved. It is made again from the rest, as an open file is.
  std::unique_ptr<Object> scratch;
  Charge charge;
};

// Reads cursors during one call of a host function. Only one reader at a time may use a cursor.
class Reader {
 public:
  // The passes that are under way on one thread may nest this deep.
  static constexpr int kMaxDepth = 1000;

  Reader(HostCall& call, const Files& files) : call_(call), files_(files) {}

  HostCall& call() const { return call_; }
  const Files& files() const { return files_; }

  // Takes an element, after looking whether the run should stop. So any loop around it can stop.
  NextElement Next(Cursor& cursor);
  // Takes an element from the dataset's source with this number, whose pass it begins if need be.
  NextElement Pull(Cursor& cursor, int source = 0);
  // Pulls from the first source until the buffer has `size` elements, or there are no more.
  absl::Status Fill(Cursor& cursor, int64_t size);
  // Returns what `use` makes of the first source's next element, or else the end. Until `use` has
  // succeeded, or failed for good, the element stays in the buffer.
  NextElement Transform(Cursor& cursor, absl::FunctionRef<NextElement(const Element&)> use);

  // Calls one of the dataset's functions with `arguments`, and then the values that it captured.
  NextElement Call(const Dataset& dataset, Element arguments, std::string_view function = "f",
                   std::string_view captures = "other_arguments");
  // These take the results of a function that must return a dataset, or one scalar.
  static absl::StatusOr<std::unique_ptr<Cursor>> Open(const Element& results);
  static absl::StatusOr<int64_t> ScalarIn(const Element& results, DType dtype);

 private:
  HostCall& call_;
  const Files& files_;
};

}  // namespace tensorweir::tf_data
