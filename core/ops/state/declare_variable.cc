// A variable, its first value and its initializer, as one composite node.

#include <cmath>
#include <numbers>

#include "core/graph/variables.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// Returns how many inputs and outputs a weight connects, for a matrix or a convolution's filter.
std::pair<double, double> Fans(const Dims& shape) {
  const auto size = static_cast<double>(std::max<int64_t>(NumElements(shape), 1));
  if (shape.size() < 2 || NumElements(shape) == 0) return {size, size};
  return {size / static_cast<double>(shape.back()), size / static_cast<double>(shape.end()[-2])};
}

Expr FirstValue(GraphBuilder& b, const Node& node) {
  const auto dtype = node.attr<DType>("dtype");
  const auto& declared = node.attr<PartialShape>("shape");
  std::string kind = node.attr<std::string>("initializer");
  if (kind.empty()) kind = kFloatTypes.contains(dtype) ? "glorot_uniform" : "zeros";
  if (!declared.is_known())
    b.Fail(InvalidArgument("an initializer needs the whole shape, not ", declared));
  b.Fail(CheckShape(dtype, declared.dims()));
  if (!b.status().ok()) return {&b};
  const Expr shape = b.Constant(Tensor::Vector(DType::kInt64, declared.dims()));
  if (kind == "zeros")
    return Op("Fill",
              {shape, dtype == DType::kString ? b.Constant(Tensor::Of<std::string>({}, {""}))
                                              : b.Scalar(dtype, 0)});
  const bool is_random = kind != "ones" && kind != "constant";
  if (!(is_random ? kFloatTypes : kFixedSizeTypes).contains(dtype))
    b.Fail(InvalidArgument("the initializer '", kind, "' cannot make ", dtype));
  if (!b.status().ok()) return {&b};
  if (!is_random)
    return Op("Fill", {shape, b.Scalar(dtype, kind == "ones" ? 1 : node.attr<float>("value"))});

  const auto draw = [&](const char* op, double offset, double scale) {
    return offset +
           scale * Op(op, {shape}, {{"dtype", dtype}, {"seed", node.attr<int64_t>("seed")}});
  };
  if (kind == "uniform")
    return draw("RandomUniform", node.attr<float>("minval"),
                node.attr<float>("maxval") - node.attr<float>("minval"));
  if (kind == "normal" || kind == "truncated_normal")
    return draw(kind == "normal" ? "RandomStandardNormal" : "TruncatedNormal",
                node.attr<float>("mean"), node.attr<float>("stddev"));
  const auto [fan_in, fan_out] = Fans(declared.dims());
  const double deviation = std::sqrt(2 / (kind.starts_with("he") ? fan_in : fan_in + fan_out));
  // This is the deviation of a standard normal distribution that is cut at 2.
  constexpr double kTruncatedDeviation = 0.87962566103423978;
  const double limit = std::numbers::sqrt3 * deviation;
  return kind.ends_with("uniform") ? draw("RandomUniform", -limit, 2 * limit)
                                   : draw("TruncatedNormal", 0, deviation / kTruncatedDeviation);
}

std::vector<Expr> Expand(GraphBuilder& b, const Node& node, const std::vector<Expr>& inputs) {
  if (inputs.size() > 1) b.Fail(InvalidArgument("takes at most one input, its first value"));
  // Only the read waits for the control inputs, so that initializing runs none of them.
  const std::vector<const Node*> controls = b.RunAfter({});
  const Expr first = b.NamedOp(node.name + "/initial_value", "Identity",
                               {inputs.empty() ? FirstValue(b, node) : inputs[0]});
  const Expr handle =
      b.NamedOp(node.name + "/handle", "VarHandleOp", {},
                {{"dtype", first.dtype()}, {"shape", first.shape()}, {"shared_name", node.name}});
  b.NamedOp(node.name + "/Assign", "AssignVariableOp", {handle, first});
  b.RunAfter(controls);
  std::vector<std::string> collections = node.attr<std::vector<std::string>>("collections");
  collections.emplace_back(kAllVariables);
  if (node.attr<bool>("trainable") && kFloatTypes.contains(first.dtype()))
    collections.emplace_back(kTrainableVariables);
  const Expr value = b.NamedOp(node.name, "ReadVariableOp", {handle});
  for (const std::string& collection : collections) {
    if (value) b.edit().AddToCollection(collection, *value.edge.node);
  }
  return {value};
}

void Declare(OpRegistry& ops) {
  ops.Add("DeclareVariable(initial_value: Tinitial) -> (value: dtype)")
      .Summary("A new variable's value. InitializeVariables gives it its first.")
      .TypeList("Tinitial", kTensorTypes)
      .Type("dtype", kTensorTypes, DType::kFloat32)
      .Optional("shape", PartialShape(Dims{}))
      .Optional("initializer", "")
      .OneOf({"", "zeros", "ones", "constant", "uniform", "normal", "truncated_normal",
              "glorot_uniform", "glorot_normal", "he_uniform", "he_normal"})
      .Optional("value", 0.0F)
      .Optional("minval", -0.05F)
      .Optional("maxval", 0.05F)
      .Optional("mean", 0.0F)
      .Optional("stddev", 0.05F)
      .Optional("seed", int64_t{0})
      .Optional("trainable", true)
      .Optional("collections", std::vector<std::string>())
      .Has(Effect::kReads)
      .Expands(Expand);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
