// Fits a Map's body into one of the kernels in templates/map.cl.
#include <algorithm>
#include <bit>

#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/map_body.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {
namespace {

using absl::StrCat;
using ir::Fn;

class MapWriter {
 public:
  MapWriter(const ir::Map& map, const std::vector<Array>& inputs, std::vector<Array> outputs,
            LaunchListBuilder& builder)
      : map_(map),
        outputs_(std::move(outputs)),
        positions_(ir::PositionsOf(map, {inputs[0].dtype, inputs[0].layout})),
        builder_(builder),
        source_(builder),
        body_(map, inputs, source_) {}

  void Write() {
    if (map_.row_length > ir::Map::kMaxShortRow) return WriteLongRows();
    if (map_.row_length > 0) return WriteShortRows();
    std::vector<Target> targets;
    for (int i = 0; i < std::ssize(outputs_); ++i) targets.push_back({i, outputs_[i]});
    WriteElementwise(targets);
  }

  // A result is stored in an array, which may have any strides.
  struct Target {
    int result;
    Array array;
  };

  void WriteElementwise(const std::vector<Target>& targets) {
    const int items = positions_ >= kLarge && positions_ % kVector == 0 ? kVector : 1;
    source_.Define("ITEMS", items);
    for (size_t j = 0; j < map_.program.size(); ++j) {
      if (map_.program[j].fn == Fn::kInput && items > 1) {
        body_.LoadVector(j);
      } else {
        body_.Assign(j, "first + k");
      }
    }
    for (size_t i = 0; i < targets.size(); ++i) {
      const auto& [result, array] = targets[i];
      const std::optional<Layout> runs = items > 1 ? InRuns(array.layout, kVector) : std::nullopt;
      const std::string type = StrCat(TypeName(array.dtype), runs ? "4" : "");
      source_.Writes(StrCat("out", i), array, type);
      if (array.layout.IsDense() && array.layout.offset == 0) {
        source_.Define(StrCat("to", i, "(i)"), "(i)");
      } else {
        source_.Address(StrCat("to", i), runs.value_or(array.layout));
      }
      body_.Line(runs ? "out$0[to$0(item)] = ($2)(v$1[0], v$1[1], v$1[2], v$1[3]);"
                      : "EACH out$0[to$0(first + k)] = v$1[k];",
                 i, map_.results[result], type);
    }
    source_.Define("BODY", body_.text());
    builder_.Add(source_.ForEach(templates::map, "map", positions_ / items));
  }

 private:
  void StoreAll(std::string_view position, std::string_view condition, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      source_.WritesDense(StrCat("out", i), outputs_[i]);
      if (map_.program[map_.results[i]].per_row) {
        body_.Line("if (is_live && lane == 0) out$0[row] = v$1;", i, map_.results[i]);
      } else {
        body_.Line("EACH if ($0) out$1[$2] = v$3[k];", condition, i, position, map_.results[i]);
      }
    }
  }

  // A team of work-items holds a whole row in its registers.
  void WriteShortRows() {
    int64_t room = 8;
    while (room < map_.row_length) room *= room < 512 ? 4 : 2;
    const int64_t team = room == 8 ? 1 : std::min<int64_t>(room / 4, builder_.limits.group_size);
    source_.Define("TEAM", team);
    source_.Define("ITEMS", room / team);
    for (size_t j = 0; j < map_.program.size(); ++j) {
      const ir::Map::Instruction& step = map_.program[j];
      if (step.fn != Fn::kReduceRow) {
        body_.Assign(j, step.per_row ? "row" : "POSITION", step.per_row ? "is_live" : "INSIDE");
        continue;
      }
      body_.Line("$0 v$1 = $2; EACH if (INSIDE) v$1 = $3(v$1, $4);", TypeName(step.dtype), j,
                 Neutral(step.reduction, step.dtype),
                 Function(CombinerOf(step.reduction), step.dtype, source_),
                 body_.Value(step.args[0]));
      if (team > 1)
        body_.Line("v$0 = $1(shared[0], v$0);", j,
                   TeamReduce(step.reduction, step.dtype, team, source_));
    }
    // A row's result may replace an input that the rest of its team has yet to read.
    const auto is_row_input = [](const ir::Map::Instruction& step) {
      return step.per_row && step.fn == Fn::kInput;
    };
    if (team > 1 && std::ranges::any_of(map_.program, is_row_input))
      body_.Line("barrier(CLK_GLOBAL_MEM_FENCE);");
    StoreAll("POSITION", "INSIDE", outputs_.size());
    const int64_t rows = positions_ / map_.row_length;
    source_.Index("rows", rows);
    source_.Index("row_length", map_.row_length);
    source_.Define("BODY", body_.text());
    builder_.Add(source_.InGroups(templates::map, "map_short_rows",
                                  CeilDiv(rows * team, builder_.limits.group_size)));
  }

  // Several work-groups may share a row. A second launch then reduces their results.
  void WriteLongRows() {
    constexpr int64_t kMinPerItem = 16;
    const int64_t group = builder_.limits.group_size;
    const int64_t rows = positions_ / map_.row_length;
    // No work-item adds up so many terms that rounding would lose the small ones.
    const int64_t wanted =
        std::max(builder_.capacity() / group / rows, CeilDiv(map_.row_length, group << 10));
    const int64_t parts = std::clamp<int64_t>(
        std::min(wanted, map_.row_length / (group * kMinPerItem)), 1, ir::Map::kMaxShortRow);
    const ir::Map::Instruction& reduce = map_.program[map_.results.back()];
    const Array totals =
        parts > 1 ? builder_.Scratch(reduce.dtype, {rows, parts}) : outputs_.back();
    source_.Define("ITEMS", 1);
    for (size_t j = 0; j < map_.program.size(); ++j) {
      if (!map_.program[j].per_row) body_.Assign(j, "position");
    }
    StoreAll("position", "true", outputs_.size() - 1);
    body_.Line("total = $0(total, v$1[0]);",
               Function(CombinerOf(reduce.reduction), reduce.dtype, source_), reduce.args[0]);
    source_.Define("REDUCE", TeamReduce(reduce.reduction, reduce.dtype, group, source_));
    source_.Define("TOTAL", TypeName(reduce.dtype));
    source_.Define("NEUTRAL", Neutral(reduce.reduction, reduce.dtype));
    source_.WritesDense("totals", totals);
    source_.Index("row_length", map_.row_length);
    source_.Axis("parts", parts);
    source_.Define("BODY", body_.text());
    builder_.Add(source_.InGroups(templates::map, "map_long_rows", rows * parts));
    if (parts == 1) return;
    const ir::Map rest{
        {{Fn::kInput, reduce.dtype}, {Fn::kReduceRow, reduce.dtype, {0}, true, reduce.reduction}},
        {1},
        parts};
    MapWriter(rest, {totals}, {outputs_.back()}, builder_).Write();
  }

  const ir::Map& map_;
  const std::vector<Array> outputs_;
  const int64_t positions_;
  LaunchListBuilder& builder_;
  Source source_;
  MapBody body_;
};

}  // namespace

void Generate(const ir::Map& map, LaunchListBuilder& builder) {
  if (map.program.size() == 1 && map.results.size() == 1 && builder.output().layout.offset == 0 &&
      Transpose(builder.input(0), builder.output(), builder))
    return;
  MapWriter(map, builder.InputsOf(0), builder.OutputsOf(0), builder).Write();
}

void GenerateMapIntoCopy(const ir::Chain& chain, LaunchListBuilder& builder) {
  const std::vector<Array> outputs = builder.OutputsOf(0);
  std::vector<MapWriter::Target> targets;
  for (int i = 0; i < std::ssize(outputs); ++i) {
    if (std::ranges::count(chain.unstored, i) == 0) targets.push_back({i, outputs[i]});
  }
  const std::vector<Layout>& windows = std::get<ir::Copy>(chain.calls[1].primitive).windows;
  const std::vector<Array> copied = builder.InputsOf(1);
  const Array out = builder.OutputsOf(1)[0];
  std::vector<CopiedWindow> others;
  for (int i = 0; i < std::ssize(windows); ++i) {
    const auto link = std::ranges::find(chain.links, i, &ir::Chain::Link::input);
    if (link == chain.links.end()) {
      others.push_back({copied[i], windows[i]});
    } else {
      targets.push_back({link->output, {out.buffer, out.dtype, windows[i]}});
    }
  }
  MapWriter(std::get<ir::Map>(chain.calls[0].primitive), builder.InputsOf(0), outputs, builder)
      .WriteElementwise(targets);
  for (Launch& launch : CopyAll(others, /*overlap=*/false, out, builder))
    builder.AddBeside(std::move(launch));
}

void Generate(const ir::Iota&, LaunchListBuilder& builder) {
  Source source(builder);
  source.Writes("out", builder.output());
  source.Define("ITEMS", 1);
  source.Define("BODY", "out[item] = ", Conversion("item", DType::kInt64, builder.output().dtype),
                ";");
  builder.Add(source.ForEach(templates::map, "map", builder.output().size()));
}

}  // namespace tensorweir::gpu
