#include "kernels/cpu/tile_program.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace tensorweir::cpu {
namespace {

using ir::Fn;

struct alignas(64) CacheLine {
  char bytes[64];
};

char* ThreadScratch(int64_t bytes) {
  thread_local std::vector<CacheLine> scratch;
  const size_t lines = bytes / sizeof(CacheLine);
  if (scratch.size() < lines) scratch.resize(lines);
  return reinterpret_cast<char*>(scratch.data());
}

// For each instruction, the last one that reads it. Results are read after the end.
std::vector<int> LastUses(const ir::Map& map) {
  const int count = static_cast<int>(map.program.size());
  std::vector<int> last(count, -1);
  for (int i = 0; i < count; ++i) {
    for (int a = 0; a < ir::Info(map.program[i].fn).arity; ++a) last[map.program[i].args[a]] = i;
  }
  for (int result : map.results) last[result] = count;
  return last;
}

}  // namespace

absl::StatusOr<TileProgram> TileProgram::Compile(const ir::Map& map, const ir::Call& call) {
  TileProgram self;
  self.tile_ = std::min(kTile, call.inputs[0].layout.size());
  self.last_result_ = map.results.back();
  self.places_.resize(map.program.size());
  for (int i = 0; i < static_cast<int>(map.program.size()); ++i) {
    const auto& [fn, dtype, args] = map.program[i];
    Place& place = self.places_[i];
    place.element_size = SizeOf(dtype);
    if (fn != Fn::kInput) {
      const DType argument = map.program[args[ir::Info(fn).arity - 1]].dtype;
      const MapLoop loop = FindMapLoop(fn, argument, dtype);
      if (loop == nullptr) {
        return absl::UnimplementedError(
            absl::StrCat(ir::Info(fn).name, " is not defined on ", argument));
      }
      self.computes_.push_back({loop, i, args});
    } else if (const Layout& layout = call.inputs[args[0]].layout; layout.IsDense()) {
      place.arg = args[0];
      place.offset = layout.offset * place.element_size;
    } else {
      (layout.IsUniform() ? self.splats_ : self.gathers_)
          .push_back({i, args[0], {dtype, layout, Layout::Dense(layout.shape)}});
    }
  }
  self.PlaceOutputs(map, call);
  self.PlaceScratch(map);
  for (int i = 0; i < static_cast<int>(map.program.size()); ++i) {
    if (self.places_[i].arg >= 0) self.direct_.push_back(i);
  }
  return self;
}

void TileProgram::PlaceOutputs(const ir::Map& map, const ir::Call& call) {
  const std::vector<int> last_use = LastUses(map);
  std::vector<int> last_read(call.inputs.size(), -1);
  for (size_t i = 0; i < map.program.size(); ++i) {
    if (map.program[i].fn != Fn::kInput) continue;
    int& last = last_read[map.program[i].args[0]];
    last = std::max(last, last_use[i]);
  }
  const size_t stored = map.results.size() - (map.reduce ? 1 : 0);
  for (size_t i = 0; i < stored; ++i) {
    const int value = map.results[i];
    const int arg = static_cast<int>(call.inputs.size() + i);
    const int overwritten = call.overwrites.empty() ? -1 : call.overwrites[i];
    const bool is_input = map.program[value].fn == Fn::kInput;
    const bool clobbers = overwritten >= 0 && last_read[overwritten] > value;
    if (!is_input && !clobbers && places_[value].arg < 0) {
      places_[value].arg = arg;
    } else {
      // Inputs are passed through first, before a later store can overwrite them.
      stores_.insert(is_input ? stores_.begin() : stores_.end(), {value, arg});
    }
  }
}

void TileProgram::PlaceScratch(const ir::Map& map) {
  int widest = 1;
  for (const Place& place : places_) widest = std::max(widest, place.element_size);
  const int64_t tile_bytes = CeilDiv(tile_ * widest, sizeof(CacheLine)) * sizeof(CacheLine);
  const auto fresh = [&] { return std::exchange(scratch_bytes_, scratch_bytes_ + tile_bytes); };
  for (const Gather& input : splats_) places_[input.value].offset = fresh();
  for (const Gather& input : gathers_) places_[input.value].offset = fresh();

  std::vector<int> last_use = LastUses(map);
  std::vector<int64_t> free;
  for (const Compute& compute : computes_) {
    if (Place& place = places_[compute.value]; place.arg < 0 && free.empty()) {
      place.offset = fresh();
    } else if (place.arg < 0) {
      place.offset = free.back();
      free.pop_back();
    }
    // Freed only now, since a result may be wider than the argument that it would overwrite.
    for (int a = 0; a < ir::Info(map.program[compute.value].fn).arity; ++a) {
      const int arg = compute.args[a];
      if (last_use[arg] != compute.value || map.program[arg].fn == Fn::kInput) continue;
      if (places_[arg].arg < 0) free.push_back(places_[arg].offset);
      last_use[arg] = -1;
    }
  }
}

TileProgram::Runner::Runner(const TileProgram& program, void* const* args)
    : program_(program), args_(args), values_(program.places_.size()) {
  char* scratch = ThreadScratch(program.scratch_bytes_);
  for (size_t i = 0; i < values_.size(); ++i) {
    if (program.places_[i].arg < 0) values_[i] = scratch + program.places_[i].offset;
  }
  for (const Gather& splat : program.splats_) {
    splat.copy.Run(args[splat.arg], values_[splat.value], 0, program.tile_);
  }
}

const void* TileProgram::Runner::Run(int64_t begin, int64_t n) {
  char** values = values_.data();
  for (int value : program_.direct_) {
    const Place& place = program_.places_[value];
    values[value] =
        static_cast<char*>(args_[place.arg]) + place.offset + begin * place.element_size;
  }
  for (const Gather& gather : program_.gathers_) {
    gather.copy.Run(args_[gather.arg], values[gather.value], begin, begin + n, /*to_shift=*/begin);
  }
  for (const auto& [loop, value, args] : program_.computes_) {
    loop(values[args[0]], values[args[1]], values[args[2]], values[value], n);
  }
  for (const Store& store : program_.stores_) {
    const int size = program_.places_[store.value].element_size;
    std::memmove(static_cast<char*>(args_[store.arg]) + begin * size, values[store.value],
                 n * size);
  }
  return values[program_.last_result_];
}

}  // namespace tensorweir::cpu
