// The options of a compilation, and what it needs from its session.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "base/files/files.h"
#include "core/compiler/ir/function_bodies.h"
#include "core/compiler/ir/placement.h"
#include "core/device/evaluator.h"
#include "core/graph/graph.h"
#include "core/ops/support/host_call.h"
#include "core/state/session_state.h"
#include "core/tensor/variable.h"
#include "kernels/ir/primitive.h"

namespace tensorweir {

// Each optimization can be switched off without changing what a plan computes, rounding aside.
struct Optimizations {
  bool constant_folding = true;  // Computes at compile time what depends on constants alone.
  // Computes equal values once, and drops multiplications by one.
  bool common_subexpressions = true;
  // Runs chains of elementwise functions as one pass, attention by tiles, and the nodes after a
  // shape that depends on data as one plan.
  bool fuse = true;
  bool in_place = true;          // Writes a result over an input that is no longer needed.
  bool matmul_epilogues = true;  // Fuses epilogues into matmuls, and prepacks their weights.
  bool cached_values = true;  // Keeps what is made of unchanged values, between runs or iterations.
  // Unrolls short loops, and follows the elements of short lists. It needs constant folding.
  bool unroll = true;
  bool sparse = true;  // Applies the sparse-update rewrite, which keeps shapes known.

  static Optimizations None() { return {false, false, false, false, false, false, false, false}; }
};

struct CompileOptions {
  Optimizations optimizations;
  PlacementPolicy placement;
  // If set, it is told where each node of each new plan will run.
  std::function<void(const NodePlacement&)> log_placement;
  // If it gives a node a function, a step calls that after each time that the node has run. The
  // call's inputs are the node's inputs and then its outputs, dead where they are not tensors.
  std::function<HostFunction(const Node&)> watch;
  Files files;
  // The operands of float32 products may be rounded this far.
  Precision precision = Precision::kFloat32;
  // This says whether a feed must fit the shape that its placeholder declares.
  bool checks_feeds = true;
  // This account pays for what plans keep, whoever asked for the run that made them.
  Account* owner = &Account::Current();
};

// Refers to what the compiler needs from the session that it compiles for.
struct Environment {
  const CompileOptions& options;
  // The first evaluator is the host's CPU, which also does constant folding. `devices` has an entry
  // for each.
  const Evaluators& evaluators;
  std::span<const DeviceInfo> devices;
  SessionState& state;
  FunctionBodies& functions;
  StopToken stop;
  bool defers_unrolling = false;  // If set, long loops stay loops, which is quicker to compile.
};

}  // namespace tensorweir
