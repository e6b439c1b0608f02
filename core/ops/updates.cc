// Optimizer steps. Each is elementwise, and fuses into one pass that updates in place.
#include <map>

#include "absl/strings/str_split.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// A step's inputs by name. A rule replaces the variables among them with their new values.
using Terms = std::map<std::string, Array, std::less<>>;
using Rule = void (*)(const Node& node, Terms& t);

absl::Status UpdateShape(ShapeContext& c) {
  PartialShape shape;
  for (int i = 0; i < c.num_inputs(); ++i) {
    const bool is_variable = c.input(i).dtype == DType::kResource;
    if (is_variable || c.node().input_arg(i).name == "grad" ||
        c.node().input_arg(i).name == "delta") {
      ASSIGN_OR_RETURN(shape, MergeShapes(shape, is_variable ? VariableShape(c, i) : c.shape(i)));
    } else {
      RETURN_IF_ERROR(c.RequireRank(i, 0));
    }
  }
  return absl::OkStatus();
}

absl::Status LowerUpdate(Lowering& l, Rule rule) {
  const std::vector<ArgDef>& args = l.node().op->inputs;
  const auto dtype = l.attr<DType>("T");
  Terms terms;
  for (int i = 0; i < l.num_inputs(); ++i) {
    ASSIGN_OR_RETURN(const Array term,
                     args[i].type == DType::kResource ? l.Read(i, dtype) : l.input(i));
    terms[args[i].name] = Widen(term);
  }
  rule(l.node(), terms);
  for (auto& [name, term] : terms) term = Cast(term, dtype);
  for (int i = 0; i < l.num_inputs(); ++i) {
    if (args[i].type == DType::kResource) l.Write(i, terms[args[i].name]);
  }
  return absl::OkStatus();
}

// `variables` and `others` are the inputs' names. Of the others, all are scalars but the gradient.
OpDef& Update(OpRegistry& ops, std::string_view name, std::string_view variables,
              std::string_view others, Rule rule) {
  std::string args;
  for (std::string_view arg : absl::StrSplit(variables, ' '))
    absl::StrAppend(&args, arg, ": resource, ");
  for (std::string_view arg : absl::StrSplit(others, ' ')) absl::StrAppend(&args, arg, ": T, ");
  args.resize(args.size() - 2);
  return ops.Add(absl::StrCat("ResourceApply", name, "(", args, ")"))
      .Type("T", kFloatTypes)
      .Optional("use_locking", false)
      .Has(Effect::kWrites)
      .Shape(UpdateShape)
      .Lower([rule](Lowering& l) { return LowerUpdate(l, rule); });
}

void GradientDescent(const Node&, Terms& t) { t["var"] = t["var"] - t["alpha"] * t["delta"]; }

void Adam(const Node& node, Terms& t) {
  const Array rate = t["lr"] * Sqrt(1 - t["beta2_power"]) / (1 - t["beta1_power"]);
  const Array forget1 = 1 - t["beta1"];
  const Array forget2 = 1 - t["beta2"];
  t["m"] = t["m"] + (t["grad"] - t["m"]) * forget1;
  t["v"] = t["v"] + (Square(t["grad"]) - t["v"]) * forget2;
  const Array direction =
      node.attr<bool>("use_nesterov") ? t["grad"] * forget1 + t["beta1"] * t["m"] : t["m"];
  t["var"] = t["var"] - direction * rate / (Sqrt(t["v"]) + t["epsilon"]);
}

void Declare(OpRegistry& ops) {
  Update(ops, "GradientDescent", "var", "alpha delta", GradientDescent)
      .Summary("var -= alpha * delta");
  Update(ops, "Adam", "var m v", "beta1_power beta2_power lr beta1 beta2 epsilon grad", Adam)
      .Summary("One step of Adam. The powers are the betas raised to the step's number.")
      .Optional("use_nesterov", false);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
