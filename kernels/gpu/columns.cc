// ReduceColumns and Scan, which go down the columns of [outer, rows, columns].
#include <algorithm>

#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::opencl {
namespace {

// Each work-item takes `length` rows of one column.
Source InStretches(ir::Fn combine, const Array& table, int64_t length, const Array& out,
                   const LaunchListBuilder& builder) {
  Source source(builder);
  source.Define("COMBINE", Function(combine, table.dtype, source));
  source.Define("T", TypeName(table.dtype));
  source.ReadsDense("table", table);
  source.Writes("out", out);
  source.Index("rows", table.dim(1));
  source.Index("stretch", length);
  source.Axis("columns", table.dim(2));
  source.Axis("stretches", CeilDiv(table.dim(1), length));
  return source;
}

// Reduces each stretch of `length` rows, which gives [outer, stretches, columns].
void CombineStretches(ir::Fn combine, const Array& table, int64_t length, const Array& out,
                      LaunchListBuilder& builder) {
  builder.Add(InStretches(combine, table, length, out, builder)
                  .ForEach(templates::columns, "combine_stretches", out.size()));
}

// A long column with few beside it is cut into stretches, each of which starts from the scan of
// those before.
void Scan(ir::Fn combine, const Array& table, const Array& out, LaunchListBuilder& builder) {
  constexpr int64_t kStretch = 64;
  const int64_t rows = table.dim(1);
  const bool is_cut = rows > 4 * kStretch && table.size() / rows < builder.capacity();
  const int64_t length = is_cut ? kStretch : rows;
  const Dims shape = {table.dim(0), CeilDiv(rows, length), table.dim(2)};
  Source source = InStretches(combine, table, length, out, builder);
  if (is_cut) {
    const Array totals = builder.Scratch(table.dtype, shape);
    const Array carries = builder.Scratch(table.dtype, shape);
    CombineStretches(combine, table, length, totals, builder);
    Scan(combine, totals, carries, builder);
    source.Reads("carries", carries);
  }
  source.Define("CARRIES", is_cut ? 1 : 0);
  builder.Add(source.ForEach(templates::columns, "scan", NumElements(shape)));
}

}  // namespace

void ReduceColumns(ir::Reduction reduction, const Array& table, const Array& out,
                   LaunchListBuilder& builder) {
  constexpr int64_t kMaxSerialRows = 32;
  constexpr int64_t kMaxLaneRows = 1024;
  const int64_t rows = table.dim(1);
  if (rows <= kMaxSerialRows)
    return CombineStretches(CombinerOf(reduction), table, rows, out, builder);

  const int64_t group = builder.limits.group_size;
  const int64_t width = std::min<int64_t>(table.dim(2) > 8 ? 16 : 4, group);
  const int64_t lanes = group / width;
  const int64_t strips = CeilDiv(table.dim(2), width);
  // A second launch pays only if one would leave the device idle for long.
  int64_t parts = CeilDiv(rows, lanes * kMaxLaneRows);
  if (rows > lanes * 4 * kMaxSerialRows) {
    parts = std::max(parts, std::min(builder.capacity() / group / (table.dim(0) * strips),
                                     rows / (lanes * kMaxSerialRows)));
  }
  const Array totals =
      parts > 1 ? builder.Scratch(table.dtype, {table.dim(0), parts, table.dim(2)}) : out;
  Source source = InStretches(CombinerOf(reduction), table, CeilDiv(rows, parts), totals, builder);
  source.Define("NEUTRAL", Neutral(reduction, table.dtype));
  source.Define("WIDTH", width);
  source.Axis("strips", strips);
  source.Axis("parts", parts);
  builder.Add(source.InGroups(templates::columns, "reduce_strips", table.dim(0) * parts * strips));
  if (parts > 1) ReduceColumns(reduction, totals, out, builder);
}

void Generate(const ir::ReduceColumns& reduce, LaunchListBuilder& builder) {
  ReduceColumns(reduce.reduction, builder.input(0), builder.output(), builder);
}

void Generate(const ir::Scan& scan, LaunchListBuilder& builder) {
  Scan(scan.combine, builder.input(0), builder.output(), builder);
}

}  // namespace tensorweir::opencl
