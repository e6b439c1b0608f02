// The datasets that call a function on each element. The calls are made one at a time, in order.

#include "core/ops/datasets/cursor.h"

namespace tensorweir::tf_data {
namespace {

absl::StatusOr<int64_t> MeasureMap(const Dataset& dataset) {
  return dataset.Flag("preserve_cardinality", false) ? dataset.source().cardinality() : kUncounted;
}

NextElement NextMapped(Reader& reader, Cursor& cursor) {
  return reader.Transform(
      cursor, [&](const Element& element) { return reader.Call(*cursor.dataset, element); });
}

// Returns the next element, or the end, and says whether the predicate holds for it.
NextElement NextTested(Reader& reader, Cursor& cursor, bool& holds) {
  return reader.Transform(cursor, [&](const Element& element) -> NextElement {
    ASSIGN_OR_RETURN(const Element verdict, reader.Call(*cursor.dataset, element, "predicate"));
    REQUIRE(verdict.size() == 1 && verdict[0].tensor.type() == TensorType{DType::kBool},
            "its predicate must return one bool scalar");
    holds = verdict[0].tensor.elements<bool>()[0];
    return element;
  });
}

NextElement NextFiltered(Reader& reader, Cursor& cursor) {
  for (bool holds = false;;) {
    ASSIGN_OR_RETURN(Element element, NextTested(reader, cursor, holds));
    if (holds || element.empty()) return element;
  }
}

NextElement NextWhileTrue(Reader& reader, Cursor& cursor) {
  bool holds = false;
  ASSIGN_OR_RETURN(Element element, NextTested(reader, cursor, holds));
  return holds ? std::move(element) : Element();
}

// The buffer has the state, and after it any element that an interruption left.
NextElement NextScanned(Reader& reader, Cursor& cursor) {
  const std::span<const Value> initial = cursor.dataset->inputs("initial_state");
  ElementQueue& buffer = cursor.buffer;
  if (buffer.empty()) RETURN_IF_ERROR(buffer.Push({initial.begin(), initial.end()}));
  RETURN_IF_ERROR(reader.Fill(cursor, 2));
  if (buffer.size() < 2) return Element();
  Element arguments = buffer[0];
  std::ranges::copy(buffer[1], std::back_inserter(arguments));
  NextElement results = reader.Call(*cursor.dataset, std::move(arguments));
  if (!IsInterruption(results.status())) buffer.Take(1);
  if (!results.ok() || results->empty()) return results;
  REQUIRE(results->size() > initial.size(), "its function must return the ", initial.size(),
          " values of the state, and then an element");
  const auto element = results->begin() + std::ssize(initial);
  buffer.Clear();
  // The next state takes no more than the last, and the element must not be lost for it.
  buffer.Push({results->begin(), element}).IgnoreError();
  return Element(element, results->end());
}

constexpr char kMapInputs[] = "(input_dataset: variant, other_arguments: Targuments";

OpDef& AddMap(OpRegistry& ops, const char* name, const char* more) {
  return WithFunction(
             AddDatasetOp(ops, absl::StrCat(name, kMapInputs, more, ")"), {NextMapped, MeasureMap}))
      .Summary("A dataset of what `f` makes of each element.")
      .Optional("preserve_cardinality", false);
}

std::vector<Expr> ExpandMapAndBatch(GraphBuilder& builder, const Node& node,
                                    const std::vector<Expr>& inputs) {
  // TensorFlow needs the elements' types on each node, should the graph be exported.
  NamedAttrs attrs = node.named_attrs();
  const size_t components = node.attr<std::vector<DType>>("output_types").size();
  attrs.emplace_back("output_shapes", std::vector<PartialShape>(components));
  const Expr mapped = builder.Op("MapDataset", {inputs.begin(), inputs.end() - 3}, attrs);
  return {builder.NamedOp(node.name, "BatchDatasetV2", {mapped, inputs.end()[-3], inputs.back()},
                          node.named_attrs())};
}

void Declare(OpRegistry& ops) {
  AddMap(ops, "MapDataset", "");
  AddMap(ops, "ParallelMapDataset", ", num_parallel_calls: int32");
  AddMap(ops, "ParallelMapDatasetV2", ", num_parallel_calls: int64");
  WithFunction(
      WithElementTypes(ops.Add(absl::StrCat("MapAndBatchDataset", kMapInputs,
                                            ", batch_size: int64, num_parallel_calls: int64, "
                                            "drop_remainder: bool) -> (handle: variant)"))))
      .Summary("A dataset of batches of what `f` makes of each element.")
      .Optional("preserve_cardinality", false)
      .Expands(ExpandMapAndBatch);
  WithFunction(AddDatasetOp(ops, absl::StrCat("FilterDataset", kMapInputs, ")"), {NextFiltered}),
               "predicate")
      .Summary("A dataset of the elements for which the predicate holds.");
  WithFunction(
      AddDatasetOp(ops, absl::StrCat("TakeWhileDataset", kMapInputs, ")"), {NextWhileTrue}),
      "predicate")
      .Summary("A dataset of the elements before the first for which the predicate fails.");
  WithFunction(AddDatasetOp(ops,
                            "ScanDataset(input_dataset: variant, initial_state: Tstate, "
                            "other_arguments: Targuments)",
                            {NextScanned, MeasureMap}))
      .Summary("A dataset of what `f` makes of each element and of a state, which it also updates.")
      .TypeList("Tstate", kAllTypes)
      .Optional("preserve_cardinality", false);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
