#include "core/graph/builder.h"

namespace tensorweir {

Node GraphBuilder::NewNode(std::string_view op, std::string_view name) {
  Node node;
  node.op_name = op;
  node.name = edit_.UniqueName(
      absl::StrCat(scope_, "/", subject_ == nullptr ? "" : subject_->name + "/", name));
  node.device = subject_ != nullptr ? subject_->device : device_;
  node.controls = controls_;
  node.is_internal = is_internal_;
  return node;
}

Expr GraphBuilder::Add(Node node, NamedAttrs attrs) {
  if (!status_.ok()) return {this};
  const absl::StatusOr<const Node*> added = edit_.Add(std::move(node), std::move(attrs));
  Fail(added.status());
  if (added.ok() && !(accepts_defects_ && (*added)->op != nullptr)) Fail((*added)->import_error);
  return status_.ok() ? Wrap({*added, 0}) : Expr{this};
}

Expr GraphBuilder::Op(std::string_view op, const std::vector<Expr>& inputs, NamedAttrs attrs) {
  Node node = NewNode(op, op);
  for (const Expr& input : inputs) node.inputs.push_back(input.edge);
  return Add(std::move(node), std::move(attrs));
}

Expr GraphBuilder::NamedOp(std::string name, std::string_view op, const std::vector<Expr>& inputs,
                           NamedAttrs attrs) {
  Node node = NewNode(op, op);
  node.is_internal = is_internal_ && scope_ != name + kParts;
  node.name = std::move(name);
  for (const Expr& input : inputs) node.inputs.push_back(input.edge);
  return Add(std::move(node), std::move(attrs));
}

const Node* GraphBuilder::Group(std::string_view name, const std::vector<Expr>& members) {
  Node node = NewNode("NoOp", name);
  for (const Expr& member : members) node.controls.push_back(member.edge.node);
  return Add(std::move(node), {}).edge.node;
}

Expr GraphBuilder::Variable(DType dtype, const Dims& shape, std::string_view name,
                            std::string_view op) {
  Node node = NewNode(op, name);
  // TensorFlow does not fall back on the node's name, so an exported graph has to spell it.
  NamedAttrs attrs = {{"dtype", dtype}, {"shape", PartialShape(shape)}, {"shared_name", node.name}};
  return Add(std::move(node), std::move(attrs));
}

Expr GraphBuilder::Constant(Tensor value) {
  return Op("Const", {}, {{"value", Literal::Of(std::move(value))}});
}

absl::StatusOr<const Node*> ExpandComposite(GraphEdit& edit, const Node& composite) {
  GraphBuilder builder(edit, composite);
  std::vector<Expr> inputs;
  for (size_t i = 0; i < composite.inputs.size(); ++i) {
    inputs.push_back(builder.Wrap(composite.inputs[i]));
    // An unsupported node has no type of its own.
    if (inputs[i].dtype() != composite.input_types[i])
      inputs[i] = Op("Identity", {inputs[i]}, {{"T", composite.input_types[i]}});
  }
  RETURN_IF_ERROR(builder.status());
  const std::vector<Expr> results = composite.op->expand(builder, composite, inputs);
  // The client asked for the composite, so an error in one of its parts is put down to it.
  if (const absl::Status& status = builder.status(); !status.ok())
    return composite.WithNodeContext({status.code(), status.message()});
  if (const Node* own = edit.Find(composite.name)) return own;
  const Expr named =
      builder.NamedOp(composite.name, results.size() == 1 ? "Identity" : "IdentityN", results);
  RETURN_IF_ERROR(builder.status());
  return named.edge.node;
}

}  // namespace tensorweir
