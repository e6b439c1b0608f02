// Optionals, in which the gradient of a conditional keeps what only one branch computed.

#include "core/ops/support/containers.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status Wrap(HostCall& call) {
  const auto optional = std::make_shared<Optional>();
  for (Value& input : call.inputs)
    RETURN_IF_ERROR(optional->Admit(optional->items.emplace_back(std::move(input))));
  call.outputs[0].object = optional;
  return absl::OkStatus();
}

absl::Status Unwrap(HostCall& call) {
  ASSIGN_OR_RETURN(const Optional* optional, ObjectAs<Optional>(call.inputs[0]));
  REQUIRE(!optional->items.empty(), "the optional has no value");
  REQUIRE(optional->items.size() == call.outputs.size(), "the optional has ",
          optional->items.size(), " components, not ", call.outputs.size());
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const Value& item = call.outputs[i] = optional->items[i];
    const DType dtype = item.tensor ? item.tensor.dtype() : item.object->dtype();
    REQUIRE(dtype == call.node.outputs[i].dtype, "component ", i, " is ", dtype, ", not ",
            call.node.outputs[i].dtype);
  }
  return absl::OkStatus();
}

bool CarriesGradient(DType dtype) {
  return kRealOrComplexTypes.contains(dtype) || dtype == DType::kVariant;
}

void WrapGradient(Backprop& g) {
  const Expr parts = Op("OptionalGetValue", {g.grad()},
                        {{"output_types", g.attr<std::vector<DType>>("Toutput_types")}});
  for (int i = 0; i < g.num_inputs(); ++i) {
    if (CarriesGradient(g.input(i).dtype())) g.Set(i, parts.output(i));
  }
}

void UnwrapGradient(Backprop& g) {
  std::vector<Expr> parts;
  for (int i = 0; i < std::ssize(g.node().outputs); ++i)
    parts.push_back(CarriesGradient(g.output(i).dtype()) ? g.grad(i) : g.output(i));
  g.Set(0, Op("OptionalFromValue", parts));
}

void Declare(OpRegistry& ops) {
  ops.Add("OptionalNone() -> (optional: variant)")
      .Summary("An optional with no value.")
      .Shape(ScalarShape)
      .Lower(Rearranging(Wrap));
  ops.Add("OptionalFromValue(components: Toutput_types) -> (optional: variant)")
      .Summary("An optional that holds its inputs.")
      .TypeList("Toutput_types", kAllTypes)
      .TakesObjects()
      .Shape(ScalarShape)
      .Lower(Rearranging(Wrap))
      .Gradient(WrapGradient);
  ops.Add("OptionalGetValue(optional: variant) -> (components: output_types)")
      .Summary("What an optional holds.")
      .TypeList("output_types", kAllTypes)
      .Optional("output_shapes", std::vector<PartialShape>())
      .Shape(HintedShapes)
      .Lower(Rearranging(Unwrap))
      .Gradient(UnwrapGradient);
  ops.Add("OptionalHasValue(optional: variant) -> (has_value: bool)")
      .Summary("Whether an optional holds anything.")
      .Shape(ScalarShape)
      .Lower(Rearranging([](HostCall& call) -> absl::Status {
        ASSIGN_OR_RETURN(const Optional* optional, ObjectAs<Optional>(call.inputs[0]));
        return call.Set(Tensor::Of<bool>({}, {!optional->items.empty()}));
      }));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
