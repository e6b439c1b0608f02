#include "server/api/rest/rest_api.h"

#include "server/api/console/routes.h"
#include "server/api/kserve/rest_routes.h"
#include "server/api/openai/embeddings.h"
#include "server/api/rest/metrics.h"
#include "server/api/tf_serving/rest_routes.h"
#include "server/support/json.h"
#include "server/support/logging.h"

namespace tensorweir {
namespace {

int HttpStatusOf(absl::StatusCode code) {
  using enum absl::StatusCode;
  constexpr std::pair<absl::StatusCode, int> kStatuses[] = {
      {kInvalidArgument, 400},   {kFailedPrecondition, 400},
      {kOutOfRange, 400},        {kUnauthenticated, 401},
      {kPermissionDenied, 403},  {kNotFound, 404},
      {kAlreadyExists, 409},     {kAborted, 409},
      {kResourceExhausted, 429}, {kCancelled, 499},
      {kUnimplemented, 501},     {kUnavailable, 503},
      {kDeadlineExceeded, 504}};
  for (const auto& [known, status] : kStatuses) {
    if (known == code) return status;
  }
  return 500;
}

HttpReply Failure(const absl::Status& status, const HttpRequest& request) {
  // OpenAI's clients show a message only if it is in an object.
  const bool is_nested = request.path == kEmbeddingsPath;
  return {HttpStatusOf(status.code()), json::Render([&](json::Writer& writer) {
            writer.StartObject();
            writer.Key("error");
            if (is_nested) {
              writer.StartObject();
              writer.Key("type");
              json::WriteText(absl::StatusCodeToString(status.code()), writer);
              writer.Key("message");
            }
            json::WriteText(AsText(status.message()), writer);
            if (is_nested) writer.EndObject();
            writer.EndObject();
          })};
}

bool AsksForMetrics(const RestSettings& settings, const HttpRequest& request) {
  return request.method == "GET" &&
         std::ranges::count(settings.metrics_paths, DecodePercents(std::string(request.path))) > 0;
}

bool AsksForConsole(const RestSettings& settings, const HttpRequest& request) {
  return settings.has_console && console::OwnsPath(request.path) &&
         !AsksForMetrics(settings, request);
}

HttpReply Run(Dispatcher& dispatcher, const RestSettings& settings, const HttpRequest& request,
              Tenant& tenant, const RestCall& call) {
  Tenant::CallScope scope(tenant, call.name);
  StopToken stop{.cancelled = &request.cancelled};
  if (settings.timeout.count() > 0) stop.deadline = StopToken::Clock::now() + settings.timeout;
  HttpReply reply;
  const auto work = [&] {
    return scope.Work([&]() -> absl::Status {
      RETURN_IF_ERROR(scope.Admit());
      ASSIGN_OR_RETURN(reply, call.answer(tenant, stop));
      // A socket takes a smaller body at once, so a slow reader cannot make the server hold it.
      constexpr int64_t kMinChargedBytes = 64 << 10;
      if (std::ssize(reply.body) < kMinChargedBytes) return absl::OkStatus();
      RETURN_IF_ERROR(ReserveReply(scope.reply_charge(), std::ssize(reply.body)));
      reply.charge = std::make_shared<const Charge>(std::move(scope.reply_charge()));
      return absl::OkStatus();
    });
  };
  const absl::Status status =
      call.kind == RestCall::Kind::kHealth ? work() : dispatcher.AsOpenCall(work);
  scope.Record(status);
  LogCall(call.name, tenant.settings.name, status);
  if (!status.ok()) return Failure(status, request);
  return reply;
}

absl::StatusOr<HttpReply> Answer(Serving& serving, const Service& graph_service,
                                 Dispatcher& dispatcher, const RestSettings& settings,
                                 const HttpRequest& request) {
  const std::string origin = request.header("Origin");
  // A browser sends no credentials when it asks whether it may call.
  if (request.method == "OPTIONS" && !origin.empty()) return HttpReply();
  const bool is_metrics = AsksForMetrics(settings, request);
  const bool is_console = AsksForConsole(settings, request);
  PageGuard::Request page{.is_get = request.method == "GET",
                          .is_private = is_metrics || is_console,
                          .host = request.header("Host"),
                          .origin = origin};
  // A browser loads the console before it has been given a token.
  if (std::optional<HttpReply> file = is_console ? console::FileReply(request) : std::nullopt) {
    RETURN_IF_ERROR(settings.pages.Check(page));
    return *std::move(file);
  }
  const absl::StatusOr<RestCall> call =
      is_console                        ? console::Route(serving, graph_service, request)
      : request.path.starts_with("/v2") ? RouteKServe(serving, dispatcher, request)
      : request.path == kEmbeddingsPath ? RouteEmbeddings(serving, request)
                                        : RouteTfServing(serving, request);
  const auto is = [&](RestCall::Kind kind) {
    return !is_metrics && call.ok() && call->kind == kind;
  };
  if (is(RestCall::Kind::kHealth))
    return Run(dispatcher, settings, request, serving.tenants.system(), *call);
  const std::string authorization = request.header("Authorization");
  ASSIGN_OR_RETURN(Tenant * tenant,
                   serving.tenants.Identify({authorization, request.certificate_name}));
  page.changes = is(RestCall::Kind::kChange);
  // A server that needs no token takes any.
  page.has_token = !authorization.empty() && serving.tenants.sole() == nullptr;
  RETURN_IF_ERROR(settings.pages.Check(page));
  if (is_metrics)
    return HttpReply{200, MetricsFor(serving, *tenant), "text/plain; version=0.0.4; charset=utf-8"};
  RETURN_IF_ERROR(call.status());
  return Run(dispatcher, settings, request, *tenant, *call);
}

}  // namespace

HttpReply AnswerRest(Serving& serving, const Service& graph_service, Dispatcher& dispatcher,
                     const RestSettings& settings, const HttpRequest& request) {
  absl::StatusOr<HttpReply> reply = Answer(serving, graph_service, dispatcher, settings, request);
  if (!reply.ok()) {
    LogCall("REST", "", reply.status());
    reply = Failure(reply.status(), request);
  }
  if (AsksForConsole(settings, request)) {
    console::AddPolicy(*reply);
  } else if (settings.pages.allows_cors && !AsksForMetrics(settings, request)) {
    reply->headers.insert(
        reply->headers.end(),
        {{"Access-Control-Allow-Origin", "*"},
         {"Access-Control-Allow-Methods", "POST, GET"},
         {"Access-Control-Allow-Headers",
          "Content-Type, Content-Encoding, Authorization, Inference-Header-Content-Length"},
         {"Access-Control-Expose-Headers", "Inference-Header-Content-Length"}});
  }
  return *std::move(reply);
}

}  // namespace tensorweir
