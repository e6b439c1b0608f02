#include "kernels/gpu/map_body.h"

#include <algorithm>

#include "kernels/gpu/functions.h"

namespace tensorweir::gpu {

using absl::StrCat;
using absl::Substitute;
using ir::Fn;

MapBody::MapBody(const ir::Map& map, std::vector<Array> inputs, Source& source, std::string suffix)
    : map_(map), inputs_(std::move(inputs)), source_(source), suffix_(std::move(suffix)) {
  if (ir::PositionsOf(map, {inputs_[0].dtype, inputs_[0].layout}) >= kLarge) return;
  for (const Array& input : inputs_) rank_ = std::max(rank_, Coalesced(input.layout).rank() | 1);
}

std::string MapBody::Value(size_t j) const {
  return StrCat("v", j, map_.program[j].per_row ? "" : "[k]");
}

void MapBody::Assign(size_t j, std::string_view position, std::string_view condition) {
  const ir::Map::Instruction& step = map_.program[j];
  std::string value = step.fn == Fn::kInput
                          ? Load(step.args[0], position)
                          : Expression(map_, step, [&](int arg) { return Value(arg); }, source_);
  if (step.fn == Fn::kInput && !condition.empty()) value = StrCat(condition, " ? ", value, " : 0");
  Line(step.per_row ? "const $0 v$1 = $2;" : "$0 v$1[ITEMS]; EACH v$1[k] = $2;",
       TypeName(step.dtype), j, value);
}

void MapBody::LoadVector(size_t j) {
  const Array& input = inputs_[map_.program[j].args[0]];
  const std::string name = StrCat(map_.program[j].args[0], suffix_);
  const Layout layout = Coalesced(input.layout);
  const std::string_view type = TypeName(input.dtype);
  if (const std::optional<Layout> runs = InRuns(layout, kVector)) {
    source_.Reads("in" + name, input, StrCat(type, kVector));
    source_.Address("at" + name, *runs);
    Line("const $04 w$1 = in$2[at$2(item)];", type, j, name);
    Line("const $0 v$1[] = {w$1.x, w$1.y, w$1.z, w$1.w};", type, j);
  } else {
    const bool repeats = layout.strides.back() == 0 && layout.shape.back() % kVector == 0;
    Assign(j, repeats ? "first" : "first + k");
  }
}

std::string MapBody::Load(int input, std::string_view position) {
  const std::string name = StrCat(input, suffix_);
  source_.Reads("in" + name, inputs_[input]);
  source_.Address("at" + name, inputs_[input].layout, rank_);
  return Substitute("in$0[at$0($1)]", name, position);
}

}  // namespace tensorweir::gpu
