// Gather, Scatter, Sort and FirstOccurrence.
#include <algorithm>

#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {
namespace {

std::optional<ir::Reduction> ReductionOf(const ir::Scatter& scatter) {
  using enum ir::Reduction;
  for (const ir::Reduction reduction : {kSum, kProduct, kMax, kMin}) {
    if (scatter.combine == CombinerOf(reduction)) return reduction;
  }
  return std::nullopt;
}

// Many updates of few rows, as in a segment sum, would keep one work-item busy for each row. So
// each stretch of the updates goes into a table of its own, and the tables are then reduced.
// Returns false if the scatter is of another kind.
bool ScatterByStretches(const ir::Scatter& scatter, LaunchListBuilder& builder) {
  constexpr int64_t kMinUpdatesPerRow = 64;
  constexpr int64_t kMinStretch = 32;
  const Array start = builder.input(0);
  const int64_t count = builder.input(1).size();
  const std::optional<ir::Reduction> reduction = ReductionOf(scatter);
  if (!reduction || count < kMinUpdatesPerRow * start.dim(0)) return false;
  // Together the tables are no larger than the updates.
  const int64_t stretch = std::max(
      {start.dim(0), kMinStretch, CeilDiv(count, CeilDiv(builder.capacity(), start.dim(1)))});
  const int64_t stretches = CeilDiv(count, stretch);
  const Array tables = builder.Scratch(start.dtype, {1, stretches, start.size()});
  Source source(builder);
  source.Define("COMBINE", Function(*scatter.combine, start.dtype, source));
  source.Define("NEUTRAL", Neutral(*reduction, start.dtype));
  source.Define("T", TypeName(start.dtype));
  source.ReadsDense("start", start);
  source.ReadsDense("indices", builder.input(1));
  source.ReadsDense("updates", builder.input(2));
  source.Writes("tables", tables);
  source.Index("listed", count);
  source.Index("rows", start.dim(0));
  source.Index("stretch", stretch);
  source.Axis("width", start.dim(1));
  builder.Add(source.ForEach(templates::indexing, "scatter_stretches", stretches * start.dim(1)));
  ReduceColumns(*reduction, tables, builder.output(), builder);
  return true;
}

}  // namespace

void Generate(const ir::Gather&, LaunchListBuilder& builder) {
  const Array table = builder.input(0);
  int64_t factor = 16 / SizeOf(table.dtype);
  if (builder.output().size() < kLarge || table.dim(2) % factor != 0 ||
      table.layout.offset % factor != 0)
    factor = 1;
  const std::string_view word = WordName(factor * SizeOf(table.dtype));
  Source source(builder);
  source.Reads("table", table, word);
  source.ReadsDense("indices", builder.input(1));
  source.Writes("out", builder.output(), word);
  source.Index("table_offset", table.layout.offset / factor);
  source.Index("rows", table.dim(1));
  source.Axis("listed", builder.input(1).size());
  source.Axis("width", table.dim(2) / factor);
  builder.Add(source.ForEach(templates::indexing, "gather", builder.output().size() / factor));
}

// Updates of one row are applied by one work-item for each column, in their order. So there are no
// atomics, and sums are the same in every run.
void Generate(const ir::Scatter& scatter, LaunchListBuilder& builder) {
  constexpr int64_t kMaxUnsorted = 32;
  if (ScatterByStretches(scatter, builder)) return;
  const Array out = builder.output();
  const Array indices = builder.input(1);
  const int64_t count = indices.size();
  const int64_t width = builder.input(0).dim(1);
  builder.Add(CopyOf(builder.input(0), out, builder));
  Source source(builder);
  source.Define("COMBINE(a, b)",
                scatter.combine ? Function(*scatter.combine, out.dtype, source) + "(a, b)" : "b");
  source.Define("T", TypeName(out.dtype));
  source.ReadsDense("indices", indices);
  source.ReadsDense("updates", builder.input(2));
  source.Writes("out", out);
  source.Index("listed", count);
  source.Axis("width", width);
  if (count <= kMaxUnsorted)
    return builder.Add(source.ForEach(templates::indexing, "scatter_serial", width));
  const Array order = builder.Scratch(DType::kInt64, {count});
  Sort(indices.Reshaped({1, count}), /*descending=*/false, count, order, builder);
  source.Reads("order", order);
  builder.Add(source.ForEach(templates::indexing, "scatter_sorted", count * width));
}

// A merge sort in which each element finds its own place. The first pass does that by counting, so
// short lists take one launch.
void Sort(const Array& keys, bool descending, int64_t keep, const Array& out,
          LaunchListBuilder& builder) {
  constexpr int64_t kFirstRun = 256;
  const int64_t length = keys.dim(1);
  std::vector<Array> spares;
  std::optional<Array> previous;
  for (int64_t run = kFirstRun;; run *= 2) {
    const bool is_last = run >= length;
    if (!is_last && spares.size() < 2)
      spares.push_back(builder.Scratch(DType::kInt64, keys.layout.shape));
    const Array next = is_last ? out : spares.back();
    Source source(builder);
    source.Define("T", TypeName(keys.dtype));
    source.Define("FLOATS", kFloatTypes.contains(keys.dtype) ? 1 : 0);
    source.ReadsDense("keys", keys);
    if (previous) source.Reads("order", *previous);
    source.Writes("out", next);
    source.Index("descending", descending ? 1 : 0);
    source.Index("keep", is_last ? keep : length);
    source.Index("run", run);
    source.Axis("row_length", length);
    builder.Add(
        source.ForEach(templates::sort, previous ? "merge_runs" : "sort_runs", keys.size()));
    if (is_last) return;
    previous = next;
    std::swap(spares.front(), spares.back());
  }
}

void Generate(const ir::Sort& sort, LaunchListBuilder& builder) {
  const Array keys = builder.input(0);
  Sort(keys, sort.descending, builder.output().size() / keys.dim(0), builder.output(), builder);
}

void Generate(const ir::FirstOccurrence&, LaunchListBuilder& builder) {
  const Array values = builder.input(0);
  const Array order = builder.Scratch(DType::kInt64, {values.size()});
  Sort(values.Reshaped({1, values.size()}), /*descending=*/false, values.size(), order, builder);
  Source source(builder);
  source.ReadsDense("values", values);
  source.Reads("order", order);
  source.Writes("out", builder.output());
  builder.Add(source.ForEach(templates::indexing, "first_occurrence", values.size()));
}

}  // namespace tensorweir::gpu
