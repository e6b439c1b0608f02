// Scan, which goes down the columns of [outer, rows, columns].
#include <algorithm>

#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {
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
                  .ForEach(templates::scan, "combine_stretches", out.size()));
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
  builder.Add(source.ForEach(templates::scan, "scan", NumElements(shape)));
}

}  // namespace

void Generate(const ir::Scan& scan, LaunchListBuilder& builder) {
  Scan(scan.combine, builder.input(0), builder.output(), builder);
}

}  // namespace tensorweir::gpu
