// The launch list: the kernel launches that run one step on a device.
// This library only writes OpenCL C, and calls no driver.
//
// Sizes and strides are arguments, so one program serves all shapes of the same kind.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/ir/chain.h"

namespace tensorweir::gpu {

// A work-item of a tiled matmul keeps up to this many rows and columns of results in registers.
struct RegisterTile {
  int rows = 8;
  int columns = 8;
  bool operator==(const RegisterTile&) const = default;
};

// Holds what programs have to know of their device.
struct Limits {
  int group_size = 256;  // A work-group has this many items: a power of four, at most 256.
  int compute_units = 1;
  int parameter_bytes = 1024;
  bool has_float64 = false;
  // This is set where private arrays are registers only if their loops are unrolled.
  bool unrolls = true;
  // Past this, indices take 64 bits. It leaves room to add two.
  int64_t max_narrow_index = int64_t{1} << 30;
  // The device does about this much work, in the units of EstimateCost, in ten milliseconds. A call
  // that takes longer is launched in pieces, between which its run can stop.
  double piece_cost = std::numeric_limits<double>::infinity();
  // An ir::Tiled keeps about this much of its temporaries at once.
  int64_t tile_bytes = int64_t{64} << 20;
  // Returns the best tile for float32 matmuls that fill the device. It may wait for a measurement,
  // so it is called for no others.
  std::function<RegisterTile()> tuned_tile = [] { return RegisterTile(); };
};

// Buffers are numbered: each call's inputs and outputs in turn, and then the list's scratch.
struct Argument {
  int buffer = -1;
  std::string bytes;  // This holds the argument's value, if it is not a buffer.
};

struct Parameter {
  std::string type;
  std::string name;
};

struct Launch {
  // These three are its program, but for the macro PARAMETERS. Helpers are functions that use no
  // macro of `text`.
  std::string prelude;
  std::vector<std::string> helpers;
  std::string text;
  std::string kernel;
  std::vector<Parameter> parameters;
  std::vector<Argument> arguments;
  // The launch has this many work-groups of Limits::group_size, in one dimension.
  int64_t groups = 0;
  int64_t shared_bytes = 0;  // A work-group takes this much local memory.
  bool only_copies = false;  // If so, the launch is skipped when its two buffers are the same.
};

struct LaunchList {
  std::vector<int64_t> scratch_bytes;
  std::vector<Launch> launches;
};

bool Supports(const ir::Call& call, const Limits& limits);
// This is Evaluator::PackedView. Only the second operand is narrowed, and sums stay float32.
std::optional<View> PackedView(const ir::Call& matmul);
// Generates the launches of chains that share no results. Supports must be true of each call.
LaunchList MakeLaunchList(std::span<const ir::Chain> wave, const Limits& limits);
// Returns the parameters as a function lists them.
std::string Declarations(std::span<const Parameter> parameters);
// Returns the whole text of a launch's program.
std::string SourceOf(const Launch& launch);

}  // namespace tensorweir::gpu
