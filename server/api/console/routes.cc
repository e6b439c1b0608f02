#include "server/api/console/routes.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "google/protobuf/util/json_util.h"
#include "server/api/console/model_graph.h"
#include "server/api/console/usage.h"
#include "server/api/console/web/files.h"
#include "server/api/native/predict_query.h"
#include "server/support/json.h"
#include "tensorweir/v1/inspection.pb.h"

namespace tensorweir::console {
namespace {

using google::protobuf::Message;

constexpr std::string_view kFilesPath = "/console/";
constexpr std::string_view kCallsPath = "/console/api/";

struct Call {
  Serving& serving;
  const Service& graph_service;
  Tenant& tenant;
  std::string_view method;
  std::string_view body;
  const StopToken& stop;
};

absl::Status Parse(std::string_view body, Message& request) {
  absl::Status status = google::protobuf::util::JsonStringToMessage(body, &request);
  if (status.ok()) return status;
  return InvalidArgument("the body is not a ", request.GetTypeName(), ": ",
                         Quote(status.message()));
}

absl::StatusOr<std::string> Forward(const Call& call) {
  const auto fill = [&](Message& request) -> absl::Status {
    RETURN_IF_ERROR(Parse(call.body, request));
    // Whoever can reach only the REST port must not get to run a session's nodes.
    const auto* profile = google::protobuf::DynamicCastMessage<v1::ProfileRequest>(&request);
    if (profile != nullptr && !profile->has_predict())
      return InvalidArgument("the console profiles only served models, so it needs `predict`");
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const std::unique_ptr<Message> response,
                   call.graph_service.CallHere(call.method, call.tenant, fill, call.stop));
  return json::FromMessage(*response, /*unquotes=*/true);
}

absl::StatusOr<std::string> GetCaller(const Call& call) {
  return json::Render([&](json::Writer& writer) {
    writer.StartObject();
    writer.Key("tenant");
    json::WriteText(call.tenant.settings.name, writer);
    writer.Key("admin");
    writer.Bool(call.tenant.settings.is_admin);
    writer.EndObject();
  });
}

absl::StatusOr<std::string> GetModelUsage(const Call& call) {
  return ModelUsageJson(call.serving, call.tenant);
}

// The body names a model, its version and its signature as that of Predict does.
absl::StatusOr<std::string> GetModelGraph(const Call& call) {
  v1::PredictRequest request;
  RETURN_IF_ERROR(Parse(call.body, request));
  ASSIGN_OR_RETURN(const auto model,
                   native::FindOwnModel(call.serving.models, call.tenant, request, "draw"));
  if (model->adapter != nullptr)
    return Unimplemented("an adapter that shares its base's batches has no graph of its own");
  ASSIGN_OR_RETURN(const Query query, Query::Of(model, request.signature()));
  return SignatureGraphJson(model->open->session.graph(), query.signature());
}

struct Method {
  std::string_view name;  // Metrics and logs use this name, whose second word is the method's.
  decltype(&Forward) answer = Forward;
};
constexpr Method kMethods[] = {{"console CancelJob"},
                               {"console GetCaller", GetCaller},
                               {"console GetJob"},
                               {"console GetModelGraph", GetModelGraph},
                               {"console GetModelUsage", GetModelUsage},
                               {"console GetUsage"},
                               {"console ListDevices"},
                               {"console ListJobs"},
                               {"console ListModels"},
                               {"console ListSessions"},
                               {"console Predict"},
                               {"console Profile"}};

const char* MediaTypeOf(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

bool OwnsPath(std::string_view path) { return path == "/" || path.starts_with(kFilesPath); }

std::optional<HttpReply> FileReply(const HttpRequest& request) {
  const std::string_view name =
      request.path == "/" ? "index.html" : absl::StripPrefix(request.path, kFilesPath);
  const std::optional<std::string_view> contents = FindFile(name);
  if (request.method != "GET" || !contents) return std::nullopt;
  return HttpReply{.type = MediaTypeOf(name), .constant_body = *contents};
}

absl::StatusOr<RestCall> Route(Serving& serving, const Service& graph_service,
                               const HttpRequest& request) {
  const std::string_view name = absl::StripPrefix(request.path, kCallsPath);
  const Method* method = std::ranges::find_if(kMethods, [&](const Method& known) {
    return absl::StripPrefix(known.name, "console ") == name;
  });
  if (request.method != "POST" || method == std::end(kMethods))
    return NotFound("the console has no ", Quote(absl::StrCat(request.method, " ", request.path)));
  // A page of another origin can send this type only after a preflight, which is never granted.
  if (!absl::StartsWithIgnoreCase(request.header("Content-Type"), "application/json"))
    return InvalidArgument("the console's calls need the Content-Type application/json");
  return RestCall{method->name, RestCall::Kind::kQuery,
                  [&serving, &graph_service, &request, method, name](
                      Tenant& tenant, const StopToken& stop) -> absl::StatusOr<HttpReply> {
                    RestBody body;
                    RETURN_IF_ERROR(body.Read(request, stop));
                    return JsonReply(
                        method->answer({serving, graph_service, tenant, name, body.bytes(), stop}));
                  }};
}

void AddPolicy(HttpReply& reply) {
  reply.headers.insert(
      reply.headers.end(),
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
}

}  // namespace tensorweir::console
