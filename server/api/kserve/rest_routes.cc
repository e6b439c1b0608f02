#include "server/api/kserve/rest_routes.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "re2/re2.h"
#include "server/api/kserve/inference.h"
#include "server/api/kserve/metadata.h"
#include "server/api/kserve/repository.h"
#include "server/api/kserve/rest_codec.h"
#include "server/api/kserve/served_version.h"
#include "server/api/kserve/unsupported.h"

namespace tensorweir {
namespace kserve {
namespace {

using Answer = absl::StatusOr<HttpReply>;
using Kind = RestCall::Kind;

struct Call {
  Serving& serving;
  const Dispatcher& dispatcher;
  Tenant& tenant;
  const HttpRequest& request;
  const inference::ModelRequest& model;  // This has the name and the version in the path.
  const StopToken& stop;
};

template <typename Message>
Answer MessageReply(const absl::StatusOr<Message>& message) {
  RETURN_IF_ERROR(message.status());
  return JsonReply(json::FromMessage(*message, /*unquotes=*/true));
}

Answer Live(const Call&) { return JsonReply(R"({"live":true})"); }

Answer Ready(const Call& call) {
  if (IsServerReady(call.serving, call.dispatcher)) return JsonReply(R"({"ready":true})");
  return HttpReply{503, R"({"ready":false})"};
}

Answer DescribeServer(const Call&) {
  return MessageReply(absl::StatusOr<inference::ServerMetadataResponse>(ServerMetadata()));
}

Answer ListNames(const Call& call) {
  return JsonReply(json::Render([&](json::Writer& writer) {
    writer.StartObject();
    writer.Key("models");
    writer.StartArray();
    for (const auto& [name, model] : call.serving.models.List(call.tenant.settings.name))
      json::WriteText(AsText(name), writer);
    writer.EndArray();
    writer.EndObject();
  }));
}

Answer ModelReady(const Call& call) {
  RETURN_IF_ERROR(
      FindServable(call.serving, call.tenant, call.model.name(), call.model.version()).status());
  return JsonReply(json::Render([&](json::Writer& writer) {
    writer.StartObject();
    writer.Key("name");
    json::WriteText(AsText(call.model.name()), writer);
    writer.Key("ready");
    writer.Bool(true);
    writer.EndObject();
  }));
}

template <auto kDescribe>
Answer Describe(const Call& call) {
  return MessageReply(kDescribe(call.serving, call.tenant, call.model));
}

Answer Infer(const Call& call) {
  std::optional<size_t> json_bytes;
  const std::string length = call.request.header(kJsonLengthHeader);
  if (!length.empty() && !absl::SimpleAtoi(length, &json_bytes.emplace()))
    return InvalidArgument(kJsonLengthHeader, " is ", Quote(length), ", but must be a number");
  RestBody body;
  RETURN_IF_ERROR(body.Read(call.request, call.stop, json_bytes.value_or(SIZE_MAX)));
  RestInference parsed;
  RETURN_IF_ERROR(parsed.Parse(body.bytes(), json_bytes));
  RETURN_IF_ERROR(call.stop.Check());
  parsed.request().set_model_name(call.model.name());
  parsed.request().set_model_version(call.model.version());
  inference::ModelInferResponse response;
  std::vector<Tensor> values;
  const auto decode = [&](int index, const TensorType& type) {
    return parsed.DecodeInput(index, type);
  };
  RETURN_IF_ERROR(
      Finish(BeginInference(call.serving, call.tenant, parsed.request(), decode, response,
                            [&](const Tensor& value) { values.push_back(value); }),
             call.stop));
  RestInference::Reply reply = parsed.Render(response, values);
  if (!reply.json_bytes) return JsonReply(std::move(reply.body));
  return HttpReply{200,
                   std::move(reply.body),
                   "application/octet-stream",
                   {{kJsonLengthHeader, absl::StrCat(*reply.json_bytes)}}};
}

// Gives `answer` the body of a repository's call, which is an object or nothing.
Answer WithOptions(const Call& call, absl::FunctionRef<Answer(const json::Value&)> answer) {
  RestBody body;
  RETURN_IF_ERROR(body.Read(call.request, call.stop));
  rapidjson::Document options;
  const bool is_empty = absl::StripAsciiWhitespace(body.bytes()).empty();
  RETURN_IF_ERROR(json::Parse(is_empty ? "{}" : body.bytes(), options));
  return answer(options);
}

Answer Index(const Call& call) {
  return WithOptions(call, [&](const json::Value& options) -> Answer {
    const json::Value* ready = json::Find(options, "ready");
    if (ready != nullptr && !ready->IsBool())
      return InvalidArgument("`ready` must be true or false");
    const auto index =
        RepositoryIndex(call.serving, call.tenant, ready != nullptr && ready->IsTrue());
    std::vector<std::string> entries;
    for (const auto& entry : index.models()) {
      ASSIGN_OR_RETURN(entries.emplace_back(), json::FromMessage(entry, /*unquotes=*/true));
    }
    return JsonReply(absl::StrCat("[", absl::StrJoin(entries, ","), "]"));
  });
}

Answer Load(const Call& call) {
  return WithOptions(call, [&](const json::Value& options) -> Answer {
    std::vector<std::string_view> keys;
    if (const json::Value* given = json::Find(options, "parameters");
        given != nullptr && given->IsObject()) {
      for (const auto& member : given->GetObject()) keys.push_back(json::TextOf(member.name));
    }
    RETURN_IF_ERROR(LoadModel(call.serving, call.tenant, call.model.name(), keys));
    return JsonReply("{}");
  });
}

Answer Unload(const Call& call) {
  return WithOptions(call, [&](const json::Value&) -> Answer {
    RETURN_IF_ERROR(UnloadModel(call.serving, call.tenant, call.model.name()));
    return JsonReply("{}");
  });
}

template <auto kRefuse>
Answer Refuse(const Call&) {
  return kRefuse();
}

struct Route {
  std::string_view name;
  std::string_view method;  // An empty one means any.
  RE2 path;                 // Its groups, if it has any, are a model's name and version.
  Answer (*answer)(const Call&);
  Kind kind = Kind::kQuery;
};

RE2 Path(std::string_view rest) { return {absl::StrCat("/v2", rest, "/?"), RE2::Latin1}; }

RE2 ModelPath(std::string_view rest) {
  return Path(absl::StrCat("/models/([^/]+)(?:/versions/([^/]+))?", rest));
}

std::span<const Route> Routes() {
  static const Route routes[] = {
      {"REST v2 infer", "POST", ModelPath("/infer"), Infer},
      {"REST v2 live", "GET", Path("/health/live"), Live, Kind::kHealth},
      {"REST v2 ready", "GET", Path("/health/ready"), Ready, Kind::kHealth},
      {"REST v2 server", "GET", Path(""), DescribeServer},
      {"REST v2 models", "GET", Path("/models"), ListNames},
      {"REST v2 stats", "GET", Path("/models/stats"), Describe<ModelStatistics>},
      {"REST v2 stats", "GET", ModelPath("/stats"), Describe<ModelStatistics>},
      {"REST v2 model ready", "GET", ModelPath("/ready"), ModelReady},
      {"REST v2 metadata", "GET", ModelPath(""), Describe<ModelMetadata>},
      {"REST v2 config", "GET", ModelPath("/config"), Describe<ModelConfig>},
      {"REST v2 index", "POST", Path("/repository/index"), Index},
      {"REST v2 load", "POST", Path("/repository/models/([^/]+)/load"), Load, Kind::kChange},
      {"REST v2 unload", "POST", Path("/repository/models/([^/]+)/unload"), Unload, Kind::kChange},
      {"REST v2 unsupported", "", Path("/(?:system|cuda)sharedmemory/.*"),
       Refuse<RefuseSharedMemory>},
      {"REST v2 unsupported", "", Path("(?:/models/[^/]+)?/trace/setting"), Refuse<RefuseTracing>},
      {"REST v2 unsupported", "", Path("/logging"), Refuse<RefuseLogSettings>}};
  return routes;
}

}  // namespace
}  // namespace kserve

absl::StatusOr<RestCall> RouteKServe(Serving& serving, const Dispatcher& dispatcher,
                                     const HttpRequest& request) {
  for (const kserve::Route& route : kserve::Routes()) {
    std::string_view groups[3];
    if ((!route.method.empty() && route.method != request.method) ||
        !route.path.Match(request.path, 0, request.path.size(), RE2::ANCHOR_BOTH, groups,
                          std::size(groups)))
      continue;
    // Escapes are undone only now, so that a name may have a slash.
    inference::ModelRequest model;
    model.set_name(DecodePercents(std::string(groups[1])));
    model.set_version(DecodePercents(std::string(groups[2])));
    return RestCall{route.name, route.kind, [&, model](Tenant& tenant, const StopToken& stop) {
                      return route.answer({serving, dispatcher, tenant, request, model, stop});
                    }};
  }
  return NotFound("there is no call ", Quote(absl::StrCat(request.method, " ", request.path)),
                  "; try GET /v2/models/NAME or POST /v2/models/NAME/infer");
}

}  // namespace tensorweir
