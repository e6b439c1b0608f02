// The kernel for Tiled. It cuts each batch into tiles whose temporaries fit the cache, and runs the
// ordinary kernels of the steps on them.
#include <algorithm>
#include <map>

#include "absl/container/inlined_vector.h"
#include "kernels/cpu/elementwise/kernels.h"
#include "kernels/cpu/matmul/axes.h"
#include "kernels/cpu/matmul/kernels.h"

namespace tensorweir::cpu {
namespace {

using ir::Tiled;

// The temporaries of a tile should take about this much.
constexpr int64_t kTileBytes = 256 << 10;
// Each tile reads all of a batch's keys and values, and adds to all of their gradients.
constexpr int64_t kMinTileRows = 48;
constexpr int64_t kMinSummedTileRows = 96;
// The GEMM is fastest on a multiple of this many rows.
constexpr int64_t kGemmRows = 6;

// Says where an argument of a stage lies for each tile.
struct Address {
  // The memory is in this argument of the call, or if that is -1, `start` bytes into the scratch.
  int arg = -1;
  int64_t start = 0;
  std::optional<Axes> batches = std::nullopt;
  int64_t row_stride = 0;
  int element_size = 0;
};

// A stage is a step's kernel for one kind of tile, or the packing of one of its operands.
struct Stage {
  std::unique_ptr<ir::Kernel> kernel;
  std::vector<Address> addresses;
};
using Stages = std::vector<Stage>;

class TiledKernel final : public ir::Kernel {
 public:
  TiledKernel(const Tiled& tiled, const ir::Call& call, int threads)
      : arg_count_(static_cast<int>(call.inputs.size() + call.outputs.size())),
        batches_(tiled.batches),
        rows_(tiled.rows),
        cost_(ir::EstimateCost(call)) {
    const bool sums = std::ranges::any_of(tiled.steps, &Tiled::Step::sums_tiles);
    std::map<int, int64_t> row_bytes;
    int64_t all_row_bytes = 1;
    for (const Tiled::Step& step : tiled.steps) {
      for (const auto& [value, view, batches, row_axis] : step.outputs) {
        if (value < arg_count_) continue;
        row_bytes[value] = view.layout.size() / rows_ * SizeOf(view.dtype);
        all_row_bytes += row_bytes[value];
      }
    }
    const int64_t wanted =
        std::max(kTileBytes / all_row_bytes, sums ? kMinSummedTileRows : kMinTileRows);
    const int64_t even = CeilDiv(rows_, std::max<int64_t>(rows_ / wanted, 1));
    tile_rows_ = std::min(CeilDiv(even, kGemmRows) * kGemmRows, rows_);
    tiles_ = CeilDiv(rows_, tile_rows_);
    for (const auto& [value, bytes] : row_bytes) temporaries_[value] = Reserve(tile_rows_ * bytes);
    // The tiles of a batch add to its sums one after another.
    tiles_per_job_ = sums ? tiles_ : 1;
    const int64_t jobs = batches_ * tiles_ / tiles_per_job_;
    step_threads_ = jobs % threads == 0 || jobs >= 3 * threads ? 1 : threads;
  }

  absl::Status Bind(const Tiled& tiled) {
    for (const Tiled::Step& step : tiled.steps) {
      std::vector<Address> addresses;
      for (const auto* side : {&step.inputs, &step.outputs}) {
        for (const Tiled::Operand& operand : *side) addresses.push_back(AddressOf(operand));
      }
      ASSIGN_OR_RETURN(const std::optional<View> packed, Prepack(step, addresses));
      const auto add = [&](Stages& stages, int64_t rows) {
        return AddStage(ir::CallOf(step, rows), packed, step.sums_tiles() && &stages != &first_,
                        addresses, stages);
      };
      RETURN_IF_ERROR(add(first_, tile_rows_));
      if (tiles_ > 2) RETURN_IF_ERROR(add(middle_, tile_rows_));
      if (tiles_ > 1) RETURN_IF_ERROR(add(last_, rows_ - (tiles_ - 1) * tile_rows_));
    }
    return absl::OkStatus();
  }

  absl::Status Run(void* const* args, const ir::KernelContext& context) const override {
    const int64_t jobs = batches_ * tiles_ / tiles_per_job_;
    const int64_t scratch = std::max(scratch_bytes_, ir::KernelContext::kMinNestingScratch);
    const ir::KernelContext inner =
        step_threads_ > 1 ? context : ir::KernelContext{.stop = context.stop};
    const auto body = [&](ir::KernelTask& task) {
      const int64_t first = task.first * tiles_per_job_;
      for (int64_t i = first; i < task.last * tiles_per_job_; ++i) {
        const int64_t tile = i % tiles_;
        const auto run = [&](const Stages& stages) {
          for (const Stage& stage : stages)
            RunStage(stage, args, i / tiles_, tile * tile_rows_, inner, task);
        };
        if (i == first || tile == 0) run(packs_);
        run(tile == 0 ? first_ : tile + 1 < tiles_ ? middle_ : last_);
        task.Poll(cost_ / static_cast<double>(batches_ * tiles_));
      }
    };
    return step_threads_ > 1 ? context.RunPieces(jobs, 1, scratch, body)
                             : context.RunTasks(jobs, cost_, scratch, body);
  }

 private:
  Address Reserve(int64_t bytes) {
    const int64_t end = scratch_bytes_ + CeilDiv(bytes, kCacheLine) * kCacheLine;
    return {.start = std::exchange(scratch_bytes_, end)};
  }

  Address AddressOf(const Tiled::Operand& operand) const {
    if (operand.value >= arg_count_) return temporaries_.at(operand.value);
    return {.arg = operand.value,
            .batches = Axes(operand.batches, 0, operand.batches.rank()),
            .row_stride = operand.row_axis < 0 ? 0 : operand.view.layout.strides[operand.row_axis],
            .element_size = SizeOf(operand.view.dtype)};
  }

  // Has a MatMul's second operand packed once for all the tiles of a batch, if they share it.
  // Returns the packed view, and then changes the operand's address.
  absl::StatusOr<std::optional<View>> Prepack(const Tiled::Step& step,
                                              std::vector<Address>& addresses) {
    const auto* matmul = std::get_if<ir::MatMul>(&step.primitive);
    if (matmul == nullptr || step.sums_tiles() || tiles_ == 1) return std::nullopt;
    const View& shared = step.inputs[1].view;
    const int64_t columns = shared.layout.shape.back();
    const DotProducts dots = DotProducts::Native();
    std::optional<View> packed;
    if (matmul->precision != Precision::kFloat32 && dots.bfloat16)
      packed = PackedView(ir::CallOf(step, tile_rows_), dots);
    if (!packed) {
      packed = {DType::kFloat32,
                Layout::Dense({CeilDiv(columns, kPanel), shared.layout.size() / columns,
                               PanelWidth(columns)})};
    }
    ASSIGN_OR_RETURN(auto kernel, MakePack({ir::Pack{}, {shared}, {*packed}}));
    const Address room = Reserve(packed->layout.size() * SizeOf(packed->dtype));
    packs_.push_back({std::move(kernel), {std::exchange(addresses[1], room), room}});
    return packed;
  }

  // With `accumulates`, the call's result is added to what its output holds.
  absl::Status AddStage(ir::Call call, const std::optional<View>& packed, bool accumulates,
                        std::vector<Address> addresses, Stages& stages) const {
    auto* matmul = std::get_if<ir::MatMul>(&call.primitive);
    if (packed) {
      matmul->packed_columns = call.inputs[1].layout.shape.back();
      call.inputs[1] = *packed;
    }
    if (accumulates) {
      matmul->epilogue.addend = true;
      call.inputs.push_back(call.outputs[0]);
      addresses.push_back(addresses.back());
    }
    ASSIGN_OR_RETURN(auto kernel, matmul != nullptr ? MakeKernel(*matmul, call, step_threads_)
                                                    : MakeKernel(std::get<ir::Map>(call.primitive),
                                                                 call, step_threads_));
    stages.push_back({std::move(kernel), std::move(addresses)});
    return absl::OkStatus();
  }

  static void RunStage(const Stage& stage, void* const* args, int64_t batch, int64_t top,
                       const ir::KernelContext& context, ir::KernelTask& task) {
    absl::InlinedVector<void*, 16> pointers;
    for (const auto& [arg, start, batches, row_stride, element_size] : stage.addresses) {
      pointers.push_back(arg < 0 ? task.scratch + start
                                 : static_cast<char*>(args[arg]) +
                                       (batches->Offset(batch) + top * row_stride) * element_size);
    }
    task.Propagate(stage.kernel->Run(pointers.data(), context));
  }

  const int arg_count_;
  const int64_t batches_;
  const int64_t rows_;
  const double cost_;
  int64_t tile_rows_ = 0;
  int64_t tiles_ = 0;  // Each batch has this many.
  int64_t tiles_per_job_ = 0;
  // If there are too few jobs to share out, they run one at a time, and each step on all threads.
  int step_threads_ = 1;
  int64_t scratch_bytes_ = 0;
  std::map<int, Address> temporaries_;
  Stages packs_;
  // The first tile of a batch begins its sums, and the last may have fewer rows.
  Stages first_;
  Stages middle_;
  Stages last_;
};

}  // namespace

KernelOr MakeKernel(const ir::Tiled& tiled, const ir::Call& call, int threads) {
  auto kernel = std::make_unique<TiledKernel>(tiled, call, threads);
  RETURN_IF_ERROR(kernel->Bind(tiled));
  return kernel;
}

}  // namespace tensorweir::cpu
