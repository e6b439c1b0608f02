// usage: replay HOST:PORT FOLDER MODEL[=PYTORCH_MS]...
// Times the models that bench/compare/record.py left in FOLDER, on a server's CPU and on its
// strongest OpenCL device. It needs no Python, so it runs wherever the server does.
#include <algorithm>
#include <cmath>
#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "bench/gpu/measurement.h"

namespace tensorweir::replay {
namespace {

using client::Client;

constexpr double kTolerance = 2e-3;

// The largest error, relative to the largest value.
double Difference(const std::vector<double>& actual, const std::vector<double>& expected) {
  double error = 0;
  double scale = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!std::isfinite(actual.at(i) - expected[i])) return INFINITY;
    error = std::max(error, std::abs(actual[i] - expected[i]));
    scale = std::max(scale, std::abs(expected[i]));
  }
  return error / scale;
}

absl::Status Main(std::span<char*> args) {
  if (args.size() < 4) return absl::InvalidArgumentError("usage: replay HOST:PORT FOLDER MODEL...");
  const Client client(args[1]);
  ASSIGN_OR_RETURN(const v1::Device device, FirstOpenClDevice(client));
  std::cout << device.description() << "\n\n"
            << "| Model | OpenCL, ms | CPU, ms | PyTorch's time / OpenCL's | Launches | "
               "First step, ms | Difference from the CPU |\n|---|--:|--:|--:|--:|--:|--:|\n";
  for (const char* arg : args.subspan(3)) {
    const std::pair<std::string, std::string> given = absl::StrSplit(arg, '=');
    const std::string stem = absl::StrCat(args[2], "/", given.first);
    const auto measure = [&](const char* evaluator) {
      return absl::EndsWith(stem, "-adapters") ? MeasureAdapters(args[1], stem, evaluator)
                                               : MeasureSteps(client, stem, evaluator);
    };
    ASSIGN_OR_RETURN(const Measurement cpu, measure("cpu"));
    ASSIGN_OR_RETURN(const Measurement opencl, measure("opencl"));
    const double difference = Difference(opencl.values, cpu.values);
    double peer_ms = 0;
    const std::string ratio = absl::SimpleAtod(given.second, &peer_ms)
                                  ? absl::StrFormat("%.2f", peer_ms / opencl.step_ms)
                                  : "";
    std::cout << absl::StrFormat("| %s | %.2f | %.2f | %s | %g | %.0f | %.0e |\n", given.first,
                                 opencl.step_ms, cpu.step_ms, ratio,
                                 std::round(10 * opencl.launches) / 10, opencl.first_ms, difference)
              << std::flush;
    if (!(difference <= kTolerance))
      return absl::InternalError(given.first + " does not match the CPU");
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tensorweir::replay

int main(int argc, char** argv) {
  const absl::Status status = tensorweir::replay::Main({argv, static_cast<size_t>(argc)});
  if (!status.ok()) std::cerr << "replay: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
