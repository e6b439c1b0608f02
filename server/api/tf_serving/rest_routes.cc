#include "server/api/tf_serving/rest_routes.h"

#include "absl/strings/ascii.h"
#include "re2/re2.h"
#include "server/api/tf_serving/rest_calls.h"
#include "tensorweir/compat/serving_services.pb.h"

namespace tensorweir {
namespace {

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

absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message) {
  return json::FromMessage(message, /*unquotes=*/false);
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
  RestBody text;
  if (route.call != nullptr) RETURN_IF_ERROR(text.Read(request, stop));
  ASSIGN_OR_RETURN(ServablePtr model, serving.models.Find(tenant.settings.name, spec));
  if (route.call == nullptr) return MetadataJson(*model, spec);
  rapidjson::Document body;
  RETURN_IF_ERROR(json::Parse(text.bytes(), body));
  RETURN_IF_ERROR(stop.Check());
  return route.call(tenant.meter, std::move(model), body, stop);
}

}  // namespace

absl::StatusOr<RestCall> RouteTfServing(Serving& serving, const HttpRequest& request) {
  compat::ModelSpec spec;
  ASSIGN_OR_RETURN(const Route* route, Match(request, spec));
  return RestCall{route->name, RestCall::Kind::kQuery,
                  [&serving, &request, route, spec](Tenant& tenant, const StopToken& stop) {
                    return JsonReply(Call(serving, tenant, *route, spec, request, stop));
                  }};
}

}  // namespace tensorweir
