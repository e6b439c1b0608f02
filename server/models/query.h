// Calls one of a served model's signatures, for any protocol.
#pragma once

#include "server/models/models.h"
#include "server/sessions/run_call.h"

namespace tensorweir {

// A Query is made with Of, given its inputs with Feed, and run with Begin. Its outcome is recorded
// in the model's usage, for the thread's account.
class Query {
 public:
  using Keys = std::vector<std::string_view>;
  // A Decoder makes the input of a key. It is told the type that the model needs there.
  using Decoder = absl::FunctionRef<absl::StatusOr<Tensor>(std::string_view key, DType dtype)>;
  // A Reply is given the outputs' keys and values.
  using Reply = absl::AnyInvocable<absl::Status(const Keys&, std::span<const Tensor>)>;

  // An empty `signature` means the default one. Fails with FAILED_PRECONDITION if the model has no
  // such signature.
  static absl::StatusOr<Query> Of(std::shared_ptr<const Servable> model,
                                  const std::string& signature);

  const compat::SignatureDef& signature() const { return signature_->second; }
  // Writes to `spec` which version and signature of the model `name` the query calls.
  void Describe(std::string_view name, compat::ModelSpec& spec) const;

  // Changes to the signature that SignatureFor gives for these inputs. Feed calls it.
  void ChooseSignature(const Keys& given);
  // Decodes the inputs. `given` must be the signature's keys, less any that have defaults.
  absl::Status Feed(Keys given, Decoder decode);
  // Chooses the outputs, and returns their keys. An empty `filter` means all. Begin calls it.
  absl::StatusOr<Keys> Fetch(const Keys& filter);
  // Returns the run that Feed and Fetch have described. It is valid while the query is.
  const RunRequest& run() const { return run_; }
  // Runs the query as BeginRun does. An empty `filter` means all the outputs.
  DeferredWork Begin(Meter& meter, const Keys& filter, Reply reply) &&;

 private:
  Query(std::shared_ptr<const Servable> model, const Signatures::value_type& signature)
      : model_(std::move(model)), signature_(&signature) {}

  absl::Status Decode(Keys given, Decoder decode);
  // Records a query that fails before its run, and returns `status`.
  absl::Status Refuse(absl::Status status) const;

  std::shared_ptr<const Servable> model_;
  const Signatures::value_type* signature_;
  RunRequest run_;
  int64_t rows_ = 1;
  StopToken::Clock::time_point started_ = StopToken::Clock::now();
};

// Returns the map's keys in sorted order.
Query::Keys KeysOf(const auto& map) {
  Query::Keys keys;
  for (const auto& [key, value] : map) keys.push_back(key);
  std::ranges::sort(keys);
  return keys;
}

}  // namespace tensorweir
