// The ops that read a whole dataset within one run.

#include "core/ops/datasets/cursor.h"

namespace tensorweir::tf_data {
namespace {

// `reduce` returns the node's outputs.
OpDef::LowerRule Reading(NextElement (*reduce)(Reader&, Cursor&)) {
  return [reduce](Lowering& l) {
    return l.Compute([reduce, &files = l.files()](HostCall& call) -> absl::Status {
      ASSIGN_OR_RETURN(std::shared_ptr<Dataset> dataset, Dataset::In(call.inputs[0]));
      Reader reader(call, files);
      Cursor cursor(std::move(dataset));
      ASSIGN_OR_RETURN(Element results, reduce(reader, cursor));
      RETURN_IF_ERROR(CheckElement(call.node, results));
      std::ranges::move(results, call.outputs.begin());
      return absl::OkStatus();
    });
  };
}

NextElement Fold(Reader& reader, Cursor& cursor) {
  HostCall& call = reader.call();
  const std::span<Value> initial =
      call.inputs.subspan(1, call.attr<std::vector<DType>>("Tstate").size());
  const std::span<const Value> captures = call.inputs.subspan(1 + initial.size());
  for (Element state(std::move_iterator(initial.begin()), std::move_iterator(initial.end()));;) {
    ASSIGN_OR_RETURN(Element element, reader.Next(cursor));
    if (element.empty()) return state;
    std::ranges::move(element, std::back_inserter(state));
    std::ranges::copy(captures, std::back_inserter(state));
    ASSIGN_OR_RETURN(state, call.Call(call.attr<FunctionRef>("f"), std::move(state)));
    REQUIRE(state.size() == initial.size(), "its function must return the ", initial.size(),
            " values of the state, not ", state.size());
  }
}

NextElement TakeOnlyElement(Reader& reader, Cursor& cursor) {
  ASSIGN_OR_RETURN(Element element, reader.Next(cursor));
  REQUIRE(!element.empty(), "the dataset is empty, but must have one element");
  ASSIGN_OR_RETURN(const Element another, reader.Next(cursor));
  REQUIRE(another.empty(), "the dataset has more than one element");
  return element;
}

absl::Status GiveCardinality(HostCall& call) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Dataset> dataset, Dataset::In(call.inputs[0]));
  return call.Set(Tensor::Of<int64_t>({}, {dataset->cardinality()}));
}

void Declare(OpRegistry& ops) {
  const auto add = [&](const char* head) -> OpDef& {
    return WithElementTypes(ops.Add(absl::StrCat(head, " -> (components: output_types)")),
                            /*are_required=*/true)
        .TakesObjects()
        .Has(Effect::kReads)
        .Waits()
        .Shape(HintedShapes);
  };
  WithFunction(add("ReduceDataset(input_dataset: variant, initial_state: Tstate, other_arguments: "
                   "Targuments)"))
      .Summary("The state after `f` has updated it with each element.")
      .TypeList("Tstate", kAllTypes)
      .Lower(Reading(Fold));
  add("DatasetToSingleElement(dataset: variant)")
      .Summary("The element of a dataset that has only one.")
      .Lower(Reading(TakeOnlyElement));
  ops.Add("DatasetCardinality(input_dataset: variant) -> (cardinality: int64)")
      .Summary(
          "How many elements a dataset has: -1 if they have no end, and -2 if it is not known.")
      .Shape(ScalarShape)
      .Lower(OnHost(GiveCardinality));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
