#pragma once

#include "server/models/models.h"
#include "server/sessions/run_call.h"

namespace tensorweir {

// A call of one of a model's signatures, whatever protocol it came by.
class Query {
 public:
  using Keys = std::vector<std::string_view>;
  // Makes the input of a key. It is told the type that the model needs there.
  using Decoder = absl::FunctionRef<absl::StatusOr<Tensor>(std::string_view key, DType dtype)>;
  // Is given the outputs' keys and values.
  using Reply = absl::AnyInvocable<absl::Status(const Keys&, std::span<const Tensor>)>;

  // An empty `signature` is the default one. FAILED_PRECONDITION if there is no such signature.
  static absl::StatusOr<Query> Of(std::shared_ptr<const Servable> model,
                                  const std::string& signature);

  const compat::SignatureDef& signature() const { return signature_->second; }
  // Says which version and signature of the model `name` it calls.
  void Describe(std::string_view name, compat::ModelSpec& spec) const;

  // `given` must be the signature's keys, less any that have defaults.
  absl::Status Feed(Keys given, Decoder decode);
  // An empty `filter` means all the outputs.
  DeferredWork Begin(Meter& meter, const Keys& filter, Reply reply) &&;

 private:
  Query(std::shared_ptr<const Servable> model, const Signatures::value_type& signature)
      : model_(std::move(model)), signature_(&signature) {}

  std::shared_ptr<const Servable> model_;
  const Signatures::value_type* signature_;
  RunRequest run_;
};

// Sorted.
Query::Keys KeysOf(const auto& map) {
  Query::Keys keys;
  for (const auto& [key, value] : map) keys.push_back(key);
  std::ranges::sort(keys);
  return keys;
}

}  // namespace tensorweir
