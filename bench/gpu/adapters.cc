// The workload of a shared card: many clients, each calling one of several tenants' adapters.
#include <array>
#include <atomic>
#include <future>
#include <random>

#include "absl/strings/match.h"
#include "bench/gpu/measurement.h"

namespace tensorweir::replay {
namespace {

using client::Client;

constexpr std::array kTenants = {"a", "b", "c", "d"};
constexpr size_t kAdapters = 8;
constexpr size_t kClients = 64;
constexpr char kBase[] = "base";

struct Caller {
  Client client;
  v1::PredictRequest request;
  std::vector<double> first_answer = {};
};

std::string NameOfAdapter(size_t number) { return absl::StrCat("adapter", number % kAdapters); }
const char* TenantOfAdapter(size_t number) { return kTenants[number % kTenants.size()]; }

v1::PublishRequest Publication(const std::string& model, const v1::RunRequest& step) {
  v1::PublishRequest request;
  request.set_model(model);
  request.set_snapshot(true);
  v1::Signature& signature = (*request.mutable_signatures())["serving_default"];
  (*signature.mutable_inputs())["x"].set_name(step.feeds().begin()->first);
  (*signature.mutable_outputs())["y"].set_name(step.fetches(0));
  return request;
}

// A new adapter changes no result, so its second factors get values of their own.
absl::Status PublishAdapter(const Client& owner, size_t number, const v1::RunRequest& step) {
  const Client client = owner.WithToken(TenantOfAdapter(number));
  v1::AddAdapterRequest request;
  request.set_base_model(absl::StrCat(kBase, "@owner"));
  request.set_seed(static_cast<int64_t>(number) + 1);
  request.mutable_lora();
  ASSIGN_OR_RETURN(const v1::LoadResponse added, client.AddAdapter(request));
  const client::Session session(client, added.session());
  std::mt19937 random(number);
  std::normal_distribution<float> draw(0, 0.02F);
  for (const std::string& name : added.model().adapter().variables()) {
    if (!absl::StrContains(name, "lora_B")) continue;
    ASSIGN_OR_RETURN(const client::Tensor zeros, session.ReadVariable({.node = name}));
    std::vector<float> values(*zeros.Size());
    std::ranges::generate(values, [&] { return draw(random); });
    RETURN_IF_ERROR(session.WriteVariable({.node = name}, {zeros.shape(), values}));
  }
  RETURN_IF_ERROR(
      session.Call(&Client::Stub::Publish, Publication(NameOfAdapter(number), step)).status());
  return session.Close();
}

absl::Status Unpublish(const Client& client, const std::string& model) {
  v1::UnpublishRequest request;
  request.set_model(model);
  return client.Call(&Client::Stub::Unpublish, request).status();
}

// Each caller calls at least once, and again at each answer. Returns how many answers came.
absl::StatusOr<double> CallUntil(Clock::time_point end, std::vector<Caller>& callers) {
  std::atomic<int> answers = 0;
  const auto call = [&](Caller& caller) -> absl::Status {
    do {
      ASSIGN_OR_RETURN(const auto reply,
                       caller.client.Call(&Client::Stub::Predict, caller.request));
      ++answers;
      if (caller.request.raw()) continue;
      const auto& values = reply.outputs().at("y").values();
      caller.first_answer.assign(values.begin(), values.end());
      caller.request.set_raw(true);
    } while (Clock::now() < end);
    return absl::OkStatus();
  };
  std::vector<std::future<absl::Status>> outcomes;
  outcomes.reserve(callers.size());
  for (Caller& caller : callers)
    outcomes.push_back(std::async(std::launch::async, call, std::ref(caller)));
  for (auto& outcome : outcomes) RETURN_IF_ERROR(outcome.get());
  return answers;
}

}  // namespace

absl::StatusOr<Measurement> MeasureAdapters(const std::string& target, const std::string& stem,
                                            const char* evaluator) {
  const Client owner(target);
  ASSIGN_OR_RETURN(const auto step, Read<v1::RunRequest>(stem + ".step.pb"));
  ASSIGN_OR_RETURN(const client::Session base, OpenRecording(owner, stem, evaluator));
  v1::PublishRequest publication = Publication(kBase, step);
  for (const char* tenant : kTenants) publication.add_trainers(tenant);
  RETURN_IF_ERROR(base.Call(&Client::Stub::Publish, publication).status());
  for (size_t i = 0; i < kAdapters; ++i) RETURN_IF_ERROR(PublishAdapter(owner, i, step));
  std::vector<Caller> callers;
  for (size_t i = 0; i < kClients; ++i) {
    Caller& caller = callers.emplace_back(Client(target).WithToken(TenantOfAdapter(i)));
    caller.request.set_model(NameOfAdapter(i));
    (*caller.request.mutable_inputs())["x"] = step.feeds().begin()->second;
  }

  Measurement measured;
  Clock::time_point start = Clock::now();
  RETURN_IF_ERROR(CallUntil(start, callers).status());
  measured.first_ms = MillisecondsSince(start);
  // The batches of this round compile the plans for the usual sizes.
  RETURN_IF_ERROR(CallUntil(Clock::now() + kTimedFor, callers).status());
  ASSIGN_OR_RETURN(const double before, CountLaunches(owner));
  start = Clock::now();
  ASSIGN_OR_RETURN(const double answers, CallUntil(start + kTimedFor, callers));
  measured.step_ms = MillisecondsSince(start) / answers;
  ASSIGN_OR_RETURN(const double after, CountLaunches(owner));
  measured.launches = (after - before) / answers;
  for (const Caller& caller : callers)
    std::ranges::copy(caller.first_answer, std::back_inserter(measured.values));

  for (size_t i = 0; i < kAdapters; ++i)
    RETURN_IF_ERROR(Unpublish(callers[i].client, NameOfAdapter(i)));
  RETURN_IF_ERROR(Unpublish(owner, kBase));
  RETURN_IF_ERROR(base.Close());
  return measured;
}

}  // namespace tensorweir::replay
