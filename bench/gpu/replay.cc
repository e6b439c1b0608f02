// usage: replay HOST:PORT FOLDER MODEL[=PYTORCH_MS]...
// Times the models that bench/compare/record.py left in FOLDER, on a server's CPU and on its
// strongest OpenCL device. It needs no Python, so it runs wherever the server does.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/cpp/client.h"

namespace tensorweir {
namespace {

using client::Client;
using Clock = std::chrono::steady_clock;

// The second loss depends on all of the first step. In a deep network, later ones drift apart from
// rounding alone.
constexpr int kCheckedSteps = 2;
constexpr double kTolerance = 2e-3;
constexpr std::chrono::seconds kTimedFor(2);

struct Measurement {
  std::vector<double> values;  // What the first steps fetched.
  double first_ms = 0;
  double step_ms = 0;
  int64_t launches = 0;  // In one step.
};

template <typename Message>
absl::StatusOr<Message> Read(const std::string& path) {
  Message message;
  std::ifstream file(path, std::ios::binary);
  if (file && message.ParseFromIstream(&file)) return message;
  return absl::NotFoundError("cannot read " + path);
}

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

absl::StatusOr<v1::Device> FirstOpenClDevice(const Client& client) {
  ASSIGN_OR_RETURN(const auto listed, client.Call(&Client::Stub::ListDevices, {}));
  if (listed.devices_size() < 2) return absl::NotFoundError("the server has no OpenCL device");
  return listed.devices(1);
}

absl::StatusOr<Measurement> Measure(const Client& client, const std::string& stem,
                                    const char* evaluator) {
  ASSIGN_OR_RETURN(auto create, Read<v1::CreateSessionRequest>(stem + ".session.pb"));
  ASSIGN_OR_RETURN(auto step, Read<v1::RunRequest>(stem + ".step.pb"));
  create.add_evaluators(evaluator);
  ASSIGN_OR_RETURN(const auto created, client.Call(&Client::Stub::CreateSession, create));
  const client::Session session(client, created.session());
  v1::RunRequest initialize;
  initialize.add_targets("init");
  RETURN_IF_ERROR(session.Call(&Client::Stub::Run, initialize).status());
  step.set_session(session.name());

  Measurement measured;
  for (int i = 0; i < kCheckedSteps; ++i) {
    ASSIGN_OR_RETURN(const v1::Device before, FirstOpenClDevice(client));
    const Clock::time_point start = Clock::now();
    ASSIGN_OR_RETURN(const auto reply, client.Call(&Client::Stub::Run, step));
    if (i == 0) measured.first_ms = MillisecondsSince(start);
    ASSIGN_OR_RETURN(const v1::Device after, FirstOpenClDevice(client));
    measured.launches = after.usage().launches() - before.usage().launches();
    const auto& values = reply.outputs().at(step.fetches(0)).values();
    measured.values.insert(measured.values.end(), values.begin(), values.end());
  }
  step.set_raw(true);
  std::vector<double> times;
  for (const auto end = Clock::now() + kTimedFor; times.size() < 3 || Clock::now() < end;) {
    const Clock::time_point start = Clock::now();
    RETURN_IF_ERROR(client.Call(&Client::Stub::Run, step).status());
    times.push_back(MillisecondsSince(start));
  }
  std::ranges::sort(times);
  measured.step_ms = times[times.size() / 2];
  RETURN_IF_ERROR(session.Close());
  return measured;
}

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
    ASSIGN_OR_RETURN(const Measurement cpu, Measure(client, stem, "cpu"));
    ASSIGN_OR_RETURN(const Measurement opencl, Measure(client, stem, "opencl"));
    const double difference = Difference(opencl.values, cpu.values);
    double peer_ms = 0;
    const std::string ratio = absl::SimpleAtod(given.second, &peer_ms)
                                  ? absl::StrFormat("%.2f", peer_ms / opencl.step_ms)
                                  : "";
    std::cout << absl::StrFormat("| %s | %.2f | %.2f | %s | %d | %.0f | %.0e |\n", given.first,
                                 opencl.step_ms, cpu.step_ms, ratio, opencl.launches,
                                 opencl.first_ms, difference)
              << std::flush;
    if (!(difference <= kTolerance))
      return absl::InternalError(given.first + " does not match the CPU");
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tensorweir

int main(int argc, char** argv) {
  const absl::Status status = tensorweir::Main({argv, static_cast<size_t>(argc)});
  if (!status.ok()) std::cerr << "replay: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
