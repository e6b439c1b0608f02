#include "core/graph/builder.h"

namespace tensorweir {

Node GraphBuilder::NewNode(std::string_view op, std::string_view name) {
  Node node;
  node.op_name = op;
  node.name = edit_.UniqueName(
      absl::StrCat(scope_, "/", subject_ == nullptr ? "" : subject_->name + "/", name));
  if (subject_ != nullptr) node.device = subject_->device;
  return node;
}

Expr GraphBuilder::Add(Node node, NamedAttrs attrs) {
  if (!status_.ok()) return {this};
  const absl::StatusOr<const Node*> added = edit_.Add(std::move(node), std::move(attrs));
  Fail(added.ok() ? (*added)->defect : added.status());
  return status_.ok() ? Wrap({*added, 0}) : Expr{this};
}

Expr GraphBuilder::Op(std::string_view op, const std::vector<Expr>& inputs, NamedAttrs attrs) {
  Node node = NewNode(op, op);
  for (const Expr& input : inputs) node.inputs.push_back(input.edge);
  return Add(std::move(node), std::move(attrs));
}

const Node* GraphBuilder::Group(std::string_view name, const std::vector<Expr>& members) {
  Node node = NewNode("NoOp", name);
  for (const Expr& member : members) node.controls.push_back(member.edge.node);
  return Add(std::move(node), {}).edge.node;
}

Expr GraphBuilder::Variable(DType dtype, const Dims& shape) {
  Node node = NewNode("VarHandleOp", "state");
  // TensorFlow does not fall back on the node's name, so an exported graph has to spell it.
  NamedAttrs attrs = {{"dtype", dtype}, {"shape", PartialShape(shape)}, {"shared_name", node.name}};
  return Add(std::move(node), std::move(attrs));
}

Expr GraphBuilder::Constant(Tensor value) {
  return Op("Const", {}, {{"value", Literal::Of(std::move(value))}});
}

}  // namespace tensorweir
