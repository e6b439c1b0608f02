#include "server/api/openai/embeddings.h"

#include <cmath>
#include <numeric>

#include "absl/strings/escaping.h"
#include "server/models/query.h"
#include "server/support/json.h"

namespace tensorweir {
namespace {

// This signature gives each text's number of tokens beside its embedding.
constexpr char kSignature[] = "counted";

struct EmbeddingsRequest {
  std::string model;
  Tensor texts;
  bool wants_base64 = false;
  std::optional<int64_t> dimensions;
};

const json::Value* FindGiven(const json::Value& object, std::string_view key) {
  const json::Value* value = json::Find(object, key);
  return value == nullptr || value->IsNull() ? nullptr : value;
}

absl::StatusOr<Tensor> ReadTexts(const json::Value* input) {
  const std::span<const json::Value> items = input == nullptr ? std::span<const json::Value>()
                                             : input->IsArray()
                                                 ? std::span(input->Begin(), input->Size())
                                                 : std::span(input, 1);
  if (items.empty()) return InvalidArgument("`input` must have at least one text");
  if (!std::ranges::all_of(items, json::IsText))
    return InvalidArgument("`input` must be a text or a list of texts. It cannot be ids, since ",
                           "those of OpenAI's tokenizer mean nothing to this model");
  ASSIGN_OR_RETURN(Tensor texts, Tensor::Allocate({DType::kString, {std::ssize(items)}}));
  std::ranges::transform(items, texts.mutable_elements<std::string>().begin(), json::TextOf);
  RETURN_IF_ERROR(texts.ChargeForText());
  return texts;
}

absl::StatusOr<EmbeddingsRequest> Parse(std::string_view body) {
  rapidjson::Document document;
  RETURN_IF_ERROR(json::Parse(body, document));
  EmbeddingsRequest request;
  const json::Value* model = FindGiven(document, "model");
  if (model == nullptr || !json::IsText(*model))
    return InvalidArgument("`model` must be the name of a served model");
  request.model = json::TextOf(*model);
  ASSIGN_OR_RETURN(request.texts, ReadTexts(FindGiven(document, "input")));
  if (const json::Value* format = FindGiven(document, "encoding_format")) {
    const std::string_view name = json::IsText(*format) ? json::TextOf(*format) : "";
    if (name != "float" && name != "base64")
      return InvalidArgument("`encoding_format` must be 'float' or 'base64'");
    request.wants_base64 = name == "base64";
  }
  if (const json::Value* dimensions = FindGiven(document, "dimensions"))
    request.dimensions = json::ToInt64(*dimensions).value_or(0);
  return request;
}

// As OpenAI does, this scales an embedding that it has shortened to a length of one.
void WriteEmbedding(std::span<const float> whole, const EmbeddingsRequest& request,
                    json::Writer& writer) {
  std::vector<float> row(whole.begin(), whole.begin() + request.dimensions.value_or(whole.size()));
  if (row.size() < whole.size()) {
    const double norm = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
    for (float& element : row) element = static_cast<float>(element / std::max(norm, 1e-12));
  }
  if (request.wants_base64) {
    const std::string_view bytes(reinterpret_cast<const char*>(row.data()),
                                 row.size() * sizeof(float));
    return json::WriteText(absl::Base64Escape(bytes), writer);
  }
  writer.StartArray();
  for (const float element : row) json::WriteFloat(element, writer);
  writer.EndArray();
}

void WriteReply(const EmbeddingsRequest& request, const Tensor& embeddings, const Tensor& counts,
                json::Writer& writer) {
  const int64_t width = embeddings.shape()[1];
  writer.StartObject();
  writer.Key("object");
  writer.String("list");
  writer.Key("model");
  json::WriteText(AsText(request.model), writer);
  writer.Key("data");
  writer.StartArray();
  for (int64_t row = 0; row < embeddings.shape()[0]; ++row) {
    writer.StartObject();
    writer.Key("object");
    writer.String("embedding");
    writer.Key("index");
    writer.Int64(row);
    writer.Key("embedding");
    WriteEmbedding(embeddings.elements<float>().subspan(row * width, width), request, writer);
    writer.EndObject();
  }
  writer.EndArray();
  writer.Key("usage");
  writer.StartObject();
  const std::span<const int64_t> tokens = counts.elements<int64_t>();
  for (const char* key : {"prompt_tokens", "total_tokens"}) {
    writer.Key(key);
    writer.Int64(std::accumulate(tokens.begin(), tokens.end(), int64_t{0}));
  }
  writer.EndObject();
  writer.EndObject();
}

absl::StatusOr<HttpReply> Embed(Serving& serving, Tenant& tenant, const HttpRequest& http,
                                const StopToken& stop) {
  RestBody body;
  RETURN_IF_ERROR(body.Read(http, stop));
  ASSIGN_OR_RETURN(const EmbeddingsRequest request, Parse(body.bytes()));
  compat::ModelSpec spec;
  spec.set_name(request.model);
  ASSIGN_OR_RETURN(const auto model, serving.models.Find(tenant.settings.name, spec));
  const auto not_an_encoder = [&] {
    return InvalidArgument("model ", Quote(request.model), " is no text encoder from Hugging Face");
  };
  if (!model->signatures.contains(kSignature)) return not_an_encoder();
  ASSIGN_OR_RETURN(Query query, Query::Of(model, kSignature));
  RETURN_IF_ERROR(query.Feed({"text"}, [&](std::string_view, DType) { return request.texts; }));
  std::string text;
  const auto reply = [&](const Query::Keys&, std::span<const Tensor> values) -> absl::Status {
    // A tenant can publish anything under that signature's name.
    if (values[0].dtype() != DType::kFloat32 || values[0].shape().size() != 2 ||
        values[0].size() == 0 || values[1].dtype() != DType::kInt64)
      return not_an_encoder();
    const int64_t width = values[0].shape()[1];
    if (const int64_t wanted = request.dimensions.value_or(width); wanted < 1 || wanted > width)
      return InvalidArgument("`dimensions` must be a whole number from 1 to ", width);
    text = json::Render([&](json::Writer& out) { WriteReply(request, values[0], values[1], out); });
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(
      Finish(std::move(query).Begin(tenant.meter, {"embedding", "token_count"}, reply), stop));
  return JsonReply(std::move(text));
}

}  // namespace

absl::StatusOr<RestCall> RouteEmbeddings(Serving& serving, const HttpRequest& request) {
  if (request.method != "POST") return InvalidArgument(kEmbeddingsPath, " takes only POST");
  return RestCall{
      "REST embeddings", RestCall::Kind::kQuery,
      [&](Tenant& tenant, const StopToken& stop) { return Embed(serving, tenant, request, stop); }};
}

}  // namespace tensorweir
