#include "evaluators/opencl/bound_launch_list.h"

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "clblast.h"
#include "core/tensor/buffer.h"

namespace tensorweir::opencl {
namespace {

using Blocks = absl::InlinedVector<cl_mem, 8>;

clblast::Transpose TransposeOf(const Gemm::Matrix& matrix) {
  return matrix.transposed ? clblast::Transpose::kYes : clblast::Transpose::kNo;
}

int64_t OffsetOf(const Gemm::Matrix& matrix, int64_t row, int64_t column) {
  return matrix.transposed ? column * matrix.stride + row : row * matrix.stride + column;
}

absl::Status CheckLibrary(clblast::StatusCode code) {
  return Check(static_cast<cl_int>(code), "multiply with CLBlast");
}

template <typename T>
absl::StatusOr<int64_t> WorkspaceOf(const Gemm& g, cl_command_queue queue) {
  size_t bytes = 0;
  RETURN_IF_ERROR(CheckLibrary(clblast::GemmTempBufferSize<T>(
      clblast::Layout::kRowMajor, TransposeOf(g.a), TransposeOf(g.b), g.m, g.n, g.k, g.a.offset,
      g.a.stride, g.b.offset, g.b.stride, g.c.offset, g.c.stride, &queue, bytes)));
  return static_cast<int64_t>(bytes);
}

template <typename T>
absl::Status Multiply(const Gemm& g, const Blocks& blocks, cl_command_queue queue) {
  return CheckLibrary(clblast::Gemm<T>(
      clblast::Layout::kRowMajor, TransposeOf(g.a), TransposeOf(g.b), g.m, g.n, g.k, 1,
      blocks[g.a.buffer], g.a.offset, g.a.stride, blocks[g.b.buffer], g.b.offset, g.b.stride, 0,
      blocks[g.c.buffer], g.c.offset, g.c.stride, &queue, nullptr, blocks.back()));
}

class BoundLaunchList final : public ir::Kernel {
 public:
  BoundLaunchList(const ir::Call& call, const Machine& machine)
      : machine_(machine),
        launch_list_(MakeLaunchList(call, machine.limits)),
        arguments_(call.inputs.size() + call.outputs.size()),
        pieces_(static_cast<int64_t>(
                    ir::EstimateCost(call) / machine.limits.piece_cost /
                    static_cast<double>(std::max<size_t>(launch_list_.steps.size(), 1))) +
                1),
        is_long_(ir::EstimateCost(call) > machine.limits.piece_cost) {}

  absl::Status Prepare() {
    int64_t workspace = 0;
    for (auto& step : launch_list_.steps) {
      std::shared_ptr<Program>& program = programs_.emplace_back();
      if (auto* launch = std::get_if<Launch>(&step)) {
        ASSIGN_OR_RETURN(program,
                         machine_.programs.Get(std::exchange(launch->source, {}), launch->kernel));
        continue;
      }
      const Gemm& gemm = std::get<Gemm>(step);
      const auto size = gemm.dtype == DType::kFloat32 ? WorkspaceOf<float> : WorkspaceOf<double>;
      for (const Gemm& piece : PiecesOf(gemm)) {
        ASSIGN_OR_RETURN(const int64_t bytes, size(piece, machine_.queue.commands()()));
        workspace = std::max({workspace, bytes, int64_t{1}});
      }
    }
    // CLBlast's workspace is the last block. Without one, it would allocate at each call.
    if (workspace > 0) launch_list_.scratch_bytes.push_back(workspace);
    return absl::OkStatus();
  }

  absl::Status Run(void* const* args, const ir::KernelContext& context) const override {
    Blocks blocks;
    for (size_t i = 0; i < arguments_; ++i) blocks.push_back(static_cast<cl_mem>(args[i]));
    absl::InlinedVector<std::shared_ptr<Buffer>, 2> scratch;
    for (int64_t bytes : launch_list_.scratch_bytes) {
      ASSIGN_OR_RETURN(scratch.emplace_back(), Buffer::Allocate(bytes, &machine_.memory));
      blocks.push_back(static_cast<cl_mem>(scratch.back()->data()));
    }
    cl::Event previous;
    for (size_t i = 0; i < launch_list_.steps.size(); ++i) {
      if (const auto* launch = std::get_if<Launch>(&launch_list_.steps[i])) {
        if (launch->only_copies &&
            blocks[launch->arguments[0].buffer] == blocks[launch->arguments[1].buffer])
          continue;
        const int64_t each = GroupsInPiece(*launch);
        for (int64_t first = 0; first < launch->groups; first += each) {
          RETURN_IF_ERROR(Enqueue(*launch, *programs_[i], blocks, first,
                                  std::min(each, launch->groups - first)));
          RETURN_IF_ERROR(EndPiece(previous, context));
        }
      } else {
        for (const Gemm& gemm : PiecesOf(std::get<Gemm>(launch_list_.steps[i]))) {
          const auto multiply = gemm.dtype == DType::kFloat32 ? Multiply<float> : Multiply<double>;
          RETURN_IF_ERROR(multiply(gemm, blocks, machine_.queue.commands()()));
          RETURN_IF_ERROR(EndPiece(previous, context));
        }
      }
    }
    return absl::OkStatus();
  }

 private:
  // A piece has enough work-groups to keep all of the device busy.
  int64_t GroupsInPiece(const Launch& launch) const {
    constexpr int64_t kMinGroupsPerUnit = 16;
    return std::max(CeilDiv(launch.groups, pieces_),
                    kMinGroupsPerUnit * machine_.limits.compute_units);
  }

  // Cuts the result into blocks. CLBlast copies each block's operands, so no side is made short.
  absl::InlinedVector<Gemm, 1> PiecesOf(const Gemm& whole) const {
    const int64_t least = machine_.limits.min_library_side;
    const int64_t down = std::clamp<int64_t>(whole.m / least, 1, pieces_);
    const int64_t across = std::clamp<int64_t>(whole.n / least, 1, CeilDiv(pieces_, down));
    absl::InlinedVector<Gemm, 1> pieces;
    for (int64_t i = 0; i < down; ++i) {
      for (int64_t j = 0; j < across; ++j) {
        const int64_t row = whole.m * i / down;
        const int64_t column = whole.n * j / across;
        Gemm& piece = pieces.emplace_back(whole);
        piece.m = whole.m * (i + 1) / down - row;
        piece.n = whole.n * (j + 1) / across - column;
        piece.a.offset += OffsetOf(whole.a, row, 0);
        piece.b.offset += OffsetOf(whole.b, 0, column);
        piece.c.offset += OffsetOf(whole.c, row, column);
      }
    }
    return pieces;
  }

  // A long call stays one piece ahead of the device. So the device never waits, and little is left
  // in its queue when the run is stopped.
  absl::Status EndPiece(cl::Event& previous, const ir::KernelContext& context) const {
    machine_.counters.launches.fetch_add(1, std::memory_order_relaxed);
    RETURN_IF_ERROR(machine_.queue.Pace());
    if (!is_long_ || context.stop == nullptr) return absl::OkStatus();
    RETURN_IF_ERROR(machine_.queue.MarkAndAwait(previous));
    return context.stop->Check();
  }

  absl::Status Enqueue(const Launch& launch, Program& program, const Blocks& blocks,
                       int64_t first_group, int64_t groups) const {
    const MutexLock lock(program.mutex);
    for (cl_uint i = 0; i < launch.arguments.size(); ++i) {
      const auto& [buffer, bytes] = launch.arguments[i];
      RETURN_IF_ERROR(Check(
          buffer >= 0
              ? program.kernel.setArg(i, sizeof(cl_mem), static_cast<const void*>(&blocks[buffer]))
              : program.kernel.setArg(i, bytes.size(), bytes.data()),
          "set a kernel's argument"));
    }
    const size_t group = machine_.limits.group_size;
    return Check(machine_.queue.commands().enqueueNDRangeKernel(program.kernel, first_group * group,
                                                                groups * group, group),
                 "launch a kernel");
  }

  const Machine machine_;
  LaunchList launch_list_;
  const size_t arguments_;
  const int64_t pieces_;  // Each step is cut into about so many.
  const bool is_long_;
  // There is an entry for each step, which is null for a GEMM.
  std::vector<std::shared_ptr<Program>> programs_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ir::Kernel>> BindLaunchList(const ir::Call& call,
                                                           const Machine& machine) {
  auto bound = std::make_unique<BoundLaunchList>(call, machine);
  RETURN_IF_ERROR(bound->Prepare());
  return bound;
}

}  // namespace tensorweir::opencl
