// The datasets that are made of tensors, or count. Each counter is the number of elements given.

#include "core/ops/datasets/cursor.h"

namespace tensorweir::tf_data {
namespace {

absl::StatusOr<int64_t> MeasureWhole(const Dataset& dataset) {
  REQUIRE(!dataset.inputs().empty(), "needs at least one component");
  REQUIRE(dataset.nesting() < kMaxNesting, "an element cannot be an iterator or a stack");
  return 1;
}

NextElement NextWhole(Reader&, Cursor& cursor) {
  const std::span<const Value> components = cursor.dataset->inputs();
  return cursor.counters[0]++ > 0 ? Element() : Element(components.begin(), components.end());
}

absl::StatusOr<int64_t> MeasureSlices(const Dataset& dataset) {
  RETURN_IF_ERROR(MeasureWhole(dataset).status());
  return CountRows(dataset.inputs());
}

NextElement NextSlice(Reader&, Cursor& cursor) {
  if (cursor.counters[0] >= cursor.dataset->cardinality()) return Element();
  return RowOf(cursor.dataset->inputs(), cursor.counters[0]++);
}

absl::StatusOr<int64_t> MeasureRange(const Dataset& dataset) {
  const auto& types = dataset.node().attr<std::vector<DType>>("output_types");
  REQUIRE(types.empty() || (types.size() == 1 && kNumberTypes.contains(types[0])),
          "'output_types' must be one type of numbers");
  const int64_t step = dataset.Integer("step");
  REQUIRE(step != 0, "'step' must not be 0");
  const int64_t stop = dataset.Integer("stop");
  // `Dataset.counter` and `enumerate` ask for this range.
  if (stop == (step > 0 ? INT64_MAX : INT64_MIN)) return kInfinite;
  const absl::int128 distance = absl::int128(stop) - dataset.Integer("start");
  const absl::int128 count = (distance + step - (step > 0 ? 1 : -1)) / step;
  return static_cast<int64_t>(std::clamp<absl::int128>(count, 0, INT64_MAX));
}

NextElement NextInRange(Reader&, Cursor& cursor) {
  const Dataset& dataset = *cursor.dataset;
  const int64_t step = dataset.Integer("step");
  const absl::int128 value = dataset.Integer("start") + absl::int128(step) * cursor.counters[0];
  if (step > 0 ? value >= dataset.Integer("stop") : value <= dataset.Integer("stop"))
    return Element();
  ++cursor.counters[0];
  const auto& types = dataset.node().attr<std::vector<DType>>("output_types");
  const DType dtype = types.empty() ? DType::kInt64 : types[0];
  return Element{{Tensor::Vector(dtype, {{static_cast<int64_t>(value)}}).Reshaped({})}};
}

void Declare(OpRegistry& ops) {
  AddDatasetOp(ops, "TensorDataset(components: Toutput_types)", {NextWhole, MeasureWhole})
      .Summary("A dataset of one element.")
      .TypeList("Toutput_types", kAllTypes);
  AddDatasetOp(ops, "TensorSliceDataset(components: Toutput_types)", {NextSlice, MeasureSlices})
      .Summary("A dataset of the components' rows.")
      .TypeList("Toutput_types", kAllTypes);
  AddDatasetOp(ops, "RangeDataset(start: int64, stop: int64, step: int64)",
               {NextInRange, MeasureRange})
      .Summary("A dataset of the numbers from `start` up to `stop`.");
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
