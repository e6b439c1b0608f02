// Keeps a training step from changing anything if its loss or a gradient is NaN or infinite.
//
// Each such value is reduced to one number as soon as it is made, while it is still in the cache.
// One host step looks at all those numbers before the first write that follows. The few variables
// that have to be written earlier, such as moving averages, are rolled back if the run fails.
#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/lower/symbol.h"

namespace tensorweir {

class Lowerer;
struct Region;

struct CheckedValue {
  // A refusal names this node, and calls the value by this noun.
  const Node* node;
  std::string noun;
  const Node* checker = node;  // Plans and profiles attribute the check's steps to this node.
};
using CheckedEdges = absl::flat_hash_map<Edge, CheckedValue>;

// Finds the inputs of the region's step checks, and its losses. With `checks_updates` it also finds
// the inputs of updates that have no step checks of their own.
CheckedEdges FindCheckedEdges(const Region& region, bool checks_updates);

class FiniteChecks {
 public:
  explicit FiniteChecks(Lowerer& lowerer) : lowerer_(lowerer) {}

  // Requires `value` to be finite in the runs where `guard` holds.
  void Add(const Symbol& value, int guard, CheckedValue subject);
  // Requires an assignment not to spoil an element that was finite. It ignores other nodes.
  void AddAssignment(const Node& node, const Symbols& inputs);
  // Emits the waiting checks unless `node` may run before them.
  void FlushBefore(const Node& node);
  // Emits the waiting checks.
  void Flush();

 private:
  void EmitCheck(const Symbol& values, std::vector<CheckedValue> subjects);

  Lowerer& lowerer_;
  // Each waiting check has a float32 vector of one element, which is finite only if its value is.
  std::vector<Array> residues_;
  std::vector<CheckedValue> subjects_;
  // A large value's residue is its plain sum, which is quicker but may overflow. These are such
  // values, with their positions, for a second look in the runs where some residue is not finite.
  std::vector<std::pair<size_t, Array>> summed_;
  // These values have unknown shapes, so the host reads them whole. They wait too, since each check
  // would end a dynamic region.
  std::vector<std::pair<Symbol, CheckedValue>> unshaped_;
};

}  // namespace tensorweir
