// Conditionals and loops for rules. A body is built as ordinary nodes, with all that is known of
// the values around it, and is then copied into a function that takes what it reads of those.
#pragma once

#include <functional>

#include "absl/functional/function_ref.h"
#include "core/formats/onnx/control/values.h"  // IWYU pragma: export

namespace tensorweir::onnx_import {

using Branch = absl::FunctionRef<absl::StatusOr<Exprs>()>;

// Returns the results of one of two branches. If the bool scalar is known, only that one is built.
absl::StatusOr<Exprs> BuildIf(OnnxNode& n, const Expr& condition, Branch if_true, Branch if_false);

// Holds what one iteration is given.
struct Iteration {
  Expr number;  // This is an int64 scalar that counts from 0.
  Exprs state;
  Exprs rows;  // Each is a slice of one of the scanned tensors.
};

// Holds what one iteration gives back.
struct IterationResults {
  Exprs state;
  Exprs rows = {};    // Each is a tensor that is appended to a sequence.
  Expr goes_on = {};  // If this bool scalar is false, the iteration is the last.
};

struct Loop {
  Expr limit = {};   // If this int64 scalar is set, there are at most so many iterations.
  Expr starts = {};  // If this bool scalar is set and false, there are none.
  Exprs state = {};  // Its shapes may change from one iteration to the next.
  // If there are any, the size of their first axis is the limit, and the body must not end early.
  Exprs scanned = {};
  // This may be called several times, until the shapes that it is given cover those it returns.
  std::function<absl::StatusOr<IterationResults>(const Iteration&)> body;
  // A loop that has state, and whose body is a graph of the model, passes its node's history.
  LoopHistory* history = nullptr;
};

struct LoopResults {
  Expr count;  // This is the number of iterations, as an int64 scalar.
  Exprs state;
  Exprs sequences;
};

absl::StatusOr<LoopResults> BuildLoop(OnnxNode& n, const Loop& loop);

// Stacks the `count` tensors of a sequence along a new first axis. If there are none, a size that
// is not known is taken from `fallback`, or else is 0.
absl::StatusOr<Expr> StackRows(OnnxNode& n, const Expr& sequence, const Expr& count,
                               const PartialShape& fallback = {});

}  // namespace tensorweir::onnx_import
