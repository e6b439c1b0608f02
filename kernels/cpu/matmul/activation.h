// Applies an epilogue's activation function to a GEMM's results, on the thread that made them.
#pragma once

#include <vector>

#include "kernels/cpu/elementwise/tile_program.h"

namespace tensorweir::cpu {

// The results are bit for bit those of a Map of its own.
class ActivationProgram {
 public:
  // The GEMM has `size` results.
  static absl::StatusOr<ActivationProgram> Compile(const ir::Activation& activation, int64_t size);

  // Replaces all the results, in a pass of its own.
  absl::Status ApplyToAll(float* values, const ir::KernelContext& context) const;

  // Each Runner needs this much scratch memory.
  int64_t scratch_bytes() const { return kStagingBytes + program_.scratch_bytes(); }

  // A Runner is one thread's state.
  class Runner {
   public:
    Runner(const ActivationProgram& activation, char* scratch, ir::KernelTask& task);
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;

    // These replace some consecutive numbers, or some rows that are `stride` apart.
    void Apply(float* values, int64_t count);
    void Apply(float* values, int64_t rows, int64_t columns, int64_t stride);

   private:
    const ActivationProgram& activation_;
    ir::KernelTask& task_;
    float* const staging_;
    absl::FixedArray<void*, 16> args_;
    TileProgram::Runner runner_;
  };

 private:
  static constexpr int64_t kStagingBytes = TileProgram::kTile * sizeof(float);

  ActivationProgram(TileProgram program, std::vector<float> constants, int64_t size, double cost)
      : program_(std::move(program)), constants_(std::move(constants)), size_(size), cost_(cost) {}

  TileProgram program_;
  std::vector<float> constants_;
  int64_t size_;
  double cost_;  // This is for one number.
  BlockLoop copy_ = FindBlockLoop(DType::kFloat32);
};

}  // namespace tensorweir::cpu
