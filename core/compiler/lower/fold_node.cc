#include "core/compiler/lower/fold_node.h"

#include <algorithm>

#include "core/compiler/lower/lowerer.h"

namespace tensorweir {

std::optional<std::vector<Tensor>> FoldNode(const Node& node, std::span<const Tensor> inputs,
                                            const Environment& environment) {
  if (!std::ranges::equal(inputs, node.input_types, {}, &Tensor::dtype)) return std::nullopt;
  Program program;
  Lowerer lowerer(program, environment);
  ProgramBuilder& builder = lowerer.builder;
  builder.WorkFor(&node);
  Symbols symbols;
  for (const Tensor& input : inputs) symbols.push_back(Symbol::Of(builder.Constant(input)));
  const absl::StatusOr<Symbols> outputs =
      lowerer.LowerOp(node, std::move(symbols), /*may_defer=*/false);
  // An instruction is work that was left to a run, such as a check that fails.
  if (!outputs.ok() || !builder.TakeStatus().ok() || !program.instructions.empty())
    return std::nullopt;
  std::vector<Tensor> values;
  for (const Symbol& output : *outputs) {
    if (!output.array || !builder.IsConstant(*output.array)) return std::nullopt;
    absl::StatusOr<Tensor> value = output.array->size() == 0
                                       ? Tensor::Allocate({output.dtype, output.array->shape()})
                                       : builder.ValueOf(*output.array);
    if (!value.ok()) return std::nullopt;
    values.push_back(*std::move(value));
  }
  return values;
}

}  // namespace tensorweir
