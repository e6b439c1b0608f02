// Reductions down the columns of [outer, rows, columns], with the Maps before and after them.
#include <algorithm>

#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/map_body.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {
namespace {

using absl::StrCat;

constexpr int64_t kMaxSerialRows = 32;
// The stores of a Map keep a work-item from reading its next row early, so it is given fewer.
constexpr int64_t kMappedRows = 4;

struct MapCall {
  const ir::Map* map;
  std::vector<Array> inputs;
  std::vector<std::optional<Array>> outputs;  // Those that are not stored are absent.
};

struct Total {
  ir::Reduction reduction;
  Array table;
  Array out;
  int result = 0;  // With a prologue, the table is this one of its results, and is not read.
};

// Reduces tables of one shape, in one pass.
struct Reducing {
  std::optional<MapCall> prologue;
  std::vector<Total> totals;
  std::vector<MapCall> epilogues;
};

// Computes and stores a Map at `position`.
MapBody WriteMap(const MapCall& call, const std::string& suffix, Source& source) {
  MapBody body(*call.map, call.inputs, source, suffix);
  for (size_t j = 0; j < call.map->program.size(); ++j) body.Assign(j, "position");
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (!call.outputs[i]) continue;
    source.Writes(StrCat("out", i, suffix), *call.outputs[i]);
    body.Line("out$0$1[position] = v$2[0];", i, suffix, call.map->results[i]);
  }
  return body;
}

Source Describe(const Reducing& reducing, const LaunchListBuilder& builder) {
  Source source(builder);
  std::string totals;
  std::string terms = reducing.prologue ? WriteMap(*reducing.prologue, "", source).text() : "";
  for (size_t i = 0; i < reducing.totals.size(); ++i) {
    const auto& [reduction, table, out, result] = reducing.totals[i];
    absl::SubstituteAndAppend(&totals, " DO($0, total$1, $2, $3, totals$1)", TypeName(table.dtype),
                              i, Neutral(reduction, table.dtype),
                              Function(CombinerOf(reduction), table.dtype, source));
    if (!reducing.prologue) source.ReadsDense(StrCat("table", i), table);
    absl::SubstituteAndAppend(&terms, " const $0 total$1_term = $2;", TypeName(table.dtype), i,
                              reducing.prologue
                                  ? StrCat("v", reducing.prologue->map->results[result], "[0]")
                                  : StrCat("table", i, "[position]"));
    source.Writes(StrCat("totals", i), out);
  }
  std::string epilogue;
  for (size_t i = 0; i < reducing.epilogues.size(); ++i) {
    absl::StrAppend(&epilogue, "{",
                    WriteMap(reducing.epilogues[i], StrCat("_after", i), source).text(), "}");
  }
  source.Define("EACH_TOTAL(DO)", totals);
  source.Define("TERMS", terms);
  source.Define("EPILOGUE", epilogue);
  source.Index("rows", reducing.totals[0].table.dim(1));
  source.Axis("columns", reducing.totals[0].table.dim(2));
  return source;
}

// Returns into how many parts the rows are cut, where `lanes` work-items share each column of a
// part, and a part takes `groups` work-groups.
int64_t CountParts(const Reducing& reducing, int64_t lanes, int64_t groups,
                   const LaunchListBuilder& builder) {
  constexpr int64_t kMaxLaneRows = 1024;
  const int64_t rows = reducing.totals[0].table.dim(1);
  const int64_t lane_rows = reducing.prologue ? kMappedRows : kMaxSerialRows;
  const int64_t parts = CeilDiv(rows, lanes * kMaxLaneRows);
  // A second launch pays only if one would leave the device idle for long.
  if (rows <= lanes * 4 * lane_rows) return parts;
  const int64_t wanted =
      builder.capacity() / builder.limits.group_size * (reducing.prologue ? 2 : 1);
  return std::max(parts, std::min(wanted / groups, rows / (lanes * lane_rows)));
}

void Reduce(Reducing reducing, LaunchListBuilder& builder) {
  const Array table = reducing.totals[0].table;
  const int64_t rows = table.dim(1);
  const int64_t results = table.size() / rows;
  if (rows <= (reducing.prologue && results < builder.capacity() ? kMappedRows : kMaxSerialRows))
    return builder.Add(
        Describe(reducing, builder).ForEach(templates::reduce, "reduce_serial", results));

  const int64_t group = builder.limits.group_size;
  const int64_t width = std::min<int64_t>(table.dim(2) > 8 ? 16 : 4, group);
  const int64_t strips = CeilDiv(table.dim(2), width);
  const int64_t parts = CountParts(reducing, group / width, table.dim(0) * strips, builder);
  Reducing rest;
  if (parts > 1) {
    rest.epilogues = std::exchange(reducing.epilogues, {});
    for (Total& total : reducing.totals) {
      const Array partial = builder.Scratch(total.out.dtype, {table.dim(0), parts, table.dim(2)});
      rest.totals.push_back({total.reduction, partial, std::exchange(total.out, partial)});
    }
  }
  Source source = Describe(reducing, builder);
  source.Define("WIDTH", width);
  source.Index("stretch", CeilDiv(rows, parts));
  source.Axis("strips", strips);
  source.Axis("parts", parts);
  source.Shares(group * 8);
  builder.Add(source.InGroups(templates::reduce, "reduce_strips", table.dim(0) * parts * strips));
  if (parts > 1) Reduce(std::move(rest), builder);
}

}  // namespace

void ReduceColumns(ir::Reduction reduction, const Array& table, const Array& out,
                   LaunchListBuilder& builder) {
  Reduce({.totals = {{reduction, table, out}}}, builder);
}

void Generate(const ir::ReduceColumns& reduce, LaunchListBuilder& builder) {
  ReduceColumns(reduce.reduction, builder.input(0), builder.output(), builder);
}

void GenerateReductions(const ir::Chain& chain, LaunchListBuilder& builder) {
  Reducing reducing;
  for (int i = 0; i < std::ssize(chain.calls); ++i) {
    const ir::Primitive& primitive = chain.calls[i].primitive;
    const std::vector<Array> inputs = builder.InputsOf(i);
    const std::vector<Array> outputs = builder.OutputsOf(i);
    if (const auto* reduce = std::get_if<ir::ReduceColumns>(&primitive)) {
      const auto link = std::ranges::find(chain.links, i, &ir::Chain::Link::call);
      reducing.totals.push_back(
          {reduce->reduction, inputs[0], outputs[0], i == 0 ? 0 : link->output});
      continue;
    }
    MapCall call{&std::get<ir::Map>(primitive), inputs, {outputs.begin(), outputs.end()}};
    if (i > 0) {
      reducing.epilogues.push_back(std::move(call));
    } else {
      for (int output : chain.unstored) call.outputs[output].reset();
      reducing.prologue = std::move(call);
    }
  }
  Reduce(std::move(reducing), builder);
}

}  // namespace tensorweir::gpu
