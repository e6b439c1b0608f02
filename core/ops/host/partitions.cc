// Ops that partition, stitch or reduce rows by id, into results whose length the ids decide.

#include <cmath>

#include "core/ops/support/host_tensor.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"
#include "core/ops/support/segment_gradients.h"

namespace tensorweir {
namespace {

// Returns the shape of one row of `data`, which has an id for each in `ids`.
absl::StatusOr<PartialShape> RowShape(const ShapeContext& c, int data, int ids) {
  const int rank = c.shape(ids).rank();
  if (rank == kUnknown || !c.shape(data).has_rank()) return PartialShape();
  if (rank > c.shape(data).rank() || !c.shape(ids).IsCompatible(Head(c.shape(data).dims(), rank)))
    return c.BadShape(ids, absl::StrCat("be the start of ", c.shape(data)));
  return Tail(c.shape(data).dims(), rank);
}

absl::Status SetRows(ShapeContext& c, const PartialShape& row) {
  for (int i = 0; i < c.num_outputs() && row.has_rank(); ++i)
    c.output(i).shape = Join({kUnknown}, row.dims());
  return absl::OkStatus();
}

absl::Status DataAndIdsShape(ShapeContext& c) {
  ASSIGN_OR_RETURN(const PartialShape row, RowShape(c, 0, 1));
  return SetRows(c, row);
}

absl::Status StitchShape(ShapeContext& c) {
  PartialShape common;
  for (int i = 0, count = c.num_inputs() / 2; i < count; ++i) {
    ASSIGN_OR_RETURN(const PartialShape row, RowShape(c, count + i, i));
    ASSIGN_OR_RETURN(common, MergeShapes(common, row));
  }
  return SetRows(c, common);
}

absl::Status Partition(HostCall& call) {
  const Tensor& data = call.tensor(0);
  const std::span<const int32_t> ids = call.tensor(1).elements<int32_t>();
  Dims counts(call.outputs.size(), 0);
  for (int32_t id : ids) {
    REQUIRE(id >= 0 && id < std::ssize(counts), "partition ", id, " is outside [0, ", counts.size(),
            ")");
    ++counts[id];
    Pacer::Count(1);
  }
  const Dims row = Tail(data.shape(), std::ssize(call.tensor(1).shape()));
  for (int i = 0; i < std::ssize(counts); ++i)
    RETURN_IF_ERROR(call.Allocate(Join({counts[i]}, row), i).status());
  const int64_t width = NumElements(row);
  for (int64_t i = std::ssize(ids) - 1; i >= 0; --i) {
    CopyElements(data, i * width, call.outputs[ids[i]].tensor, --counts[ids[i]] * width, width);
    Pacer::Count(8 + width);
  }
  return absl::OkStatus();
}

absl::Status Stitch(HostCall& call) {
  const int count = static_cast<int>(call.inputs.size()) / 2;
  int64_t rows = 0;
  for (int i = 0; i < count; ++i) {
    for (int64_t index : call.tensor(i).elements<int32_t>()) {
      REQUIRE(index >= 0, "index ", index, " is negative");
      rows = std::max(rows, index + 1);
      Pacer::Count(1);
    }
  }
  const Dims row = Tail(call.tensor(count).shape(), std::ssize(call.tensor(0).shape()));
  const int64_t width = NumElements(row);
  ASSIGN_OR_RETURN(Tensor merged, Zeros({call.tensor(count).dtype(), Join({rows}, row)}));
  for (int i = 0; i < count; ++i) {
    int64_t next = 0;
    for (int64_t index : call.tensor(i).elements<int32_t>()) {
      CopyElements(call.tensor(count + i), next++ * width, merged, index * width, width);
      Pacer::Count(8 + width);
    }
  }
  return call.Set(merged);
}

void PartitionGradient(Backprop& g) {
  const Expr positions =
      Op("DynamicPartition",
         {Reshape(Range(g.Int(0), Op("Size", {g.input(1)})), ShapeOf(g.input(1))), g.input(1)},
         g.options());
  const int count = static_cast<int>(g.node().outputs.size());
  std::vector<Expr> inputs;
  for (int i = 0; i < 2 * count; ++i)
    inputs.push_back(i < count ? positions.output(i) : g.grad(i - count));
  g.Set(0, Reshape(Op("DynamicStitch", inputs), ShapeOf(g.input())));
}

// Of rows with the same index, only the last is kept. Stitching the elements' numbers shows which.
void StitchGradient(Backprop& g) {
  const int count = g.num_inputs() / 2;
  std::vector<Expr> numbered;
  for (int i = 0; i < count; ++i) numbered.push_back(g.input(i));
  Expr next = g.Int(0);
  for (int i = 0; i < count; ++i) {
    const Expr first = std::exchange(next, next + Op("Size", {g.input(count + i)}));
    numbered.push_back(Reshape(Range(first, next), ShapeOf(g.input(count + i))));
  }
  const Expr kept = Op("DynamicStitch", numbered);
  for (int i = 0; i < count; ++i) {
    g.Set(count + i,
          ZeroUnless(Op("Equal", {Op("Gather", {kept, g.input(i)}), numbered[count + i]}),
                     Op("Gather", {g.grad(), g.input(i)})));
  }
}

enum class Kind : uint8_t { kSum, kMean, kProd, kMax, kMin };

// Reduces `count` rows of `width` elements into one.
template <typename T>
void ReduceRows(Kind kind, const T* rows, int64_t count, int64_t width, T* out) {
  using Wide =
      std::conditional_t<std::is_integral_v<T>,
                         std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>, double>;
  for (int64_t column = 0; column < width; ++column) {
    Wide total = count > 0 ? Convert<Wide>(rows[column]) : kind == Kind::kProd ? 1 : 0;
    for (int64_t r = 1; r < count; ++r) {
      const auto x = Convert<Wide>(rows[r * width + column]);
      const bool wins = std::isnan(x) || (kind == Kind::kMax ? x > total : x < total);
      total = kind == Kind::kSum || kind == Kind::kMean ? total + x
              : kind == Kind::kProd                     ? total * x
              : wins                                    ? x
                                                        : total;
    }
    out[column] =
        Convert<T>(kind == Kind::kMean && count > 0 ? total / static_cast<Wide>(count) : total);
    Pacer::Count(1 + count);
  }
}

absl::Status ReduceSegments(HostCall& call, Kind kind) {
  const Tensor& data = call.tensor(0);
  const Dims ids = call.tensor(1).ToInts();
  REQUIRE(std::ranges::is_sorted(ids) && (ids.empty() || ids[0] >= 0),
          "the segment ids must be sorted, and not negative");
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(WithSize(
                                      data.shape(), 0, ids.empty() ? 0 : AddSizes(ids.back(), 1))));
  const int64_t width = NumElements(Tail(data.shape(), 1));
  VisitPlain(data.dtype(), [&]<typename T>(T) {
    for (int64_t segment = 0, end = 0; segment * width < result.size(); ++segment) {
      const int64_t begin = end;
      while (end < std::ssize(ids) && ids[end] == segment) ++end;
      ReduceRows(kind, data.elements<T>().data() + begin * width, end - begin, width,
                 result.mutable_elements<T>().data() + segment * width);
    }
  });
  return absl::OkStatus();
}

void Segments(OpRegistry& ops, const std::string& name, const std::string& noun, Kind kind) {
  ops.Add("Segment" + name + "(data: T, segment_ids: Tindices) -> (output: T)")
      .Summary("The " + noun + " of the rows with each of some sorted ids.")
      .Type("T", kNumberTypes)
      .Type("Tindices", kIndexTypes)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRank(1, 1));
        return DataAndIdsShape(c);
      })
      .Lower(OnHost([kind](HostCall& call) { return ReduceSegments(call, kind); }))
      .Gradient([name](Backprop& g) { SegmentGradient(g, name); });
}

void Declare(OpRegistry& ops) {
  ops.Add("DynamicPartition(data: T, partitions: int32) -> (outputs: num_partitions * T)")
      .Summary("Deals each row to the output that its id names.")
      .Type("T", kTensorTypes)
      .Shape(DataAndIdsShape)
      .Lower(OnHost(Partition))
      .Gradient(PartitionGradient);
  for (const std::string name : {"DynamicStitch", "ParallelDynamicStitch"}) {
    ops.Add(name + "(indices: N * int32, data: N * T) -> (merged: T)")
        .Summary("merged[indices[n][i]] = data[n][i], and zeros elsewhere.")
        .Type("T", kTensorTypes)
        .Shape(StitchShape)
        .Lower(OnHost(Stitch))
        .Gradient(StitchGradient);
  }
  Segments(ops, "Sum", "sum", Kind::kSum);
  Segments(ops, "Mean", "mean", Kind::kMean);
  Segments(ops, "Prod", "product", Kind::kProd);
  Segments(ops, "Max", "maximum", Kind::kMax);
  Segments(ops, "Min", "minimum", Kind::kMin);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
