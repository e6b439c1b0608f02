// Ragged tensors, whose rows differ in length: making them, picking rows, and converting them.

#include <cmath>

#include "core/ops/sparse/routing.h"
#include "core/ops/sparse/row_splits.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

// Reads the first `levels` inputs, from the outermost splits to the innermost, and then the values.
absl::StatusOr<std::vector<Dims>> ReadNestedSplits(const HostCall& call, int levels) {
  REQUIRE(!call.tensor(levels).shape().empty(), "the values must not be a scalar");
  std::vector<Dims> nested(levels);
  int64_t items = call.tensor(levels).shape()[0];
  for (int level = levels; level-- > 0; items = std::ssize(nested[level]) - 1) {
    ASSIGN_OR_RETURN(nested[level], ReadRowSplits(call.tensor(level), items));
  }
  return nested;
}

absl::Status RangeShape(ShapeContext& c) {
  for (int i = 0; i < 3; ++i) RETURN_IF_ERROR(c.RequireRankAtMost(i, 1));
  ASSIGN_OR_RETURN(const PartialShape rows, MergeUnlessScalar(c));
  c.output(1).shape = Dims{kUnknown};
  return c.SetShape(Dims{AddSizes(rows.size(), 1)});
}

template <typename T>
absl::Status MakeRanges(HostCall& call) {
  int64_t rows = 1;
  for (const Value& input : call.inputs)
    rows = input.tensor.shape().empty() ? rows : input.tensor.size();
  const auto at = [&](int input, int64_t row) {
    return call.tensor(input).elements<T>()[call.tensor(input).shape().empty() ? 0 : row];
  };
  // This type holds the difference of any two int64 exactly.
  using Exact = std::conditional_t<std::is_integral_v<T>, long double, T>;
  Dims splits = {0};
  for (int64_t row = 0; row < rows; ++row) {
    REQUIRE(at(2, row) != 0, "a delta must not be zero");
    const Exact size = std::ceil((static_cast<Exact>(at(1, row)) - at(0, row)) / at(2, row));
    REQUIRE(size < 0x1p62, "the range from ", at(0, row), " to ", at(1, row),
            " has no length that a tensor can have");
    splits.push_back(AddSizes(splits.back(), size > 0 ? static_cast<int64_t>(size) : 0));
    Pacer::Count(16);
  }
  RETURN_IF_ERROR(SetIntegers(call, splits, 0));
  ASSIGN_OR_RETURN(Tensor values, call.Allocate({splits.back()}, 1));
  T* const out = values.mutable_elements<T>().data();
  for (int64_t row = 0; row < rows; ++row) {
    const T delta = at(2, row);
    for (int64_t i = splits[row]; i < splits[row + 1]; ++i) {
      out[i] = i == splits[row] ? at(0, row) : out[i - 1] + delta;
      Pacer::Count(1);
    }
  }
  return absl::OkStatus();
}

// Each level turns a list of rows into the list of their items.
absl::Status GatherRagged(HostCall& call) {
  const int levels = static_cast<int>(call.attr<int64_t>("PARAMS_RAGGED_RANK"));
  ASSIGN_OR_RETURN(const std::vector<Dims> nested, ReadNestedSplits(call, levels));
  const Tensor& indices = call.tensor(levels + 1);
  const int uniform = static_cast<int>(indices.shape().size()) - 1;
  REQUIRE(std::ssize(call.outputs) == uniform + levels + 1, "'OUTPUT_RAGGED_RANK' must be ",
          uniform + levels);
  for (int level = 0; level < uniform; ++level) {
    // Empty indices may have any number of rows.
    const int64_t rows = NumElements(Head(indices.shape(), level + 1));
    ASSIGN_OR_RETURN(Tensor room, Tensor::Allocate({DType::kInt64, {rows + 1}}));
    for (int64_t row = 0; int64_t& split : room.mutable_elements<int64_t>()) {
      split = row++ * indices.shape()[level + 1];
      Pacer::Count(1);
    }
    RETURN_IF_ERROR(SetIntegers(call, room.elements<int64_t>(), level));
  }
  Tensor picked = Tensor::Vector(DType::kInt64, indices.ToInts());
  // A scalar index drops the outermost level.
  int output = uniform;
  for (const Dims& from : nested) {
    Dims splits = {0};
    for (const int64_t row : picked.elements<int64_t>()) {
      REQUIRE(row >= 0 && row < std::ssize(from) - 1, "index ", row, " is outside [0, ",
              from.size() - 1, ")");
      splits.push_back(AddSizes(splits.back(), from[row + 1] - from[row]));
      Pacer::Count(8);
    }
    if (output >= 0) RETURN_IF_ERROR(SetIntegers(call, splits, output));
    ++output;
    ASSIGN_OR_RETURN(Tensor items, Tensor::Allocate({DType::kInt64, {splits.back()}}));
    for (int64_t* next = items.mutable_elements<int64_t>().data();
         const int64_t row : picked.elements<int64_t>()) {
      for (int64_t item = from[row]; item < from[row + 1]; ++item) *next++ = item;
      Pacer::Count(4 + from[row + 1] - from[row]);
    }
    picked = std::move(items);
  }
  return SetRows(call, call.tensor(levels), picked.elements<int64_t>(), output);
}

int64_t LongestRow(const Dims& splits) {
  int64_t longest = 0;
  for (size_t row = 1; row < splits.size(); ++row)
    longest = std::max(longest, splits[row] - splits[row - 1]);
  return longest;
}

absl::Status ToSparse(HostCall& call) {
  const int levels = static_cast<int>(call.inputs.size()) - 1;
  ASSIGN_OR_RETURN(const std::vector<Dims> nested, ReadNestedSplits(call, levels));
  const Tensor& values = call.tensor(levels);
  Dims shape = {std::ssize(nested[0]) - 1};
  for (int level = 0; level < levels; ++level) {
    const int64_t items =
        level + 1 < levels ? std::ssize(nested[level + 1]) - 1 : values.shape()[0];
    REQUIRE(nested[level].back() == items, "row splits end at ", nested[level].back(),
            ", but there are ", items, " items");
    shape.push_back(LongestRow(nested[level]));
  }
  shape = Join(shape, Tail(values.shape(), 1));
  const int rank = static_cast<int>(shape.size());
  ASSIGN_OR_RETURN(Tensor indices, call.Allocate({values.size(), rank}));
  const int64_t width = NumElements(Tail(values.shape(), 1));
  Dims rows(levels);  // These are the rows of each level that the present value is in.
  int64_t* index = indices.mutable_elements<int64_t>().data();
  for (int64_t i = 0; i < values.size(); ++i, index += rank) {
    int64_t item = i;
    for (int axis = rank - 1; axis > levels; item /= shape[axis--])
      index[axis] = item % shape[axis];
    item = i / width;
    for (int level = levels; level-- > 0; item = rows[level]) {
      while (nested[level][rows[level] + 1] <= item) ++rows[level];
      index[level + 1] = item - nested[level][rows[level]];
    }
    index[0] = item;
    Pacer::Count(8 * int64_t{rank});
  }
  RETURN_IF_ERROR(call.Set(values.Reshaped({values.size()}), 1));
  return SetIntegers(call, shape, 2);
}

// Returns the splits of `rows` rows, given the row of each item.
absl::StatusOr<Dims> SplitsOfRowIds(const Tensor& tensor, int64_t rows) {
  const Dims ids = tensor.ToInts();
  REQUIRE(std::ranges::is_sorted(ids) && (ids.empty() || (ids[0] >= 0 && ids.back() < rows)),
          "row ids must rise within [0, ", rows, "), but are ", Summarize(tensor, 8));
  Dims splits(rows + 1);
  for (const int64_t id : ids) ++splits[id + 1];
  std::partial_sum(splits.begin(), splits.end(), splits.begin());
  return splits;
}

// Returns the partitions of RaggedTensorToTensor as row splits, from the outermost on.
absl::StatusOr<std::vector<Dims>> ReadPartitions(const HostCall& call, Charge& charge) {
  const auto& kinds = call.attr<std::vector<std::string>>("row_partition_types");
  std::vector<Dims> nested;
  int64_t rows = kUnknown;
  for (int i = 0; i < std::ssize(kinds); ++i) {
    const Tensor& partition = call.tensor(3 + i);
    if (i == 0 && kinds[i] == "FIRST_DIM_SIZE") {
      ASSIGN_OR_RETURN(rows, call.CheckedInteger(3));
      REQUIRE(rows >= 0, "there cannot be ", rows, " rows");
      // Empty rows take no memory in the inputs, but do in the splits and in ToTensor's list.
      RETURN_IF_ERROR(CheckShape(DType::kInt64, {{rows, 5}}));
      RETURN_IF_ERROR(charge.Add(40 * rows));
      continue;
    }
    REQUIRE(kinds[i] == "ROW_SPLITS" || (kinds[i] == "VALUE_ROWIDS" && i > 0), "partition ", i,
            " cannot be of the kind ", Quote(kinds[i]));
    ASSIGN_OR_RETURN(nested.emplace_back(), kinds[i] == "ROW_SPLITS"
                                                ? ReadRowSplits(partition, INT64_MAX)
                                                : SplitsOfRowIds(partition, rows));
    REQUIRE(rows == kUnknown || std::ssize(nested.back()) - 1 == rows, "partition ", i,
            " must have ", rows, " rows");
    rows = nested.back().back();
  }
  REQUIRE(!nested.empty() && rows <= call.tensor(1).shape()[0], "the partitions do not suit ",
          call.tensor(1).shape()[0], " values");
  return nested;
}

absl::Status PaddedShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtMost(0, 1));
  RETURN_IF_ERROR(c.RequireRankAtLeast(1, 1));
  const auto& kinds = c.attr<std::vector<std::string>>("row_partition_types");
  REQUIRE(std::ssize(kinds) == c.num_inputs() - 3, "it has ", kinds.size(), " kinds for ",
          c.num_inputs() - 3, " partitions");
  if (!c.shape(1).has_rank()) return absl::OkStatus();
  const Dims inner = Tail(c.shape(1).dims(), 1);
  if (c.shape(2).has_rank()) {
    ASSIGN_OR_RETURN(const PartialShape both, BroadcastShapes(c.shape(2), inner));
    if (!both.IsCompatible(inner))
      return c.BadShape(2, absl::StrCat("broadcast to ", PartialShape(inner)));
  }
  const bool starts_with_splits = kinds[0] == "ROW_SPLITS";
  Dims shape = Join(Dims(kinds.size() + (starts_with_splits ? 1 : 0), kUnknown), inner);
  if (c.constant(0) == nullptr) return c.SetShape(shape);
  const Dims wanted = c.constant(0)->ToInts();
  if (c.shape(0).rank() == 1) {
    REQUIRE(std::ranges::none_of(wanted, [](int64_t n) { return n < kUnknown; }), "shape ",
            ShapeString(wanted), " is negative");
    ASSIGN_OR_RETURN(const PartialShape merged, MergeShapes(shape, wanted));
    shape = merged.dims();
  }
  if (shape[0] == kUnknown && starts_with_splits && c.shape(3).size() > 0)
    shape[0] = c.shape(3).size() - 1;
  return c.SetShape(shape);
}

// Fills `to` with the default, which is broadcast to the shape `inner` of one value.
absl::Status FillWithDefault(const Tensor& given, const Dims& inner, Tensor& to) {
  const int64_t width = NumElements(inner);
  if (to.size() == 0) return absl::OkStatus();
  const Layout layout = Layout::Dense(given.shape()).Broadcast(inner);
  for (int64_t i = 0; i < width; ++i) {
    int64_t from = 0;
    int64_t rest = i;
    for (size_t axis = inner.size(); axis-- > 0; rest /= inner[axis])
      from += rest % inner[axis] * layout.strides[axis];
    CopyElements(given, from, to, i, 1);
    Pacer::Count(16);
  }
  for (int64_t done = width; done < to.size(); done *= 2) {
    CopyElements(to, 0, to, done, std::min(done, to.size() - done));
    Pacer::Count(done);
  }
  return absl::OkStatus();
}

// `shape` has what is known of the result's. Rows are cut to it or padded.
absl::Status ToTensor(HostCall& call, Dims shape) {
  Charge charge;
  ASSIGN_OR_RETURN(const std::vector<Dims> nested, ReadPartitions(call, charge));
  const Tensor& values = call.tensor(1);
  if (shape[0] == kUnknown) shape[0] = std::ssize(nested[0]) - 1;
  for (size_t level = 0; level < nested.size(); ++level) {
    if (shape[level + 1] == kUnknown) shape[level + 1] = LongestRow(nested[level]);
  }
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(shape));
  const Dims inner = Tail(values.shape(), 1);
  RETURN_IF_ERROR(FillWithDefault(call.tensor(2), inner, result));
  if (result.size() == 0) return absl::OkStatus();
  // Each row that is not cut off is listed with its place among the result's rows of that level.
  std::vector<std::pair<int64_t, int64_t>> rows;
  for (int64_t row = 0; row < std::min(shape[0], std::ssize(nested[0]) - 1); ++row)
    rows.emplace_back(row, row);
  const int64_t width = NumElements(inner);
  for (size_t level = 0; level < nested.size(); ++level) {
    const Dims& splits = nested[level];
    const int64_t length = shape[level + 1];
    for (const auto& [row, place] : std::exchange(rows, {})) {
      const int64_t count = std::min(length, splits[row + 1] - splits[row]);
      if (level + 1 == nested.size()) {
        CopyElements(values, splits[row] * width, result, place * length * width, count * width);
      } else {
        for (int64_t i = 0; i < count; ++i) rows.emplace_back(splits[row] + i, place * length + i);
      }
      Pacer::Count(8 + count * width);
    }
  }
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  ops.Add(
         "RaggedRange(starts: T, limits: T, deltas: T) -> (rt_nested_splits: Tsplits, "
         "rt_dense_values: T)")
      .Summary("A ragged tensor with a range of numbers in each row.")
      .Type("T", kIndexTypes | DTypeSet{DType::kFloat32, DType::kFloat64}, DType::kInt32)
      .Type("Tsplits", kIndexTypes, DType::kInt64)
      .Shape(RangeShape)
      .Lower([](Lowering& l) {
        const DType dtype = l.input(0).dtype;
        return l.Compute(dtype == DType::kInt32     ? MakeRanges<int32_t>
                         : dtype == DType::kInt64   ? MakeRanges<int64_t>
                         : dtype == DType::kFloat32 ? MakeRanges<float>
                                                    : MakeRanges<double>);
      })
      .NoGradient();
  ops.Add(
         "RaggedGather(params_nested_splits: PARAMS_RAGGED_RANK * Tsplits, params_dense_values: "
         "Tvalues, indices: Tindices) -> "
         "(output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits, output_dense_values: Tvalues)")
      .Summary("Picks rows of a ragged tensor.")
      .Type("Tvalues", kTensorTypes)
      .Type("Tindices", kIndexTypes)
      .Type("Tsplits", kIndexTypes, DType::kInt64)
      .Required<int64_t>("OUTPUT_RAGGED_RANK")
      .AtLeast(0)
      .Shape([](ShapeContext& c) { return OfRanks({1, c.shape(c.num_inputs() - 2).rank()})(c); })
      .Lower(OnHost(GatherRagged))
      .Gradient(Routed({"params_dense_values"}, {"output_dense_values"}));
  ops.Add(
         "RaggedTensorToSparse(rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: T) -> "
         "(sparse_indices: int64, sparse_values: T, sparse_dense_shape: int64)")
      .Summary("A ragged tensor as a sparse one.")
      .Type("T", kTensorTypes)
      .Type("Tsplits", kIndexTypes, DType::kInt64)
      .Shape([](ShapeContext& c) {
        const PartialShape& values = c.shape(c.num_inputs() - 1);
        const int64_t rank = AddSizes(values.rank(), c.num_inputs() - 1);
        c.output(1).shape = Dims{values.size()};
        c.output(2).shape = Dims{rank};
        return c.SetShape(Dims{values.size(), rank});
      })
      .Lower(OnHost(ToSparse))
      .Gradient([](Backprop& g) {
        const int values = g.num_inputs() - 1;
        g.Set(values, Reshape(g.grad(1), ShapeOf(g.input(values))));
      });
  ops.Add(
         "RaggedTensorToTensor(shape: const Tshape, values: T, default_value: T, "
         "row_partition_tensors: num_row_partition_tensors * Tindex) -> (result: T)")
      .Summary(
          "A ragged tensor, padded with the default or cut to `shape`. A size of -1 fits the "
          "longest row.")
      .Type("T", kTensorTypes)
      .Type("Tindex", kIndexTypes)
      .Type("Tshape", kIndexTypes)
      .Required<std::vector<std::string>>("row_partition_types")
      .Shape(PaddedShape)
      .Lower([](Lowering& l) {
        return l.Compute(
            [shape = l.output_shape()](HostCall& call) { return ToTensor(call, shape); });
      })
      .Gradient(Routed({"values", "default_value"}, {"result"}));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
