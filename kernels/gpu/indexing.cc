// Gather, Scatter, Sort and Firsts.
#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::opencl {

void Generate(const ir::Gather&, Draft& draft) {
  const Array table = draft.input(0);
  int64_t factor = 16 / SizeOf(table.dtype);
  if (draft.output().size() < kLarge || table.dim(2) % factor != 0 ||
      table.layout.offset % factor != 0)
    factor = 1;
  const std::string_view word = WordName(factor * SizeOf(table.dtype));
  Source source(draft);
  source.Reads("table", table, word);
  source.ReadsDense("indices", draft.input(1));
  source.Writes("out", draft.output(), word);
  source.Index("table_offset", table.layout.offset / factor);
  source.Index("rows", table.dim(1));
  source.Axis("listed", draft.input(1).size());
  source.Axis("width", table.dim(2) / factor);
  draft.Add(source.ForEach(templates::indexing, "gather", draft.output().size() / factor));
}

// Updates of one row are applied by one work-item for each column, in their order. So there are no
// atomics, and sums are the same in every run.
void Generate(const ir::Scatter& scatter, Draft& draft) {
  constexpr int64_t kMaxUnsorted = 32;
  const Array out = draft.output();
  const Array indices = draft.input(1);
  const int64_t count = indices.size();
  const int64_t width = draft.input(0).dim(1);
  draft.Add(CopyOf(draft.input(0), out, draft));
  Source source(draft);
  source.Define("COMBINE(a, b)",
                scatter.combine ? Function(*scatter.combine, out.dtype, source) + "(a, b)" : "b");
  source.Define("T", TypeName(out.dtype));
  source.ReadsDense("indices", indices);
  source.ReadsDense("updates", draft.input(2));
  source.Writes("out", out);
  source.Index("listed", count);
  source.Axis("width", width);
  if (count <= kMaxUnsorted)
    return draft.Add(source.ForEach(templates::indexing, "scatter_in_turn", width));
  const Array order = draft.Scratch(DType::kInt64, {count});
  Sort(indices.Reshaped({1, count}), /*descending=*/false, count, order, draft);
  source.Reads("order", order);
  draft.Add(source.ForEach(templates::indexing, "scatter_sorted", count * width));
}

// A merge sort in which each element finds its own place. The first pass does that by counting, so
// short lists take one launch.
void Sort(const Array& keys, bool descending, int64_t keep, const Array& out, Draft& draft) {
  constexpr int64_t kFirstRun = 256;
  const int64_t length = keys.dim(1);
  std::vector<Array> spares;
  std::optional<Array> previous;
  for (int64_t run = kFirstRun;; run *= 2) {
    const bool is_last = run >= length;
    if (!is_last && spares.size() < 2)
      spares.push_back(draft.Scratch(DType::kInt64, keys.layout.shape));
    const Array next = is_last ? out : spares.back();
    Source source(draft);
    source.Define("T", TypeName(keys.dtype));
    source.Define("FLOATS", kFloatTypes.contains(keys.dtype) ? 1 : 0);
    source.ReadsDense("keys", keys);
    if (previous) source.Reads("order", *previous);
    source.Writes("out", next);
    source.Index("descending", descending ? 1 : 0);
    source.Index("keep", is_last ? keep : length);
    source.Index("run", run);
    source.Axis("row_length", length);
    draft.Add(source.ForEach(templates::sort, previous ? "merge_runs" : "sort_runs", keys.size()));
    if (is_last) return;
    previous = next;
    std::swap(spares.front(), spares.back());
  }
}

void Generate(const ir::Sort& sort, Draft& draft) {
  const Array keys = draft.input(0);
  Sort(keys, sort.descending, draft.output().size() / keys.dim(0), draft.output(), draft);
}

void Generate(const ir::Firsts&, Draft& draft) {
  const Array values = draft.input(0);
  const Array order = draft.Scratch(DType::kInt64, {values.size()});
  Sort(values.Reshaped({1, values.size()}), /*descending=*/false, values.size(), order, draft);
  Source source(draft);
  source.ReadsDense("values", values);
  source.Reads("order", order);
  source.Writes("out", draft.output());
  draft.Add(source.ForEach(templates::indexing, "find_firsts", values.size()));
}

}  // namespace tensorweir::opencl
