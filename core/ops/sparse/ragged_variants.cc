#include "core/ops/sparse/ragged_variants.h"

#include "core/ops/sparse/routing.h"
#include "core/ops/sparse/row_splits.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

absl::StatusOr<Value> Wrap(std::vector<Dims> splits, Tensor values) {
  const auto ragged = std::make_shared<RaggedVariant>();
  ragged->splits = std::move(splits);
  ragged->items = {{std::move(values)}};
  RETURN_IF_ERROR(ragged->Recharge());
  return Value{.object = ragged};
}

absl::StatusOr<Value> RowOf(const std::vector<Dims>& splits, const Tensor& values, int64_t row) {
  if (splits.empty()) return Wrap({}, Row(values, row));
  int64_t begin = splits[0][row];
  int64_t end = splits[0][row + 1];
  std::vector<Dims> inner;
  for (const Dims& level : splits | std::views::drop(1)) {
    Dims& part = inner.emplace_back(level.begin() + begin, level.begin() + end + 1);
    for (int64_t& split : part) split -= level[begin];
    Pacer::Count(std::ssize(part));
    begin = level[begin];
    end = level[end];
  }
  return Wrap(std::move(inner), Piece(values, begin * NumElements(Tail(values.shape(), 1)),
                                      WithSize(values.shape(), 0, end - begin)));
}

// `parts` are the row splits, and then the values.
absl::StatusOr<std::vector<Dims>> ReadNestedSplits(std::span<const Value> parts) {
  const Tensor& values = parts.back().tensor;
  std::vector<Dims> splits(parts.size() - 1);
  REQUIRE(!values.shape().empty() || splits.empty(), "the values have no rows");
  for (int level = std::ssize(splits) - 1; level >= 0; --level) {
    const int64_t inner =
        level + 1 < std::ssize(splits) ? std::ssize(splits[level + 1]) - 1 : values.shape()[0];
    ASSIGN_OR_RETURN(splits[level], ReadRowSplits(parts[level].tensor, inner));
    REQUIRE(splits[level].back() == inner, "row splits end at ", splits[level].back(),
            ", but have ", inner, " values");
  }
  return splits;
}

absl::Status ToVariant(HostCall& call) {
  const Tensor& values = call.inputs.back().tensor;
  const bool is_batched = call.attr<bool>("batched_input");
  REQUIRE(!values.shape().empty() || !is_batched, "the values have no rows");
  ASSIGN_OR_RETURN(std::vector<Dims> splits, ReadNestedSplits(call.inputs));
  if (!is_batched) {
    ASSIGN_OR_RETURN(call.outputs[0], Wrap(std::move(splits), values));
    return absl::OkStatus();
  }
  const int64_t rows = splits.empty() ? values.shape()[0] : std::ssize(splits[0]) - 1;
  RETURN_IF_ERROR(CheckContainerSize(rows));
  const auto batch = std::make_shared<VariantBatch>();
  for (int64_t row = 0; row < rows; ++row) {
    ASSIGN_OR_RETURN(batch->items.emplace_back(), RowOf(splits, values, row));
    RETURN_IF_ERROR(batch->Admit(batch->items.back()));
    Pacer::Count(4 * Pacer::kLookup);
  }
  call.outputs[0].object = batch;
  return absl::OkStatus();
}

absl::StatusOr<const RaggedVariant*> Unwrap(const Value& value, DType dtype, int64_t levels) {
  ASSIGN_OR_RETURN(const RaggedVariant* ragged, ObjectAs<RaggedVariant>(value));
  REQUIRE(ragged->values().dtype() == dtype && std::ssize(ragged->splits) == levels, "needs ",
          dtype, " of ragged rank ", levels, ", but was given ", ragged->values().dtype(),
          " of ragged rank ", ragged->splits.size());
  return ragged;
}

// Makes the parts the rows of a ragged tensor that has one more level, which is `splits`.
absl::StatusOr<Tensor> StackRows(std::span<const Value> parts, DType dtype,
                                 std::vector<Dims>& splits) {
  std::ranges::fill(splits, Dims{0});
  std::vector<Tensor> values;
  int64_t rows = 0;
  Charge charge;
  for (Value part : parts) {
    // A dataset that is batched twice has vectors of vectors.
    const auto* batch = dynamic_cast<const VariantBatch*>(part.object.get());
    if (batch != nullptr && splits.size() > 1) {
      std::vector<Dims> inner(splits.size() - 1);
      ASSIGN_OR_RETURN(Tensor stacked, StackRows(batch->items, dtype, inner));
      ASSIGN_OR_RETURN(part, Wrap(std::move(inner), std::move(stacked)));
    }
    ASSIGN_OR_RETURN(const RaggedVariant* ragged, Unwrap(part, dtype, std::ssize(splits) - 1));
    const Dims& shape = values.emplace_back(ragged->values()).shape();
    REQUIRE(!shape.empty() && Tail(shape, 1) == Tail(values[0].shape(), 1), "cannot stack ",
            values[0].type(), " and ", ragged->values().type());
    rows = AddSizes(rows, shape[0]);
    splits[0].push_back(AddSizes(splits[0].back(), ragged->rows()));
    for (size_t level = 1; level < splits.size(); ++level) {
      const Dims& own = ragged->splits[level - 1];
      RETURN_IF_ERROR(charge.Add(16 * std::ssize(own)));
      const int64_t start = splits[level].back();
      for (const int64_t split : own | std::views::drop(1))
        splits[level].push_back(AddSizes(start, split));
      Pacer::Count(std::ssize(own));
    }
    Pacer::Count(Pacer::kLookup);
  }
  return JoinElements({dtype, values.empty() ? Dims{0} : WithSize(values[0].shape(), 0, rows)},
                      values);
}

absl::Status FromVariant(HostCall& call) {
  const auto dtype = call.attr<DType>("Tvalues");
  const int levels = std::ssize(call.outputs) - 1;
  const auto* batch = dynamic_cast<const VariantBatch*>(call.inputs[0].object.get());
  const int64_t held = call.attr<int64_t>("input_ragged_rank");
  REQUIRE(held == -1 || (batch == nullptr ? held == levels : held < levels),
          "'output_ragged_rank' is ", levels,
          ", but must be 'input_ragged_rank' plus the rank of the variants");
  std::vector<Dims> splits(levels);
  if (batch == nullptr) {
    ASSIGN_OR_RETURN(const RaggedVariant* ragged, Unwrap(call.inputs[0], dtype, levels));
    splits = ragged->splits;
    call.outputs[levels] = ragged->items[0];
  } else {
    REQUIRE(levels > 0, "a vector of variants needs an 'output_ragged_rank' of at least 1");
    ASSIGN_OR_RETURN(call.outputs[levels].tensor, StackRows(batch->items, dtype, splits));
  }
  for (int level = 0; level < levels; ++level)
    RETURN_IF_ERROR(SetIntegers(call, splits[level], level));
  return absl::OkStatus();
}

// A row whose gradient was never set has zeros.
absl::Status ValuesGradient(HostCall& call) {
  const Dims shape = call.tensor(2).ToInts();
  ASSIGN_OR_RETURN(Tensor result, Zeros({call.attr<DType>("Tvalues"), shape}));
  const auto* batch = dynamic_cast<const VariantBatch*>(call.inputs[0].object.get());
  const std::span<const Value> parts =
      batch == nullptr ? call.inputs.first(1) : std::span<const Value>(batch->items);
  // TensorFlow's Python passes the outermost splits, which count values only at ragged rank 1. So
  // they serve only for the rows that have no gradient to take a size from.
  const Dims splits = call.tensor(1).ToInts();
  const int64_t width = shape.empty() ? 1 : NumElements(Tail(shape, 1));
  int64_t start = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].is_dead()) {
      REQUIRE(i + 1 < splits.size() && splits[i] >= 0 && splits[i] <= splits[i + 1], "row ", i,
              " has no gradient, and no valid splits");
      start = AddSizes(start, MultiplySizes(splits[i + 1] - splits[i], width));
      continue;
    }
    ASSIGN_OR_RETURN(const RaggedVariant* ragged, ObjectAs<RaggedVariant>(parts[i]));
    const Tensor& part = ragged->values();
    REQUIRE(part.dtype() == result.dtype() && part.size() <= result.size() - start,
            "the gradient of row ", i, " is ", part.type(), ", which does not fit ", result.type());
    CopyElements(part, 0, result, start, part.size());
    start += part.size();
    Pacer::Count(Pacer::kLookup + part.size() / 8);
  }
  REQUIRE(start == result.size(), "the rows' gradients have ", start, " elements, but ",
          result.type(), " is needed");
  return call.Set(result);
}

void ToVariantGradient(Backprop& g) {
  const int levels = g.num_inputs() - 1;
  const Expr values = g.input(levels);
  // These say where each outermost row starts among the values.
  Expr starts = levels > 0 ? g.input(0) : g.Ints({});
  if (levels == 0 && g.attr<bool>("batched_input"))
    starts = Range(g.Int(0), 1 + SizeAlong(values, g.Int(0)));
  for (int level = 1; level < levels; ++level) starts = Op("Gather", {g.input(level), starts});
  g.Set(levels, Op("RaggedTensorToVariantGradient", {g.grad(), starts, ShapeOf(values)},
                   {{"Tvalues", values.dtype()}}));
}

void FromVariantGradient(Backprop& g) {
  const int levels = std::ssize(g.node().outputs) - 1;
  std::vector<Expr> parts(levels + 1, g.grad(levels));
  for (int level = 0; level < levels; ++level) parts[level] = g.output(level);
  const int64_t held = g.attr<int64_t>("input_ragged_rank");
  const bool is_batched = held == -1 ? g.input().shape().rank() == 1 : held < levels;
  g.Set(0, Op("RaggedTensorToVariant", parts, {{"batched_input", is_batched}}));
}

void Declare(OpRegistry& ops) {
  ops.Add(
         "RaggedTensorToVariant(rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: Tvalues) "
         "-> (encoded_ragged: variant)")
      .Summary("A ragged tensor as one variant, or with `batched_input` as one for each row.")
      .Required<int64_t>("RAGGED_RANK")
      .AtLeast(0)
      .Type("Tvalues", kTensorTypes)
      .Type("Tsplits", kIndexTypes, DType::kInt64)
      .Required<bool>("batched_input")
      .Shape([](ShapeContext& c) {
        return c.SetShape(PartialShape::OfRank(c.attr<bool>("batched_input") ? 1 : 0));
      })
      .Lower(OnHost(ToVariant))
      .Gradient(ToVariantGradient);
  ops.Add(
         "RaggedTensorFromVariant(encoded_ragged: variant) -> (output_nested_splits: "
         "output_ragged_rank * Tsplits, output_dense_values: Tvalues)")
      .Summary("The ragged tensor in a variant, or the one whose rows are a vector of them.")
      .Required<int64_t>("input_ragged_rank")
      .AtLeast(-1)
      .Required<int64_t>("output_ragged_rank")
      .AtLeast(0)
      .Type("Tvalues", kTensorTypes)
      .Type("Tsplits", kIndexTypes, DType::kInt64)
      .Shape(OfRanks({1, kUnknown}))
      .Lower(OnHost(FromVariant))
      .Gradient(FromVariantGradient);
  ops.Add(
         "RaggedTensorToVariantGradient(encoded_ragged_grad: variant, row_splits: Tsplits, "
         "dense_values_shape: int32) -> (dense_values_grad: Tvalues)")
      .Summary("The gradient of the values of RaggedTensorToVariant.")
      .Type("Tvalues", kTensorTypes)
      .Type("Tsplits", kIndexTypes, DType::kInt64)
      .Shape([](ShapeContext& c) { return c.RequireRank(2, 1); })
      .Lower(OnHost(ValuesGradient));
}

const OpFamily kFamily(Declare);

}  // namespace

absl::StatusOr<Value> MakeRaggedVariant(std::span<const Value> parts) {
  const auto is_tensor = [](const Value& part) { return static_cast<bool>(part.tensor); };
  REQUIRE(!parts.empty() && std::ranges::all_of(parts, is_tensor), "a ragged tensor lacks a part");
  ASSIGN_OR_RETURN(std::vector<Dims> splits, ReadNestedSplits(parts));
  return Wrap(std::move(splits), parts.back().tensor);
}

}  // namespace tensorweir
