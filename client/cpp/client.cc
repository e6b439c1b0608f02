#include "client/cpp/client.h"

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "grpcpp/create_channel.h"

namespace tensorweir::client {
namespace {

Output ParseOutput(Graph* graph, std::string_view name) {
  const std::pair<std::string, std::string_view> parts = absl::StrSplit(name, ':');
  int port = 0;
  return {graph, parts.first, absl::SimpleAtoi(parts.second, &port) ? port : 0};
}

}  // namespace

Client::Client(const std::string& target, std::optional<std::chrono::milliseconds> timeout)
    : timeout_(timeout) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  stub_ = v1::GraphService::NewStub(
      grpc::CreateCustomChannel(target, grpc::InsecureChannelCredentials(), arguments));
}

absl::StatusOr<Session> Client::CreateSession(const Graph& graph, const std::string& name) const {
  v1::CreateSessionRequest request;
  request.set_session(name);
  *request.mutable_graph() = graph.def();
  ASSIGN_OR_RETURN(const auto response, Call(&Stub::CreateSession, request));
  Session session(*this, response.session());
  session.sent_nodes_ = graph.def().node_size();
  return session;
}

absl::Status Session::Extend(const Graph& graph) {
  auto request = NewRequest<v1::ExtendGraphRequest>();
  for (int i = sent_nodes_; i < graph.def().node_size(); ++i)
    *request.mutable_graph()->add_node() = graph.def().node(i);
  RETURN_IF_ERROR(client_.Call(&Client::Stub::ExtendGraph, request).status());
  sent_nodes_ = graph.def().node_size();
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> Session::Run(Feeds feeds, const std::vector<Output>& fetches,
                                                 const std::vector<Output>& targets) const {
  auto request = NewRequest<v1::RunRequest>();
  request.set_raw(true);
  for (auto& [output, tensor] : feeds)
    (*request.mutable_feeds())[output.name()] = std::move(tensor).proto();
  for (const Output& fetch : fetches) request.add_fetches(fetch.name());
  for (const Output& target : targets) request.add_targets(target.node);
  ASSIGN_OR_RETURN(auto response, client_.Call(&Client::Stub::Run, request));

  std::vector<Tensor> results;
  results.reserve(fetches.size());
  absl::flat_hash_map<std::string_view, size_t> first;  // The reply has a repeated fetch only once.
  for (const std::string& name : request.fetches()) {
    const auto [entry, is_new] = first.try_emplace(name, results.size());
    results.push_back(is_new ? Tensor(std::move((*response.mutable_outputs())[name]))
                             : results[entry->second]);
  }
  return results;
}

absl::StatusOr<std::vector<Output>> Session::AddGradients(const std::vector<Output>& ys,
                                                          const std::vector<Output>& xs) const {
  auto request = NewRequest<v1::AddGradientsRequest>();
  for (const Output& y : ys) request.add_ys(y.name());
  for (const Output& x : xs) request.add_xs(x.name());
  ASSIGN_OR_RETURN(const auto response, client_.Call(&Client::Stub::AddGradients, request));
  std::vector<Output> gradients;
  for (const std::string& name : response.gradients())
    gradients.push_back(ParseOutput(xs[0].graph, name));
  return gradients;
}

absl::StatusOr<Output> Session::Minimize(const Output& loss, const v1::Optimizer& optimizer) const {
  auto request = NewRequest<v1::MinimizeRequest>();
  request.set_loss(loss.name());
  *request.mutable_optimizer() = optimizer;
  ASSIGN_OR_RETURN(const auto response, client_.Call(&Client::Stub::Minimize, request));
  return Output{loss.graph, response.train_op()};
}

absl::Status Session::Close() const {
  return client_.Call(&Client::Stub::CloseSession, NewRequest<v1::CloseSessionRequest>()).status();
}

}  // namespace tensorweir::client
