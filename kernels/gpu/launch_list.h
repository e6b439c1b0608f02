// How a primitive runs on an OpenCL device. This library only writes text, and calls no driver.
//
// Sizes and strides are arguments, so one program serves all shapes of the same kind.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "kernels/ir/primitive.h"

namespace tensorweir::opencl {

// What programs have to know of their device.
struct Limits {
  int group_size = 256;  // Work-items in a group: a power of four, at most 256.
  int compute_units = 1;
  int parameter_bytes = 1024;
  bool has_float64 = false;
  bool unrolls = true;  // Whether private arrays are registers only if their loops are unrolled.
  // Past this, indices take 64 bits. It leaves room to add two.
  int64_t max_narrow_index = int64_t{1} << 30;
  // CLBlast takes plain matrices with no side shorter. It copies them first, and cannot epilogue.
  int64_t min_library_side = 512;
};

// Buffers are numbered: the call's inputs, its outputs, and then the launch_list's scratch.
struct Argument {
  int buffer = -1;
  std::string bytes;  // Of a value, if it is no buffer.
};

struct Launch {
  std::string source;
  std::string kernel;
  std::vector<Argument> arguments;
  int64_t groups = 0;        // Of Limits::group_size, in one dimension.
  bool only_copies = false;  // Then it is skipped if its two buffers are one.
};

// One product of row-major matrices, for CLBlast.
struct Gemm {
  struct Matrix {
    int buffer;
    int64_t offset;
    int64_t stride;  // Between its rows, or between its columns if `transposed`.
    bool transposed = false;
  };
  DType dtype;
  int64_t m, n, k;
  Matrix a, b, c;
};

struct LaunchList {
  std::vector<int64_t> scratch_bytes;
  std::vector<std::variant<Launch, Gemm>> steps;
};

bool Supports(const ir::Call& call, const Limits& limits);
// Needs Supports.
LaunchList MakeRecipe(const ir::Call& call, const Limits& limits);

}  // namespace tensorweir::opencl
