#include "core/ops/datasets/cursor.h"

#include "absl/cleanup/cleanup.h"

namespace tensorweir::tf_data {
namespace {

// An empty queue takes a block of its own.
constexpr int64_t kCursorBytes = sizeof(Cursor) + 640;

thread_local int depth = 0;

}  // namespace

NextElement Reader::Next(Cursor& cursor) {
  RETURN_IF_ERROR(call_.Pause(/*yield=*/false));
  if (cursor.has_ended) return Element();
  if (depth == kMaxDepth) return ResourceExhausted("datasets may nest only ", kMaxDepth, " deep");
  if (cursor.charge.bytes() == 0) RETURN_IF_ERROR(cursor.charge.Set(kCursorBytes));
  ++depth;
  const absl::Cleanup leave = [] { --depth; };
  NextElement next = cursor.dataset->kind().next(*this, cursor);
  if (!next.ok()) return cursor.dataset->node().WithNodeContext(next.status());
  if (next->empty()) {
    cursor.has_ended = true;
    cursor.buffer.Clear();
    cursor.inputs.clear();
    cursor.scratch = nullptr;
  }
  return next;
}

NextElement Reader::Pull(Cursor& cursor, int source) {
  if (source >= std::ssize(cursor.inputs)) cursor.inputs.resize(source + 1);
  if (cursor.inputs[source] == nullptr) {
    cursor.inputs[source] = std::make_unique<Cursor>(
        std::static_pointer_cast<Dataset>(cursor.dataset->inputs()[source].object));
  }
  return Next(*cursor.inputs[source]);
}

absl::Status Reader::Fill(Cursor& cursor, int64_t size) {
  while (cursor.buffer.size() < size) {
    ASSIGN_OR_RETURN(Element element, Pull(cursor));
    if (element.empty()) break;
    RETURN_IF_ERROR(cursor.buffer.Push(std::move(element)));
  }
  return absl::OkStatus();
}

NextElement Reader::Transform(Cursor& cursor, absl::FunctionRef<NextElement(const Element&)> use) {
  RETURN_IF_ERROR(Fill(cursor, 1));
  if (cursor.buffer.empty()) return Element();
  NextElement result = use(cursor.buffer[0]);
  if (!IsInterruption(result.status())) cursor.buffer.Take();
  return result;
}

NextElement Reader::Call(const Dataset& dataset, Element arguments, std::string_view function,
                         std::string_view captures) {
  std::ranges::copy(dataset.inputs(captures), std::back_inserter(arguments));
  const auto& callee = dataset.node().attr<FunctionRef>(function);
  NextElement results = call_.Call(callee, std::move(arguments));
  if (IsEndOfData(results.status())) {
    return dataset.Flag("preserve_cardinality", true)
               ? InvalidArgument("function ", Quote(callee.name), " reached an iterator's end")
               : NextElement(Element());
  }
  RETURN_IF_ERROR(results.status());
  REQUIRE(!results->empty(), "function ", Quote(callee.name), " must have a result");
  for (Value& result : *results) {
    REQUIRE(result.tensor || result.object->nesting() < kMaxNesting, "function ",
            Quote(callee.name), " must not return an iterator or a stack");
    ASSIGN_OR_RETURN(result.tensor, result.tensor.In(nullptr));
    RETURN_IF_ERROR(result.tensor.ChargeForText());
  }
  return results;
}

absl::StatusOr<std::unique_ptr<Cursor>> Reader::Open(const Element& results) {
  REQUIRE(results.size() == 1, "its function must return one dataset, not ", results.size(),
          " values");
  ASSIGN_OR_RETURN(std::shared_ptr<Dataset> dataset, Dataset::In(results[0]));
  return std::make_unique<Cursor>(std::move(dataset));
}

absl::StatusOr<int64_t> Reader::ScalarIn(const Element& results, DType dtype) {
  REQUIRE(results.size() == 1 && results[0].tensor.type() == TensorType{dtype},
          "needs one scalar of ", dtype, " from its function or its selector");
  return results[0].tensor.ToInts()[0];
}

}  // namespace tensorweir::tf_data
