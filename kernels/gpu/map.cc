// Writes a Map's program out as the body of one of the kernels in templates/map.cl.
#include <algorithm>
#include <bit>

#include "absl/strings/substitute.h"
#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::opencl {
namespace {

using absl::StrCat;
using absl::Substitute;
using ir::Fn;

constexpr int kVector = 4;

class MapWriter {
 public:
  MapWriter(const ir::Map& map, std::vector<Array> inputs, std::vector<Array> outputs,
            LaunchListBuilder& builder)
      : map_(map),
        inputs_(std::move(inputs)),
        outputs_(std::move(outputs)),
        positions_(ir::PositionsOf(map, {inputs_[0].dtype, inputs_[0].layout})),
        builder_(builder),
        source_(builder) {
    if (positions_ >= kLarge) return;
    for (const Array& input : inputs_) rank_ = std::max(rank_, Coalesced(input.layout).rank() | 1);
  }

  void Write() {
    if (map_.row_length > ir::Map::kMaxShortRow) return WriteLongRows();
    if (map_.row_length > 0) return WriteShortRows();
    const int items = positions_ >= kLarge && positions_ % kVector == 0 ? kVector : 1;
    source_.Define("ITEMS", items);
    for (size_t j = 0; j < map_.program.size(); ++j) {
      if (map_.program[j].fn == Fn::kInput && items > 1) {
        LoadVector(j);
      } else {
        Assign(j, "first + k");
      }
    }
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const std::string type = StrCat(TypeName(outputs_[i].dtype), items > 1 ? "4" : "");
      source_.Writes(StrCat("out", i), outputs_[i], type);
      Line(items > 1 ? "out$0[item] = ($2)(v$1[0], v$1[1], v$1[2], v$1[3]);"
                     : "out$0[item] = v$1[0];",
           i, map_.results[i], type);
    }
    source_.Define("BODY", body_);
    builder_.Add(source_.ForEach(templates::map, "map", positions_ / items));
  }

 private:
  void Line(std::string_view format, const auto&... parts) {
    absl::StrAppend(&body_, "\\\n  ", Substitute(format, parts...));
  }

  // A per-position value is an array, with an element for each position of the work-item.
  std::string Value(size_t j) const { return StrCat("v", j, map_.program[j].per_row ? "" : "[k]"); }

  std::string Load(int input, std::string_view position) {
    source_.Reads(StrCat("in", input), inputs_[input]);
    source_.Address(StrCat("at", input), inputs_[input].layout, rank_);
    return Substitute("in$0[at$0($1)]", input, position);
  }

  std::string Expression(const ir::Map::Instruction& step) {
    const auto [a, b, c] = step.args;
    const DType argument = map_.program[a].dtype;
    if (step.fn == Fn::kBroadcastRow) return Value(a);
    if (step.fn == Fn::kCast) return Conversion(Value(a), argument, step.dtype);
    if (step.fn == Fn::kSelect) return Substitute("$0 ? $1 : $2", Value(a), Value(b), Value(c));
    return StrCat(Function(step.fn, argument, source_), "(", Value(a),
                  ir::Info(step.fn).arity > 1 ? ", " + Value(b) : "", ")");
  }

  // An input is read at `position`, and with a `condition` only where that holds.
  void Assign(size_t j, std::string_view position, std::string_view condition = "") {
    const ir::Map::Instruction& step = map_.program[j];
    std::string value = step.fn == Fn::kInput ? Load(step.args[0], position) : Expression(step);
    if (step.fn == Fn::kInput && !condition.empty())
      value = StrCat(condition, " ? ", value, " : 0");
    Line(step.per_row ? "const $0 v$1 = $2;" : "$0 v$1[ITEMS]; EACH v$1[k] = $2;",
         TypeName(step.dtype), j, value);
  }

  void LoadVector(size_t j) {
    const int input = map_.program[j].args[0];
    const Layout layout = Coalesced(inputs_[input].layout);
    const std::string_view type = TypeName(inputs_[input].dtype);
    if (const std::optional<Layout> runs = InRuns(layout, kVector)) {
      source_.Reads(StrCat("in", input), inputs_[input], StrCat(type, kVector));
      source_.Address(StrCat("at", input), *runs);
      Line("const $04 w$1 = in$2[at$2(item)];", type, j, input);
      Line("const $0 v$1[] = {w$1.x, w$1.y, w$1.z, w$1.w};", type, j);
    } else {
      const bool repeats = layout.strides.back() == 0 && layout.shape.back() % kVector == 0;
      Assign(j, repeats ? "first" : "first + k");
    }
  }

  void StoreAll(std::string_view position, std::string_view condition, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      source_.Writes(StrCat("out", i), outputs_[i]);
      if (map_.program[map_.results[i]].per_row) {
        Line("if (is_live && lane == 0) out$0[row] = v$1;", i, map_.results[i]);
      } else {
        Line("EACH if ($0) out$1[$2] = v$3[k];", condition, i, position, map_.results[i]);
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
        Assign(j, step.per_row ? "row" : "POSITION", step.per_row ? "is_live" : "INSIDE");
        continue;
      }
      Line("$0 v$1 = $2; EACH if (INSIDE) v$1 = $3(v$1, $4);", TypeName(step.dtype), j,
           Neutral(step.reduction, step.dtype),
           Function(CombinerOf(step.reduction), step.dtype, source_), Value(step.args[0]));
      if (team > 1)
        Line("v$0 = $1(shared, v$0);", j, TeamReduce(step.reduction, step.dtype, source_));
    }
    // A row's result may replace an input that the rest of its team has yet to read.
    const auto is_row_input = [](const ir::Map::Instruction& step) {
      return step.per_row && step.fn == Fn::kInput;
    };
    if (team > 1 && std::ranges::any_of(map_.program, is_row_input))
      Line("barrier(CLK_GLOBAL_MEM_FENCE);");
    StoreAll("POSITION", "INSIDE", outputs_.size());
    const int64_t rows = positions_ / map_.row_length;
    source_.Index("rows", rows);
    source_.Index("row_length", map_.row_length);
    source_.Define("BODY", body_);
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
    source_.Define("TEAM", group);
    source_.Define("ITEMS", 1);
    for (size_t j = 0; j < map_.program.size(); ++j) {
      if (!map_.program[j].per_row) Assign(j, "position");
    }
    StoreAll("position", "true", outputs_.size() - 1);
    Line("total = $0(total, v$1[0]);",
         Function(CombinerOf(reduce.reduction), reduce.dtype, source_), reduce.args[0]);
    source_.Define("REDUCE", TeamReduce(reduce.reduction, reduce.dtype, source_));
    source_.Define("TOTAL", TypeName(reduce.dtype));
    source_.Define("NEUTRAL", Neutral(reduce.reduction, reduce.dtype));
    source_.Writes("totals", totals);
    source_.Index("row_length", map_.row_length);
    source_.Axis("parts", parts);
    source_.Define("BODY", body_);
    builder_.Add(source_.InGroups(templates::map, "map_long_rows", rows * parts));
    if (parts == 1) return;
    const ir::Map rest{
        {{Fn::kInput, reduce.dtype}, {Fn::kReduceRow, reduce.dtype, {0}, true, reduce.reduction}},
        {1},
        parts};
    MapWriter(rest, {totals}, {outputs_.back()}, builder_).Write();
  }

  const ir::Map& map_;
  const std::vector<Array> inputs_;
  const std::vector<Array> outputs_;
  const int64_t positions_;
  int rank_ = 1;  // Small calls address all inputs alike, and so share programs.
  LaunchListBuilder& builder_;
  Source source_;
  std::string body_;
};

}  // namespace

void Generate(const ir::Map& map, LaunchListBuilder& builder) {
  if (map.program.size() == 1 && map.results.size() == 1 &&
      Transpose(builder.input(0), builder.output(), builder))
    return;
  std::vector<Array> inputs;
  std::vector<Array> outputs;
  for (int i = 0; i < builder.inputs(); ++i) inputs.push_back(builder.input(i));
  for (int i = 0; i < std::ssize(map.results); ++i) outputs.push_back(builder.output(i));
  MapWriter(map, std::move(inputs), std::move(outputs), builder).Write();
}

void Generate(const ir::Iota&, LaunchListBuilder& builder) {
  Source source(builder);
  source.Writes("out", builder.output());
  source.Define("ITEMS", 1);
  source.Define("BODY", "out[item] = ", Conversion("item", DType::kInt64, builder.output().dtype),
                ";");
  builder.Add(source.ForEach(templates::map, "map", builder.output().size()));
}

}  // namespace tensorweir::opencl
