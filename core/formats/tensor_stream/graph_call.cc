#include "core/formats/tensor_stream/graph_rules.h"

namespace tensorweir {

TensorStreamCall::TensorStreamCall(GraphEdit& edit, const TensorStreamNode& node, std::string name,
                                   std::vector<const Node*> inputs)
    : node_(node),
      name_(std::move(name)),
      inputs_(std::move(inputs)),
      builder_(edit, Node{.name = name_}) {
  builder_.AcceptShapeDefects();
}

DType TensorStreamCall::type(std::string_view name, DType fallback) const {
  const DType dtype = TensorStreamType(attr(name));
  return dtype == DType::kInvalid ? fallback : dtype;
}

Dims TensorStreamCall::integers(std::string_view name) {
  const Tree& value = attr(name);
  if (const std::optional<int64_t> one = value.integer()) return {*one};
  Dims list;
  for (const TreePtr& item : value.items) {
    if (!item->integer()) Fail("its '", name, "' must be integers");
    list.push_back(item->integer().value_or(0));
  }
  return list;
}

Expr TensorStreamCall::in(int i) {
  if (i < 0 || i >= size()) {
    Fail("it has only ", size(), " inputs");
  } else if (inputs_[i]->outputs.empty()) {
    Fail("its input ", Quote(inputs_[i]->name), " has no value");
  }
  return builder_.status().ok() ? builder_.Wrap({inputs_[i], 0}) : Expr{&builder_};
}

Expr TensorStreamCall::As(DType dtype, const Expr& x) {
  return x.dtype() == dtype ? x : Op("Cast", {x}, {{"DstT", dtype}});
}

Exprs TensorStreamCall::Alike(int begin, int end) {
  Exprs inputs = {in(begin)};
  for (int i = begin + 1; i < std::min(end, size()); ++i) inputs.push_back(in(i));
  // A literal adopts the type of what it meets, unless that would drop its fraction.
  const auto weight = [](const Expr& x) {
    return std::tuple(kFloatTypes.contains(x.dtype()), x && x.edge.node->op_name != "Const",
                      SizeOf(x.dtype()));
  };
  const DType dtype = std::ranges::max(inputs, {}, weight).dtype();
  for (Expr& input : inputs) input = As(dtype, input);
  return inputs;
}

Expr TensorStreamCall::Floats(int i) {
  return kFloatTypes.contains(in(i).dtype()) ? in(i) : As(DType::kFloat32, in(i));
}

std::optional<int64_t> TensorStreamCall::Known(int i) {
  const Tensor value = in(i) ? in(i).edge.info().constant : Tensor();
  if (!value || !value.shape().empty() || !kIntegerTypes.contains(value.dtype()))
    return std::nullopt;
  return value.ToInts()[0];
}

Expr TensorStreamCall::Result(std::string_view op, const Exprs& inputs, NamedAttrs attrs,
                              std::vector<const Node*> controls) {
  Node result{.name = name_, .op_name = std::string(op), .controls = std::move(controls)};
  result.is_internal = attr("internal").is_true() || node_.name.starts_with("gradient_wrt_");
  for (const Expr& input : inputs) result.inputs.push_back(input.edge);
  return builder_.Add(std::move(result), std::move(attrs));
}

}  // namespace tensorweir
