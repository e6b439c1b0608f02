#include "server/api/tf_serving/rest_api.h"

#include "absl/strings/ascii.h"
#include "google/protobuf/util/json_util.h"
#include "re2/re2.h"
#include "server/api/tf_serving/rest_calls.h"
#include "server/models/serving.h"
#include "server/support/logging.h"
#include "tensorweir/compat/serving_services.pb.h"
#include "tensorweir/v1/tenants.pb.h"

namespace tensorweir {
namespace {

// A parsed body takes at most this much memory for each byte of its text.
constexpr int64_t kParsedBytesPerByte = 16;

struct Route {
  std::string_view name;  // Metrics and logs use this name.
  std::string_view method;
  std::string_view ending;
  decltype(&PredictJson) call = nullptr;
};
constexpr Route kRoutes[] = {{"REST status", "GET", ""},
                             {"REST metadata", "GET", "/metadata"},
                             {"REST predict", "POST", ":predict", PredictJson},
                             {"REST classify", "POST", ":classify", ClassifyJson},
                             {"REST regress", "POST", ":regress", RegressJson}};

absl::StatusOr<const Route*> Match(const HttpRequest& request, compat::ModelSpec& spec) {
  static const RE2 path(
      "(?i)/v1/models/([^/:]+?)(?:/versions/([0-9]+)|/labels/([^/:]+?))?"
      "(/metadata|(?::|%3A)(?:predict|classify|regress))?",
      RE2::Latin1);
  std::string name;
  std::string version;
  std::string label;
  std::string ending;
  if (RE2::FullMatch(request.path, path, &name, &version, &label, &ending)) {
    // Escapes are undone only now, so that a name may have a slash or a colon.
    for (std::string* part : {&name, &label, &ending}) *part = DecodePercents(*part);
    spec.set_name(name);
    int64_t number = 0;
    if (!version.empty() && !absl::SimpleAtoi(version, &number))
      return InvalidArgument("version ", Quote(version), " is too large");
    if (!version.empty()) spec.mutable_version()->set_value(number);
    if (!label.empty()) spec.set_version_label(label);
    for (const Route& route : kRoutes) {
      if (route.method == request.method && absl::EqualsIgnoreCase(route.ending, ending))
        return &route;
    }
  }
  return InvalidArgument("there is no call ",
                         Quote(absl::StrCat(request.method, " ", request.path)),
                         "; try GET /v1/models/NAME or POST /v1/models/NAME:predict");
}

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

HttpReply Failure(const absl::Status& status) {
  return {HttpStatusOf(status.code()), json::Render([&](json::Writer& writer) {
            writer.StartObject();
            writer.Key("error");
            json::WriteText(AsText(status.message()), writer);
            writer.EndObject();
          })};
}

absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_fields_with_no_presence = true;
  options.preserve_proto_field_names = true;
  std::string text;
  RETURN_IF_ERROR(google::protobuf::util::MessageToJsonString(message, &text, options));
  return text;
}

absl::StatusOr<std::string> MetadataJson(const Servable& model, compat::ModelSpec spec) {
  spec.mutable_version()->set_value(model.version);
  tensorflow::serving::SignatureDefMap signatures;
  signatures.mutable_signature_def()->insert(model.signatures.begin(), model.signatures.end());
  ASSIGN_OR_RETURN(const std::string head, ToJson(spec));
  ASSIGN_OR_RETURN(const std::string listed, ToJson(signatures));
  return absl::StrCat(R"({"model_spec":)", head, R"(,"metadata":{"signature_def":)", listed, "}}");
}

absl::StatusOr<std::string> Call(Serving& serving, Tenant& tenant, const Route& route,
                                 const compat::ModelSpec& spec, const HttpRequest& request,
                                 const StopToken& stop) {
  if (route.ending.empty()) {
    ASSIGN_OR_RETURN(const Models::Entry model,
                     serving.models.Find(tenant.settings.name, spec.name()));
    compat::GetModelStatusResponse response;
    RETURN_IF_ERROR(GetStatus(*model, spec, response));
    return ToJson(response);
  }
  std::string text;
  Charge charge;
  if (route.call != nullptr) {
    RETURN_IF_ERROR(request.read([&](std::string_view piece) -> absl::Status {
      if (std::ssize(text) + std::ssize(piece) > limits.rest_body_bytes)
        return InvalidArgument("a body may have ", limits.rest_body_bytes,
                               " bytes (--max_rest_body_mb); use gRPC for more");
      RETURN_IF_ERROR(charge.Add(kParsedBytesPerByte * std::ssize(piece)));
      text += piece;
      return stop.Check();
    }));
  }
  ASSIGN_OR_RETURN(ServablePtr model, serving.models.Find(tenant.settings.name, spec));
  if (route.call == nullptr) return MetadataJson(*model, spec);
  rapidjson::Document body;
  RETURN_IF_ERROR(json::Parse(text, body));
  RETURN_IF_ERROR(stop.Check());
  return route.call(tenant.meter, std::move(model), body, stop);
}

HttpReply MetricsFor(Tenants& tenants, const Tenant& viewer) {
  std::vector<Meter*> meters;
  std::vector<v1::TenantUsage> usages;
  for (Tenant* tenant : tenants.VisibleTo(viewer)) {
    meters.push_back(&tenant->meter);
    usages.push_back(tenant->Usage());
  }
  return {200, Meter::Expose(meters, usages), "text/plain; version=0.0.4; charset=utf-8"};
}

bool AsksForMetrics(const RestSettings& settings, const HttpRequest& request) {
  return request.method == "GET" &&
         std::ranges::count(settings.metrics_paths, DecodePercents(std::string(request.path))) > 0;
}

absl::StatusOr<HttpReply> Answer(Serving& serving, Dispatcher& dispatcher,
                                 const RestSettings& settings, const HttpRequest& request) {
  // A browser sends no credentials when it asks whether it may call.
  if (request.method == "OPTIONS" && !request.origin.empty()) return HttpReply();
  ASSIGN_OR_RETURN(Tenant * tenant,
                   serving.tenants.Identify({request.authorization, request.certificate_name}));
  if (AsksForMetrics(settings, request)) return MetricsFor(serving.tenants, *tenant);
  compat::ModelSpec spec;
  ASSIGN_OR_RETURN(const Route* route, Match(request, spec));
  Tenant::CallScope scope(*tenant, route->name);
  StopToken stop{.cancelled = &request.cancelled};
  if (settings.timeout.count() > 0) stop.deadline = StopToken::Clock::now() + settings.timeout;
  HttpReply reply;
  const absl::Status status = dispatcher.AsOpenCall([&] {
    return scope.Work([&]() -> absl::Status {
      RETURN_IF_ERROR(scope.Admit());
      ASSIGN_OR_RETURN(reply.body, Call(serving, *tenant, *route, spec, request, stop));
      return absl::OkStatus();
    });
  });
  scope.Record(status);
  LogCall(route->name, tenant->settings.name, status);
  return status.ok() ? reply : Failure(status);
}

}  // namespace

HttpReply AnswerRest(Serving& serving, Dispatcher& dispatcher, const RestSettings& settings,
                     const HttpRequest& request) {
  absl::StatusOr<HttpReply> reply = Answer(serving, dispatcher, settings, request);
  if (!reply.ok()) {
    LogCall("REST", "", reply.status());
    reply = Failure(reply.status());
  }
  if (settings.allows_cors && !AsksForMetrics(settings, request)) {
    reply->headers = {
        {"Access-Control-Allow-Origin", "*"},
        {"Access-Control-Allow-Methods", "POST, GET"},
        {"Access-Control-Allow-Headers", "Content-Type, Content-Encoding, Authorization"}};
  }
  return *std::move(reply);
}

}  // namespace tensorweir
