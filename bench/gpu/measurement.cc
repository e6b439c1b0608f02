#include "bench/gpu/measurement.h"

#include <algorithm>

namespace tensorweir::replay {

using client::Client;

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

absl::StatusOr<v1::Device> FirstOpenClDevice(const Client& client) {
  ASSIGN_OR_RETURN(const auto listed, client.Call(&Client::Stub::ListDevices, {}));
  if (listed.devices_size() < 2) return absl::NotFoundError("the server has no OpenCL device");
  return listed.devices(1);
}

absl::StatusOr<double> CountLaunches(const Client& client) {
  ASSIGN_OR_RETURN(const v1::Device device, FirstOpenClDevice(client));
  return static_cast<double>(device.usage().launches());
}

absl::StatusOr<client::Session> OpenRecording(const Client& client, const std::string& stem,
                                              const char* evaluator) {
  ASSIGN_OR_RETURN(auto create, Read<v1::CreateSessionRequest>(stem + ".session.pb"));
  create.add_evaluators(evaluator);
  ASSIGN_OR_RETURN(const auto created, client.Call(&Client::Stub::CreateSession, create));
  client::Session session(client, created.session());
  v1::RunRequest initialize;
  initialize.add_targets("init");
  RETURN_IF_ERROR(session.Call(&Client::Stub::Run, initialize).status());
  return session;
}

absl::StatusOr<Measurement> MeasureSteps(const Client& client, const std::string& stem,
                                         const char* evaluator) {
  // The second loss depends on all of the first step. In a deep network, later ones drift apart
  // from rounding alone.
  constexpr int kCheckedSteps = 2;
  ASSIGN_OR_RETURN(auto step, Read<v1::RunRequest>(stem + ".step.pb"));
  ASSIGN_OR_RETURN(const client::Session session, OpenRecording(client, stem, evaluator));
  step.set_session(session.name());

  Measurement measured;
  for (int i = 0; i < kCheckedSteps; ++i) {
    ASSIGN_OR_RETURN(const double before, CountLaunches(client));
    const Clock::time_point start = Clock::now();
    ASSIGN_OR_RETURN(const auto reply, client.Call(&Client::Stub::Run, step));
    if (i == 0) measured.first_ms = MillisecondsSince(start);
    ASSIGN_OR_RETURN(const double after, CountLaunches(client));
    measured.launches = after - before;
    const auto& values = reply.outputs().at(step.fetches(0)).values();
    measured.values.insert(measured.values.end(), values.begin(), values.end());
  }
  step.set_raw(true);
  std::vector<double> times;
  for (const auto end = Clock::now() + kTimedFor; times.empty() || Clock::now() < end;) {
    const Clock::time_point start = Clock::now();
    RETURN_IF_ERROR(client.Call(&Client::Stub::Run, step).status());
    times.push_back(MillisecondsSince(start));
  }
  std::ranges::sort(times);
  measured.step_ms = times[times.size() / 2];
  RETURN_IF_ERROR(session.Close());
  return measured;
}

}  // namespace tensorweir::replay
