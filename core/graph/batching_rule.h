// An op's batching rule: when several requests may go through it as one batch, joined along the
// first axis. core/batching/batchability.cc applies the rules, and checks the shapes itself.
#pragma once

#include <cstdint>
#include <span>

namespace tensorweir {

struct Node;
struct TensorInfo;

// Says how a value depends on the batch.
enum class BatchDependence : uint8_t {
  kNone,
  kRows,     // Its first axis has the same number of rows for each item, made from that item alone.
  kSizes,    // It is made of shapes and constants alone, varies with the batch, and is not rows.
  kUnproven  // Nothing may use it.
};

// Describes to a batching rule a node whose shape rule accepts one item and a batch. Its batched
// inputs have a first dimension in proportion to the batch, and the same other dimensions.
struct BatchingContext {
  const Node& node;
  std::span<const BatchDependence> dependences;  // There is one for each input.
  std::span<const TensorInfo* const> inputs;     // These are the inputs for the batch.

  bool is_batched(int input) const { return dependences[input] == BatchDependence::kRows; }
};

// Holds what shapes cannot show of how an op treats a batch. An op with the default rule is never
// given a batch, but may be a part of shape arithmetic.
struct BatchingRule {
  // Returns whether each row of the outputs comes from the same row of the batched inputs alone.
  // It is null if the op is not known to work row by row.
  bool (*is_rowwise)(const BatchingContext&) = nullptr;
  // This input may spell an output's shape in terms of the batch's size. It is -1 if none may.
  int shape_input = -1;
  // If this is set, an item may have another number of rows in the outputs than in the inputs.
  bool regroups_rows = false;
  // If this is set, only the first output is batched, and nothing may use the others.
  bool has_side_outputs = false;
  // This input holds indices into the first, whose first axis they may walk in step with the batch.
  // It is kSizes only if they do. This is -1 if no input holds indices.
  int index_input = -1;
};

}  // namespace tensorweir
