#include "client/cpp/graph.h"

namespace tensorweir::client {

Attr::Attr(const Tensor& value) {
  v1::TensorProto& tensor = *proto.mutable_tensor();
  tensor.set_dtype(value.dtype());
  *tensor.mutable_tensor_shape() = OfShape(value.shape()).proto.shape();
  tensor.set_tensor_content(value.proto().data());
  for (const std::string& text : value.proto().strings()) tensor.add_string_val(text);
  for (const std::string& blob : value.proto().blobs()) tensor.add_string_val(blob);
}

Attr Attr::OfShape(const Shape& shape) {
  v1::AttrValue value;
  v1::TensorShapeProto& proto = *value.mutable_shape();
  for (int64_t size : shape) proto.add_dim()->set_size(size);
  return value;
}

std::string Graph::UniqueName(std::string_view base) {
  std::string name(base);
  while (!suffixes_.try_emplace(name, 0).second) name = absl::StrCat(base, "_", ++suffixes_[base]);
  return name;
}

Output Graph::Op(std::string_view op, const std::vector<Output>& inputs, const Attrs& attrs,
                 std::string_view name, const std::vector<Output>& after) {
  v1::NodeDef& node = *def_.add_node();
  node.set_name(UniqueName(name.empty() ? op : name));
  node.set_op(op);
  for (const Output& input : inputs) node.add_input(input.name());
  for (const Output& control : after) node.add_input("^" + control.node);
  for (const auto& [key, value] : attrs) (*node.mutable_attr())[key] = value.proto;
  return {this, node.name()};
}

Output Graph::Placeholder(std::string_view name, v1::DataType dtype, const Shape& shape) {
  return Op("Placeholder", {}, {{"dtype", dtype}, {"shape", Attr::OfShape(shape)}}, name);
}

Variable Graph::AddVariable(std::string_view name, v1::DataType dtype, const Shape& shape,
                            const Output& initial) {
  const Output handle =
      Op("VarHandleOp", {}, {{"dtype", dtype}, {"shape", Attr::OfShape(shape)}}, name);
  // TensorFlow does not fall back on the node's name, so a graph meant for it too has to spell it.
  (*def_.mutable_node()->rbegin()->mutable_attr())["shared_name"].set_s(handle.node);
  initializers_.push_back(Op("AssignVariableOp", {handle, initial}, {}, handle.node + "/init"));
  return {handle, Op("ReadVariableOp", {handle}, {}, handle.node + "/read"), initializers_.back()};
}

}  // namespace tensorweir::client
