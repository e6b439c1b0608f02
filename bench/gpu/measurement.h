// What the workloads of the GPU benchmark share: recorded requests, and the form of a result.
#pragma once

#include <chrono>
#include <fstream>
#include <string>
#include <vector>

#include "client/cpp/client.h"

namespace tensorweir::replay {

using Clock = std::chrono::steady_clock;

inline constexpr std::chrono::seconds kTimedFor(2);

struct Measurement {
  std::vector<double> values;  // What the first steps fetched.
  double first_ms = 0;
  double step_ms = 0;
  double launches = 0;  // In one step.
};

template <typename Message>
absl::StatusOr<Message> Read(const std::string& path) {
  Message message;
  std::ifstream file(path, std::ios::binary);
  if (file && message.ParseFromIstream(&file)) return message;
  return absl::NotFoundError("cannot read " + path);
}

double MillisecondsSince(Clock::time_point start);
absl::StatusOr<v1::Device> FirstOpenClDevice(const client::Client& client);
// Returns the launches on that device so far.
absl::StatusOr<double> CountLaunches(const client::Client& client);

// The files of a recording start with `stem`. This opens its session, and draws its weights.
absl::StatusOr<client::Session> OpenRecording(const client::Client& client, const std::string& stem,
                                              const char* evaluator);

// Times one client's steps.
absl::StatusOr<Measurement> MeasureSteps(const client::Client& client, const std::string& stem,
                                         const char* evaluator);
// Serves the model as a base, and times 64 clients that call four tenants' adapters of it. A step
// is then the time that passes for each answer. The server must have the tenants "a" to "d", whose
// tokens are their names.
absl::StatusOr<Measurement> MeasureAdapters(const std::string& target, const std::string& stem,
                                            const char* evaluator);

}  // namespace tensorweir::replay
