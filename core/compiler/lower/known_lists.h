// Evaluates ops on short lists at compile time, so that the lists need not exist at run time.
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

  // Returns the outputs of a function that suits Lowering::Rearrange. Returns nothing if the
  // function has to wait for the run, which is also where it reports any error.
  std::optional<Symbols> Evaluate(const Node& node, const HostFunction& function,
                                  const Symbols& inputs);

  // Returns a buffer in which the run has the real list, under the builder's guard.
  int Build(const std::shared_ptr<Object>& list);

 private:
  class SymbolicCall;

  std::optional<Value> Argument(const Node& node, int position, const Symbol& input);
  Tensor StandIn(const Array& array);
  Array Behind(const Tensor& tensor);

  ProgramBuilder& builder_;
  absl::flat_hash_map<std::shared_ptr<Buffer>, Array> arrays_;
  // The key is a list and a guard.
  absl::flat_hash_map<std::pair<std::shared_ptr<Object>, int>, int> built_;
};

}  // namespace tensorweir
