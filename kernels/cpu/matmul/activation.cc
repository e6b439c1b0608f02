#include "kernels/cpu/matmul/activation.h"

#include <algorithm>

#include "absl/status/status_macros.h"

namespace tensorweir::cpu {
namespace {

// Shorter rows would not fill a register run, and so are gathered first.
constexpr int64_t kMinDirectColumns = 128;

}  // namespace

absl::StatusOr<ActivationProgram> ActivationProgram::Compile(const ir::Activation& activation,
                                                             int64_t size) {
  const View all{DType::kFloat32, Layout::Dense({size})};
  ir::Call call{activation.map, {all}, {all}, /*overwrites=*/{0}};
  for (int64_t i = 0; i < std::ssize(activation.constants); ++i)
    call.inputs.push_back({DType::kFloat32, {{size}, {0}, i}});
  ASSIGN_OR_RETURN(TileProgram program, TileProgram::Compile(activation.map, call));
  return ActivationProgram(std::move(program), activation.constants, size,
                           ir::EstimateCost(call) / static_cast<double>(size));
}

absl::Status ActivationProgram::ApplyToAll(float* values, const ir::KernelContext& context) const {
  const int64_t tile = program_.tile();
  const double cost = cost_ * static_cast<double>(size_);
  return context.RunTasks(CeilDiv(size_, tile), cost, scratch_bytes(), [&](ir::KernelTask& task) {
    const int64_t first = task.first * tile;
    Runner(*this, task.scratch, task)
        .Apply(values + first, std::min(task.last * tile, size_) - first);
  });
}

// The first argument and the last are set for each tile. Those between are only read.
ActivationProgram::Runner::Runner(const ActivationProgram& activation, char* scratch,
                                  ir::KernelTask& task)
    : activation_(activation),
      task_(task),
      staging_(reinterpret_cast<float*>(scratch)),
      args_(activation.constants_.size() + 2, const_cast<float*>(activation.constants_.data())),
      runner_(activation.program_, args_.data(), scratch + kStagingBytes) {}

void ActivationProgram::Runner::Apply(float* values, int64_t count) {
  const int64_t tile = activation_.program_.tile();
  for (int64_t done = 0; done < count; done += tile) {
    const int64_t n = std::min(tile, count - done);
    args_.front() = args_.back() = values + done;
    runner_.Run(0, n);
    task_.Poll(activation_.cost_ * static_cast<double>(n));
  }
}

void ActivationProgram::Runner::Apply(float* values, int64_t rows, int64_t columns,
                                      int64_t stride) {
  if (rows == 1 || columns == stride) return Apply(values, rows * columns);
  if (columns >= kMinDirectColumns) {
    for (int64_t row = 0; row < rows; ++row) Apply(values + row * stride, columns);
    return;
  }
  const int64_t at_once = TileProgram::kTile / columns;
  for (int64_t top = 0; top < rows; top += at_once) {
    const int64_t count = std::min(at_once, rows - top);
    activation_.copy_(values + top * stride, staging_, {count, columns, stride, 1, columns, 1});
    Apply(staging_, count * columns);
    activation_.copy_(staging_, values + top * stride, {count, columns, columns, 1, stride, 1});
  }
}

}  // namespace tensorweir::cpu
