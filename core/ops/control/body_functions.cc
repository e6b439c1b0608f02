#include "core/ops/control/body_functions.h"

#include <algorithm>

namespace tensorweir {

void BodyFunctions::Add(std::vector<Edge> results, absl::FunctionRef<bool(const Node&)> inside) {
  const Subgraph body = FindSubgraph(arguments_, results, {}, inside);
  arguments_.insert(arguments_.end(), body.captures.begin(), body.captures.end());
  controls_.insert(controls_.end(), body.controls.begin(), body.controls.end());
  parts_.push_back({.nodes = body.nodes, .results = std::move(results)});
}

FunctionRef BodyFunctions::Finish(int number, std::string_view name, bool returns_captures) {
  FunctionParts parts = parts_[number];
  parts.name = builder_.edit().UniqueFunctionName(name);
  parts.arguments = arguments_;
  if (returns_captures)
    parts.results.insert(parts.results.end(), arguments_.begin() + given_, arguments_.end());
  result_count_ = std::max(result_count_, parts.results.size());
  const absl::StatusOr<const Function*> function = AddFunction(builder_.edit(), parts);
  builder_.Fail(function.status());
  is_stateful_ |= function.ok() && !(*function)->effects.empty();
  return {parts.name};
}

std::vector<Expr> BodyFunctions::Call(const std::string& op, std::vector<Expr> inputs,
                                      NamedAttrs attrs, size_t count,
                                      std::vector<PartialShape> shapes) {
  for (const Edge& capture : std::span(arguments_).subspan(given_))
    inputs.push_back(builder_.Wrap(capture));
  if (!shapes.empty()) {
    shapes.resize(result_count_);
    attrs.emplace_back("output_shapes", std::move(shapes));
  }
  const std::vector<const Node*> own = builder_.RunAfter({});
  controls_.insert(controls_.end(), own.begin(), own.end());
  builder_.RunAfter(controls_);
  const Expr call = builder_.Op((is_stateful_ ? "" : "Stateless") + op, inputs, std::move(attrs));
  builder_.RunAfter({});
  std::vector<Expr> results;
  for (size_t i = 0; i < count; ++i) results.push_back(call.output(static_cast<int>(i)));
  return results;
}

}  // namespace tensorweir
