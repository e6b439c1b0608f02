#include "evaluators/opencl/probe.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>
#include <sstream>

#include "absl/functional/function_ref.h"
#include "base/errors.h"
#include "core/tensor/tensor.h"
#include "evaluators/opencl/program_file.h"
#include "kernels/ir/denormals.h"

namespace tensorweir::opencl {
namespace {

using ir::Fn;

constexpr DType kFloat = DType::kFloat32;

View Dense(Dims shape) { return {kFloat, Layout::Dense(std::move(shape))}; }

ir::Call Product(int64_t m, int64_t n, int64_t k) {
  return {ir::MatMul(), {Dense({m, k}), Dense({k, n})}, {Dense({m, n})}};
}

// Writes a Map's program, one value at a time.
struct MapWriter {
  int Input(bool per_row = false) { return Add({Fn::kInput, kFloat, {inputs++}, per_row}); }
  int Apply(Fn fn, int a, int b = 0) { return Add({fn, kFloat, {a, b}, map.program[a].per_row}); }
  int Reduce(ir::Reduction how, int a) { return Add({Fn::kReduceRow, kFloat, {a}, true, how}); }
  int Broadcast(int a) { return Add({Fn::kBroadcastRow, kFloat, {a}}); }
  int Add(const ir::Map::Instruction& step) {
    map.program.push_back(step);
    return static_cast<int>(map.program.size()) - 1;
  }
  ir::Map Giving(int result, int64_t row_length = 0) {
    map.results = {result};
    map.row_length = row_length;
    return map;
  }

  ir::Map map;
  int inputs = 0;
};

ir::Call Sum(int64_t size) {
  MapWriter w;
  const int a = w.Input();
  return {
      w.Giving(w.Apply(Fn::kAdd, a, w.Input())), {Dense({size}), Dense({size})}, {Dense({size})}};
}

ir::Call Softmax(int64_t rows, int64_t length) {
  MapWriter w;
  const int x = w.Input();
  const int e =
      w.Apply(Fn::kExp, w.Apply(Fn::kSub, x, w.Broadcast(w.Reduce(ir::Reduction::kMax, x))));
  const int y = w.Apply(Fn::kDiv, e, w.Broadcast(w.Reduce(ir::Reduction::kSum, e)));
  return {w.Giving(y, length), {Dense({rows * length})}, {Dense({rows * length})}};
}

// Functions of a row's sum come after barriers, where compilers that vectorize work-items go wrong.
ir::Call SoftplusOfRowSums(int64_t rows, int64_t length) {
  MapWriter w;
  const int x = w.Input();
  const int sum = w.Reduce(ir::Reduction::kSum, w.Apply(Fn::kSub, w.Apply(Fn::kMul, x, x), x));
  const int z = w.Apply(Fn::kMul, sum, w.Input(/*per_row=*/true));
  const int ramp = w.Apply(Fn::kMax, z, w.Input(/*per_row=*/true));
  const int tail = w.Apply(Fn::kLog1p, w.Apply(Fn::kExp, w.Apply(Fn::kNeg, w.Apply(Fn::kAbs, z))));
  return {w.Giving(w.Apply(Fn::kAdd, ramp, tail), length),
          {Dense({rows * length}), Dense({rows}), Dense({rows})},
          {Dense({rows})}};
}

// Holds a call's kernel and arguments on one device. The same call always gets the same inputs.
class Trial {
 public:
  static absl::StatusOr<Trial> Of(const ir::Call& call, Evaluator& evaluator) {
    Trial trial(evaluator);
    ASSIGN_OR_RETURN(trial.kernel_, evaluator.Bind(call));
    std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the seed is meant to be fixed.
    std::uniform_real_distribution<float> draw(-0.2F, 0.2F);
    for (const View& view : call.inputs)
      RETURN_IF_ERROR(trial.AddArgument(view, [&] { return draw(random); }));
    // An element that the kernel leaves out then shows.
    RETURN_IF_ERROR(trial.AddArgument(call.outputs[0], [] { return NAN; }));
    return trial;
  }

  // Runs the kernel so many times, and waits for the device.
  absl::Status Run(int times = 1) const {
    const ir::FlushDenormals flush;
    const ir::KernelContext context{evaluator_->thread_pool(), evaluator_->share.slots()};
    for (int i = 0; i < times; ++i) RETURN_IF_ERROR(kernel_->Run(addresses_.data(), context));
    return memory_ == nullptr ? absl::OkStatus() : memory_->Wait();
  }

  absl::StatusOr<Tensor> Result() const {
    RETURN_IF_ERROR(Run());
    return arguments_.back().In(nullptr);
  }

 private:
  explicit Trial(Evaluator& evaluator)
      : evaluator_(&evaluator), memory_(evaluator.device().memory) {}

  absl::Status AddArgument(const View& view, const auto& next) {
    ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate({kFloat, view.layout.shape}));
    std::ranges::generate(values.mutable_elements<float>(), next);
    ASSIGN_OR_RETURN(arguments_.emplace_back(), values.In(memory_));
    addresses_.push_back(arguments_.back().data());
    return absl::OkStatus();
  }

  Evaluator* evaluator_;
  DeviceMemory* memory_;
  std::unique_ptr<ir::Kernel> kernel_;
  std::vector<Tensor> arguments_;
  std::vector<void*> addresses_;
};

absl::Status Compare(const Trial& on_device, const Trial& on_host) {
  constexpr double kTolerance = 1e-4;
  ASSIGN_OR_RETURN(const Tensor actual, on_device.Result());
  ASSIGN_OR_RETURN(const Tensor expected, on_host.Result());
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double came = actual.AsDouble(i);
    const double needed = expected.AsDouble(i);
    if (std::abs(came - needed) <= kTolerance * (1 + std::abs(needed))) continue;
    return absl::InternalError(absl::StrCat("it gave ", came, " where the CPU gives ", needed));
  }
  return absl::OkStatus();
}

// Returns the nanoseconds of the quickest of a few runs, since other programs may share the device.
absl::StatusOr<double> Time(absl::FunctionRef<absl::Status()> work) {
  constexpr int kRuns = 4;
  std::chrono::duration<double, std::nano> least = std::chrono::hours(1);
  for (int i = 0; i < kRuns; ++i) {
    const auto start = std::chrono::steady_clock::now();
    RETURN_IF_ERROR(work());
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return std::max(least.count(), 1.0);
}

// Times larger and larger calls, until one takes long enough to trust, or finds no room.
absl::Status MeasureWork(Evaluator& evaluator, std::initializer_list<ir::Call> calls,
                         double& work_per_ns) {
  constexpr double kEnoughNs = 4e6;
  for (const ir::Call& call : calls) {
    const absl::StatusOr<Trial> trial = Trial::Of(call, evaluator);
    const absl::StatusOr<double> ns =
        trial.ok() ? Time([&] { return trial->Run(); }) : trial.status();
    if (absl::IsResourceExhausted(ns.status())) break;
    RETURN_IF_ERROR(ns.status());
    work_per_ns = ir::EstimateCost(call) / *ns;
    if (*ns >= kEnoughNs) break;
  }
  return absl::OkStatus();
}

absl::Status MeasureOverheads(Evaluator& device, DeviceRates& rates) {
  constexpr int kLaunches = 32;
  ASSIGN_OR_RETURN(const Trial tiny, Trial::Of(Sum(4), device));
  ASSIGN_OR_RETURN(const double launches_ns, Time([&] { return tiny.Run(kLaunches); }));
  rates.launch_ns = launches_ns / kLaunches;

  DeviceMemory& memory = *device.device().memory;
  const std::string bytes(std::min<int64_t>(4 << 20, device.device().memory_bytes / 4), '\0');
  ASSIGN_OR_RETURN(const auto block, memory.Allocate(std::ssize(bytes)));
  const auto upload = [&]() -> absl::Status {
    RETURN_IF_ERROR(memory.Upload(bytes.data(), block.get(), std::ssize(bytes)));
    return memory.Wait();
  };
  ASSIGN_OR_RETURN(const double upload_ns, Time(upload));
  rates.copied_bytes_per_ns = static_cast<double>(bytes.size()) / upload_ns;
  return absl::OkStatus();
}

std::array<double*, 4> FieldsOf(DeviceRates& rates) {
  return {&rates.product_work_per_ns, &rates.other_work_per_ns, &rates.launch_ns,
          &rates.copied_bytes_per_ns};
}

std::optional<DeviceRates> ReadRates(const std::filesystem::path& folder, std::string_view key) {
  std::istringstream text(folder.empty() ? "" : ReadProgram(folder, key).value_or(""));
  DeviceRates rates;
  for (double* field : FieldsOf(rates)) {
    if (!(text >> *field) || *field <= 0) return std::nullopt;
  }
  return rates;
}

}  // namespace

absl::Status CheckResults(Evaluator& device, Evaluator& host) {
  const std::pair<std::string_view, ir::Call> checks[] = {
      {"a sum", Sum(1 << 14)},
      {"a matrix product", Product(130, 125, 70)},
      {"a softmax", Softmax(20, 300)},
      {"a function of row sums", SoftplusOfRowSums(64, 128)}};
  // All are bound before any runs, so that their programs build side by side.
  std::vector<Trial> trials;
  for (const auto& [name, call] : checks) {
    ASSIGN_OR_RETURN(Trial trial, Trial::Of(call, device));
    trials.push_back(std::move(trial));
  }
  for (size_t i = 0; i < trials.size(); ++i) {
    ASSIGN_OR_RETURN(const Trial on_host, Trial::Of(checks[i].second, host));
    RETURN_IF_ERROR(WithContext(Compare(trials[i], on_host), checks[i].first));
  }
  return absl::OkStatus();
}

absl::Status MeasureRates(Evaluator& evaluator, const std::filesystem::path& folder,
                          std::string_view identity) {
  const std::string key = absl::StrCat("rates 1\n", identity);
  if (const std::optional<DeviceRates> kept = ReadRates(folder, key)) {
    evaluator.rates = *kept;
    return absl::OkStatus();
  }
  DeviceRates& rates = evaluator.rates;
  const auto square = [](int64_t side) { return Product(side, side, side); };
  RETURN_IF_ERROR(MeasureWork(evaluator, {square(256), square(512), square(1024), square(2048)},
                              rates.product_work_per_ns));
  RETURN_IF_ERROR(
      MeasureWork(evaluator, {Sum(1 << 20), Sum(1 << 22), Sum(1 << 24)}, rates.other_work_per_ns));
  if (evaluator.device().memory != nullptr) RETURN_IF_ERROR(MeasureOverheads(evaluator, rates));
  std::string text;
  for (const double* field : FieldsOf(rates)) absl::StrAppend(&text, *field, " ");
  // The program cache warns of a folder that cannot be written.
  if (!folder.empty()) WriteProgram(folder, key, text).IgnoreError();
  return absl::OkStatus();
}

}  // namespace tensorweir::opencl
