// The calls that do not stream.
#include "client/cpp/client.h"

#include "absl/random/random.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "grpcpp/create_channel.h"

namespace tensorweir::client {
namespace {

using Stub = Client::Stub;

constexpr size_t kMaxRouteBytes = 256;

Output ParseOutput(Graph* graph, std::string_view name) {
  const std::pair<std::string, std::string_view> parts = absl::StrSplit(name, ':');
  int port = 0;
  return {graph, parts.first, absl::SimpleAtoi(parts.second, &port) ? port : 0};
}

absl::StatusOr<std::vector<Update>> Differentiate(const Session& session,
                                                  const std::vector<Output>& ys,
                                                  const std::vector<Output>& xs,
                                                  const GradientOptions& options, bool sparse) {
  v1::AddGradientsRequest request;
  for (const Output& y : ys) request.add_ys(y.name());
  for (const Output& x : xs) request.add_xs(x.name());
  for (const Output& weight : options.grad_ys) request.add_grad_ys(weight.name());
  for (const Output& stop : options.stop_gradients) request.add_stop_gradients(stop.name());
  request.set_zeros_if_unconnected(options.zeros_if_unconnected);
  request.set_sparse(sparse);
  request.set_name(options.name);
  ASSIGN_OR_RETURN(const auto response, session.Call(&Stub::AddGradients, std::move(request)));
  std::vector<Update> updates;
  for (int i = 0; i < std::min<int64_t>(response.gradients_size(), std::ssize(xs)); ++i) {
    updates.push_back({xs[i], ParseOutput(xs[i].graph, response.gradients(i))});
    if (i < response.indices_size() && !response.indices(i).empty())
      updates.back().indices = ParseOutput(xs[i].graph, response.indices(i));
  }
  return updates;
}

template <typename Request>
Request NewStepRequest(const v1::Optimizer& optimizer, const StepOptions& options) {
  Request request;
  *request.mutable_optimizer() = optimizer;
  if (options.global_step) request.set_global_step(options.global_step->name());
  request.set_name(options.name);
  request.set_resume(options.resume);
  return request;
}

TrainingStep ParseStep(Graph* graph, const v1::MinimizeResponse& response) {
  TrainingStep step{.train_op = ParseOutput(graph, response.train_op()),
                    .reset_op = ParseOutput(graph, response.reset_op()),
                    .learning_rate = ParseOutput(graph, response.learning_rate())};
  for (const std::string& name : response.variables())
    step.variables.push_back(ParseOutput(graph, name));
  for (const v1::Slot& slot : response.slots())
    step.slots[{slot.variable(), slot.name()}] = ParseOutput(graph, slot.slot_variable());
  return step;
}

}  // namespace

std::string NewSessionName() {
  return absl::StrCat("session-",
                      absl::Hex(absl::Uniform<uint64_t>(absl::BitGen()), absl::kZeroPad16));
}

Client::Client(const std::string& target, std::optional<std::chrono::milliseconds> timeout)
    : Client(target, *Credentials::Read({}), timeout) {}

Client::Client(const std::string& target, const Credentials& credentials,
               std::optional<std::chrono::milliseconds> timeout)
    : timeout_(timeout) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // Or else all clients share a socket.
  *this = WithToken(credentials.token);
  std::string_view address = target;
  absl::ConsumePrefix(&address, "grpc://");  // TensorFlow writes a target so.
  const bool is_secure = absl::ConsumePrefix(&address, "grpcs://") || !credentials.ca.empty() ||
                         !credentials.certificate.empty() || !credentials.key.empty();
  stub_ = v1::GraphService::NewStub(grpc::CreateCustomChannel(
      std::string(address),
      is_secure ? grpc::SslCredentials({credentials.ca, credentials.key, credentials.certificate})
                : grpc::InsecureChannelCredentials(),
      arguments));
}

Client::Context::Context(const Client& client, std::string_view session)
    : on_stop_(client.stop_, [this] { TryCancel(); }) {
  if (client.timeout_) set_deadline(std::chrono::system_clock::now() + *client.timeout_);
  if (!client.token_.empty()) AddMetadata("authorization", "Bearer " + client.token_);
  // The routing key has only to be the same for each call, and a header cannot hold every name.
  std::string route(session.empty() ? client.session_ : session);
  std::ranges::replace_if(route, std::not_fn(absl::ascii_isgraph), '_');
  if (!route.empty()) AddMetadata("tensorweir-session", route.substr(0, kMaxRouteBytes));
}

Client Client::WithToken(std::string token) const {
  // A token that was read from a file ends with a line break. gRPC aborts on such a header.
  absl::StripAsciiWhitespace(&token);
  std::ranges::replace_if(token, std::not_fn(absl::ascii_isprint), ' ');
  Client copy = *this;
  copy.token_ = std::move(token);
  return copy;
}

Client Client::StoppedBy(std::stop_token stop) const {
  Client copy = *this;
  copy.stop_ = std::move(stop);
  return copy;
}

absl::StatusOr<Session> Client::CreateSession(const Graph& graph, const std::string& name,
                                              const SessionOptions& options) const {
  RETURN_IF_ERROR(graph.status());
  v1::CreateSessionRequest request;
  request.set_session(name.empty() ? NewSessionName() : name);
  *request.mutable_graph() = graph.def();
  request.set_seed(options.seed);
  request.set_pinned(options.pinned);
  request.set_durable(options.durable);
  request.set_data_parallel(options.data_parallel);
  request.set_precision(options.precision);
  request.set_allow_soft_placement(options.allow_soft_placement);
  request.mutable_evaluators()->Assign(options.evaluators.begin(), options.evaluators.end());
  request.set_log_device_placement(options.log_device_placement);
  ASSIGN_OR_RETURN(const auto response, Call(&Stub::CreateSession, request));
  Session session(*this, response.session());
  session.sent_nodes_ = graph.def().node_size();
  return session;
}

absl::Status Session::Extend(const Graph& graph) {
  RETURN_IF_ERROR(graph.status());
  v1::ExtendGraphRequest request;
  for (int i = sent_nodes_; i < graph.def().node_size(); ++i)
    *request.mutable_graph()->add_node() = graph.def().node(i);
  RETURN_IF_ERROR(Call(&Stub::ExtendGraph, std::move(request)).status());
  sent_nodes_ = graph.def().node_size();
  return absl::OkStatus();
}

v1::RunRequest Session::NewRun(Feeds feeds, const std::vector<Output>& fetches,
                               const std::vector<Output>& targets) const {
  v1::RunRequest request;
  request.set_session(name_);
  request.set_raw(true);
  for (auto& [output, tensor] : feeds)
    (*request.mutable_feeds())[output.name()] = std::move(tensor).proto();
  for (const Output& fetch : fetches) request.add_fetches(fetch.name());
  for (const Output& target : targets) request.add_targets(target.node);
  return request;
}

std::vector<Tensor> Session::TakeOutputs(
    const google::protobuf::RepeatedPtrField<std::string>& fetches,
    google::protobuf::Map<std::string, v1::Tensor>& outputs) {
  std::vector<Tensor> results;
  results.reserve(fetches.size());
  absl::flat_hash_map<std::string_view, size_t> first;  // The reply has a repeated fetch only once.
  for (const std::string& name : fetches) {
    const auto [entry, is_new] = first.try_emplace(name, results.size());
    results.push_back(is_new ? Tensor(std::move(outputs[name])) : results[entry->second]);
  }
  return results;
}

absl::StatusOr<std::vector<Tensor>> Session::Run(Feeds feeds, const std::vector<Output>& fetches,
                                                 const std::vector<Output>& targets) const {
  const v1::RunRequest request = NewRun(std::move(feeds), fetches, targets);
  ASSIGN_OR_RETURN(auto response, client_.Call(&Stub::Run, request));
  return TakeOutputs(request.fetches(), *response.mutable_outputs());
}

absl::Status Session::SetDurable(bool durable) const {
  v1::SetDurableRequest request;
  request.set_durable(durable);
  return Call(&Stub::SetDurable, request).status();
}

absl::Status Session::Close() const { return Call(&Stub::CloseSession).status(); }

absl::Status Session::InitializeVariables(const std::vector<Output>& variables,
                                          bool only_uninitialized) const {
  v1::InitializeVariablesRequest request;
  for (const Output& variable : variables) request.add_variables(variable.name());
  request.set_only_uninitialized(only_uninitialized);
  return Call(&Stub::InitializeVariables, std::move(request)).status();
}

absl::StatusOr<std::vector<Output>> Session::AddGradients(const std::vector<Output>& ys,
                                                          const std::vector<Output>& xs,
                                                          const GradientOptions& options) const {
  ASSIGN_OR_RETURN(const auto updates, Differentiate(*this, ys, xs, options, /*sparse=*/false));
  std::vector<Output> gradients;
  for (const Update& update : updates) gradients.push_back(update.gradient);
  return gradients;
}

absl::StatusOr<std::vector<Update>> Session::ComputeGradients(
    const std::vector<Output>& ys, const std::vector<Output>& variables,
    const GradientOptions& options) const {
  return Differentiate(*this, ys, variables, options, /*sparse=*/true);
}

absl::StatusOr<TrainingStep> Session::ApplyGradients(const std::vector<Update>& updates,
                                                     const v1::Optimizer& optimizer,
                                                     const StepOptions& options) const {
  auto request = NewStepRequest<v1::ApplyGradientsRequest>(optimizer, options);
  for (const Update& update : updates) {
    v1::ApplyGradientsRequest::Update& proto = *request.add_updates();
    proto.set_variable(update.variable.name());
    proto.set_gradient(update.gradient.name());
    if (update.indices) proto.set_indices(update.indices->name());
  }
  ASSIGN_OR_RETURN(const auto response, Call(&Stub::ApplyGradients, std::move(request)));
  return ParseStep(updates.empty() ? nullptr : updates[0].variable.graph, response);
}

absl::StatusOr<Output> Session::Minimize(const Output& loss, const v1::Optimizer& optimizer) const {
  ASSIGN_OR_RETURN(const TrainingStep step, Minimize(loss, optimizer, {}));
  return step.train_op;
}

absl::StatusOr<TrainingStep> Session::Minimize(const Output& loss, const v1::Optimizer& optimizer,
                                               const std::vector<Output>& variables,
                                               const StepOptions& options) const {
  auto request = NewStepRequest<v1::MinimizeRequest>(optimizer, options);
  request.set_loss(loss.name());
  request.mutable_freeze()->Assign(options.freeze.begin(), options.freeze.end());
  for (const Output& variable : variables) request.add_variables(variable.name());
  ASSIGN_OR_RETURN(const auto response, Call(&Stub::Minimize, std::move(request)));
  return ParseStep(loss.graph, response);
}

absl::Status Session::DeleteDataset(const std::string& dataset) const {
  v1::DeleteDatasetRequest request;
  request.set_dataset(dataset);
  return Call(&Stub::DeleteDataset, std::move(request)).status();
}

}  // namespace tensorweir::client
