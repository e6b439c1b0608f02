#pragma once

#include <memory>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/ir/program_builder.h"
#include "core/compiler/lower/symbol.h"

namespace tensorweir {

// Follows short lists and optionals through a program as it is built, so that taking an element
// gives the array that was put in. They are made by the ops' own functions, but hold only each
// other and stand-ins: tensors that have a type and no elements.
class KnownLists {
 public:
  explicit KnownLists(ProgramBuilder& builder) : builder_(builder) {}

  // The outputs of a function that suits Lowering::Rearrange. Absent if it has to wait for the run,
  // which is also where it reports any error.
  std::optional<Symbols> Evaluate(const Node& node, const HostFunction& function,
                                  const Symbols& inputs);

  // A buffer that has the real list, under the builder's guard.
  int Build(const std::shared_ptr<Object>& list);

 private:
  class Call;

  std::optional<Value> Argument(const Node& node, int position, const Symbol& input);
  Tensor StandIn(const Array& array);
  Array Behind(const Tensor& tensor);

  ProgramBuilder& builder_;
  absl::flat_hash_map<std::shared_ptr<Buffer>, Array> arrays_;
  absl::flat_hash_map<std::pair<std::shared_ptr<Object>, int>, int> built_;  // By list and guard.
};

}  // namespace tensorweir
