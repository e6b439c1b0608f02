#include "evaluators/gpu/probe.h"

#include <algorithm>
#include <sstream>

#include "base/errors.h"
#include "evaluators/gpu/program_file.h"
#include "evaluators/gpu/trial.h"

namespace tensorweir::gpu {
namespace {

using ir::Fn;

constexpr DType kFloat = DType::kFloat32;

View Dense(Dims shape) { return {kFloat, Layout::Dense(std::move(shape))}; }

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
    ASSIGN_OR_RETURN(const Tensor expected, on_host.Result());
    const absl::StatusOr<Tensor> actual = trials[i].Result();
    RETURN_IF_ERROR(
        WithContext(actual.ok() ? Compare(*actual, expected) : actual.status(), checks[i].first));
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

}  // namespace tensorweir::gpu
