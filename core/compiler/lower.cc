#include <deque>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/node_lowerer.h"
#include "core/compiler/passes.h"

namespace tensorweir {
namespace {

absl::Status CheckFeed(const Request::Feed& feed) {
  const Node& node = *feed.edge.node;
  if (node.op == nullptr) return absl::OkStatus();  // Its consumers check the type.
  const TensorInfo& info = feed.edge.info();
  if (feed.type.dtype != info.dtype)
    return InvalidArgument("was fed ", feed.type, ", but needs ", info.dtype);
  if (node.op->checks_feeds && !info.shape.IsCompatible(feed.type.shape)) {
    return InvalidArgument("was fed shape ", ShapeString(feed.type.shape), ", but needs ",
                           info.shape);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Lower(const Request& request, std::span<const Node* const> nodes,
                   Environment& environment, Program& program) {
  NodeLowerer lowerer(program, environment);
  std::deque<Symbol> symbols;
  absl::flat_hash_map<Edge, const Symbol*> by_edge;
  by_edge.reserve(nodes.size());
  const auto define = [&](const Edge& edge, Symbol symbol) {
    return by_edge.try_emplace(edge, &symbols.emplace_back(std::move(symbol))).second;
  };

  for (const Request::Feed& feed : request.feeds) {
    RETURN_IF_ERROR(feed.edge.node->Blame(CheckFeed(feed)));
    if (!define(feed.edge, lowerer.Argument(feed.type))) {
      return feed.edge.node->Blame(InvalidArgument("output ", feed.edge.port, " is fed twice"));
    }
  }
  for (const Node* node : nodes) {
    if (node->op == nullptr) return node->defect;
    std::vector<Symbol> inputs;
    inputs.reserve(node->inputs.size());
    for (const Edge& input : node->inputs) inputs.push_back(*by_edge.at(input));
    ASSIGN_OR_RETURN(std::vector<Symbol> outputs, lowerer.Lower(*node, std::move(inputs)));
    // An output that is fed is defined already, and stays so.
    for (int port = 0; port < std::ssize(outputs); ++port)
      define({node, port}, std::move(outputs[port]));
  }
  for (const Edge& fetch : request.fetches)
    RETURN_IF_ERROR(fetch.node->Blame(lowerer.AddResult(*by_edge.at(fetch))));
  return absl::OkStatus();
}

absl::Status LowerNode(const Node& node, std::span<const Value> inputs, Environment& environment,
                       Program& program) {
  NodeLowerer lowerer(program, environment);
  std::vector<Symbol> symbols;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const auto& [tensor, object] = inputs[i];
    Symbol& symbol = symbols.emplace_back(
        lowerer.Argument(tensor ? std::optional(tensor.type()) : std::nullopt));
    if (!tensor) {
      symbol = Symbol::Of(std::static_pointer_cast<Variable>(object));
    } else if (node.input_arg(i).is_constant) {
      // A copy, since sharing a variable's buffer would stop it from being updated in place.
      ASSIGN_OR_RETURN(Tensor copy, tensor.Clone());
      symbol = lowerer.Constant(std::move(copy));
    }
  }
  ASSIGN_OR_RETURN(const std::vector<Symbol> outputs, lowerer.Lower(node, std::move(symbols)));
  for (const Symbol& output : outputs) RETURN_IF_ERROR(node.Blame(lowerer.AddResult(output)));
  return absl::OkStatus();
}

}  // namespace tensorweir
