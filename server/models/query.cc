#include "server/models/query.h"

#include "core/tensor/codec/proto_codec.h"

namespace tensorweir {
namespace {

std::string Listed(const auto& map) {
  return map.empty() ? "none" : Quote(absl::StrJoin(KeysOf(map), ", "));
}

absl::StatusOr<std::string_view> TensorOf(const compat::TensorInfo& info, std::string_view key) {
  if (info.has_name()) return info.name();
  return InvalidArgument(Quote(key), " is a sparse or composite tensor, which cannot be served");
}

}  // namespace

absl::StatusOr<Query> Query::Of(std::shared_ptr<const Servable> model,
                                const std::string& signature) {
  const std::string& name = signature.empty() ? "serving_default" : signature;
  const auto found = model->signatures.find(name);
  if (found == model->signatures.end())
    return FailedPrecondition("the model has no signature ", Quote(name), "; it has ",
                              Listed(model->signatures));
  return Query(std::move(model), *found);
}

void Query::Describe(std::string_view name, compat::ModelSpec& spec) const {
  spec.set_name(name);
  spec.set_signature_name(signature_->first);
  spec.mutable_version()->set_value(model_->version);
}

absl::Status Query::Feed(Keys given, Decoder decode) {
  const auto& inputs = signature().inputs();
  const auto mismatch = [&](std::string_view key, std::string_view fault) {
    return InvalidArgument("input ", Quote(key), fault, ": signature ", Quote(signature_->first),
                           " takes ", Listed(inputs));
  };
  std::ranges::sort(given);
  for (std::string_view key : given) {
    if (!inputs.contains(key)) return mismatch(key, " is unknown");
  }
  if (const auto twice = std::ranges::adjacent_find(given); twice != given.end())
    return mismatch(*twice, " is given twice");
  for (std::string_view key : KeysOf(inputs)) {
    ASSIGN_OR_RETURN(const std::string_view name, TensorOf(inputs.at(key), key));
    // The graph knows the type better than some signatures do.
    ASSIGN_OR_RETURN(const Edge edge, model_->open->session.graph().FindTensor(name));
    absl::StatusOr<Tensor> value;
    if (std::ranges::binary_search(given, key)) {
      value = kTensorTypes.contains(edge.info().dtype)
                  ? decode(key, edge.info().dtype)
                  : InvalidArgument("a request cannot give a value of ", edge.info().dtype);
    } else if (signature().defaults().contains(key)) {
      v1::TensorProto fallback = signature().defaults().at(key);
      value = TakeTensor(fallback);
    } else {
      return mismatch(key, " is missing");
    }
    if (!value.ok()) return WithContext(value.status(), "input " + Quote(key));
    run_.feeds.push_back({name, *std::move(value)});
  }
  return absl::OkStatus();
}

absl::StatusOr<Query::Keys> Query::Fetch(const Keys& filter) {
  const auto& outputs = signature().outputs();
  Keys keys;
  for (std::string_view key : filter.empty() ? KeysOf(outputs) : filter) {
    const auto found = outputs.find(key);
    if (found == outputs.end())
      return InvalidArgument("output ", Quote(key), " is unknown: signature ",
                             Quote(signature_->first), " gives ", Listed(outputs));
    if (std::ranges::count(keys, key) > 0)
      return InvalidArgument("output ", Quote(key), " is asked for twice");
    keys.push_back(found->first);
    ASSIGN_OR_RETURN(run_.fetches.emplace_back(), TensorOf(found->second, key));
  }
  return keys;
}

DeferredWork Query::Begin(Meter& meter, const Keys& filter, Reply reply) && {
  ASSIGN_OR_RETURN(Keys keys, Fetch(filter));
  // The reply holds the model, whose names the run uses.
  return BeginRun(meter, model_->open, std::move(run_), /*timeout_ms=*/0,
                  [model = model_, keys = std::move(keys),
                   reply = std::move(reply)](const RunResult& result) mutable {
                    return result.ok() ? reply(keys, *result) : result.status();
                  });
}

}  // namespace tensorweir
