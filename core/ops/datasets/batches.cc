// The datasets that join elements into batches, or take batches apart.

#include "core/ops/datasets/cursor.h"
#include "core/ops/support/containers.h"
#include "core/ops/support/pacer.h"
#include "core/tensor/text_limit.h"

namespace tensorweir::tf_data {
namespace {

using Stacker = absl::StatusOr<Value> (*)(const Dataset&, const ElementQueue&, size_t component);

absl::StatusOr<Value> StackVariants(const ElementQueue& elements, size_t component) {
  const auto batch = std::make_shared<VariantBatch>();
  for (const Element& element : elements) {
    REQUIRE(element[component].object != nullptr &&
                element[component].object->dtype() == DType::kVariant,
            "only tensors of one type, or variants, can be batched");
    RETURN_IF_ERROR(batch->Admit(batch->items.emplace_back(element[component])));
  }
  RETURN_IF_ERROR(batch->Recharge());
  return Value{.object = batch};
}

absl::StatusOr<Value> Stack(const Dataset&, const ElementQueue& elements, size_t component) {
  const Tensor& first = elements[0][component].tensor;
  if (!first) return StackVariants(elements, component);
  for (const Element& element : elements) {
    REQUIRE(element[component].tensor.type() == first.type(), "cannot batch ", first.type(),
            " with ", element[component].tensor.type(), "; pad them, as `padded_batch` does");
  }
  ASSIGN_OR_RETURN(Tensor batch,
                   Tensor::Allocate({first.dtype(), Join({elements.size()}, first.shape())}));
  for (int64_t row = 0, size = first.size(); row < elements.size(); ++row) {
    CopyElements(elements[row][component].tensor, 0, batch, row * size, size);
    Pacer::Count(size);
  }
  return Value{std::move(batch)};
}

// Copies `part` into the corner of the block of `whole` that starts at `start` and has `shape`.
void CopyIntoCorner(const Tensor& part, Tensor& whole, int64_t start, const Dims& shape) {
  const int64_t width = shape.empty() ? 1 : part.shape().back();
  for (int64_t first = 0, size = part.size(); first < size; first += width) {
    int64_t offset = 0;
    for (int64_t axis = std::ssize(shape) - 1, rest = first, stride = 1; axis >= 0; --axis) {
      offset += rest % part.shape()[axis] * stride;
      rest /= part.shape()[axis];
      stride *= shape[axis];
    }
    CopyElements(part, first, whole, start + offset, width);
    Pacer::Count(width + Pacer::kLookup);
  }
}

absl::StatusOr<Value> StackPadded(const Dataset& dataset, const ElementQueue& elements,
                                  size_t component) {
  const std::span<const Value> paddings = dataset.inputs("padding_values");
  REQUIRE(component < paddings.size(), "it has no padding value");
  const Tensor& padding = paddings[component].tensor;
  const Dims limits = dataset.inputs("padded_shapes")[component].tensor.ToInts();
  Dims shape = limits;
  for (const Element& element : elements) {
    const Tensor& part = element[component].tensor;
    bool fits = part.dtype() == padding.dtype() && part.shape().size() == shape.size();
    for (size_t axis = 0; fits && axis < shape.size(); ++axis) {
      fits = limits[axis] == kUnknown || part.shape()[axis] <= limits[axis];
      shape[axis] = std::max(shape[axis], part.shape()[axis]);
    }
    // This is TensorFlow's code for an element that is too long.
    if (!fits) {
      return absl::DataLossError(
          absl::StrCat("cannot pad ", part.type(), " to ", padding.dtype(), PartialShape(limits)));
    }
  }
  ASSIGN_OR_RETURN(Tensor batch,
                   Tensor::Allocate({padding.dtype(), Join({elements.size()}, shape)}));
  const int64_t size = batch.size();
  if (size > 0) CopyElements(padding, 0, batch, 0, 1);
  for (int64_t filled = 1; filled < size; filled *= 2) {
    CopyElements(batch, 0, batch, filled, std::min(filled, size - filled));
    Pacer::Count(filled);
  }
  for (int64_t row = 0; row < elements.size(); ++row)
    CopyIntoCorner(elements[row][component].tensor, batch, row * (size / elements.size()), shape);
  return Value{std::move(batch)};
}

NextElement MakeBatch(Reader& reader, Cursor& cursor, Stacker stack) {
  const Dataset& dataset = *cursor.dataset;
  const ElementQueue& elements = cursor.buffer;
  const int64_t size = dataset.Integer("batch_size");
  RETURN_IF_ERROR(reader.Fill(cursor, size));
  if (elements.size() < (dataset.Integer("drop_remainder") != 0 ? size : 1)) return Element();
  Element batch(elements[0].size());
  for (const Element& element : elements) {
    REQUIRE(element.size() == batch.size(), "cannot batch elements of ", batch.size(), " and of ",
            element.size(), " components");
  }
  for (size_t i = 0; i < batch.size(); ++i) {
    const absl::Status status = WithinTextLimit([&]() -> absl::Status {
      ASSIGN_OR_RETURN(batch[i], stack(dataset, elements, i));
      return batch[i].tensor.ChargeForText();
    });
    if (!status.ok()) return WithContext(status, absl::StrCat("component ", i));
  }
  return batch;
}

template <Stacker kStack>
NextElement NextBatch(Reader& reader, Cursor& cursor) {
  NextElement batch = MakeBatch(reader, cursor, kStack);
  if (!IsInterruption(batch.status())) cursor.buffer.Clear();
  return batch;
}

absl::StatusOr<int64_t> MeasureBatches(const Dataset& dataset) {
  RETURN_IF_ERROR(dataset.RequireAtLeast("batch_size", 1));
  const int64_t size = dataset.Integer("batch_size");
  const int64_t all = dataset.source().cardinality();
  const bool has_remainder = all % size != 0 && dataset.Integer("drop_remainder") == 0;
  return all < 0 ? all : all / size + (has_remainder ? 1 : 0);
}

absl::StatusOr<int64_t> MeasurePaddedBatches(const Dataset& dataset) {
  const std::span<const Value> shapes = dataset.inputs("padded_shapes");
  const std::span<const Value> paddings = dataset.inputs("padding_values");
  REQUIRE(shapes.size() == paddings.size(), "has ", shapes.size(), " padded shapes for ",
          paddings.size(), " padding values");
  for (size_t i = 0; i < shapes.size(); ++i) {
    REQUIRE(paddings[i].tensor.shape().empty(), "padding value ", i, " must be a scalar");
    const Tensor& shape = shapes[i].tensor;
    REQUIRE(shape.shape().size() == 1 && shape.size() < kMaxRank &&
                std::ranges::all_of(shape.ToInts(), [](int64_t size) { return size >= kUnknown; }),
            "padded shape ", i, " must be a vector of sizes or -1, but is ", Summarize(shape, 8));
  }
  return MeasureBatches(dataset);
}

// The buffer has the present batch, and the counter is the number of its next row.
NextElement NextRow(Reader& reader, Cursor& cursor) {
  for (int64_t& row = cursor.counters[0];; row = 0) {
    RETURN_IF_ERROR(reader.Fill(cursor, 1));
    if (cursor.buffer.empty()) return Element();
    const absl::StatusOr<int64_t> rows = CountRows(cursor.buffer[0]);
    if (rows.ok() && row < *rows) return RowOf(cursor.buffer[0], row++);
    cursor.buffer.Take();
    RETURN_IF_ERROR(rows.status());
  }
}

void Declare(OpRegistry& ops) {
  constexpr char kInputs[] = "(input_dataset: variant, batch_size: int64";
  constexpr char kDrop[] = ", drop_remainder: bool";
  const auto add = [&](const std::string& head) {
    AddDatasetOp(ops, head, {NextBatch<Stack>, MeasureBatches})
        .Summary(
            "A dataset of batches of `batch_size` elements, of which the last may have fewer.");
  };
  add(absl::StrCat("ParallelBatchDataset", kInputs, ", num_parallel_calls: int64", kDrop, ")"));
  for (const auto& [version, more] : {std::pair("", ""), {"V2", kDrop}}) {
    add(absl::StrCat("BatchDataset", version, kInputs, more, ")"));
    AddDatasetOp(
        ops,
        absl::StrCat("PaddedBatchDataset", version, kInputs,
                     ", padded_shapes: N * int64, padding_values: Toutput_types", more, ")"),
        {NextBatch<StackPadded>, MeasurePaddedBatches})
        .Summary("A dataset of batches of padded elements. A size of -1 is the batch's greatest.")
        .TypeList("Toutput_types", kTensorTypes);
  }
  AddDatasetOp(ops, "UnbatchDataset(input_dataset: variant)", {NextRow})
      .Summary("A dataset of the rows of each element.");
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
